"""Picks a page's entries from findings in order: stories, their duplicates, and the unfamiliar."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models.functions import Left

from personalization.feed.duplicates import COMPARED_LENGTH, StoryText, fold_stories, story_text
from personalization.feed.selection import FeedQuery
from personalization.feed.stories import EQUAL_FIELDS, STORY_FIELDS, story_key
from search.item_details import headline
from search.models import Finding

# How far past a page's end its stories' duplicates are looked for.
LOOKAHEAD = 120
# One in this many places, at the end of each page, goes to unfamiliar subjects.
UNFAMILIAR_SHARE = 15

Row = dict[str, Any]


@dataclass
class Entry:
    lead: int
    more: list[int] = field(default_factory=list)  # the other matches of its article
    also: list[int] = field(default_factory=list)  # the same news on other sites
    is_unfamiliar: bool = False  # it is on the page only for that


@dataclass
class Picked:
    entries: list[Entry]
    # False if findings beyond those given might add an entry, or belong to one.
    is_whole: bool = True

    @property
    def ids(self) -> list[int]:
        return [pk for each in self.entries for pk in (each.lead, *each.more, *each.also)]


def pick(ordered: Sequence[int], unfamiliar: Sequence[int], query: FeedQuery) -> Picked:
    room = query.size // UNFAMILIAR_SHARE
    anyway = set(ordered[: query.size])
    explored = [pk for pk in unfamiliar[: query.size + room] if pk not in anyway][:room]
    if explored:
        cut = query.size - len(explored)
        ordered = [*ordered[:cut], *explored, *(pk for pk in ordered[cut:] if pk not in explored)]
    if query.fold or query.stories:
        picked = _grouped(ordered, query)
    else:
        picked = Picked([Entry(pk) for pk in ordered[: query.size]])
    for entry in picked.entries:
        entry.is_unfamiliar = entry.lead in explored
    picked.entries.sort(key=lambda entry: entry.is_unfamiliar)
    return picked


def _grouped(ordered: Sequence[int], query: FeedQuery) -> Picked:
    stories: dict[Hashable, list[Row]] = {}
    start, end = 0, query.size + LOOKAHEAD
    while True:
        for row in _rows(ordered[start:end]):
            stories.setdefault(story_key(row) if query.stories else row["pk"], []).append(row)
        if len(stories) >= query.size or end >= len(ordered):
            break
        start, end = end, 2 * end
    leads = {story[0]["pk"]: story[0] for story in stories.values()}
    if query.fold:
        # Folded under another story, its other matches would be out of sight.
        long = {story[0]["pk"] for story in stories.values() if len(story) > 1}
        folded = fold_stories(map(_text_of, leads.values()), query.size, apart=long)
    else:
        folded = [[pk] for pk in leads][: query.size]
    picked = Picked([Entry(lead, also=also) for lead, *also in folded])
    if query.stories:
        picked.is_whole = len(stories) >= query.size
        _add_matches(picked, leads, set(ordered))
    return picked


def _rows(ids: Sequence[int]) -> list[Row]:
    found = Finding.objects.filter(pk__in=ids).annotate(start=Left("text", COMPARED_LENGTH))
    rows: dict[int, Any] = {
        row["pk"]: row for row in found.values("pk", *STORY_FIELDS, "start", "item")
    }
    return [rows[pk] for pk in ids if pk in rows]


def _text_of(row: Row) -> StoryText:
    text = headline(row["title"], row["start"], row["item"])
    return story_text(row["pk"], row["subscription_id"], row["url"], text, row["gone"])


def _add_matches(picked: Picked, leads: Mapping[int, Row], wanted: set[int]) -> None:
    """Give each entry the other findings of its story, however far down they stand."""
    entries = {story_key(leads[entry.lead]): entry for entry in picked.entries}
    rows = [leads[entry.lead] for entry in picked.entries]
    alike = {f"{name}__in": {row[name] for row in rows} for name in EQUAL_FIELDS}
    others = Finding.objects.filter(**alike).values("pk", *STORY_FIELDS)
    for row in sorted(others, key=lambda row: row["pk"]):
        if (entry := entries.get(story_key(row))) and row["pk"] != entry.lead:
            if row["pk"] in wanted:
                entry.more.append(row["pk"])
            else:
                picked.is_whole = False
