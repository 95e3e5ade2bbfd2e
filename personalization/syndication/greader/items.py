"""The calls that list, count, star and mark items as read. A star is a checkmark."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.utils import timezone

from aigents_lib.batches import batches
from aigents_lib.errors import BadInputError
from personalization.feed.feedback import give_feedback, mark_read
from personalization.feed.items import FeedItem
from personalization.feed.models import CHECKED, UNJUDGED
from personalization.feed.visibility import visible_findings
from personalization.syndication.formats import (
    CONTENT_TYPES,
    FeedHeader,
    entry_of,
    items_of,
    markup_safe,
    title_line,
    write_feed,
)
from personalization.syndication.greader import streams
from personalization.syndication.greader.calls import GReaderCall, from_microseconds, microseconds
from personalization.syndication.greader.folders import Folders
from personalization.syndication.greader.streams import (
    READ,
    READING_LIST,
    STARRED,
    UNREAD,
    Streams,
    canonical,
)
from personalization.syndication.greader.subscriptions import KEPT_TITLE, SHARED_TITLE, title_of
from personalization.syndication.public import MOST_ENTRIES, origin_of

USUAL_ITEMS = 20
MOST_IDS = 50_000
MOST_BY_ID = 10_000
_ID_SPACE = 10**19


def item_ids(call: GReaderCall) -> dict[str, Any]:
    ids, more = _page(call, call.one("s"), call.number("n") or MOST_IDS, MOST_IDS)
    return {"itemRefs": [{"id": str(pk)} for pk in ids], **more}


def stream_contents(call: GReaderCall, stream: str = "") -> dict[str, Any]:
    stream = stream or call.one("s") or READING_LIST
    ids, more = _page(call, stream, call.number("n") or USUAL_ITEMS, MOST_ENTRIES)
    return _listing(call, stream, ids) | more


def item_contents(call: GReaderCall) -> dict[str, Any]:
    found = visible_findings(call.user).filter(pk__in=_asked_ids(call)).order_by(*_order(call))
    return _listing(call, READING_LIST, list(found.values_list("pk", flat=True)))


def stream_atom(call: GReaderCall, stream: str = READING_LIST) -> HttpResponse:
    """A stream as Atom, the only format that older versions of newsboat read."""
    ids, _ = _page(call, stream, call.number("n") or USUAL_ITEMS, MOST_ENTRIES)
    origin, entries = origin_of(call.request), []
    for item in items_of(call.user, ids):
        states = _states(item) + [streams.STATE + "fresh"] * (not item.read)
        categories = tuple(
            {"term": state, "scheme": "http://www.google.com/reader/", "label": label}
            for state in states
            for label in [state.removeprefix(streams.STATE)]
        )
        long_id = streams.long_id(item.finding.pk)
        entries.append(replace(entry_of(item, origin), id=long_id, categories=categories))
    url, title = call.request.build_absolute_uri(call.request.path), title_of(call.user, stream)
    header = FeedHeader(url, title, url, f"{origin}/", timezone.now())
    return HttpResponse(write_feed("atom", header, entries), CONTENT_TYPES["atom"])


def unread_count(call: GReaderCall) -> dict[str, Any]:
    unread = Streams(call.user).findings(streams.UNREAD[0])
    groups = unread.values_list("user", "topic", "subscription")
    counts: dict[str, int] = defaultdict(int, {READING_LIST: 0})
    newest: dict[str, int] = defaultdict(int)
    folders = Folders(call.user)
    for user_id, topic_id, site_id, count, latest in groups.annotate(Count("pk"), Max("found_at")):
        stream = streams.stream_of(topic_id, site_id, own=user_id == call.user.pk)
        for name in (stream, *streams.labels_of(folders, stream), READING_LIST):
            counts[name] += count
            newest[name] = max(newest[name], microseconds(latest))
    return {
        "max": counts[READING_LIST],
        "unreadcounts": [
            {"id": name, "count": count, "newestItemTimestampUsec": str(newest[name])}
            for name, count in counts.items()
        ],
    }


def _asked_ids(call: GReaderCall) -> list[int]:
    if len(asked := call.all("i")) > MOST_BY_ID:
        raise BadInputError(f"One call can name at most {MOST_BY_ID:,} items.")
    return [streams.item_number(text) for text in asked]


def _order(call: GReaderCall) -> tuple[str, str]:
    return ("found_at", "pk") if call.one("r") == "o" else ("-found_at", "-pk")


def _page(call: GReaderCall, stream: str, size: int, most: int) -> tuple[list[int], dict[str, str]]:
    """A continuation is the last item's time and id, so it holds while items come and are read."""
    own, size = Streams(call.user), min(size, most)
    found = own.findings(stream or READING_LIST)
    for name in filter(None, call.all("it")[:10]):
        found = found.filter(own.test(name))
    for name in call.all("xt")[:10]:
        found = found.exclude(own.test(name))
    if oldest := call.moment("ot"):
        found = found.filter(found_at__gte=oldest)
    if newest := call.moment("nt"):
        found = found.filter(found_at__lte=newest)
    if continuation := call.number("c"):
        ticks, pk = divmod(continuation, _ID_SPACE)
        moment, past = from_microseconds(ticks), "gt" if call.one("r") == "o" else "lt"
        beyond = Q(**{f"found_at__{past}": moment}) | Q(**{f"pk__{past}": pk})
        found = found.filter(beyond, **{f"found_at__{past}e": moment})
    rows = list(found.order_by(*_order(call)).values_list("pk", "found_at")[: size + 1])
    ids = [pk for pk, _ in rows[:size]]
    if len(rows) <= size:
        return ids, {}
    return ids, {"continuation": str(microseconds(rows[size - 1][1]) * _ID_SPACE + ids[-1])}


def _listing(call: GReaderCall, stream: str, ids: list[int]) -> dict[str, Any]:
    origin, folders = origin_of(call.request), Folders(call.user)
    return {
        "direction": "ltr",
        "id": stream,
        "title": markup_safe(title_of(call.user, stream)),
        "updated": microseconds() // 10**6,
        "items": [_item(item, origin, folders) for item in items_of(call.user, ids)],
    }


def _item(item: FeedItem, origin: str, folders: Folders) -> dict[str, Any]:
    finding, entry = item.finding, entry_of(item, origin)
    stream = streams.stream_of(finding.topic_id, finding.subscription_id, own=item.own)
    title = str(finding.topic or finding.subscription or KEPT_TITLE) if item.own else SHARED_TITLE
    ticks = microseconds(entry.published)
    return {
        "id": streams.long_id(finding.pk),
        "crawlTimeMsec": str(ticks // 1000),
        "timestampUsec": str(ticks),
        "published": ticks // 10**6,
        "updated": ticks // 10**6,
        "title": markup_safe(entry.title),
        "author": markup_safe(entry.author),
        "canonical": [{"href": entry.url}],
        "alternate": [{"href": entry.url, "type": "text/html"}],
        # Nothing beside "content": newsboat takes the first value for the text.
        "summary": {"content": entry.html},
        "content": {"content": entry.html},
        "categories": [*_states(item), *streams.labels_of(folders, stream)],
        "origin": {
            "streamId": stream,
            "title": markup_safe(title_line(title)),
            "htmlUrl": f"{origin}/",
        },
    }


def _states(item: FeedItem) -> list[str]:
    held = {READING_LIST: True, streams.READ: item.read, streams.STARRED: item.feedback == CHECKED}
    return [state for state, holds in held.items() if holds]


@transaction.atomic
def edit_tag(call: GReaderCall) -> str:
    """Other tags, and items that have since been deleted, are passed over."""
    ids, user = _asked_ids(call), call.user
    added, removed = (set(map(canonical, call.all(name))) for name in ("a", "r"))
    if READ in removed or added.intersection(UNREAD):
        mark_read(user, ids, read=False)
    elif READ in added or removed.intersection(UNREAD):
        mark_read(user, ids)
    findings = visible_findings(user).filter(pk__in=ids).only("pk")
    checked = user.feedback.filter(value=CHECKED).values("finding")
    if STARRED in added:
        for finding in findings.exclude(pk__in=checked):
            give_feedback(user, finding, CHECKED)
    elif STARRED in removed:
        for finding in findings.filter(pk__in=checked):
            give_feedback(user, finding, UNJUDGED)
    return "OK"


def mark_all_as_read(call: GReaderCall) -> str:
    if not call.one("s"):
        raise BadInputError("s must name a stream.")
    own = Streams(call.user)
    unread = own.findings(call.one("s")).filter(own.test(UNREAD[0]))
    if until := call.moment("ts"):
        unread = unread.filter(found_at__lte=until)
    ids = list(unread.values_list("pk", flat=True))
    for some in batches(ids, MOST_BY_ID):
        mark_read(call.user, some)
    return "OK"
