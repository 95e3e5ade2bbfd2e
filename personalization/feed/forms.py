"""What the newsfeed page takes from a browser: filters, clicks, and a first site and topic."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.db import transaction

from crawling.net.urls import start_url
from crawling.sites import add_site, request_crawl
from personalization.feed.feedback import give_feedback, mark_read
from personalization.feed.models import CHECKED, REMOVED, UNJUDGED
from personalization.feed.selection import ORDERS, SHOWS, FeedQuery
from personalization.feed.visibility import visible_findings
from search.errors import BadInputError
from search.topics import compile_for, save_topic

if TYPE_CHECKING:
    from aigents_site.accounts.models import User

FEEDBACK = {"check": CHECKED, "remove": REMOVED, "undo": UNJUDGED}
READING = {"read": True, "unread": False}
MOST_AT_ONCE = 500


class FilterForm(forms.Form):
    order = forms.ChoiceField(choices=list(ORDERS.items()), required=False)
    show = forms.ChoiceField(choices=list(SHOWS.items()), required=False)
    site = forms.IntegerField(required=False)
    topic = forms.IntegerField(required=False)

    def query(self, **defaults: Any) -> FeedQuery:
        """A filter that makes no sense is left out: its menu shows that."""
        self.is_valid()
        chosen = {name: value for name, value in self.cleaned_data.items() if value}
        return FeedQuery(**defaults | chosen)


class ClickForm(forms.Form):
    action = forms.ChoiceField(choices=[(name, name) for name in (*FEEDBACK, *READING)])
    findings = forms.RegexField(rf"^[0-9]{{1,18}}( [0-9]{{1,18}}){{0,{MOST_AT_ONCE - 1}}}$")

    @transaction.atomic
    def save(self, user: "User") -> list[int]:
        """The ids acted on. Findings that have since been deleted are passed over."""
        action = self.cleaned_data["action"]
        asked = [int(pk) for pk in self.cleaned_data["findings"].split()]
        findings = visible_findings(user).only("pk").in_bulk(asked)
        if action in READING:
            mark_read(user, findings, read=READING[action])
        else:
            for finding in findings.values():
                give_feedback(user, finding, FEEDBACK[action])
        return [pk for pk in asked if pk in findings]


class FirstWatchForm(forms.Form):
    url = forms.CharField(
        label="Site",
        help_text="A home page, a section of a site, or a feed.",
        widget=forms.TextInput(
            {"placeholder": "example.org/news/", "inputmode": "url", "autocapitalize": "none"}
        ),
    )
    pattern = forms.CharField(
        label="Topic",
        required=False,
        help_text="Words to look for. Leave it empty to hear of whatever is new.",
        widget=forms.TextInput({"placeholder": "release date $date", "autocapitalize": "none"}),
    )

    def __init__(self, user: "User", data: Any = None) -> None:
        super().__init__(data)
        self.user = user

    def clean_url(self) -> str:
        try:
            return start_url(self.cleaned_data["url"])
        except BadInputError as error:
            raise forms.ValidationError(str(error)) from None

    def clean_pattern(self) -> str:
        pattern: str = self.cleaned_data["pattern"]
        try:
            if pattern:
                compile_for(self.user, pattern)
        except BadInputError as error:
            raise forms.ValidationError(str(error)) from None
        return pattern

    def save(self) -> None:
        # The topic first, or a quick scheduler would read the site as one without topics.
        pattern = self.cleaned_data["pattern"]
        if pattern and not self.user.topics.filter(pattern=pattern, everywhere=True).exists():
            save_topic(self.user, pattern)
        request_crawl(add_site(self.user, self.cleaned_data["url"]))
