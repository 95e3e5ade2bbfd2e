"""A site's status in words and colours."""

from django import template
from django.utils.html import format_html

from crawling.activity import STATUSES, is_due, next_check
from crawling.models import Site

register = template.Library()
register.filter(is_due)
register.filter(next_check)

TONES = {"ok": "good", "crawling": "busy", "waiting": "info", "partial": "warn", "failing": "bad"}


@register.simple_tag
def status_badge(site: Site) -> str:
    status = site.status
    label = STATUSES[status]
    if status == "partial" and any(notice.is_about_matching for notice in site.open_notices):
        label = "Stopped matching"
    return format_html('<span class="badge {}">{}</span>', TONES.get(status, ""), label)
