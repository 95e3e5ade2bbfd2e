"""The topic editor's form, and how any form shows our errors."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from django import forms
from django.http import HttpRequest

from aigents_lib.errors import BadInputError
from aigents_lib.users import User
from search.models import Subscription, Tag, Topic
from search.tags import chosen_sites, split_names
from search.topics import is_plain_words, same_topic, save_topic, scope

CODE = {"class": "mono", "autocapitalize": "none", "autocomplete": "off", "spellcheck": "false"}
MAX_TYPED = 200
_WORD_FORMS = [("", "On if the pattern is plain words"), ("on", "On"), ("off", "Off")]


@contextmanager
def as_form_error() -> Iterator[None]:
    """For cleaning a field with one of our own functions."""
    try:
        yield
    except BadInputError as error:
        raise forms.ValidationError(str(error)) from None


@contextmanager
def errors_shown_on(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """For acting on a valid form: a refusal becomes the form's error, and the view goes on."""
    try:
        yield
    except BadInputError as error:
        form.add_error(field, str(error))


def changes(form: forms.BaseForm) -> dict[str, Any]:
    return {name: form.cleaned_data[name] for name in form.changed_data}


def typed(request: HttpRequest, name: str) -> str:
    """A filter from the query string; SQLite refuses very long ones."""
    return request.GET.get(name, "").strip()[:MAX_TYPED]


class PatternField(forms.CharField):
    widget = forms.TextInput({**CODE, "placeholder": "release date $date"})


class TagsField(forms.Field):
    """The names of tags, with commas between them."""

    widget = forms.TextInput({"autocapitalize": "none", "autocomplete": "off"})

    def prepare_value(self, value: list[Any] | str | None) -> str:
        return ", ".join(map(str, value)) if isinstance(value, list) else value or ""

    def to_python(self, value: str | None) -> list[str]:
        with as_form_error():
            return split_names(value or "")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.prepare_value(initial) != (data or "")


class DomainsField(forms.Field):
    """A topic's domains, written one `name = pattern` a line."""

    widget = forms.Textarea({**CODE, "rows": 2, "placeholder": "colour = {red green blue}"})

    def prepare_value(self, value: dict[str, str] | str | None) -> str:
        if isinstance(value, dict):
            return "\n".join(f"{name} = {' '.join(d.splitlines())}" for name, d in value.items())
        return value or ""

    def to_python(self, value: str | None) -> dict[str, str]:
        domains: dict[str, str] = {}
        for number, line in enumerate(forms.CharField(required=False).clean(value).split("\n"), 1):
            if not line.strip():
                continue
            name, _, domain = (part.strip() for part in line.partition("="))
            name = name.removeprefix("$")
            if not name or not domain:
                raise forms.ValidationError(f"Line {number}: write it as name = pattern.")
            if name in domains:
                raise forms.ValidationError(f'Line {number}: "{name}" already has a domain.')
            domains[name] = domain
        return domains


class TopicForm(forms.Form):
    pattern = PatternField(
        widget=forms.Textarea({**CODE, "rows": 2, "placeholder": "release date $date"}),
        error_messages={"required": "Type a few words to look for, or a pattern."},
    )
    domains = DomainsField(
        required=False, help_text="What a variable may be, one name = pattern on each line."
    )
    word_forms = forms.ChoiceField(
        required=False,
        choices=_WORD_FORMS,
        help_text="With them, protest also finds “protests” and “protesters”. "
        "Words in quotes stay exact.",
    )
    surroundings = forms.BooleanField(
        label="Also look in menus, footers and other surroundings", required=False
    )
    tells_gone = forms.BooleanField(
        label="Also tell when a match goes",
        required=False,
        help_text="Such as when a page no longer says “Sold out”, or a job is taken down.",
    )
    name = forms.CharField(
        label="Name (optional)",
        required=False,
        max_length=Topic._meta.get_field("name").max_length,
        help_text="One word, such as gpu-prices. Other topics can use this one as @name.",
    )
    scope = forms.ChoiceField(
        label="Look for it on",
        required=False,
        initial="all",
        widget=forms.RadioSelect,
        choices=[("all", "All my sites, also those I add later"), ("some", "Only some sites")],
    )
    public = forms.BooleanField(
        required=False,
        help_text="Anyone can follow its findings from the sites that it has now, if not private.",
    )

    def __init__(self, user: User, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.user = user
        if self.initial.get("word_forms"):  # a saved topic has made its choice
            cast(forms.ChoiceField, self.fields["word_forms"]).choices = _WORD_FORMS[1:]
        self.own = user.subscriptions.filter(reports_news=True).select_related("source")
        self.fields["sites"] = forms.ModelMultipleChoiceField(
            self.own,
            required=False,
            error_messages={"invalid_choice": "One of the chosen sites is not among yours."},
        )
        self.fields["tags"] = forms.ModelMultipleChoiceField(
            user.tags.all(),
            required=False,
            error_messages={"invalid_choice": "One of the chosen tags is not among yours."},
        )

    def tag_choices(self) -> list[tuple[int, str, bool]]:
        chosen = {str(pk) for pk in self["tags"].value() or ()}
        return [(tag.pk, tag.name, str(tag.pk) in chosen) for tag in self.user.tags.all()]

    def site_choices(self) -> list[tuple[str, str, bool]]:
        """Id, title and whether it is chosen; the chosen first. A widget for each is too slow."""
        chosen = {str(pk) for pk in self["sites"].value() or ()}
        choices = [(str(each.pk), each.title, str(each.pk) in chosen) for each in self.own]
        return sorted(choices, key=lambda c: (not c[2], c[1].casefold().rpartition("://")[2]))

    @staticmethod
    def values_of(topic: Topic) -> dict[str, Any]:
        return {
            "pattern": topic.pattern,
            "domains": topic.domains,
            "word_forms": "on" if topic.word_forms else "off",
            "surroundings": topic.surroundings,
            "tells_gone": topic.tells_gone,
            "name": topic.name,
            "scope": "all" if topic.everywhere else "some",
            "sites": [site.pk for site in chosen_sites(topic) or ()],
            "tags": list(topic.tags.values_list("pk", flat=True)),
            "public": topic.public,
        }

    def clean_pattern(self) -> str:
        return str(self.cleaned_data["pattern"]).replace("\r\n", "\n")

    def clean_word_forms(self) -> bool:
        if chosen := self.cleaned_data["word_forms"] or self.initial.get("word_forms"):
            return bool(chosen == "on")
        return is_plain_words(self.cleaned_data.get("pattern", ""))

    def clean_sites(self) -> list[Subscription] | None:
        """None stands for everywhere."""
        if self.cleaned_data.get("scope") != "some":
            return None
        if not self.cleaned_data["sites"] and not self["tags"].value():
            raise forms.ValidationError("Choose at least one site or tag.")
        return list(self.cleaned_data["sites"])

    def clean_tags(self) -> list[Tag]:
        return list(self.cleaned_data["tags"]) if self.cleaned_data.get("scope") == "some" else []

    def reach(self) -> Iterable[Subscription] | None:
        return scope(self.cleaned_data["sites"], self.cleaned_data["tags"])

    def same_topic(self) -> Topic | None:
        pattern, domains = self.cleaned_data["pattern"], self.cleaned_data["domains"]
        return same_topic(self.user, pattern, domains, self.reach())

    def save(self, topic: Topic | None) -> Topic:
        names = ("domains", "word_forms", "surroundings", "tells_gone", "name", "public", "sites")
        values = {name: self.cleaned_data[name] for name in (*names, "tags")}
        return save_topic(self.user, self.cleaned_data["pattern"], topic=topic, **values)
