"""“More like this”: a topic's pattern from one finding."""

from typing import TYPE_CHECKING

from personalization.feed.suggestions.likeness import pattern_like
from search.models import Finding

if TYPE_CHECKING:
    from aigents_site.accounts.models import User

_COMPARED = 500


def more_like(user: "User", finding: Finding) -> str:
    others = user.findings.exclude(url=finding.url).order_by("-found_at", "-pk")
    texts = list(others.values_list("text", flat=True)[:_COMPARED])
    return pattern_like(finding.text, finding.page.language if finding.page else "", texts)
