"""/api/v1/channels/, /api/v1/alerts/, /api/v1/alert-rule/ and /api/v1/topics/ID/alert-rule/"""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import OpenApiResponse, extend_schema, extend_schema_view
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from aigents_lib.api import LARGEST_ID, user_of, validated
from aigents_lib.errors import BadInputError
from personalization.alerts import channels
from personalization.alerts.messages import one_line
from personalization.alerts.models import TEMPLATES, Alert, Channel, Rule
from personalization.alerts.rules import FIELDS, UserRules, follow_default, set_rule, subject_for
from search.models import Tag, Topic


class ChannelSerializer(serializers.ModelSerializer[Channel]):
    address = serializers.CharField(source="shown", read_only=True, help_text="A URL is masked.")

    class Meta:
        model = Channel
        read_only_fields = ["scheme", "confirmed", "failures", "error", "retry_at", "created_at"]
        fields = ["id", "name", "address", "enabled", *TEMPLATES, *read_only_fields]

    def to_representation(self, instance: Channel) -> dict[str, Any]:
        return super().to_representation(instance) | instance.templates

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        assert isinstance(self.instance, Channel)
        for field in attrs.keys() & TEMPLATES:
            try:
                attrs[field] = channels.check_template(self.instance, field, attrs[field])
            except BadInputError as error:
                raise serializers.ValidationError({field: str(error)}) from None
        return attrs

    def update(self, instance: Channel, validated_data: dict[str, Any]) -> Channel:
        instance.name = one_line(validated_data.get("name", ""), 100) or instance.name
        instance.save(update_fields=["name"])
        instance.save_templates({k: v for k, v in validated_data.items() if k in TEMPLATES})
        if validated_data.get("enabled", instance.enabled) != instance.enabled:
            channels.set_enabled(instance, enabled=not instance.enabled)
        return instance


class NewChannelSerializer(serializers.Serializer[Any]):
    address = serializers.CharField(
        max_length=channels.LONGEST_URL, help_text="A mailbox, an Apprise URL or a webhook."
    )
    name = serializers.CharField(max_length=100, required=False, allow_blank=True)


class ChannelTestSerializer(serializers.Serializer[Any]):
    topic = serializers.IntegerField(
        required=False, min_value=1, max_value=LARGEST_ID, help_text="Send its latest finding."
    )


@extend_schema_view(
    list=extend_schema(summary="List the channels that your alerts go to"),
    retrieve=extend_schema(summary="Show a channel"),
    partial_update=extend_schema(summary="Rename, pause or resume a channel, or set its templates"),
    destroy=extend_schema(summary="Delete a channel"),
)
class ChannelViewSet(viewsets.ModelViewSet[Channel]):
    queryset = Channel.objects.none()
    serializer_class = ChannelSerializer
    http_method_names = ["get", "head", "post", "patch", "delete"]
    lookup_value_regex = "[0-9]{1,18}"
    ordering = "pk"

    def get_queryset(self) -> QuerySet[Channel]:
        return user_of(self.request).channels.all()

    @extend_schema(
        summary="Add a channel", request=NewChannelSerializer, responses={201: ChannelSerializer}
    )
    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        asked = validated(NewChannelSerializer, request.data)
        channel = channels.add_channel(user_of(request), **asked)
        return Response(ChannelSerializer(channel).data, status=201)

    @extend_schema(
        summary="Send a test now, or the link again to a mailbox that is not confirmed",
        request=ChannelTestSerializer,
        responses={204: None, 422: OpenApiResponse(description="It was not delivered.")},
    )
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> Response:
        channel, asked = self.get_object(), validated(ChannelTestSerializer, request.data)
        channels.send_test(channel, _topic(request, asked.get("topic")))
        return Response(status=204)


class AlertSerializer(serializers.ModelSerializer[Alert]):
    status = serializers.CharField(help_text="sent, waiting, retrying or failed")
    kind = serializers.CharField(help_text=", ".join(Alert.Kind.values))
    finding_ids = serializers.ListField(child=serializers.IntegerField())

    class Meta:
        model = Alert
        fields = [
            *("id", "channel", "kind", "subject", "finding_ids", "unlisted"),
            *("status", "attempts", "error", "created_at", "sent_at"),
        ]


@extend_schema_view(
    list=extend_schema(summary="List your alerts, sent and unsent"),
    retrieve=extend_schema(summary="Show an alert"),
)
class AlertViewSet(viewsets.ReadOnlyModelViewSet[Alert]):
    queryset = Alert.objects.none()
    serializer_class = AlertSerializer
    lookup_value_regex = "[0-9]{1,18}"

    def get_queryset(self) -> QuerySet[Alert]:
        return channels.alerts_of(user_of(self.request))

    @extend_schema(summary="Try an unsent alert again", request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        alert = self.get_object()
        channels.retry(alert)
        return Response(AlertSerializer(alert).data)


class AlertRuleSerializer(serializers.ModelSerializer[Rule]):
    digest_weekday = serializers.IntegerField(min_value=0, max_value=6, help_text="0 is Monday.")
    # The schema's format "time" would promise an offset.
    quiet_from = serializers.CharField(allow_null=True, help_text="22:00, in your time zone.")
    quiet_until = serializers.CharField(allow_null=True)
    muted_channels = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID),
        max_length=channels.MOST_CHANNELS,
        help_text="The ids of the channels that get none of it.",
    )
    is_default = serializers.BooleanField(read_only=True)

    class Meta:
        model = Rule
        fields = [*FIELDS, "muted_channels", "is_default"]

    def validate_quiet_from(self, text: str | None) -> Any:
        return text and serializers.TimeField().to_internal_value(text)

    validate_quiet_until = validate_quiet_from

    def validate_muted_channels(self, ids: list[int]) -> list[Channel]:
        own = self.context["user"].channels.in_bulk(ids)
        if missing := set(ids) - set(own):
            raise serializers.ValidationError(f"You have no channel with the id {min(missing)}.")
        return list(own.values())


@extend_schema_view(
    get=extend_schema(summary="Show your default alert rule"),
    patch=extend_schema(summary="Change your default alert rule"),
)
class DefaultRuleView(APIView):
    serializer_class = AlertRuleSerializer

    def owner(self, id: int | None) -> Topic | Tag | None:
        return _topic(self.request, id)

    def get(self, request: Request, id: int | None = None) -> Response:
        rules, subject = UserRules(user_of(request)), subject_for(self.owner(id))
        rule = rules.rule(subject)
        shown: Any = {name: getattr(rule, name) for name in FIELDS}
        shown["muted_channels"] = sorted(rules.muted(subject))
        shown["is_default"] = rule is rules.rule(None)
        return Response(AlertRuleSerializer(shown).data)

    def patch(self, request: Request, id: int | None = None) -> Response:
        user, owner = user_of(request), self.owner(id)
        asked = validated(AlertRuleSerializer, request.data, partial=True, context={"user": user})
        set_rule(user, owner, **asked)
        return self.get(request, id)


@extend_schema_view(
    get=extend_schema(summary="Show the alert rule that applies to a topic"),
    patch=extend_schema(summary="Give a topic an alert rule of its own, or change it"),
)
class TopicRuleView(DefaultRuleView):
    @extend_schema(summary="Have a topic follow the default alert rule")
    def delete(self, request: Request, id: int) -> Response:
        follow_default(get_object_or_404(user_of(request).topics, pk=id))
        return Response(status=204)


@extend_schema_view(
    get=extend_schema(summary="Show the alert rule that applies to a tag"),
    patch=extend_schema(summary="Give a tag an alert rule of its own, or change it"),
)
class TagRuleView(DefaultRuleView):
    def owner(self, id: int | None) -> Tag:
        return get_object_or_404(user_of(self.request).tags, pk=id)

    @extend_schema(summary="Have a tag follow the default alert rule")
    def delete(self, request: Request, id: int) -> Response:
        follow_default(self.owner(id))
        return Response(status=204)


def _topic(request: Request, pk: int | None) -> Topic | None:
    return None if pk is None else get_object_or_404(user_of(request).topics, pk=pk)


router = SimpleRouter()
router.register("channels", ChannelViewSet, basename="api-channel")
router.register("alerts", AlertViewSet, basename="api-alert")
urlpatterns = [
    *router.urls,
    path("alert-rule/", DefaultRuleView.as_view()),
    path("topics/<int:id>/alert-rule/", TopicRuleView.as_view()),
    path("tags/<int:id>/alert-rule/", TagRuleView.as_view()),
]
