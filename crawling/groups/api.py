"""/api/v1/tags/ and /api/v1/sites/selection/"""

from typing import Any

from django.db.models import Count, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from aigents_lib.api import LARGEST_ID, user_of, validated
from crawling.groups.actions import ACTIONS, act_on
from search.api import Deletion, TagNames
from search.models import Tag
from search.tags import LONGEST_NAME, delete_tag, rename_tag, tags_named


class TagSerializer(serializers.Serializer[Tag]):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=LONGEST_NAME)
    site_count = serializers.IntegerField(read_only=True)

    def create(self, validated_data: dict[str, Any]) -> Tag:
        [tag] = tags_named(self.context["request"].user, [validated_data["name"]])
        return Tag.objects.annotate(site_count=Count("sites")).get(pk=tag.pk)

    def update(self, instance: Tag, validated_data: dict[str, Any]) -> Tag:
        return rename_tag(instance, validated_data.get("name", instance.name))


@extend_schema_view(
    list=extend_schema(summary="List your tags"),
    create=extend_schema(summary="Make a tag, or get the one of this name"),
    retrieve=extend_schema(summary="Show a tag"),
    partial_update=extend_schema(summary="Rename a tag"),
    destroy=extend_schema(summary="Delete a tag, with its feed and alert rule. Its sites stay."),
)
class TagViewSet(viewsets.ModelViewSet[Tag]):
    http_method_names = ["get", "head", "post", "patch", "delete"]
    queryset = Tag.objects.none()
    serializer_class = TagSerializer
    lookup_value_regex = "[0-9]{1,18}"
    ordering = "pk"

    def get_queryset(self) -> QuerySet[Tag]:
        return user_of(self.request).tags.annotate(site_count=Count("sites"))

    def perform_destroy(self, instance: Tag) -> None:
        delete_tag(instance)


class SelectionSerializer(Deletion):
    sites = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID), max_length=20_000
    )
    action = serializers.CharField(help_text=", ".join(ACTIONS))
    tags = TagNames(default=list, help_text="The names to add or to take off.")

    def validate_action(self, action: str) -> str:
        if action not in ACTIONS:
            raise serializers.ValidationError(f"It must be one of: {', '.join(ACTIONS)}.")
        return action


class SelectionResultSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField(help_text="The sites acted on. Unknown ids are passed over.")


class SelectionView(APIView):
    @extend_schema(
        summary="Tag, pause, resume, crawl or remove several sites",
        request=SelectionSerializer,
        responses=SelectionResultSerializer,
    )
    def post(self, request: Request) -> Response:
        asked = validated(SelectionSerializer, request.data)
        return Response({"count": act_on(user_of(request), **asked)})
