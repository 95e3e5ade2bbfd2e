"""What an alert says of each story: a headline, and only what the headline leaves out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from personalization.alerts.headlines import Headline, headline_of
from personalization.alerts.messages import LONGEST_SUBJECT, FindingText, one_line
from personalization.alerts.models import Alert, Channel
from personalization.feed.stories import and_more, group_stories
from search.item_details import details_of, lasting_fields
from search.models import Finding
from search.templatetags.ui import web_url
from search.untitled import untitled

MOST_CHANGES = 5
# An item's old price as a field, which the headline has said.
_PRICE_NOTE = re.compile(r"(?:Removed: )?price \d+\.\d\d(?: → |$)")


@dataclass(frozen=True)
class Story:
    """Its findings that tell a change come first, since each is news of its own."""

    findings: Sequence[Finding]

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @cached_property
    def headline(self) -> Headline:
        return headline_of(self.lead)

    @cached_property
    def changes(self) -> list[str]:
        """The headlines of its other findings that tell a change."""
        others = filter(_has_changed, self.findings[1 : MOST_CHANGES + 1])
        return [one_line(headline_of(each).text, 300) for each in others]

    @property
    def and_more(self) -> str:
        count = len(self.findings) - 1 - len(self.changes)
        return and_more(count) if count else ""

    @cached_property
    def text(self) -> FindingText:
        lead, headline = self.lead, one_line(self.headline.text)
        lines = [*self._own_lines(headline), *self.changes]
        said = " ".join([headline, *lines])
        places = dict.fromkeys(() if lead.item else (lead.heading, lead.title))
        title = " · ".join(place for place in places if one_line(place) not in said)
        return FindingText(headline, lines, one_line(title, 150), web_url(lead.url), self.and_more)

    def _own_lines(self, headline: str) -> list[str]:
        lead, (event, _, is_whole, moves) = self.lead, self.headline
        is_of_values = event in ("value", "in_stock", "sold_out")
        if is_whole:
            lines = []
        elif lead.change:
            notes = lead.change.notes("")
            lines = [note for note in notes if note.removeprefix("Changed: ") not in headline]
            lines = [note for note in lines if not (moves and _PRICE_NOTE.match(note))]
        else:
            lines = [untitled(lead).text]
        lines += [f"{move.name}: {move}" for move in moves if str(move) not in headline]
        if lead.previous_text not in ("", lead.text) and not (lead.change or is_of_values):
            lines.append(f"Before: {lead.previous_text}")
        fields = lasting_fields(lead.item) if event == "gone" else lead.item
        details = details_of(fields, " · ".join([headline, *lines]))
        is_told = event in ("in_stock", "sold_out")
        shown = (each for each in details if not (is_told and each.name == "availability"))
        lines.append(" · ".join(map(str, shown)))
        return [one_line(line) for line in lines if line.strip()]


def stories_of(findings: Sequence[Finding]) -> list[Story]:
    groups = group_stories(findings)
    return [Story(sorted(group, key=lambda each: not _has_changed(each))) for group in groups]


def stories_for(channel: Channel, findings: Sequence[Finding]) -> list[Story]:
    """A template tells one finding of a story, so there each change is a story of its own."""
    if not channel.templates["body_template"]:
        return stories_of(findings)
    stories = []
    for story in stories_of(findings):
        stories += [Story([each]) for each in story.findings if _has_changed(each)]
        if rest := [each for each in story.findings if not _has_changed(each)]:
            stories.append(Story(rest))
    return stories


def subject_of(kind: str, findings: Sequence[Finding], unlisted: int = 0, topic: str = "") -> str:
    """The first headline, and how much more there is. A first look has no event to name."""
    stories = stories_of(findings)
    if kind == Alert.Kind.FIRST and len(stories) + unlisted > 1:
        counted = f"First look: {len(findings) + unlisted:,} findings"
        return f"{counted} for {one_line(topic, 50)}" if topic else counted
    label = "" if kind == Alert.Kind.NEWS else f"{Alert.Kind(kind).label}: "
    more = len(stories) - 1 + unlisted or len(findings) - 1
    ending = f", {and_more(more)}" if more else ""
    told = one_line(label + stories[0].headline.text, LONGEST_SUBJECT - len(ending))
    return told.removesuffix(".") + ending if more else told


def _has_changed(finding: Finding) -> bool:
    return bool(finding.previous_text or finding.previous_vars or not finding.topic_id)
