"""`{{ 0.125|percent }}` is "12.5%"."""

from django import template

register = template.Library()


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.{1 if share >= 0.001 or not share else 2}%}"
