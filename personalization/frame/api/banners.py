"""/api/v1/banners/"""

from typing import TYPE_CHECKING, Any, cast

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from drf_spectacular.utils import (
    OpenApiParameter,
    extend_schema,
    extend_schema_field,
    extend_schema_view,
)
from rest_framework import parsers, serializers, viewsets

from personalization.frame.banners.editing import (
    MAX_IMAGE_BYTES,
    banners_of,
    delete_banner,
    save_banner,
)
from personalization.frame.hosts import host_with_key
from personalization.frame.models import Banner

if TYPE_CHECKING:
    from aigents_site.accounts.models import User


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
    lookup_url_kwarg = lookup_field = "id"

    def get_queryset(self) -> QuerySet[Banner]:
        own = banners_of(cast("User", self.request.user))
        key = self.request.query_params.get("host")
        return own.filter(host__key=key) if key else own

    def perform_destroy(self, instance: Banner) -> None:
        delete_banner(instance)
