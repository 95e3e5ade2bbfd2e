"""What relevance is learned from: own and trusted people's feedback, and starting interests."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast, Left, Length
from django.utils import timezone

from aigents_lib.prepared import prepared
from aigents_lib.users import User
from personalization.feed.models import CHECKED, REMOVED, Feedback, StartingInterest
from personalization.feed.visibility import shared_feedback, trusted_people
from search.item_details import headline

HALF_LIFE = timedelta(days=60)
# The latest checkmarks, and as many removals, that are learned from.
OWN_LIMIT = 150
FRIEND_LIMIT = 60
MOST_READ = 1500  # of either kind, in search of that many stories
MAX_INTERESTS = 50
MAX_TEXT_LENGTH = 5000
UNLIKE_ANY = "Not much like anything you have checked or removed."


class Judgement(NamedTuple):
    finding_id: int  # 0 for a starting interest
    liked: bool
    weight: float
    text: str


class Friend(NamedTuple):
    name: str
    judgements: list[Judgement]


@dataclass(frozen=True)
class Evidence:
    own: list[Judgement]
    interests: list[Judgement]
    friends: list[Friend]

    def __bool__(self) -> bool:
        return bool(self.own or self.interests or self.friends)

    @property
    def finding_ids(self) -> list[int]:
        groups = [self.own, *(friend.judgements for friend in self.friends)]
        return [judgement.finding_id for group in groups for judgement in group]


def evidence_for(user: User, *, social: bool = True) -> Evidence:
    now = timezone.now()
    interests = [
        Judgement(0, True, weight * _faded(created_at, now), text)
        for text, weight, created_at in _interests(user)
    ]
    friends = [
        Friend(name, judgements)
        for person, name in (trusted_people(user) if social else ())
        if (judgements := _latest(user, person, FRIEND_LIMIT, now))
    ]
    return Evidence(_latest(user, user.pk, OWN_LIMIT, now), interests, friends)


@prepared
def _interests(user: User) -> QuerySet[StartingInterest, Any]:
    return StartingInterest.objects.filter(user=user).values_list("text", "weight", "created_at")


def _latest(user: User, person: int, limit: int, now: datetime) -> list[Judgement]:
    return [
        Judgement(pk, value == CHECKED, _faded(given_at, now), headline(title, text, size > 2))
        for value in (CHECKED, REMOVED)
        for pk, given_at, _, title, text, size in _clicks(user, person, value, limit)
    ]


def _clicks(user: User, person: int, value: int, limit: int) -> list[tuple[Any, ...]]:
    """A click on a story counts once, by its first finding, however many it marked."""
    for reach in (limit, MOST_READ):
        clicks: dict[object, tuple[Any, ...]] = {}
        for row in (rows := _marks(user, person, value, reach)):
            _, given_at, url, title, *_ = row
            key = given_at, url.partition("#")[0], title
            clicks[key] = min(clicks.get(key, row), row)
        if len(clicks) >= limit or len(rows) < reach:
            break
    return list(clicks.values())[:limit]


@prepared
def _marks(user: User, person: int, value: int, limit: int) -> QuerySet[Feedback, Any]:
    """That person's latest, as far as the user may see them."""
    is_readable = Q(finding__user=user) | ~Q(finding__subscription__source__private=True)
    known = Feedback.objects.filter(is_readable) if person == user.pk else shared_feedback(user)
    latest = known.filter(user=person, value=value).order_by("-given_at")
    said = Left("finding__text", 100), Length(Cast("finding__item", TextField()))  # "{}" is 2
    return latest.values_list("finding", "given_at", "finding__url", "finding__title", *said)[
        :limit
    ]


def _faded(moment: datetime, now: datetime) -> float:
    age = now - moment.replace(tzinfo=moment.tzinfo or UTC)
    return float(0.5 ** min(max(age / HALF_LIFE, 0), 20))


@transaction.atomic
def set_starting_interests(user: User, interests: Iterable[tuple[str, float]]) -> None:
    """Replace them with (text, weight) pairs. The heaviest is worth one checkmark."""
    usable = [
        (text.replace("\0", " ")[:MAX_TEXT_LENGTH], weight)
        for text, weight in interests
        if text.strip() and 0 < weight < math.inf
    ]
    kept = sorted(usable, key=lambda interest: -interest[1])[:MAX_INTERESTS]
    StartingInterest.objects.filter(user=user).delete()
    StartingInterest.objects.bulk_create(
        StartingInterest(user=user, text=text, weight=weight / kept[0][1]) for text, weight in kept
    )
