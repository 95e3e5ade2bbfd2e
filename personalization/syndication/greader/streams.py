"""The protocol's names for sets of findings.

Each finding is in one subscription: its topic, or its site if it has no topic, or the one for what
trusted people checked. Some apps need a number after "feed/", so topics take the even numbers,
sites the odd ones, and people 1. Checked findings that outlived both have a number of their own.
"""

import re
from functools import cached_property

from django.db.models import Exists, OuterRef, Q, QuerySet

from aigents_lib.errors import BadInputError
from aigents_lib.users import User
from personalization.feed.models import CHECKED, REMOVED, Feedback, ReadMark
from personalization.feed.selection import FeedQuery, newest_ids
from personalization.syndication.greader.folders import PEOPLE, SITES, TOPICS, Folders
from search.models import Finding, Tag

STATE, LABEL = "user/-/state/com.google/", "user/-/label/"
READING_LIST, READ, STARRED = STATE + "reading-list", STATE + "read", STATE + "starred"
UNREAD = (STATE + "kept-unread", STATE + "unread")
SHARED = "feed/1"
KEPT = f"feed/{2**31 - 1}"
ITEM = "tag:google.com,2005:reader/item/"
MOST_SHARED = 1000

_FEED = re.compile(r"feed/([0-9]{1,18})")
_HEX_ID = re.compile(rf"{re.escape(ITEM)}([0-9a-f]{{1,16}})|([0-9a-f]{{16}})", re.IGNORECASE)


def topic_stream(pk: int) -> str:
    return f"feed/{2 * pk}"


def site_stream(pk: int) -> str:
    return f"feed/{2 * pk + 1}"


def subject_of(stream: str) -> tuple[str, int]:
    """The folder and the id of a subscription. For any other stream the folder is empty."""
    if not (found := _FEED.fullmatch(stream)):
        return "", 0
    pk, is_site = divmod(int(found[1]), 2)
    return (PEOPLE if stream == SHARED else SITES if is_site else TOPICS), pk


def stream_of(topic_id: int | None, site_id: int | None, *, own: bool) -> str:
    if not own:
        return SHARED
    if topic_id:
        return topic_stream(topic_id)
    return site_stream(site_id) if site_id else KEPT


def labels_of(folders: Folders, stream: str) -> list[str]:
    return [LABEL + name for name in folders.of(*subject_of(stream))]


def canonical(stream: str) -> str:
    return re.sub(r"^user/[^/]+/", "user/-/", stream)


def long_id(pk: int) -> str:
    return f"{ITEM}{pk:016x}"


def item_number(text: str) -> int:
    if found := _HEX_ID.fullmatch(text):
        return int(found[1] or found[2], 16) % 2**63
    if text.isdecimal() and len(text) <= 18:
        return int(text)
    raise BadInputError(f'"{text[:80]}" is not the id of an item.')


class Streams:
    """One user's findings, without those that they removed."""

    def __init__(self, user: User) -> None:
        self._user = user
        self._judged = Feedback.objects.filter(user=user)

    @cached_property
    def shared_ids(self) -> list[int]:
        return newest_ids(self._user, FeedQuery(show="shared"), MOST_SHARED)

    def findings(self, stream: str) -> QuerySet[Finding]:
        stream = canonical(stream)
        folder, pk = subject_of(stream)
        removed = self._judged.filter(finding=OuterRef("pk"), value=REMOVED)
        judged = self._judged.filter(finding=OuterRef("pk"))
        stays = Q(former_topic=None) | Exists(judged) | ~Q(user=self._user)
        kept = Finding.objects.filter(~Exists(removed), stays)
        if folder in (TOPICS, SITES) and stream != KEPT:
            # Ownership is checked apart: given two indexed columns, SQLite may walk the longer.
            owned = self._user.topics if folder == TOPICS else self._user.subscriptions
            return kept.filter(self.test(stream)) if owned.filter(pk=pk).exists() else kept.none()
        visible = Q(user=self._user) | Q(pk__in=self.shared_ids)
        return kept.filter(visible, self.test(stream))

    def test(self, stream: str) -> Q:
        """Whether a finding that the user can see is in the stream."""
        stream = canonical(stream)
        folder, pk = subject_of(stream)
        own = Q(user=self._user)
        read = Q(Exists(ReadMark.objects.filter(user=self._user, finding=OuterRef("pk"))))
        if stream == KEPT:
            return own & Q(subscription=None, topic=None)
        if folder in (TOPICS, SITES):
            return Q(topic=pk) if folder == TOPICS else Q(subscription=pk, topic=None)
        taggings = Tag.sites.through.objects.filter(subscription=OuterRef("subscription"))
        tests: dict[str, Q] = {
            READING_LIST: Q(pk__isnull=False),
            READ: read,
            **dict.fromkeys(UNREAD, ~read),
            STARRED: Q(pk__in=self._judged.filter(value=CHECKED).values("finding")),
            LABEL + TOPICS: own & Q(topic__isnull=False),
            LABEL + SITES: Q(own, ~Exists(taggings), topic=None),
            **dict.fromkeys((LABEL + PEOPLE, SHARED), ~own),
        }
        test = tests.get(stream, Q(pk__in=[]))
        if stream.startswith(LABEL) and (tag := Folders(self._user).tag(stream[len(LABEL) :])):
            return test | Q(Exists(taggings.filter(tag=tag)), topic=None)
        return test
