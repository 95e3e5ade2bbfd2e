"""Small pieces of every page: icons, times, durations, links and SVG charts.

{% line_chart series "Price" unit="USD" zero=True steps=True %}   x: numbers, dates or times
{% bar_chart series "Requests" %}                                 x: anything, in the order given

`series` is {"name": [(x, y), ...], ...}, and both take `x_label`. A chart's figures are also in a
table, for those who cannot see or hover.
"""

from datetime import datetime, timedelta
from typing import Any

from django import template
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html

from aigents_lib.charts import HEIGHT, Series, bar_plot, line_plot

UNITS = {"year": 365 * 86400, "day": 86400, "hour": 3600, "minute": 60, "second": 1}


register = template.Library()


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.{1 if share >= 0.001 or not share else 2}%}"


@register.filter
def points(difference: float) -> str:
    """A difference of two shares, in percentage points."""
    return f"{100 * difference:+.1f}"


@register.simple_tag
def icon(name: str) -> str:
    """A decorative icon; static/img/icons.svg has the names."""
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>',
        static("img/icons.svg"),
        name,
    )


@register.filter
def duration(length: timedelta | float) -> str:
    """A timedelta or seconds, rounded to one unit: "3 hours"."""
    seconds = length.total_seconds() if isinstance(length, timedelta) else length
    for unit, size in UNITS.items():
        if seconds >= 2 * size or (seconds and seconds % size == 0) or size == 1 <= seconds:
            count = round(seconds / size)
            return f"{count} {unit}{'' if count == 1 else 's'}"
    return "under a second"


@register.simple_tag
def ago(moment: datetime | None) -> str:
    """A time as "5 minutes ago" or "in 2 hours", with the exact time on hover."""
    if moment is None:
        return "never"
    seconds = (timezone.now() - moment).total_seconds()
    if abs(seconds) < 60:
        words = "just now" if seconds >= 0 else "in a moment"
    else:
        length = duration(round(abs(seconds) / 60) * 60)
        words = f"{length} ago" if seconds > 0 else f"in {length}"
    return format_html(
        '<time datetime="{}" title="{}">{}</time>',
        moment.isoformat(timespec="seconds"),
        f"{timezone.localtime(moment):%Y-%m-%d %H:%M %Z}",
        words,
    )


@register.filter
def web_url(url: str) -> str:
    """The URL if it is safe in an href, else nothing."""
    return url if url.lower().startswith(("http://", "https://")) else ""


@register.filter
def short_url(url: str) -> str:
    return url.removeprefix("https://").removeprefix("http://").removesuffix("/")


@register.inclusion_tag("partials/chart.html")
def line_chart(series: Series, title: str, x_label: str = "", **options: Any) -> dict[str, Any]:
    plot = line_plot(series, timezone.get_current_timezone(), **options)
    return {"plot": plot, "title": title, "x_label": x_label, "height": HEIGHT}


@register.inclusion_tag("partials/chart.html")
def bar_chart(series: Series, title: str, x_label: str = "", unit: str = "") -> dict[str, Any]:
    plot = bar_plot(series, timezone.get_current_timezone(), unit=unit)
    return {"plot": plot, "title": title, "x_label": x_label, "height": HEIGHT}
