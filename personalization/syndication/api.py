"""/api/v1/feeds/"""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers, viewsets
from rest_framework.routers import SimpleRouter

from aigents_lib.api import LARGEST_ID, user_of
from personalization.syndication.feeds import address_of, feeds_of, open_feed
from personalization.syndication.models import SecretFeed


def _id_field(source: str) -> serializers.IntegerField:
    return serializers.IntegerField(
        source=source, required=False, allow_null=True, min_value=1, max_value=LARGEST_ID
    )


class SecretFeedSerializer(serializers.Serializer[SecretFeed]):
    id = serializers.IntegerField(read_only=True)
    title = serializers.CharField(read_only=True)
    topic = _id_field("topic_id")
    site = _id_field("site_id")
    tag = _id_field("tag_id")
    rss_url = serializers.SerializerMethodField()
    atom_url = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField(read_only=True)

    def get_rss_url(self, feed: SecretFeed) -> str:
        return address_of(self.context["request"], feed, "rss")

    def get_atom_url(self, feed: SecretFeed) -> str:
        return address_of(self.context["request"], feed, "atom")

    def create(self, validated_data: dict[str, Any]) -> SecretFeed:
        subject = {name.removesuffix("_id"): pk for name, pk in validated_data.items()}
        return open_feed(self.context["request"].user, **subject)


@extend_schema_view(
    list=extend_schema(summary="List your secret feeds"),
    create=extend_schema(summary="Get a secret feed of a topic, a site, a tag or else all news"),
    retrieve=extend_schema(summary="Show a secret feed's addresses"),
    destroy=extend_schema(summary="Revoke a secret feed"),
)
class SecretFeedViewSet(viewsets.ModelViewSet[SecretFeed]):
    http_method_names = ["get", "post", "delete", "head", "options"]
    queryset = SecretFeed.objects.none()
    serializer_class = SecretFeedSerializer
    lookup_value_regex = "[0-9]{1,18}"
    ordering = "pk"

    def get_queryset(self) -> QuerySet[SecretFeed]:
        return feeds_of(user_of(self.request))


router = SimpleRouter()
router.register("feeds", SecretFeedViewSet, basename="api-feed")
urlpatterns = router.urls
