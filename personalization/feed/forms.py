"""What the newsfeed page takes from a browser: filters and clicks."""

from datetime import UTC, datetime, timedelta
from typing import Any

from django import forms
from django.db import transaction

from aigents_lib.users import User
from personalization.feed.feedback import judge_all, mark_read
from personalization.feed.models import CHECKED, REMOVED, UNJUDGED
from personalization.feed.selection import ORDERS, SHOWS, FeedQuery
from personalization.feed.visibility import visible_findings

FEEDBACK = {"check": CHECKED, "remove": REMOVED, "undo": UNJUDGED}
READING = {"read": True, "unread": False}
MOST_AT_ONCE = 10_000  # a page of long stories


class MomentField(forms.IntegerField):
    """A time in an address, as microseconds since 1970."""

    EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
    TICK = timedelta(microseconds=1)

    def __init__(self) -> None:
        super().__init__(required=False, min_value=0, max_value=10**17)

    def clean(self, value: Any) -> datetime | None:
        ticks = super().clean(value)
        return None if ticks is None else self.EPOCH + ticks * self.TICK

    @classmethod
    def after(cls, moment: datetime | None) -> int:
        return (moment - cls.EPOCH) // cls.TICK + 1 if moment else 0


class FilterForm(forms.Form):
    order = forms.ChoiceField(choices=list(ORDERS.items()), required=False)
    show = forms.ChoiceField(choices=list(SHOWS.items()), required=False)
    site = forms.IntegerField(required=False)
    topic = forms.IntegerField(required=False)
    tag = forms.IntegerField(required=False)
    since = MomentField()

    def query(self, **defaults: Any) -> FeedQuery:
        """Invalid filters are ignored. Their menus then show the default."""
        self.is_valid()
        chosen = {name: value for name, value in self.cleaned_data.items() if value}
        return FeedQuery(**defaults | chosen)


class ClickForm(forms.Form):
    action = forms.ChoiceField(choices=[(name, name) for name in (*FEEDBACK, *READING)])
    findings = forms.RegexField(rf"^[0-9]{{1,18}}( [0-9]{{1,18}}){{0,{MOST_AT_ONCE - 1}}}$")

    @property
    def ids(self) -> list[int]:
        return [int(pk) for pk in self.cleaned_data["findings"].split()]

    def undoing(self, user: User) -> str:
        """The action that would undo this removal. Call it before `save`."""
        was_checked = user.feedback.filter(finding__in=self.ids, value=CHECKED).exists()
        return "check" if was_checked else "undo"

    @transaction.atomic
    def save(self, user: User) -> list[int]:
        """The ids acted on. Findings that have since been deleted are passed over."""
        action, asked = self.cleaned_data["action"], self.ids
        findings = set(visible_findings(user).filter(pk__in=asked).values_list("pk", flat=True))
        if action in READING:
            mark_read(user, findings, read=READING[action])
        else:
            judge_all(user, findings, FEEDBACK[action])
        return [pk for pk in asked if pk in findings]
