"""/api/v1/findings/ and /api/v1/trust/"""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import (
    OpenApiParameter,
    OpenApiResponse,
    extend_schema,
    extend_schema_serializer,
    extend_schema_view,
)
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.utils.urls import replace_query_param

from aigents_lib.api import user_of, validated
from aigents_lib.errors import BadInputError
from personalization.feed.feedback import give_feedback, mark_read
from personalization.feed.items import FeedItem, load_more
from personalization.feed.models import CHECKED, REMOVED, UNJUDGED, TrustLink
from personalization.feed.newsfeed import feed_item, feed_page
from personalization.feed.records import finding_record
from personalization.feed.selection import ORDERS, SHOWS, FeedQuery
from personalization.feed.trust import accept_trust, end_trust, links_of, request_trust
from personalization.feed.visibility import visible_findings

MOST_RESULTS = 1000
VALUES = [(CHECKED, "checked"), (REMOVED, "removed"), (UNJUDGED, "neither")]
ID = OpenApiParameter("id", int, OpenApiParameter.PATH)


class FindingFilter(serializers.Serializer[Any]):
    order = serializers.ChoiceField(list(ORDERS.items()), default="newest")
    show = serializers.ChoiceField(list(SHOWS.items()), default="news")
    site = serializers.IntegerField(required=False, help_text="The id of one of your sites.")
    topic = serializers.IntegerField(required=False, help_text="The id of one of your topics.")
    tag = serializers.IntegerField(required=False, help_text="The id of one of your tags.")
    since = serializers.DateTimeField(required=False, help_text="Found then or later.")
    fold = serializers.BooleanField(default=False, help_text="Put near-duplicates under `also`.")
    stories = serializers.BooleanField(
        default=False, help_text="Put the other matches of an article under `more`."
    )
    limit = serializers.IntegerField(
        default=100, min_value=1, help_text=f"More than {MOST_RESULTS} gives {MOST_RESULTS}."
    )
    cursor = serializers.CharField(default="", help_text="As `next` has it.")


class TellingSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    url = serializers.CharField()
    text = serializers.CharField()
    gone = serializers.BooleanField(help_text="Its text is what the page no longer says.")


class FindingSerializer(TellingSerializer):
    """A piece of news. One that another person shared has no site or topic of yours."""

    topic = serializers.CharField(allow_null=True, help_text="The pattern that matched.")
    added = serializers.CharField(allow_blank=True, help_text="All new text, a sentence a line.")
    removed = serializers.CharField(allow_blank=True, help_text="All the text that went.")
    vars = serializers.DictField(child=serializers.CharField(), help_text="As the page spells.")
    parsed = serializers.DictField(child=serializers.DictField())
    image = serializers.CharField(allow_null=True)
    found_at = serializers.DateTimeField()
    title = serializers.CharField(allow_blank=True)
    item = serializers.DictField(
        allow_null=True, help_text="The kind and fields of the item that `title` and `url` name."
    )
    heading = serializers.CharField(allow_blank=True)
    previous_text = serializers.CharField(allow_null=True)
    previous_vars = serializers.DictField(child=serializers.CharField(), allow_null=True)
    site_id = serializers.IntegerField(allow_null=True)
    topic_id = serializers.IntegerField(allow_null=True)
    personal = serializers.FloatField(min_value=0, max_value=1)
    social = serializers.FloatField(min_value=0, max_value=1)
    why = serializers.CharField(help_text="Why it ranks where it does.")
    feedback = serializers.IntegerField(min_value=REMOVED, max_value=CHECKED)
    read = serializers.BooleanField()
    checked_by = serializers.ListField(child=serializers.CharField())
    also = TellingSerializer(many=True, help_text="The same story on other sites.")
    more = TellingSerializer(many=True, help_text="The other matches of its article.")


@extend_schema_serializer(many=False)
class FindingPageSerializer(serializers.Serializer[Any]):
    results = FindingSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class FeedbackSerializer(serializers.Serializer[Any]):
    value = serializers.ChoiceField(VALUES)


class ReadSerializer(serializers.Serializer[Any]):
    read = serializers.BooleanField()


def item_record(item: FeedItem) -> dict[str, Any]:
    return {
        **finding_record(item.finding),
        **({} if item.own else dict.fromkeys(["topic", "topic_id", "site_id"])),
        "personal": item.personal,
        "social": item.social,
        "why": item.why,
        "feedback": item.feedback,
        "read": item.read,
        "checked_by": item.checked_by,
        "also": list(map(_telling, item.also)),
        "more": list(map(_telling, item.more)),
    }


def _telling(item: FeedItem) -> dict[str, Any]:
    return {key: getattr(item.finding, key) for key in ("id", "url", "text", "gone")}


class FindingViewSet(viewsets.ViewSet):
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(
        summary="Read your newsfeed",
        operation_id="findings_list",
        parameters=[FindingFilter],
        responses=FindingPageSerializer,
    )
    def list(self, request: Request) -> Response:
        chosen = validated(FindingFilter, request.query_params)
        size, cursor = min(chosen.pop("limit"), MOST_RESULTS), chosen.pop("cursor")
        page = feed_page(user_of(self.request), FeedQuery(size=size, **chosen), cursor)
        load_more(user_of(self.request), page.items)
        following = replace_query_param(request.build_absolute_uri(), "cursor", page.next_cursor)
        results = [item_record(item) for item in page.items]
        return Response({"results": results, "next": following if page.next_cursor else None})

    @extend_schema(summary="Get a finding", parameters=[ID], responses=FindingSerializer)
    def retrieve(self, request: Request, pk: str) -> Response:
        if (item := feed_item(user_of(self.request), int(pk))) is None:
            raise NotFound
        return Response(item_record(item))

    @extend_schema(
        summary="Check or remove a finding, or undo that",
        parameters=[ID],
        request=FeedbackSerializer,
        responses=FeedbackSerializer,
    )
    @action(detail=True, methods=["put"])
    def feedback(self, request: Request, pk: str) -> Response:
        finding = get_object_or_404(visible_findings(user_of(self.request)), pk=pk)
        body = validated(FeedbackSerializer, request.data)
        give_feedback(user_of(self.request), finding, body["value"])
        return Response(body)

    @extend_schema(
        summary="Mark a finding as read or unread",
        parameters=[ID],
        request=ReadSerializer,
        responses=ReadSerializer,
    )
    @action(detail=True, methods=["put"])
    def read(self, request: Request, pk: str) -> Response:
        finding = get_object_or_404(visible_findings(user_of(self.request)), pk=pk)
        body = validated(ReadSerializer, request.data)
        mark_read(user_of(self.request), [finding.pk], read=body["read"])
        return Response(body)


class TrustLinkSerializer(serializers.ModelSerializer[TrustLink]):
    user = serializers.CharField(
        source="trusted.username", max_length=150, help_text="Whose checkmarks are passed on."
    )
    truster = serializers.CharField(
        source="truster.username", read_only=True, help_text="Who asked for them."
    )
    accepted = serializers.BooleanField(read_only=True)

    class Meta:
        model = TrustLink
        fields = ["id", "user", "truster", "accepted", "created_at"]
        read_only_fields = ["created_at"]

    def create(self, validated_data: dict[str, Any]) -> TrustLink:
        return request_trust(self.context["request"].user, validated_data["trusted"]["username"])


@extend_schema_view(
    list=extend_schema(summary="List the trust links that you are at either end of"),
    create=extend_schema(summary="Ask to receive someone's checkmarks"),
    retrieve=extend_schema(summary="Get a trust link"),
    destroy=extend_schema(summary="Withdraw, decline or end a trust link"),
)
class TrustViewSet(viewsets.ModelViewSet[TrustLink]):
    http_method_names = ["get", "post", "delete", "head", "options"]
    queryset = TrustLink.objects.none()
    serializer_class = TrustLinkSerializer
    lookup_value_regex = "[0-9]{1,18}"

    def get_queryset(self) -> QuerySet[TrustLink]:
        return links_of(user_of(self.request))

    def perform_destroy(self, instance: TrustLink) -> None:
        end_trust(user_of(self.request), instance)

    @extend_schema(
        summary="Accept a request for your checkmarks",
        request=None,
        responses={
            200: TrustLinkSerializer,
            403: OpenApiResponse({"type": "object"}, "You are the one who asked"),
        },
    )
    @action(detail=True, methods=["post"])
    def accept(self, request: Request, pk: str) -> Response:
        link = self.get_object()
        try:
            accept_trust(user_of(self.request), link)
        except BadInputError as error:
            raise PermissionDenied(str(error)) from None
        return Response(self.get_serializer(link).data)


router = SimpleRouter()
router.register("findings", FindingViewSet, basename="finding")
router.register("trust", TrustViewSet, basename="trust")
urlpatterns = router.urls
