"""The entries of our JSON export: how each is written, and checked when it comes back.

64-bit keys are text, since many JSON tools would round them.
"""

import math
from datetime import UTC, datetime
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from rest_framework import serializers

from crawling.models import Site
from crawling.profiles import watched_url
from personalization.feed.suggestions.models import Suggestion
from search.errors import BadInputError
from search.models import MAX_URL_LENGTH
from search.patterns import compile_pattern

VERSION = 1
# What `update_site` checks and sets, once the site and its facts are there.
SITE_SETTINGS = ("quick", "max_pages", "max_time", "min_interval", "max_interval", "paused")


class Key(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=-(2**63), max_value=2**63 - 1, **options)

    def to_representation(self, value: int) -> Any:
        return str(value)


def _text(limit: int | None = None, **options: Any) -> serializers.CharField:
    return serializers.CharField(
        max_length=limit, allow_blank=True, trim_whitespace=False, **options
    )


def _moment(**options: Any) -> serializers.DateTimeField:
    bounds = [datetime(year, 1, 1, tzinfo=UTC) for year in (1971, 2200)]
    validators = [MinValueValidator(bounds[0]), MaxValueValidator(bounds[1])]
    return serializers.DateTimeField(default_timezone=UTC, validators=validators, **options)


class SiteEntry(serializers.ModelSerializer[Site]):
    id = serializers.IntegerField()
    url = serializers.CharField()
    depth = serializers.IntegerField(min_value=0, max_value=10_000, allow_null=True, default=None)
    private = serializers.BooleanField(source="source.private", default=False)
    created_at = _moment(required=False)

    class Meta:
        model = Site
        fields = ["id", "url", "name", "depth", "whole_site", "private", "created_at"]
        fields += SITE_SETTINGS

    def validate_url(self, url: str) -> str:
        return watched_url(url)


class TopicEntry(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    key = Key()
    name = _text(100, default="")
    pattern = serializers.CharField()
    domains = serializers.DictField(child=_text(), default=dict)
    public = serializers.BooleanField(default=False)
    everywhere = serializers.BooleanField(default=True)
    sites = serializers.ListField(child=serializers.IntegerField(), default=list)
    created_at = _moment()


class FindingEntry(serializers.Serializer[Any]):
    """A `finding_record`, and what else its newsfeed needs."""

    site_id = serializers.IntegerField()
    topic_id = serializers.IntegerField(allow_null=True)
    url = _text(MAX_URL_LENGTH + 100)
    title = _text(300, default="")
    heading = _text(300, default="")
    text = _text()
    vars = serializers.DictField(child=_text(), default=dict)
    parsed = serializers.DictField(child=serializers.DictField(), default=dict)
    marks = serializers.ListField(child=serializers.ListField(), default=list)
    previous_text = _text(allow_null=True, default=None)
    previous_vars = serializers.DictField(child=_text(), allow_null=True, default=None)
    image = _text(source="image_url", allow_null=True, default=None)
    fact = Key(default=0)
    series = Key(default=0)
    initial = serializers.BooleanField(default=False)
    private = serializers.BooleanField(default=False)
    found_at = _moment()
    feedback = serializers.ChoiceField([1, 0, -1], default=0)
    feedback_at = _moment(allow_null=True, default=None)
    read_at = _moment(allow_null=True, default=None)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if any(list(map(type, mark)) != [int, int, str] for mark in attrs["marks"]):
            raise BadInputError("marks: each is a start, an end and a name.")
        small = [*attrs["vars"], *attrs["parsed"], *(attrs["previous_vars"] or ())]
        small += [part for mark in attrs["marks"] for part in mark]
        small += [
            part for each in attrs["parsed"].values() for pair in each.items() for part in pair
        ]
        if not all(map(_is_plain, small)):
            raise BadInputError("A value is neither text nor a number.")
        return {name: value for name, value in attrs.items() if value is not None}


def _is_plain(value: object) -> bool:
    if isinstance(value, str):
        return not any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in value)
    return value is None or (isinstance(value, int | float) and abs(value) < math.inf)


class FactsEntry(serializers.Serializer[Any]):
    """What one site has been told, so that it is not told again."""

    site_id = serializers.IntegerField()
    keys = serializers.ListField(child=Key())
    replaced = serializers.ListField(
        child=serializers.ListField(child=Key(), min_length=2, max_length=2), default=list
    )


class AnswerEntry(serializers.ModelSerializer[Suggestion]):
    class Meta:
        model = Suggestion
        fields = ["kind", "value", "origin", "state"]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        (watched_url if attrs["kind"] == Suggestion.Kind.SITE else compile_pattern)(attrs["value"])
        return attrs


class InterestEntry(serializers.Serializer[Any]):
    text = serializers.CharField()
    weight = serializers.FloatField(min_value=0, max_value=1)


class TermEntry(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=50)


SECTIONS: dict[str, type[serializers.Serializer[Any]]] = {
    "sites": SiteEntry,
    "topics": TopicEntry,
    "findings": FindingEntry,
    "facts": FactsEntry,
    "suggestions": AnswerEntry,
    "interests": InterestEntry,
    "terms": TermEntry,
}
