"""The field for a site's address, and the form of its settings."""

from datetime import time, timedelta
from typing import Any

from django import forms

from crawling.hours import DAY, EVERY_DAY, WEEKDAYS, Window, parse_hours, spell_hours
from crawling.models import Site
from crawling.profiles import watched_url
from crawling.sites import LONGEST_DURATION
from search.forms import TagsField, as_form_error

UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}


class LengthOfTimeWidget(forms.MultiWidget):
    def __init__(self) -> None:
        amount = forms.NumberInput({"aria-label": "Amount", "step": "any", "min": 0})
        unit = forms.Select({"aria-label": "Unit"}, [(name, name) for name in UNITS])
        super().__init__({"amount": amount, "unit": unit}, {"class": "part"})

    def decompress(self, value: timedelta | None) -> list[Any]:
        if value is None:
            return [None, "hours"]
        seconds = round(value.total_seconds())
        unit = next(name for name in reversed(UNITS) if seconds % UNITS[name] == 0)
        return [seconds // UNITS[unit], unit]


class LengthOfTimeField(forms.MultiValueField):
    """A duration as an amount and a unit."""

    widget = LengthOfTimeWidget

    def __init__(self, **options: Any) -> None:
        unit = forms.ChoiceField(choices=[(name, name) for name in UNITS])
        super().__init__([forms.FloatField(), unit], **options)

    def compress(self, data_list: list[Any]) -> timedelta:
        seconds = data_list[0] * UNITS[data_list[1]]
        if not 1 <= seconds <= LONGEST_DURATION.total_seconds():
            raise forms.ValidationError("Give a time between a second and a year.")
        return timedelta(seconds=round(seconds))


class HoursWidget(forms.MultiWidget):
    template_name = "crawling/_hours.html"

    def __init__(self) -> None:
        days = forms.CheckboxSelectMultiple(choices=HoursField.DAYS)
        start, end = (forms.TimeInput({"type": "time"}, "%H:%M") for _ in range(2))
        super().__init__({"days": days, "from": start, "until": end})

    def decompress(self, value: str | None) -> list[Any]:
        days, start, end = (parse_hours(value or "") or [Window()])[0]
        if (start, end) == (0, DAY):
            return [sorted(days), None, None]
        return [sorted(days), time(*divmod(start, 60)), time(*divmod(end % DAY, 60))]


class HoursField(forms.MultiValueField):
    """Hours that are the same on all their days."""

    DAYS = [(number, name[:3]) for number, name in enumerate(WEEKDAYS)]
    widget = HoursWidget

    def __init__(self, **options: Any) -> None:
        days = forms.TypedMultipleChoiceField(choices=self.DAYS, coerce=int)
        super().__init__([days, forms.TimeField(), forms.TimeField()], required=False, **options)

    def compress(self, data_list: list[Any]) -> str:
        days, *clock = data_list or [(), None, None]
        start, end = (at.hour * 60 + at.minute if at else 0 for at in clock)
        return spell_hours([Window(frozenset(days) or EVERY_DAY, start, end or DAY)])


class StartUrlField(forms.CharField):
    widget = forms.TextInput(
        {
            "placeholder": "example.org/news/",
            "inputmode": "url",
            "autocapitalize": "none",
            "spellcheck": "false",
        }
    )

    def clean(self, value: Any) -> str:
        with as_form_error():
            return watched_url(super().clean(value))


class SiteSettingsForm(forms.ModelForm):  # type: ignore[type-arg]
    """Only validates: the changed fields go to `update_site`."""

    max_time = LengthOfTimeField(label="Most time for a crawl")
    min_interval = LengthOfTimeField(label="At most every")
    max_interval = LengthOfTimeField(label="At least every")
    read_within = LengthOfTimeField(label="Read every page within")
    hours = HoursField(label="Check only on")
    tags = TagsField(required=False, help_text="With commas between them, such as work, prices.")

    class Meta:
        model = Site
        fields = [
            "name",
            "all_news",
            "whole_site",
            "depth",
            "max_pages",
            "max_time",
            "quick",
            "min_interval",
            "max_interval",
            "read_within",
            "hours",
            "feed_reader",
        ]
        labels = {
            "all_news": "Tell me whatever is new",
            "whole_site": "Read the whole site",
            "max_pages": "Most pages in a crawl",
            "quick": "Quick crawls",
            "feed_reader": "Fetch it as feed readers do",
        }
        help_texts = {
            "name": "Shown instead of the site's own title.",
            "depth": "Links away from the start page: 0 is that page alone, empty is no limit.",
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial["tags"] = list(self.instance.tags.all()) if self.instance.pk else []
        if len(parse_hours(self.instance.hours)) > 1:
            self.fields["hours"] = forms.CharField(label="Check only on", required=False)
