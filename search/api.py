"""/api/v1/topics/"""

from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import include, path, reverse
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from aigents_lib.api import LARGEST_ID, user_of, validated
from search import topics
from search.models import Finding, Subscription, Topic
from search.publication import publish
from search.tags import chosen_sites, tags_named


class TagNames(serializers.ListField):
    def __init__(self, **options: Any) -> None:
        super().__init__(child=serializers.CharField(), max_length=1000, **options)

    def to_representation(self, data: Any) -> list[str]:
        return [tag.name for tag in data.all()]


class PatternSerializer(serializers.Serializer[Any]):
    # Untrimmed, so that an error's column counts from the start of what was sent.
    pattern = serializers.CharField(trim_whitespace=False)
    domains = serializers.DictField(
        child=serializers.CharField(),
        required=False,
        help_text='What each variable may match, such as {"price": "money"}.',
    )
    word_forms = serializers.BooleanField(
        required=False, help_text="Its unquoted words also match their other forms."
    )
    surroundings = serializers.BooleanField(
        required=False, help_text="Also look in menus, footers and other surroundings."
    )
    sites = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID),
        max_length=10_000,
        required=False,
        allow_null=True,
        help_text="The ids of the sites that it is limited to; null for all.",
    )

    def validate_sites(self, ids: list[int] | None) -> list[Subscription] | None:
        if ids is None:
            return None
        own = self.context["request"].user.subscriptions.filter(reports_news=True).in_bulk(ids)
        if missing := set(ids) - set(own):
            raise serializers.ValidationError(f"You have no site with the id {min(missing)}.")
        return list(own.values())


class TopicSerializer(PatternSerializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(
        required=False, allow_blank=True, max_length=100, help_text="Other topics say @name."
    )
    tags = TagNames(required=False, help_text="It also applies to the sites with these tags.")
    tells_gone = serializers.BooleanField(required=False, help_text="Also tell when a match goes.")
    public = serializers.BooleanField(required=False, help_text="Anyone may read its feed.")
    published_sites = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID),
        max_length=10_000,
        required=False,
        help_text="The ids of the sites that it shows. Making it public takes those it has then.",
    )
    feed_url = serializers.SerializerMethodField(help_text="The RSS feed of a public topic.")
    created_at = serializers.DateTimeField(read_only=True)

    def validate_published_sites(self, ids: list[int]) -> list[Subscription] | None:
        return self.validate_sites(ids)

    def get_feed_url(self, topic: Topic) -> str | None:
        if not topic.public:
            return None
        path = reverse("syndication:public-rss", args=[topic.pk])
        return str(self.context["request"].build_absolute_uri(path))

    def to_representation(self, instance: Topic) -> dict[str, Any]:
        chosen = chosen_sites(instance)
        ids = None if chosen is None else sorted(site.pk for site in chosen)
        shown = sorted(site.pk for site in instance.published.all())
        fields = super().to_representation(instance)
        return {"id": instance.pk, **fields, "sites": ids, "published_sites": shown}

    def create(self, validated_data: dict[str, Any]) -> Topic:
        return self._save(**validated_data)

    def update(self, instance: Topic, validated_data: dict[str, Any]) -> Topic:
        kept = {name: getattr(instance, name) for name in ("pattern", "domains", "name", "public")}
        fields = {**kept, "sites": chosen_sites(instance), **validated_data}
        return self._save(topic=instance, **fields)

    @transaction.atomic
    def _save(self, published_sites: list[Subscription] | None = None, **fields: Any) -> Topic:
        user = self.context["request"].user
        if "tags" in fields:
            fields["tags"] = tags_named(user, fields["tags"])
        topic = topics.save_topic(user, **fields)
        if topic.public and published_sites is not None:
            publish(topic, published_sites)
        return topic


class KnownTopicSerializer(TopicSerializer):
    notice = serializers.SerializerMethodField(help_text="Says that you already had this topic.")

    def get_notice(self, topic: Topic) -> str:
        return topics.already_had(topic)


class TopicFilter(serializers.Serializer[Any]):
    q = serializers.CharField(required=False, max_length=300, help_text="In its name or pattern.")
    site = serializers.IntegerField(
        required=False, min_value=1, max_value=LARGEST_ID, help_text="Those that apply to it."
    )
    public = serializers.BooleanField(required=False, allow_null=True)


class TrialSerializer(PatternSerializer):
    limit = serializers.IntegerField(default=20, min_value=1, max_value=200)


class PreviewMatchSerializer(serializers.ModelSerializer[Finding]):
    vars = serializers.DictField(child=serializers.CharField())
    parsed = serializers.DictField(child=serializers.DictField())

    class Meta:
        model = Finding
        fields = ["text", "vars", "parsed", "url", "title"]


class PreviewSerializer(serializers.Serializer[topics.Preview]):
    matches = PreviewMatchSerializer(source="findings", many=True)
    complete = serializers.BooleanField(help_text="Every stored page was tried.")


class Deletion(serializers.Serializer[Any]):
    checked_too = serializers.BooleanField(
        default=False, help_text="Delete the findings that you checked too."
    )


@extend_schema_view(
    list=extend_schema(summary="List your topics", parameters=[TopicFilter]),
    create=extend_schema(
        summary="Add a topic and try it on the stored pages",
        responses={201: TopicSerializer, 200: KnownTopicSerializer},
    ),
    retrieve=extend_schema(summary="Show a topic"),
    update=extend_schema(summary="Change a topic"),
    partial_update=extend_schema(summary="Change some fields of a topic"),
    destroy=extend_schema(
        summary="Delete a topic and its unchecked findings", parameters=[Deletion]
    ),
)
class TopicViewSet(viewsets.ModelViewSet[Topic]):
    queryset = Topic.objects.none()
    serializer_class = TopicSerializer
    lookup_field = "id"
    ordering = "pk"

    def get_queryset(self) -> QuerySet[Topic]:
        own = user_of(self.request).topics.prefetch_related(
            "subscriptions", "published", "tags", "tagged"
        )
        return self._narrowed(own) if self.action == "list" else own

    def _narrowed(self, own: QuerySet[Topic]) -> QuerySet[Topic]:
        asked = validated(TopicFilter, self.request.query_params)
        if q := asked.get("q"):
            own = own.filter(Q(name__icontains=q) | Q(pattern__icontains=q))
        if (public := asked.get("public")) is not None:
            own = own.filter(public=public)
        if site := asked.get("site"):
            if not user_of(self.request).subscriptions.filter(pk=site).exists():
                return own.none()
            own = own.filter(Q(everywhere=True) | Q(pk__in=own.filter(subscriptions=site)))
        return own

    @transaction.atomic
    def create(self, request: Request, *args: Any, **options: Any) -> Response:
        asked = self.get_serializer(data=request.data)
        asked.is_valid(raise_exception=True)
        user, given = user_of(request), asked.validated_data
        reach = topics.scope(given.get("sites"), tags_named(user, given.get("tags", ())))
        had = topics.same_topic(user, given["pattern"], given.get("domains"), reach)
        topic = asked.save()
        answer = KnownTopicSerializer if had else TopicSerializer
        return Response(answer(topic, context=asked.context).data, status=200 if had else 201)

    def perform_destroy(self, instance: Topic) -> None:
        topics.delete_topic(instance, **validated(Deletion, self.request.query_params))

    @extend_schema(
        summary="Show what a pattern would find on the stored pages, saving nothing",
        request=TrialSerializer,
        responses=PreviewSerializer,
    )
    @action(detail=False, methods=["post"])
    def preview(self, request: Request) -> Response:
        trial = validated(TrialSerializer, request.data, context={"request": request})
        return Response(PreviewSerializer(topics.preview(user_of(request), **trial)).data)


router = SimpleRouter()
router.register("topics", TopicViewSet, basename="api-topic")
urlpatterns = [*router.urls, path("", include("search.values.api"))]
