"""Findings on their way to the database, and as JSON while they wait."""

from collections.abc import Iterable
from typing import Any

from django.utils import timezone

from search.index.writer import index_findings
from search.models import Finding, Subscription
from search.publication import keep_secrets
from search.signals import findings_made

MAX_EXCERPT = 600
_FIELDS = (
    *("url", "title", "heading", "text", "vars", "parsed", "marks", "item", "image_url"),
    *("previous_text", "added", "removed", "gone", "fact", "series", "initial"),
)


def save_findings(findings: list[Finding]) -> list[Finding]:
    """They share one time, by which the matches of an article are known as one story."""
    keep_secrets(findings)
    now = timezone.now()
    for finding in findings:
        finding.found_at = now
    if findings:
        Finding.objects.bulk_create(findings)
        index_findings(findings)
        findings_made.send(Finding, findings=findings)
    return findings


def as_fields(finding: Finding) -> dict[str, Any]:
    return {name: value for name in _FIELDS if (value := getattr(finding, name))}


def from_fields(subscription: Subscription, page_id: int, fields: Any, **more: Any) -> Finding:
    return Finding(
        user_id=subscription.user_id, subscription=subscription, page_id=page_id, **fields, **more
    )


def excerpt(parts: Iterable[str]) -> str:
    text = ""
    for part in parts:
        joint = "" if not text else " " if text.endswith(tuple(".!?:。！？")) else " · "
        text += joint + part
        if len(text) > MAX_EXCERPT:
            return text[:MAX_EXCERPT].rsplit(" ", 1)[0] + "…"
    return text
