"""Which pages state a thing now. This tells a thing that went away from one that only moved."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from django.db.models import QuerySet

from aigents_lib.batches import batches
from aigents_lib.prepared import fetch, has_rows
from search.models import Finding, Subscription
from search.news.findings import from_fields
from search.news.models import Flip, Mention

State = Mention.State
# A sentence on more pages than this belongs to the whole site.
_FEW_PAGES = 2


class Mentions:
    """Those of one subscription on a batch of pages."""

    def __init__(self, subscription_id: int, page_ids: Iterable[int]) -> None:
        self._subscription_id = subscription_id
        self._pages: dict[int, dict[int | None, dict[int, Mention]]] = defaultdict(
            lambda: defaultdict(dict)
        )
        self._unsaved: list[Mention] = []
        for mention in fetch(
            Mention.objects, subscription=subscription_id, page__in=list(page_ids)
        ):
            self._pages[mention.page_id][mention.topic_id][mention.thing] = mention

    def on(self, page_id: int, topic_id: int | None) -> dict[int, Mention]:
        return self._pages[page_id][topic_id]

    def topics_on(self, page_id: int) -> Collection[int | None]:
        return [topic for topic, mentions in self._pages[page_id].items() if mentions]

    def put(self, page_id: int, topic_id: int | None, thing: int, **fields: object) -> None:
        mention = self.on(page_id, topic_id).get(thing)
        if mention is None:
            mention = Mention(
                subscription_id=self._subscription_id, page_id=page_id, topic_id=topic_id
            )
            mention.thing = thing
            self.on(page_id, topic_id)[thing] = mention
            self._unsaved.append(mention)
        changed = [name for name, value in fields.items() if getattr(mention, name) != value]
        for name in changed:
            setattr(mention, name, fields[name])
        if changed and mention.pk:
            mention.save(update_fields=changed)

    def drop(self, mentions: Iterable[Mention]) -> None:
        if dropped := list(mentions):
            self.save()
            _delete(each.pk for each in dropped)
        for each in dropped:
            self.on(each.page_id, each.topic_id).pop(each.thing, None)

    def absent_among(self, topic_id: int, things: Iterable[int]) -> set[int]:
        absent = self._all.filter(topic=topic_id, state__gt=State.PRESENT).values_list(
            "thing", flat=True
        )
        found: set[int] = set()
        for some in batches(things):
            self.save()
            found.update(absent.filter(thing__in=some))
        return found

    def take_absences(self, topic_id: int | None, thing: int, page_id: int) -> list[Mention]:
        """End the thing's absence, now that this page has it. Gives where it was missing."""
        rows = self._of(topic_id, thing).filter(state__gt=State.PRESENT)
        absences = [each for each in rows if each.page_id == page_id or not each.pending]
        self.drop(absences)
        return absences

    def is_stated_elsewhere(self, topic_id: int, thing: int, key: int, page_id: int) -> bool:
        present = self._of(topic_id, thing).filter(state=State.PRESENT, key=key)
        return present.exclude(page=page_id).exists()

    def save(self) -> None:
        Mention.objects.bulk_create(self._unsaved)
        self._unsaved = []

    @cached_property
    def _all(self) -> QuerySet[Mention]:
        return Mention.objects.filter(subscription=self._subscription_id)

    def _of(self, topic_id: int | None, thing: int) -> QuerySet[Mention]:
        self.save()
        return self._all.filter(topic=topic_id, thing=thing)


def settle_mentions(subscription: Subscription) -> Iterator[Finding]:
    """At the end of a crawl: the matches that are gone, and old sentences about a further page."""
    if not has_rows(Mention.objects, subscription=subscription.pk, pending=True):
        return
    own = Mention.objects.filter(subscription=subscription)
    things = defaultdict(list)
    for mention in own.filter(pending=True).order_by("pk"):
        things[mention.topic_id, mention.thing].append(mention)
    moved = []
    for (topic_id, thing), pending in things.items():
        gone = [each for each in pending if each.state != State.PRESENT]
        others = own.filter(topic=topic_id, thing=thing)
        told = next((each for each in gone or pending[:1] if each.finding), None)
        if not gone:
            is_news = told and _stood_on_a_few_pages(others)
        elif (
            all(each.state == State.LEFT for each in gone)
            and others.filter(state=State.PRESENT)[:1]
        ):
            moved += [each.pk for each in gone]
            is_news = False
        else:
            is_news = told and _is_newly_absent(others, told)
        if told and is_news:
            yield from_fields(subscription, told.page_id, told.finding, topic_id=topic_id)
    _delete(moved)
    own.filter(pending=True).update(pending=False, finding=None)


def _stood_on_a_few_pages(mentions: QuerySet[Mention]) -> bool:
    """If so, its arrival on another page says something new, about that page's subject."""
    earlier = mentions.filter(pending=False, state=State.PRESENT)
    depths = list(earlier.values_list("page__depth", flat=True)[: _FEW_PAGES + 1])
    return 0 < len(depths) <= _FEW_PAGES and 0 not in depths


def _is_newly_absent(mentions: QuerySet[Mention], gone: Mention) -> bool:
    if mentions.filter(pending=False, state__gt=State.PRESENT).exists():
        return False
    flips = Flip.objects.muted().filter(subscription=gone.subscription_id)
    return not flips.filter(key=flip_key(gone.topic_id, gone.thing)).exists()


def flip_key(topic_id: int | None, thing: int) -> int:
    return thing ^ (topic_id or 0)


def _delete(ids: Iterable[int]) -> None:
    for some in batches(ids):
        Mention.objects.filter(pk__in=some).delete()
