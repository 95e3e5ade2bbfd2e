"""An alert as data: the fields that a webhook gets, and the values of placeholders."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings

from personalization.alerts.headlines import Headline, headline_of
from personalization.alerts.messages import LONGEST_SUBJECT, Escape, one_line, safe_link
from personalization.alerts.models import Alert
from personalization.alerts.placeholders import Link, fill
from personalization.alerts.stories import Story
from personalization.feed.records import finding_record
from search.models import Finding
from search.templatetags.ui import web_url
from search.values.table import number_in


def webhook_fields(alert: Alert, findings: Sequence[Finding]) -> dict[str, Any]:
    records = [finding_record(each) | _what_happened(each, headline_of(each)) for each in findings]
    link = settings.PUBLIC_URL + alert.path
    return {"kind": alert.kind, "findings": records, "unlisted": alert.unlisted, "link": link}


def title_of(alert: Alert, stories: Sequence[Story], escape: Escape = str) -> str:
    """The subject, or the channel's own, which is filled from the first story."""
    subject = one_line(alert.subject, LONGEST_SUBJECT)
    if not (stories and (template := alert.channel.templates["title_template"])):
        return escape(subject)
    values = story_values(alert, stories[0]) | {"headline": subject}
    return one_line(fill(template, values, escape), LONGEST_SUBJECT) or escape(subject)


def story_values(alert: Alert, story: Story) -> dict[str, Any]:
    lead, text = story.lead, story.text
    return _what_happened(lead, story.headline) | {
        "details": "\n".join(text.details),
        "title": one_line(lead.title),
        "text": one_line(lead.text, 2000),
        "url": Link(safe_link(text.url)),
        "image": Link(safe_link(web_url(lead.image_url))) or None,
        "more": len(story.findings) - 1,
        "topic": one_line(str(lead.topic or "")) or None,
        "site": _site_name(lead),
        "found_at": lead.found_at.isoformat(timespec="seconds"),
        "link": Link(settings.PUBLIC_URL + alert.path),
    }


def note_values(alert: Alert, headline: str) -> dict[str, Any]:
    """For what is no finding, such as a site that fails."""
    link, note = settings.PUBLIC_URL + alert.path, one_line(alert.note, 2000)
    told = dict.fromkeys(("headline", "title"), one_line(headline))
    return told | {"event": "note", "text": note, "details": note, "url": link, "link": link}


def _site_name(finding: Finding) -> str | None:
    site = finding.subscription
    return one_line(site.name or site.source.title or site.source.url) if site else None


def _what_happened(finding: Finding, headline: Headline) -> dict[str, Any]:
    move = next(iter(headline.moves), None)
    amounts = [each for each in finding.parsed.values() if number_in(each) is not None]
    if move and move.name in finding.parsed:
        amounts = [finding.parsed[move.name]]
    elif move and move.new is not None:
        amounts = [{"value": move.new, "currency": move.unit}]
    amounts.append({"value": finding.item.get("price"), "currency": finding.item.get("currency")})
    percent = move.percent if move else None
    return {
        "headline": one_line(headline.text),
        "event": headline.event,
        "old": one_line(move.before) if move else None,
        "new": one_line(move.now if move else next(iter(finding.vars.values()), "")) or None,
        "amount": number_in(amounts[0]),
        "currency": amounts[0].get("currency") or None,
        "percent": None if percent is None else round(percent, 1),
    }
