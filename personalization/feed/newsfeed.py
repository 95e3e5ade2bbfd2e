"""Builds a page of a reader's newsfeed, for the web page, the API and the chat.

Each page is picked afresh from the newest findings not shown yet, so it reflects the latest click
and its cost does not grow with the findings stored. The cursor records what was shown, not ranks,
so nothing is repeated or skipped when ranks change.
"""

import hashlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

from aigents_lib.errors import BadInputError
from aigents_lib.prepared import prepared
from aigents_lib.users import User
from personalization.feed.items import FeedItem, load_items
from personalization.feed.models import CHECKED, Feedback, LongCursor, ReadMark
from personalization.feed.picking import LOOKAHEAD, Entry, pick
from personalization.feed.relevance.freshness import SPACE_SIZE
from personalization.feed.relevance.scores import learn_scorer
from personalization.feed.selection import FeedQuery, newest_ids
from personalization.feed.stories import EQUAL_FIELDS, STORY_FIELDS, story_key
from personalization.feed.visibility import visible_findings
from search.models import Finding

# A longer cursor is stored for KEPT_FOR, and the URL holds its digest.
MAX_LENGTH = 1500
KEPT_FOR = timedelta(days=7)
_STORED = "."
_MAX_JSON = 1_000_000
RANKED_TOGETHER = SPACE_SIZE
# A checked finding keeps its rank this long, then makes room for news.
CHECKED_STAYS = timedelta(hours=1)


@dataclass(frozen=True)
class Cursor:
    """All findings newer than `start` have been shown, and so have those in `shown`."""

    start: tuple[datetime, int] | None = None  # found_at and id
    shown: frozenset[int] = frozenset()


def write_cursor(user: User, cursor: Cursor) -> str:
    start = cursor.start and [cursor.start[0].isoformat(), cursor.start[1]]
    gaps = [later - earlier for earlier, later in pairwise([0, *sorted(cursor.shown)])]
    text = urlsafe_base64_encode(zlib.compress(json.dumps([start, gaps]).encode()))
    if len(text) <= MAX_LENGTH:
        return text
    digest = hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
    LongCursor.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
    LongCursor.objects.create(user=user, digest=digest, cursor=text)
    return _STORED + digest


def read_cursor(user: User, text: str) -> Cursor:
    if not text:
        return Cursor()
    if text.startswith(_STORED) and text[1:].isalnum():
        stored = LongCursor.objects.filter(user=user, digest=text[1:])
        text = stored.values_list("cursor", flat=True).first() or ""
    try:
        packed = zlib.decompressobj().decompress(urlsafe_base64_decode(text), _MAX_JSON)
        start, gaps = json.loads(packed)
        return Cursor(_start(*start) if start else None, frozenset(accumulate(map(int, gaps))))
    except (ValueError, TypeError, OverflowError, RecursionError, zlib.error):
        raise BadInputError(
            "This place in the newsfeed is damaged or has expired. Start from the first page."
        ) from None


def _start(moment: str, finding_id: int) -> tuple[datetime, int]:
    return datetime.fromisoformat(moment).astimezone(UTC), int(finding_id)


@dataclass(frozen=True)
class FeedPage:
    items: list[FeedItem]
    next_cursor: str  # empty on the last page
    personal: bool  # whether there is a personal relevance to show
    social: bool
    newest: datetime | None  # of the findings that this page and the later ones are picked from


def feed_page(user: User, query: FeedQuery | None = None, cursor: str = "") -> FeedPage:
    query = query or FeedQuery()
    place = read_cursor(user, cursor)
    scorer = learn_scorer(user)
    by_relevance = query.order == "relevance" and scorer is not None
    near = query.size + LOOKAHEAD + len(place.shown)
    for reach in [RANKED_TOGETHER] if by_relevance else [near, near + RANKED_TOGETHER]:
        # The extra finding is where the next page starts if all the others get shown.
        stretch = newest_ids(user, query, reach + 1, place.start)
        ordered = [pk for pk in stretch[:reach] if pk not in place.shown]
        unfamiliar: list[int] = []
        if scorer and by_relevance and ordered:
            ordered, unfamiliar = scorer.rank(ordered, _seen(user))
        picked = pick(ordered, unfamiliar, query)
        if picked.is_whole or len(stretch) <= reach:
            break
    if not by_relevance:
        for entry in picked.entries:
            entry.lead, *entry.more = sorted([entry.lead, *entry.more])
    items = load_items(user, scorer, [pk for e in picked.entries for pk in (e.lead, *e.also)])
    following = _after(place, stretch, picked.ids, more=len(stretch) > reach)
    newest = _place_of(stretch[0]) if stretch else None
    return FeedPage(
        [item for entry in picked.entries if (item := _lead(entry, items))],
        write_cursor(user, following) if following else "",
        personal=bool(scorer and scorer.own),
        social=bool(scorer and scorer.friends),
        newest=newest[0] if newest else None,
    )


def story_items(user: User, finding: Finding) -> list[FeedItem]:
    """The findings of its story that the user may see, in the order of their page."""
    alike = {name: getattr(finding, name) for name in EQUAL_FIELDS}
    rows = visible_findings(user).filter(**alike).order_by("pk").values("pk", *STORY_FIELDS)
    ids = [row["pk"] for row in rows if story_key(row) == story_key(vars(finding))]
    items = load_items(user, None, ids)
    return [items[pk] for pk in ids if pk in items]


def feed_item(user: User, finding_id: int) -> FeedItem | None:
    """None unless the user may see it."""
    if not visible_findings(user).filter(pk=finding_id).exists():
        return None
    return load_items(user, learn_scorer(user), [finding_id]).get(finding_id)


def _seen(user: User) -> list[int]:
    checked = Feedback.objects.filter(
        user=user, value=CHECKED, given_at__lt=timezone.now() - CHECKED_STAYS
    ).order_by("-given_at")
    read = [pk for (pk,) in _read(user)]
    return [*read, *checked.values_list("finding", flat=True)[:RANKED_TOGETHER]]


@prepared
def _read(user: User) -> QuerySet[ReadMark, tuple[int]]:
    read = ReadMark.objects.filter(user=user).order_by("-finding")
    return read.values_list("finding")[:RANKED_TOGETHER]


def _lead(entry: Entry, items: dict[int, FeedItem]) -> FeedItem | None:
    present = [items[pk] for pk in (entry.lead, *entry.also) if pk in items]
    if not present:
        return None
    if not entry.more:
        present.sort(key=lambda item: not item.own)
    lead = present[0]
    lead.also, lead.more_ids = present[1:], entry.more
    if entry.is_unfamiliar:
        lead.reasons.insert(0, "Here so that you also meet something different.")
    return lead


def _place_of(finding_id: int) -> tuple[datetime, int] | None:
    found = Finding.objects.filter(pk=finding_id).values_list("found_at", "pk")
    return next(iter(found), None)


def _after(
    place: Cursor, stretch: Sequence[int], shown: Sequence[int], *, more: bool
) -> Cursor | None:
    """Move the start to the newest finding not yet shown, and forget the ids that it passes."""
    behind = place.shown.union(shown)
    first = next((at for at, pk in enumerate(stretch) if pk not in behind), None)
    if first is None:
        if not more:
            return None
        first = len(stretch) - 1
    if (start := _place_of(stretch[first])) is None:
        return Cursor(place.start, behind)
    return Cursor(start, behind.difference(stretch[:first]))
