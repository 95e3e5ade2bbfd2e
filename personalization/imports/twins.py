"""Which of an export's findings the user already has.

Equal words are not enough: a thing that sells out twice gives two findings.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Max

from aigents_lib.hashing import hash_of
from aigents_lib.users import User
from search.models import Finding

# Two installations that watch one site see the same news about this far apart.
SAME_NEWS = timedelta(days=1)


class _Stored(NamedTuple):
    pk: int
    found_at: datetime
    initial: bool


class Twins:
    def __init__(self, user: User, times: Iterable[datetime]) -> None:
        """`times` are those of the export's findings. A stored one of such a time is a copy."""
        self._user = user
        self._last = Finding.objects.aggregate(last=Max("pk"))["last"] or 0
        stored = user.findings.shown().filter(pk__lte=self._last)
        exported = set(times) if stored.exists() else set()
        self._copies: dict[tuple[int, datetime], list[int]] = defaultdict(list)
        self._others: dict[int, list[_Stored]] = defaultdict(list)
        for each in stored.order_by("-pk").iterator():
            if each.found_at in exported:
                self._copies[_identity(each), each.found_at].append(each.pk)
            else:
                self._others[_identity(each)].append(_Stored(each.pk, each.found_at, each.initial))

    def note_new(self) -> None:
        """Note what was stored since the last call, as by another import of the same file."""
        # By id alone: with the user in the query, the database would walk all their findings.
        for each in Finding.objects.filter(pk__gt=self._last).order_by("-pk").iterator():
            self._last = max(self._last, each.pk)
            if each.user_id == self._user.pk:
                self._copies[_identity(each), each.found_at].append(each.pk)

    def pass_over(self, added: Iterable[Finding]) -> None:
        """What this import added is not the twin of its later entries."""
        self._last = max([self._last, *(each.pk for each in added)])

    def take(self, finding: Finding) -> int | None:
        """The id of its stored twin, which is then no other finding's."""
        identity = _identity(finding)
        if copies := self._copies.get((identity, finding.found_at)):
            return copies.pop()
        for other in reversed(others := self._others.get(identity, [])):
            # A first look finds what any earlier time may have told.
            is_later_look = (other if other.found_at > finding.found_at else finding).initial
            if is_later_look or abs(other.found_at - finding.found_at) <= SAME_NEWS:
                others.remove(other)
                return other.pk
        return None


def _identity(finding: Finding) -> int:
    values = json.dumps(sorted(finding.vars.values()))
    said = finding.url, finding.headline, finding.removed, values
    return hash_of(finding.subscription_id, finding.topic_id or finding.former_topic_id, *said)
