"""The form of the page that adds a site."""

from contextlib import suppress
from typing import Any

from django import forms

from aigents_lib.crypto import seal, unseal
from aigents_lib.errors import WorkFailedError
from aigents_lib.users import User
from crawling.choices.offers import CHOICES
from crawling.choices.reading import Entry
from crawling.choices.sight import Wish
from crawling.forms import StartUrlField
from crawling.leads.forms import CredentialsForm
from crawling.net.urlnorm import origin_of

_SECRETS = ("proxy", "cookies", "name", "password")
REACHES = [
    ("", "As the choice needs"),
    ("page", "This page alone"),
    ("list", "The list with its further pages"),
    ("folder", "This page and the others in its folder"),
    ("host", "The whole site"),
]


class WishForm(CredentialsForm):
    """Secrets go from step to step encrypted, in `sealed`, and hold for one user and origin."""

    headers = remove = None  # type: ignore[assignment]

    url = StartUrlField(error_messages={"required": "Paste the address of a page."})
    choice = forms.ChoiceField(required=False, choices=[(name, name) for name in CHOICES])
    words = forms.CharField(required=False)
    pattern = forms.CharField(required=False)
    below = forms.CharField(required=False)
    reach = forms.ChoiceField(label="How much to read", required=False, choices=REACHES)
    pick = forms.CharField(required=False)
    draw = forms.BooleanField(required=False)
    feed_reader = forms.BooleanField(required=False)
    sealed = forms.CharField(required=False)

    def __init__(self, user: User, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._user = user

    def wish(self) -> Wish:
        typed = self.cleaned_data
        words = typed["pattern"] if typed["choice"] in ("subject", "") else typed["words"]
        entry = Entry(**self._secrets(), draw=typed["draw"], feed_reader=typed["feed_reader"])
        fields = {name: typed[name] for name in ("url", "choice", "below", "reach", "pick")}
        return Wish(**fields, words=words, entry=entry)

    def sealed_secrets(self) -> str:
        secrets = self._secrets()
        return seal([self._holder(), secrets]) if secrets else ""

    def _secrets(self) -> dict[str, str]:
        typed, earlier = self.cleaned_data, dict[str, str]()
        with suppress(WorkFailedError, ValueError, TypeError):
            holder, secrets = unseal(typed["sealed"]) if typed["sealed"] else (None, {})
            earlier = secrets if holder == self._holder() else {}
        return {**earlier, **{name: typed[name] for name in _SECRETS if typed[name]}}

    def _holder(self) -> str:
        return f"{self._user.pk} {origin_of(self.cleaned_data['url'])}"
