"""/api/v1/sites/"""

from datetime import timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from aigents_lib.api import LARGEST_ID, user_of, validated
from crawling import sites
from crawling.choices import api as choices
from crawling.groups.api import SelectionView, TagViewSet
from crawling.models import Crawl, Site
from crawling.profiles import watched_url
from search.api import Deletion, TagNames
from search.muted import MutedText, muted_texts, unmute, with_muted

STATUSES = ["waiting", "crawling", "ok", "partial", "failing", "paused"]


@extend_schema_field(OpenApiTypes.INT)
class Seconds(serializers.Field[timedelta, Any, int, Any]):
    def to_representation(self, value: timedelta) -> int:
        return round(value.total_seconds())

    def to_internal_value(self, data: Any) -> timedelta:
        longest = int(sites.LONGEST_DURATION.total_seconds())
        whole = serializers.IntegerField(min_value=1, max_value=longest)
        return timedelta(seconds=whole.run_validation(data))


class ProgressSerializer(serializers.ModelSerializer[Crawl]):
    class Meta:
        model = Crawl
        fields = read_only_fields = ["started_at", "requests", "waiting", "changed", "failed"]


class MutedSerializer(serializers.Serializer[MutedText]):
    url = serializers.CharField()
    texts = serializers.ListField(child=serializers.CharField())
    since = serializers.DateTimeField()
    changed_at = serializers.DateTimeField()


class SiteSerializer(serializers.ModelSerializer[Site]):
    url = serializers.CharField(help_text="The start page. It cannot be changed later.")
    title = serializers.CharField(read_only=True)
    all_news = serializers.BooleanField(
        required=False, help_text="Report whatever is new, beside topics' matches. On by default."
    )
    max_time = Seconds(required=False, help_text="Seconds that one crawl may take.")
    min_interval = Seconds(required=False, help_text="Least seconds between two checks.")
    max_interval = Seconds(required=False, help_text="Most seconds between two checks.")
    read_within = Seconds(required=False, help_text="Most seconds that a page goes unread.")
    tags = TagNames(required=False, help_text="Their names. Those that you lack are made.")
    status = serializers.ChoiceField(STATUSES, read_only=True)
    moved_to = serializers.CharField(source="schedule.moved_to", read_only=True)
    read_whole_at = serializers.DateTimeField(
        source="schedule.read_whole_at", read_only=True, allow_null=True
    )
    error = serializers.CharField(source="schedule.error", read_only=True)
    notice = serializers.CharField(read_only=True)
    checked_at = serializers.DateTimeField(
        source="schedule.checked_at", read_only=True, allow_null=True
    )
    due_at = serializers.DateTimeField(source="schedule.due_at", read_only=True)
    progress = ProgressSerializer(source="schedule.crawl", read_only=True, allow_null=True)
    muted = serializers.SerializerMethodField(help_text="Flipping text that is not told.")

    class Meta:
        model = Site
        fields = [
            *("id", "url", "depth", "name", "title", "whole_site", "quick", "paused"),
            *("all_news", "max_pages", "max_time", "min_interval", "max_interval"),
            *("read_within", "feed_reader", "moved_to", "read_whole_at"),
            *("status", "error", "notice", "checked_at", "due_at", "progress", "created_at"),
            *("muted", "tags", "hours"),
        ]
        read_only_fields = ["created_at"]
        extra_kwargs = {
            "depth": {"max_value": 10_000},
            "max_pages": {"min_value": 1, "max_value": sites.MOST_PAGES},
        }

    @extend_schema_field(MutedSerializer(many=True))
    def get_muted(self, site: Site) -> Any:
        return [each.record for each in muted_texts(site)]

    def create(self, validated_data: dict[str, Any]) -> Site:
        return sites.add_site(self.context["request"].user, **validated_data)

    def update(self, instance: Site, validated_data: dict[str, Any]) -> Site:
        if watched_url(validated_data.pop("url", instance.url)) != instance.url:
            raise serializers.ValidationError({"url": "It cannot be changed. Add another site."})
        return sites.update_site(instance, **validated_data)


class SiteFilter(serializers.Serializer[Any]):
    q = serializers.CharField(required=False, max_length=300, help_text="In its URL or title.")
    url = serializers.CharField(required=False, help_text="Exactly this start page.")
    status = serializers.ChoiceField(STATUSES, required=False)
    tag = serializers.IntegerField(
        required=False, min_value=1, max_value=LARGEST_ID, help_text="The id of one of your tags."
    )


class CrawlSerializer(serializers.Serializer[Any]):
    full = serializers.BooleanField(default=False, help_text="Every page, not only the likely.")


@extend_schema_view(
    list=extend_schema(summary="List your sites", parameters=[SiteFilter]),
    create=extend_schema(summary="Watch a site, or change the one that has this URL"),
    retrieve=extend_schema(summary="Show a site and how its crawls go"),
    update=extend_schema(summary="Change a site"),
    partial_update=extend_schema(summary="Change some settings of a site"),
    destroy=extend_schema(
        summary="Stop watching a site and delete its unchecked findings", parameters=[Deletion]
    ),
)
class SiteViewSet(viewsets.ModelViewSet[Site]):
    queryset = Site.objects.none()
    serializer_class = SiteSerializer
    lookup_field = "id"
    ordering = "pk"

    def get_queryset(self) -> QuerySet[Site]:
        own = sites.sites_of(user_of(self.request))
        if self.action == "list":
            return self._narrowed(own).prefetch_related("notices", "tags", with_muted())
        return own

    def _narrowed(self, own: QuerySet[Site]) -> QuerySet[Site]:
        asked = validated(SiteFilter, self.request.query_params)
        if q := asked.get("q"):
            own = own.filter(
                Q(name__icontains=q) | Q(source__title__icontains=q) | Q(source__url__icontains=q)
            )
        if url := asked.get("url"):
            own = own.filter(source__url=watched_url(url))
        if tag := asked.get("tag"):
            own = own.filter(tags=tag)
        if wanted := asked.get("status"):
            rows = own.defer("source__schedule__crawl__state").prefetch_related("notices")
            own = own.filter(pk__in=[site.pk for site in rows if site.status == wanted])
        return own

    def perform_destroy(self, instance: Site) -> None:
        sites.remove_site(instance, **validated(Deletion, self.request.query_params))

    @extend_schema(summary="Tell a site's muted text again", request=None, responses=SiteSerializer)
    @action(detail=True, methods=["post"])
    def unmute(self, request: Request, id: str) -> Response:
        unmute(site := self.get_object())
        return Response(SiteSerializer(site).data)

    @extend_schema(
        summary="Crawl a site now, in the background",
        request=CrawlSerializer,
        responses={202: SiteSerializer},
    )
    @action(detail=True, methods=["post"])
    def crawl(self, request: Request, id: str) -> Response:
        site, asked = self.get_object(), validated(CrawlSerializer, request.data)
        sites.request_crawl(site, **asked)
        return Response(SiteSerializer(self.get_object()).data, status=status.HTTP_202_ACCEPTED)


router = SimpleRouter()
router.register("tags", TagViewSet, basename="api-tag")
router.register("sites", SiteViewSet, basename="api-site")
urlpatterns = [
    path("sites/selection/", SelectionView.as_view()),
    *router.urls,
    *choices.urlpatterns,
]
