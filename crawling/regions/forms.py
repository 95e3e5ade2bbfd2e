"""The region editor's form."""

import re
from typing import Any

from django import forms

from crawling.regions.models import Role
from search.forms import CODE, as_form_error

ROLES = [
    (Role.WATCH, "Watch: only this text counts"),
    (Role.IGNORE, "Ignore: drop its text and links"),
    (Role.FOLLOW, "Follow: crawl only the links in it"),
    (Role.RECORDS, "Records: keep its rows as a table"),
    (Role.PRICE, "Price: this is the product's price"),
    (Role.PAGER, "Next page: on pages that have this, follow only the link to the next"),
]


class FieldsField(forms.Field):
    """A record's fields, written one `name = path` a line."""

    widget = forms.Textarea(
        {**CODE, "rows": 3, "placeholder": "price = td[1]\nlink = a::attr(href)"}
    )

    def prepare_value(self, value: list[list[str]] | str | None) -> str:
        if isinstance(value, list):
            return "\n".join(f"{name} = {path}" for name, path in value)
        return value or ""

    def to_python(self, value: str | None) -> list[list[str]]:
        from crawling.regions.records import checked_fields

        pairs = []
        for number, line in enumerate(forms.CharField(required=False).clean(value).split("\n"), 1):
            if line.strip():
                name, sign, path = line.partition("=")
                if not sign:
                    raise forms.ValidationError(f"Line {number}: write it as name = path.")
                pairs.append([name, path])
        with as_form_error():
            return checked_fields(pairs)


class RegionForm(forms.Form):
    role = forms.ChoiceField(
        label="What to do with it", choices=ROLES, initial=Role.WATCH, widget=forms.RadioSelect
    )
    path = forms.CharField(
        required=False,
        widget=forms.Textarea({**CODE, "rows": 2, "placeholder": "document.ul[0].li[i:*]"}),
        help_text="A DOM path, a CSS selector or XPath.",
    )
    first = forms.CharField(label="Text of one example", required=False, max_length=300)
    second = forms.CharField(label="Text of another", required=False, max_length=300)
    clicked = forms.RegexField(r"^\d{1,9}(,\d{1,9})?$", required=False, widget=forms.HiddenInput)
    name = forms.CharField(required=False, max_length=100, help_text="Records need one.")
    concept = forms.CharField(
        required=False, max_length=300, help_text="Where they belong, such as Shop / Computers."
    )
    columns = FieldsField(
        label="Fields",
        required=False,
        help_text="One name = path a line, read from each row. Empty: the table's own header.",
    )
    pages = forms.CharField(
        label="Only on pages",
        required=False,
        max_length=300,
        widget=forms.TextInput({**CODE, "placeholder": "/products/*"}),
        help_text="Empty: a clicked path applies to pages like this one, and a selector such as "
        ".price to all. * is every page.",
    )

    def clean_path(self) -> str:
        return re.sub(r"\r?\n", " ", self.cleaned_data["path"])

    @property
    def examples(self) -> list[int | str]:
        if clicked := self.cleaned_data["clicked"]:
            return [int(number) for number in clicked.split(",")]
        return [text for name in ("first", "second") if (text := self.cleaned_data[name])]

    @property
    def region_values(self) -> dict[str, Any]:
        names = ("role", "path", "pages", "name", "concept")
        return {"fields": self.cleaned_data["columns"]} | {n: self.cleaned_data[n] for n in names}
