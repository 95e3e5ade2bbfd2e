"""The entries of our JSON export: how each is written, and checked when it comes back.

64-bit keys are text, since many JSON tools would round them.
"""

import math
from datetime import UTC, datetime
from typing import Any
from zoneinfo import available_timezones

from django.core.validators import MaxValueValidator, MinValueValidator
from rest_framework import serializers

from aigents_lib.errors import BadInputError
from crawling.leads.models import Lead
from crawling.models import Site
from crawling.profiles import watched_url
from crawling.regions.models import Region
from crawling.steps.api import StepSerializer
from personalization.alerts.models import Rule
from personalization.alerts.rules import FIELDS as RULE_FIELDS
from personalization.frame.hosts import SETTINGS as HOST_SETTINGS
from personalization.frame.models import Banner, Host
from personalization.suggestions.models import Suggestion
from search.api import TagNames
from search.documents import ITEM_FIELDS
from search.models import MAX_URL_LENGTH
from search.patterns import compile_pattern
from search.tags import as_name

VERSION = 1
SITE_SETTINGS = (
    *("quick", "max_pages", "max_time", "paused"),
    *("min_interval", "max_interval", "read_within", "hours"),
)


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


class _Tags(TagNames):
    def to_internal_value(self, data: Any) -> list[str]:
        return [name for name in map(as_name, super().to_internal_value(data)) if name]


class SiteEntry(serializers.ModelSerializer[Site]):
    id = serializers.IntegerField()
    url = serializers.CharField()
    depth = serializers.IntegerField(min_value=0, max_value=10_000, allow_null=True, default=None)
    private = serializers.BooleanField(source="source.private", default=False)
    created_at = _moment(required=False)
    tags = _Tags(default=list)

    class Meta:
        model = Site
        fields = ["id", "url", "name", "depth", "whole_site", "private", "created_at"]
        fields += ["all_news", "browser", "feed_reader", "tags", *SITE_SETTINGS]

    def validate_url(self, url: str) -> str:
        return watched_url(url)


class TopicEntry(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    key = Key()
    name = _text(100, default="")
    pattern = serializers.CharField()
    domains = serializers.DictField(child=_text(), default=dict)
    word_forms = serializers.BooleanField(default=False)
    surroundings = serializers.BooleanField(default=False)
    tells_gone = serializers.BooleanField(default=False)
    public = serializers.BooleanField(default=False)
    everywhere = serializers.BooleanField(default=True)
    sites = serializers.ListField(child=serializers.IntegerField(), default=list)
    tags = _Tags(default=list)
    published_sites = serializers.ListField(child=serializers.IntegerField(), required=False)
    created_at = _moment()


class FindingEntry(serializers.Serializer[Any]):
    """A `finding_record`, and what else its newsfeed needs."""

    site_id = serializers.IntegerField(allow_null=True)
    topic_id = serializers.IntegerField(allow_null=True)
    url = _text(MAX_URL_LENGTH + 100)
    title = _text(300, default="")
    heading = _text(300, default="")
    text = _text()
    vars = serializers.DictField(child=_text(), default=dict)
    parsed = serializers.DictField(child=serializers.DictField(), default=dict)
    marks = serializers.ListField(child=serializers.ListField(), default=list)
    item = serializers.DictField(allow_null=True, default=None)
    previous_text = _text(allow_null=True, default=None)
    previous_vars = serializers.DictField(child=_text(), allow_null=True, default=None)
    added = _text(default="")
    removed = _text(default="")
    gone = serializers.BooleanField(default=False)
    image = _text(source="image_url", allow_null=True, default=None)
    fact = Key(default=0)
    series = Key(default=0)
    set_aside = serializers.BooleanField(default=False)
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
        item = attrs["item"] or {}
        for name, value in item.items():
            wanted = (int, float) if name in ("price", "old_price") else (str,)
            if name not in ("kind", *ITEM_FIELDS) or type(value) not in wanted:
                raise BadInputError(f'item: "{name[:40]}" is no field, or has the wrong type.')
        if not all(map(_is_plain, [*small, *item.values()])):
            raise BadInputError("A value is neither text nor a number.")
        return {name: value for name, value in attrs.items() if value is not None}


def _is_plain(value: object) -> bool:
    if isinstance(value, str):
        return not any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in value)
    return value is None or (isinstance(value, int | float) and abs(value) < math.inf)


class FactsEntry(serializers.Serializer[Any]):
    """The known facts of one site, which are not reported again."""

    site_id = serializers.IntegerField()
    keys = serializers.ListField(child=Key())
    replaced = serializers.ListField(
        child=serializers.ListField(child=Key(), min_length=2, max_length=2), default=list
    )


class PricesEntry(serializers.Serializer[Any]):
    """The prices that one product has had."""

    site_id = serializers.IntegerField(source="subscription_id")
    key = Key()
    currency = _text(20, default="")
    points = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2),
        min_length=1,
    )

    def validate_points(self, points: list[list[float]]) -> list[list[float]]:
        if not all(_is_plain(number) for point in points for number in point):
            raise BadInputError("points: each is a time and a price.")
        return points


class AnswerEntry(serializers.ModelSerializer[Suggestion]):
    class Meta:
        model = Suggestion
        fields = ["kind", "value", "origin", "state"]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        (watched_url if attrs["kind"] == Suggestion.Kind.SITE else compile_pattern)(attrs["value"])
        return attrs


class OfferEntry(AnswerEntry):
    strength = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=0)

    class Meta:
        model = Suggestion
        fields = ["kind", "value", "origin", "reason", "strength"]


class InterestEntry(serializers.Serializer[Any]):
    text = serializers.CharField()
    weight = serializers.FloatField(min_value=0, max_value=1)


class TermEntry(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=50)


class FolderEntry(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    url = serializers.CharField(source="source.url")


class AccountEntry(serializers.Serializer[Any]):
    time_zone = serializers.CharField()

    def validate_time_zone(self, name: str) -> str:
        if name not in available_timezones():
            raise BadInputError(f'There is no time zone "{name[:64]}".')
        return name


class AccessEntry(serializers.Serializer[Any]):
    site_id = serializers.IntegerField()
    threshold = serializers.IntegerField(default=1)
    render = serializers.BooleanField(default=False)


class StepsEntry(serializers.Serializer[Any]):
    """Secrets are left out."""

    site_id = serializers.IntegerField()
    steps = StepSerializer(many=True)


class LeadEntry(serializers.ModelSerializer[Lead]):
    site_id = serializers.IntegerField()
    parameters = _text(4000, default="")

    class Meta:
        model = Lead
        fields = ["site_id", "method", "url", "parameters", "form_page", "enabled"]


class RegionEntry(serializers.ModelSerializer[Region]):
    site_id = serializers.IntegerField()
    columns = serializers.ListField(
        source="fields",
        child=serializers.ListField(child=_text(), min_length=2, max_length=2),
        default=list,
    )
    look = serializers.ListField(child=_text(), default=list)

    class Meta:
        model = Region
        fields = [
            "site_id",
            "role",
            "path",
            "pages",
            "name",
            "concept",
            "columns",
            "made_on",
            "look",
        ]


class RuleEntry(serializers.ModelSerializer[Rule]):
    topic_id = serializers.IntegerField(allow_null=True)
    tag = serializers.CharField(allow_null=True, default=None)

    class Meta:
        model = Rule
        fields = ["topic_id", "tag", *RULE_FIELDS]


class TrustEntry(serializers.Serializer[Any]):
    user = serializers.CharField(max_length=150)


class HostEntry(serializers.ModelSerializer[Host]):
    id = serializers.IntegerField()
    key = serializers.RegexField(r"\A[0-9a-f]{16,32}\Z")
    max_pages = serializers.IntegerField(source="site.max_pages", required=False)
    origins = serializers.ListField(child=_text(), default=list)
    pinned = serializers.ListField(child=_text(), default=list)
    excluded = serializers.ListField(child=_text(), default=list)

    class Meta:
        model = Host
        fields = ["id", "key", "url", "max_pages", *HOST_SETTINGS]


class BannerEntry(serializers.ModelSerializer[Banner]):
    host_id = serializers.IntegerField()
    image = _text(write_only=True, default="")
    starts_at = _moment(allow_null=True, default=None)
    ends_at = _moment(allow_null=True, default=None)
    created_at = _moment()

    class Meta:
        model = Banner
        fields = ["host_id", "title", "target_url", "image", "exposures", "shown", "clicks"]
        fields += ["starts_at", "ends_at", "created_at"]


SECTIONS: dict[str, type[serializers.Serializer[Any]]] = {
    "sites": SiteEntry,
    "topics": TopicEntry,
    "findings": FindingEntry,
    "facts": FactsEntry,
    "prices": PricesEntry,
    "suggestions": AnswerEntry,
    "open_suggestions": OfferEntry,
    "interests": InterestEntry,
    "terms": TermEntry,
    "folders": FolderEntry,
    "account": AccountEntry,
    "access": AccessEntry,
    "steps": StepsEntry,
    "leads": LeadEntry,
    "regions": RegionEntry,
    "alert_rules": RuleEntry,
    "trust": TrustEntry,
    "hosts": HostEntry,
    "banners": BannerEntry,
}
