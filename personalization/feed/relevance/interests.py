"""A starting relevance, from what the reader cared about before their first click."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from django.db import transaction

from personalization.feed.models import StartingInterest

if TYPE_CHECKING:
    from aigents_site.accounts.models import User

MAX_INTERESTS = 50
MAX_TEXT_LENGTH = 5000


@transaction.atomic
def set_starting_interests(user: "User", interests: Iterable[tuple[str, float]]) -> None:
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
