"""Keeps listings and prices in step with the pages, in the transaction that stores those.

An item is tracked if its site tells whatever is new, if it is what the site's start page is about,
or if a topic matches it. A product stays tracked when it stops matching, until the topics change.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from django.utils import timezone

from aigents_lib.batches import batches
from aigents_lib.hashing import hash_of
from personalization.things.models import KINDS, Listing, PriceHistory
from personalization.things.prices import merged
from search.documents import Document, Item
from search.news.page_diff import PageDiff
from search.news.subscribers import Subscriber

_STATED = ("kind", "main", "name", "url", "image_url", "fields", "tracked")


def on_pages_compared(subscriber: Subscriber, diffs: Sequence[PageDiff], **_: object) -> None:
    """Pages without products, jobs or events cost no query."""
    if relevant := [
        each for each in diffs if _has_things(each.document) or _has_things(each.before)
    ]:
        _track(subscriber, relevant, timezone.now())


def _has_things(document: Document | None) -> bool:
    return document is not None and any(item.kind in KINDS for item in document.items)


def _track(subscriber: Subscriber, diffs: Sequence[PageDiff], now: datetime) -> None:
    own = Listing.objects.filter(subscription=subscriber.subscription)
    # A page may come twice: as it was stored, and as it is now.
    latest = {diff.page.pk: diff for diff in diffs}
    left = {(each.page_id, each.key): each for each in own.filter(page__in=list(latest))}
    new, changed, repriced = [], [], []
    for diff in latest.values():
        for listing in _listings(subscriber, diff):
            if (old := left.pop((diff.page.pk, listing.key), None)) is None:
                new += [listing] * listing.tracked
                continue
            listing.tracked |= old.tracked and old.kind == "product" and not diff.backlog
            if any(getattr(old, name) != getattr(listing, name) for name in _STATED):
                listing.changed_at = now if old.fields != listing.fields else old.changed_at
                changed.append(listing)
            if old.fields.get("price") != listing.fields.get("price"):
                repriced.append(listing)
    for some in batches(each.pk for each in left.values()):
        Listing.objects.filter(pk__in=some).delete()
    # Edited regions give another price because the one before was not the product's.
    corrected = [each.key for each in repriced if latest[each.page_id].restated]
    PriceHistory.objects.filter(subscription=subscriber.subscription, key__in=corrected).delete()
    # A card and its page may disagree, so meeting the second of them is no change of price.
    listed = own.filter(key__in=[each.key for each in new if "price" in each.fields])
    known = set(listed.values_list("key", "main"))
    Listing.objects.bulk_create(
        [*new, *changed],
        update_conflicts=True,
        unique_fields=["subscription", "key", "page"],
        update_fields=[*_STATED, "changed_at"],
    )
    firsts = {each.key: each for each in sorted(new, key=lambda each: each.main)}
    prices = {key: each for key, each in firsts.items() if (key, not each.main) not in known}
    prices |= {each.key: each for each in sorted(repriced, key=lambda each: each.main)}
    _note_prices(subscriber.subscription.pk, list(prices.values()), now)


def _listings(subscriber: Subscriber, diff: PageDiff) -> Iterator[Listing]:
    subscription, page = subscriber.subscription, diff.page
    matched = {
        match.item or diff.outline.item_of(match.block)
        for fingerprint in subscriber.topics.keys() & diff.matches.keys()
        for match in diff.matches[fingerprint]
    }
    keys = set()
    for item in diff.document.items:
        if item.kind not in KINDS or (key := _key(diff, item)) in keys:
            continue
        keys.add(key)
        yield Listing(
            subscription=subscription,
            page_id=page.pk,
            key=key,
            kind=item.kind,
            main=item.main,
            name=item.name[:300],
            url=page.url if item.main else item.url or page.url,
            image_url=item.image,
            fields=item.fields,
            tracked=subscription.all_news or (item.main and not page.depth) or item in matched,
        )


def _key(diff: PageDiff, item: Item) -> int:
    if item.main:
        return hash_of(diff.page.url)
    identity = diff.outline.identity_of(item) or f"{item.name} {item.date}"
    # "Small" without a link is another product on each page.
    is_local = item.kind == "product" and identity != item.url
    return hash_of(diff.page.url, identity) if is_local else hash_of(identity)


def _note_prices(subscription_id: int, listings: Sequence[Listing], now: datetime) -> None:
    seen = [
        PriceHistory(
            subscription_id=subscription_id,
            key=each.key,
            currency=each.fields.get("currency", "")[:20],
            points=[[now.timestamp(), each.fields["price"]]],
        )
        for each in listings
        if each.kind == "product" and "price" in each.fields
    ]
    _save_prices(seen, is_current=True)


def add_earlier_prices(histories: Sequence[PriceHistory]) -> None:
    """Join them with what is stored. Adding the same twice changes nothing."""
    _save_prices(histories, is_current=False)


def _save_prices(histories: Sequence[PriceHistory], *, is_current: bool) -> None:
    """Prices in two currencies cannot be compared, so only those in the current one stay."""
    wanted = {(each.subscription_id, each.key): each for each in histories}
    sites, keys = ({pair[at] for pair in wanted} for at in (0, 1))
    for old in PriceHistory.objects.filter(subscription__in=sites, key__in=keys):
        if (new := wanted.get((old.subscription_id, old.key))) is None:
            continue
        if len({old.currency, new.currency} - {""}) < 2:
            new.currency, new.points = new.currency or old.currency, [*old.points, *new.points]
        elif not is_current:
            del wanted[old.subscription_id, old.key]
    for each in wanted.values():
        each.points = merged(each.points)
    PriceHistory.objects.bulk_create(
        wanted.values(),
        update_conflicts=True,
        unique_fields=["subscription", "key"],
        update_fields=["currency", "points"],
    )
