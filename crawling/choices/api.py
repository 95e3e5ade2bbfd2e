"""/api/v1/look/ and /api/v1/watch/"""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from aigents_lib.api import user_of, validated
from crawling.choices.offers import CHOICES, LONGEST_WORDS
from crawling.choices.reach import REACHES
from crawling.choices.records import sight_record, watch_record
from crawling.choices.sight import Wish, look
from crawling.choices.watching import watch


class WishSerializer(serializers.Serializer[Any]):
    url = serializers.CharField()
    choice = serializers.ChoiceField(CHOICES, required=False, help_text="Else the fitting one.")
    words = serializers.CharField(
        required=False, max_length=LONGEST_WORDS, help_text="Plain words, or a pattern."
    )
    below = serializers.CharField(required=False, max_length=40, help_text="An amount.")
    reach = serializers.ChoiceField(list(REACHES), required=False)
    pick = serializers.CharField(required=False, help_text="The id of the right price or list.")


class LookSerializer(WishSerializer):
    picks = serializers.BooleanField(default=False, help_text="List the page's prices and lists.")


class OfferedSerializer(serializers.Serializer[Any]):
    choice = serializers.CharField()
    asks = serializers.CharField(allow_null=True, help_text="The field that it needs.")

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        return super().get_fields() | {"label": serializers.CharField()}


class SightSerializer(serializers.Serializer[Any]):
    url = serializers.CharField()
    kind = serializers.CharField(
        allow_null=True, help_text="product, list, document, feed or site."
    )
    title = serializers.CharField()
    items = serializers.ListField(child=serializers.DictField())
    obstacle = serializers.DictField(allow_null=True, help_text="`why` and `next_step`.")
    choices = OfferedSerializer(many=True, help_text="The fitting one comes first.")
    preview = serializers.DictField(allow_null=True)
    picks = serializers.ListField(child=serializers.DictField())


class WatchSerializer(serializers.Serializer[Any]):
    site_id = serializers.IntegerField()
    url = serializers.CharField()
    choice = serializers.CharField()
    topic_id = serializers.IntegerField(allow_null=True)
    pattern = serializers.CharField(allow_null=True)
    notice = serializers.CharField()


@extend_schema(
    summary="See what is at an address, and what can be watched there",
    request=LookSerializer,
    responses=SightSerializer,
)
@api_view(["POST"])
def look_at(request: Request) -> Response:
    asked = validated(LookSerializer, request.data)
    picks, wish = asked.pop("picks"), Wish(**asked)
    return Response(sight_record(look(user_of(request), wish), wish, picks=picks))


@extend_schema(
    summary="Watch an address by one of its choices",
    request=WishSerializer,
    responses={201: WatchSerializer},
)
@api_view(["POST"])
def watch_choice(request: Request) -> Response:
    watched = watch(user_of(request), Wish(**validated(WishSerializer, request.data)))
    return Response(watch_record(watched), status=status.HTTP_201_CREATED)


urlpatterns = [path("look/", look_at), path("watch/", watch_choice)]
