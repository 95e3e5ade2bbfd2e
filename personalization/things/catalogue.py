"""A user's things: the listings of one item joined into one, and put in order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from django.db.models import Count, F, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from aigents_lib.hashing import hash_of
from aigents_lib.users import User
from personalization.things.models import Listing, PriceHistory
from personalization.things.prices import Points, prices_before
from search.models import Finding
from search.text.folding import fold
from search.text.values import find_values

MOST_LISTINGS = 10_000


@dataclass
class Thing:
    site_id: int
    key: int
    name: str
    url: str
    image_url: str
    page_id: int  # of the page that shows the image
    fields: dict[str, Any]
    first_seen_at: datetime
    changed_at: datetime
    prices: Points = field(default_factory=list)

    @property
    def day(self) -> date | None:
        """None unless it has a whole date."""
        try:
            return date.fromisoformat(self.fields.get("date", "")[:10])
        except ValueError:
            return None

    @property
    def is_past(self) -> bool:
        return (self.day or date.max) < timezone.localdate()


def listings_of(user: User, site: int | None = None) -> QuerySet[Listing]:
    """Those on pages that still exist, and that their site still reaches."""
    near = Q(subscription__depth=None) | Q(page__depth__lte=F("subscription__depth"))
    inside = Q(subscription__whole_site=True) | Q(page__outside=False) | Q(page__listed=True)
    return Listing.objects.filter(
        near,
        inside,
        Q() if site is None else Q(subscription=site),
        subscription__user=user,
        subscription__deleted=False,
        page__source=F("subscription__source"),
        page__gone=False,
        tracked=True,
    )


def counts_of(listings: QuerySet[Listing]) -> dict[str, int]:
    """The number of things of each kind."""
    counts: dict[str, int] = defaultdict(int)
    rows = listings.values_list("kind", "subscription").annotate(Count("key", distinct=True))
    for kind, _, count in rows:
        counts[kind] += count
    return counts


def things_of(listings: QuerySet[Listing], kind: str) -> list[Thing]:
    """The latest to come or change first."""
    latest = listings.filter(kind=kind).order_by(
        Coalesce("changed_at", "first_seen_at").desc(), "pk"
    )
    alike = defaultdict(list)
    for listing in latest[:MOST_LISTINGS]:
        alike[listing.subscription_id, listing.key].append(listing)
    return [_joined(each) for each in alike.values()]


def _joined(listings: list[Listing]) -> Thing:
    """The page that saw a change last is believed, and otherwise the item's own page."""
    first_seen_at = min(each.first_seen_at for each in listings)
    listings.sort(key=lambda each: (each.changed_at or first_seen_at, each.main))
    best, own = listings[-1], max(listings, key=lambda each: each.main)
    pictured = max(listings, key=lambda each: (bool(each.image_url), each.main))
    fields = {name: value for each in listings for name, value in each.fields.items()}
    if "price" in best.fields and "old_price" not in best.fields:
        fields.pop("old_price", None)
    return Thing(
        site_id=best.subscription_id,
        key=best.key,
        name=own.name,
        url=own.url,
        image_url=pictured.image_url,
        page_id=pictured.page_id,
        fields=fields,
        first_seen_at=first_seen_at,
        changed_at=best.changed_at or first_seen_at,
    )


def load_prices(things: Sequence[Thing]) -> None:
    wanted = {(each.site_id, each.key): each for each in things}
    histories = PriceHistory.objects.filter(
        subscription__in={each.site_id for each in things}, key__in={each.key for each in things}
    )
    for history in histories:
        if thing := wanted.get((history.subscription_id, history.key)):
            thing.prices = history.points


def earlier_prices(finding: Finding) -> list[float]:
    """Those that its product had before the price that it tells, whether they were told or not."""
    if (price := finding.item.get("price")) is None:
        return []
    site, url = finding.subscription_id, finding.url.partition("#")[0]
    listings = Listing.objects.filter(subscription=site, page=finding.page_id, name=finding.title)
    keys = list(listings.filter(url__in=[finding.url, url]).values_list("key", flat=True))
    # It may have left the page since. Several of one name cannot be told apart.
    histories = PriceHistory.objects.filter(
        subscription=site,
        key__in=keys if len(keys) == 1 else [hash_of(finding.url)],
        currency__in=["", finding.item.get("currency", "")],
    )
    points = histories.values_list("points", flat=True).first() or []
    return prices_before(points, price, finding.found_at.timestamp())


def _text(name: str) -> Callable[[Thing], Any]:
    return lambda thing: fold(thing.fields.get(name, "")) or None


def _salary(thing: Thing) -> float | None:
    values = (each.parsed.get("value") for each in find_values(thing.fields.get("salary", ""), ""))
    return next((each for each in values if isinstance(each, int | float)), None)


# What each order compares. None is an empty cell.
ORDERS: dict[str, Callable[[Thing], Any]] = {
    "name": lambda thing: fold(thing.name),
    "price": lambda thing: thing.fields.get("price"),
    "date": lambda thing: thing.day,
    "place": _text("place"),
    "organisation": _text("organisation"),
    "salary": _salary,
    "seen": lambda thing: thing.first_seen_at,
    "changed": lambda thing: thing.changed_at,
}


def in_order(things: Iterable[Thing], order: str) -> list[Thing]:
    """`order` is one of ORDERS, with "-" before it to descend. Empty cells come last."""
    keyed = [(ORDERS[order.removeprefix("-")](each), each) for each in things]
    filled = [pair for pair in keyed if pair[0] is not None]
    filled.sort(key=lambda pair: pair[0], reverse=order.startswith("-"))
    return [thing for _, thing in filled] + [thing for key, thing in keyed if key is None]
