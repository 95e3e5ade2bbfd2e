"""Groups the matches of one article or item into one story.

They are the findings with one address and title that were saved together. So a story is whole from
its first moment, and what the page says later is news of its own.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from search.models import Finding

STORY_FIELDS = ("user_id", "subscription_id", "url", "title", "gone", "found_at")
# Those by which an index finds the rest of a story.
EQUAL_FIELDS = ("user_id", "found_at", "title")


def group_stories(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Stories in the order in which they first occur. Each lists its findings as its page does."""
    stories: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        stories.setdefault(story_key(vars(finding)), []).append(finding)
    return [sorted(story, key=lambda finding: finding.pk) for story in stories.values()]


def story_key(fields: Mapping[str, Any]) -> Hashable:
    """Equal for the findings of one story, given their STORY_FIELDS."""
    user, site, url, *rest = map(fields.__getitem__, STORY_FIELDS)
    # The fragment leads to a section. Items that only it tells apart have titles of their own.
    return user, site, url.partition("#")[0], *rest


def and_more(count: int) -> str:
    return f"and {count:,} more"
