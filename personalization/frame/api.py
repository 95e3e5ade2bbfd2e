"""/api/v1/hosts/ and /api/v1/banners/"""

from itertools import islice
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import (
    OpenApiParameter,
    extend_schema,
    extend_schema_field,
    extend_schema_view,
)
from rest_framework import parsers, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from aigents_lib.api import user_of, validated
from crawling.net.urlnorm import start_url
from personalization.frame import hosts
from personalization.frame.banners import MAX_IMAGE_BYTES, banners_of, delete_banner, save_banner
from personalization.frame.dashboard.reports import REPORTS, ReportData, plain
from personalization.frame.hosts import host_with_key
from personalization.frame.logs.importer import import_log
from personalization.frame.models import Banner, Host, Update, UpdateMessage
from personalization.frame.tasks import request_update


@extend_schema_field({"type": "string"})
class PictureField(serializers.Field[Any, Any, Any, Any]):
    def get_attribute(self, instance: Banner) -> str | None:
        return instance.image_address

    def to_representation(self, value: str) -> str:
        return value

    def to_internal_value(self, data: Any) -> bytes | str:
        if isinstance(data, UploadedFile):
            return bytes(data.read(MAX_IMAGE_BYTES + 1))
        return str(serializers.CharField(allow_blank=True).run_validation(data))


class BannerSerializer(serializers.ModelSerializer[Banner]):
    host = serializers.CharField(source="host.key", help_text="The host's key.")
    image = PictureField(
        required=False,
        allow_null=True,
        help_text="A web address or a data: URL; in a multipart body also a file.",
    )
    status = serializers.CharField(read_only=True, help_text=Banner.status.__doc__)

    class Meta:
        model = Banner
        fields = [
            *("id", "host", "title", "target_url", "image", "exposures", "starts_at", "ends_at"),
            *("status", "shown", "clicks"),
        ]
        read_only_fields = ["shown", "clicks"]

    def create(self, validated_data: dict[str, Any]) -> Banner:
        host = host_with_key(self.context["request"].user, validated_data["host"]["key"])
        return self.update(Banner(host=host), validated_data)

    def update(self, instance: Banner, validated_data: dict[str, Any]) -> Banner:
        if "host" in validated_data and validated_data.pop("host")["key"] != instance.host.key:
            raise serializers.ValidationError({"host": "It cannot be changed."})
        if "image" in validated_data:
            # What a client read and sent back is no new picture.
            image = validated_data["image"] or ""
            validated_data["image"] = None if image == instance.image_address else image
        return save_banner(instance, **validated_data)


@extend_schema_view(
    list=extend_schema(
        summary="List your banners", parameters=[OpenApiParameter("host", description="Its key.")]
    ),
    create=extend_schema(summary="Add a banner"),
    retrieve=extend_schema(summary="Show a banner, with its exposures and clicks"),
    update=extend_schema(summary="Change a banner"),
    partial_update=extend_schema(summary="Change some fields of a banner"),
    destroy=extend_schema(summary="Delete a banner"),
)
class BannerViewSet(viewsets.ModelViewSet[Banner]):
    queryset = Banner.objects.none()
    serializer_class = BannerSerializer
    parser_classes = [*viewsets.ModelViewSet.parser_classes, parsers.MultiPartParser]
    lookup_field = "id"

    def get_queryset(self) -> QuerySet[Banner]:
        own = banners_of(user_of(self.request))
        key = self.request.query_params.get("host")
        return own.filter(host__key=key) if key else own

    def perform_destroy(self, instance: Banner) -> None:
        delete_banner(instance)


def _entries(help_text: str) -> serializers.ListField:
    entry = serializers.CharField()
    return serializers.ListField(
        child=entry, max_length=hosts.MAX_ENTRIES, required=False, help_text=help_text
    )


class HostSerializer(serializers.ModelSerializer[Host]):
    tag = serializers.CharField(read_only=True, help_text="To paste into the site's pages.")
    pinned = _entries("Pages that are offered first.")
    excluded = _entries("Pages and folders that are never offered or found; * is any text.")
    origins = _entries("Other origins that serve the site.")
    updated_at = serializers.DateTimeField(
        source="generation.created_at", read_only=True, allow_null=True
    )

    update_wanted = serializers.BooleanField(
        read_only=True, help_text="An update was asked for, and is not yet among its updates."
    )

    class Meta:
        model = Host
        fields = ["key", "url", "tag", *hosts.SETTINGS, "updated_at", "update_wanted"]

    def create(self, validated_data: dict[str, Any]) -> Host:
        return hosts.add_host(self.context["request"].user, **validated_data)

    def update(self, instance: Host, validated_data: dict[str, Any]) -> Host:
        if start_url(validated_data.pop("url", instance.url)) != instance.url:
            raise serializers.ValidationError({"url": "It cannot be changed. Add another host."})
        return hosts.update_host(instance, **validated_data)


class UpdateMessageSerializer(serializers.ModelSerializer[UpdateMessage]):
    kind = serializers.CharField(help_text="request, inform, failure or cancel")

    class Meta:
        model = UpdateMessage
        fields = ["kind", "sender", "receiver", "conversation", "content", "sent_at"]


class HostUpdateSerializer(serializers.ModelSerializer[Update]):
    state = serializers.CharField(help_text="running, done or cancelled")
    triggers = serializers.ListField(child=serializers.CharField())
    outcomes = serializers.DictField(child=serializers.CharField())
    messages = UpdateMessageSerializer(many=True)

    class Meta:
        model = Update
        fields = [
            *("id", "state", "triggers", "started_at", "deadline", "finished_at"),
            *("error", "notice", "outcomes", "messages"),
        ]


class UpdateWishSerializer(serializers.Serializer[Any]):
    crawl = serializers.BooleanField(default=True, help_text="False: learn from the stored pages.")


class AccessLogSerializer(serializers.Serializer[Any]):
    log = serializers.FileField()


class ImportedLogSerializer(serializers.Serializer[Any]):
    lines = serializers.IntegerField()
    visits = serializers.IntegerField(help_text="That were added.")
    already_known = serializers.IntegerField()
    dropped = serializers.DictField(child=serializers.IntegerField(), help_text="Lines, by why.")


class ReportFilter(serializers.Serializer[Any]):
    days = serializers.IntegerField(min_value=0, max_value=36500, default=0, help_text="0: all.")
    limit = serializers.IntegerField(min_value=1, max_value=100_000, default=1000)


class HostReportSerializer(serializers.Serializer[Any]):
    results = serializers.ListField(child=serializers.DictField())
    next = serializers.URLField(allow_null=True, help_text="Always null: raise the limit.")


@extend_schema_view(
    list=extend_schema(summary="List your hosts"),
    create=extend_schema(summary="Register a site for the frame, or change the one with this URL"),
    retrieve=extend_schema(summary="Show a host and its tag"),
    update=extend_schema(summary="Change a host"),
    partial_update=extend_schema(summary="Change some settings of a host"),
    destroy=extend_schema(summary="Delete a host with its visits and banners"),
)
class HostViewSet(viewsets.ModelViewSet[Host]):
    queryset = Host.objects.none()
    serializer_class = HostSerializer
    lookup_field = "key"

    def get_queryset(self) -> QuerySet[Host]:
        return hosts.hosts_of(user_of(self.request)).select_related("generation")

    def perform_destroy(self, instance: Host) -> None:
        hosts.remove_host(instance)

    @extend_schema(summary="List its latest updates", responses=HostUpdateSerializer(many=True))
    @action(detail=True)
    def updates(self, request: Request, key: str) -> Response:
        latest: Any = self.get_object().updates.prefetch_related("messages")
        page: Any = self.paginate_queryset(latest)
        return self.get_paginated_response(HostUpdateSerializer(page, many=True).data)

    @extend_schema(
        summary="Update it now, in the background",
        request=UpdateWishSerializer,
        responses={202: HostSerializer},
    )
    @updates.mapping.post
    def start_update(self, request: Request, key: str) -> Response:
        host, asked = self.get_object(), validated(UpdateWishSerializer, request.data)
        request_update(host, **asked)
        host.refresh_from_db()
        return Response(HostSerializer(host).data, status=status.HTTP_202_ACCEPTED)

    @extend_schema(
        summary="Load past visits from an access log",
        request=AccessLogSerializer,
        responses=ImportedLogSerializer,
    )
    @action(detail=True, methods=["post"], parser_classes=[parsers.MultiPartParser])
    def logs(self, request: Request, key: str) -> Response:
        host, sent = self.get_object(), validated(AccessLogSerializer, request.data)
        upload = sent["log"]
        return Response(import_log(host, upload.file, upload.name).record())

    @extend_schema(
        summary="Read one of the dashboard's reports",
        parameters=[
            ReportFilter,
            OpenApiParameter("name", OpenApiTypes.STR, "path", enum=list(REPORTS)),
        ],
        responses=HostReportSerializer,
    )
    @action(detail=True, url_path=r"reports/(?P<name>[^/]+)")
    def report(self, request: Request, key: str, name: str) -> Response:
        host, asked = self.get_object(), validated(ReportFilter, request.query_params)
        if name not in REPORTS:
            raise NotFound(f"The reports are: {', '.join(REPORTS)}.")
        rows = REPORTS[name].read(ReportData(host, asked["days"]))
        results = [
            dict(zip(REPORTS[name].columns, map(plain, row), strict=True))
            for row in islice(rows, asked["limit"])
        ]
        return Response({"results": results, "next": None})


router = SimpleRouter()
router.register("hosts", HostViewSet, basename="api-host")
router.register("banners", BannerViewSet, basename="api-banner")
urlpatterns = router.urls
