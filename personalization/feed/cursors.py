"""A place in the newsfeed that holds however ranks move: what was shown, not where it ranked.

Everything newer than `start` is behind the reader, and so is `shown`. The next page is picked
from all the rest, so none is repeated or skipped.
"""

import hashlib
import json
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from django.utils import timezone
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

from personalization.feed.models import LongCursor
from search.errors import BadInputError

if TYPE_CHECKING:
    from aigents_site.accounts.models import User

MAX_LENGTH = 1500
KEPT_FOR = timedelta(days=7)
_STORED = "."
_MAX_JSON = 1_000_000


@dataclass(frozen=True)
class Cursor:
    start: tuple[datetime, int] | None = None  # found_at and id
    shown: frozenset[int] = frozenset()


def write_cursor(user: "User", cursor: Cursor) -> str:
    start = cursor.start and [cursor.start[0].isoformat(), cursor.start[1]]
    gaps = [later - earlier for earlier, later in pairwise([0, *sorted(cursor.shown)])]
    text = urlsafe_base64_encode(zlib.compress(json.dumps([start, gaps]).encode()))
    if len(text) <= MAX_LENGTH:
        return text
    digest = hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
    LongCursor.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
    LongCursor.objects.create(user=user, digest=digest, cursor=text)
    return _STORED + digest


def read_cursor(user: "User", text: str) -> Cursor:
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
