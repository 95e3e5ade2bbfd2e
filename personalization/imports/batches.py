"""Adding sites and topics by the thousand, in short transactions that are safe to repeat."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db.models import Exists, OuterRef

from aigents_lib.batches import batches
from aigents_lib.errors import BadInputError
from aigents_lib.transactions import Transactions
from aigents_lib.users import User
from crawling.models import Schedule, Site
from crawling.sites import check_site, create_sites
from personalization.imports.result import ImportReport, SiteRow
from personalization.imports.watches import merged_watches, set_up, settings_of
from search.meanings import meaning_of
from search.models import Page, Topic
from search.news.backfill import catch_up, mark_behind
from search.news.subscribers import named_patterns
from search.patterns import compile_pattern
from search.tags import add_taggings, follow_tags, tags_named

SITES_AT_ONCE = 200
WATCHES_AT_ONCE = 10  # their regions are saved one by one

Wanted = Mapping[str, Mapping[str, Any]]  # the fields of a new site, by its address


def transactions_of(user: User) -> Transactions:
    return Transactions(f"import {user.pk}")


def add_rows(user: User, rows: Sequence[SiteRow], report: ImportReport) -> None:
    """A site that the user has keeps its settings, and gains the row's topic and tags."""
    wanted: dict[str, dict[str, Any]] = {}
    seen: set[tuple[str, tuple[str, ...]]] = set()
    for row in rows:
        if not row.topic and not row.watch:
            if (row.url, row.tags) in seen:
                report.skips.add("listed twice", f"{row.place}: {row.url}")
            seen.add((row.url, row.tags))
        fields = wanted.setdefault(row.url, {"name": row.name, "depth": row.depth})
        fields["feed_reader"] = fields.get("feed_reader") or row.is_feed
        fields["all_news"] = fields.get("all_news") or not row.topic
    watches = merged_watches(rows)
    for url, watch in watches.items():
        wanted[url] |= settings_of(watch)
    check_sites(wanted)
    topics, transactions = _RowTopics(user, rows, report), transactions_of(user)
    ids: dict[str, int] = {}
    behind: list[int] = []
    for some in batches(rows, WATCHES_AT_ONCE if watches else SITES_AT_ONCE):
        with transactions.next():
            unseen = {row.url: wanted[row.url] for row in some if row.url not in ids}
            found, created = ensure_sites(user, unseen, report)
            ids |= found
            set_up({url: watches[url] for url in found if url in watches}, found, created, report)
            changed = {site.pk for site in created} | topics.add(some, ids)
            changed.update(add_tags(user, [(ids[row.url], row.tags) for row in some], report))
            behind += mark_stored_sites(user, changed)
    catch_up(dict.fromkeys(behind))


def add_tags(
    user: User, named: Sequence[tuple[int, Sequence[str]]], report: ImportReport
) -> list[int]:
    """Each is a site's id and its tags. Returns the sites whose topics changed by that."""
    if not (names := [name for _, tags in named for name in tags]):
        return []
    had = user.tags.count()
    ids = {tag.folded: tag.pk for tag in tags_named(user, names)}
    report.added["tags"] += user.tags.count() - had
    add_taggings((ids[name.casefold()], site) for site, tags in named for name in tags)
    return follow_tags(user, {site for site, _ in named})


def check_sites(wanted: Wanted) -> None:
    """Call it before the first write, so that a bad file changes nothing."""
    for url, fields in wanted.items():
        try:
            check_site(Site(**fields))
        except BadInputError as error:
            raise BadInputError(f"{url[:200]}: {error}") from None


def ensure_sites(
    user: User, wanted: Wanted, report: ImportReport
) -> tuple[dict[str, int], list[Site]]:
    """The id of the user's site for each address, and the sites made."""
    had = Site.objects.filter(user=user, reports_news=True, source__url__in=list(wanted))
    ids = dict(had.values_list("source__url", "pk"))
    missing = {url: fields for url, fields in wanted.items() if url not in ids}
    created = create_sites(user, missing)
    report.added["sites"] += len(created)
    report.already_had["sites"] += len(wanted) - len(created)
    return ids | {url: site.pk for url, site in zip(missing, created, strict=True)}, created


def limit_to(topic: Topic, site_ids: Iterable[int]) -> None:
    if not topic.everywhere:
        topic.subscriptions.add(*(chosen := list(site_ids)))
        topic.tagged.remove(*chosen)


def mark_stored_sites(user: User, site_ids: Iterable[int]) -> list[int]:
    """Mark those of the sites that have pages for `catch_up` to try."""
    stored = Page.objects.filter(source=OuterRef("source"))
    running = Schedule.objects.filter(source=OuterRef("source"), crawl__isnull=False)
    sites = user.subscriptions.filter(pk__in=list(site_ids), reports_news=True)
    return mark_behind(sites.filter(Exists(stored) | Exists(running)))


class _RowTopics:
    """The rows' patterns are compiled up front, outside any transaction."""

    def __init__(self, user: User, rows: Sequence[SiteRow], report: ImportReport) -> None:
        self.user, self.report = user, report
        topics = list(user.topics.all())
        named = named_patterns(topics)
        meanings = {topic: topic.meaning or meaning_of(topic, named) for topic in topics}
        self.by_meaning = {meaning: topic for topic, meaning in meanings.items()}
        self.by_text = {topic.pattern: topic for topic in topics}
        self.meanings = {topic.pattern: meaning for topic, meaning in meanings.items()}
        self.counted: set[Topic] = set()
        for row in rows:
            if row.topic and row.topic not in self.meanings:
                try:
                    self.meanings[row.topic] = compile_pattern(row.topic, {}, named).fingerprint
                except BadInputError as error:
                    report.skips.add("a topic that is no valid pattern", f"{row.place}: {error}")

    def add(self, rows: Sequence[SiteRow], site_ids: Mapping[str, int]) -> set[int]:
        """Returns the sites that were given a topic."""
        reach: dict[Topic, set[int]] = defaultdict(set)
        for row in rows:
            if row.topic in self.meanings:
                reach[self._topic(row.topic)].add(site_ids[row.url])
        for topic, ids in reach.items():
            limit_to(topic, ids)
        return set().union(*reach.values())

    def _topic(self, pattern: str) -> Topic:
        meaning, is_new = self.meanings[pattern], False
        topic = self.by_text.get(pattern) or self.by_meaning.get(meaning)
        if topic is None:
            # Another import may have made it since this one began.
            topic, is_new = self.user.topics.get_or_create(
                meaning=meaning, defaults={"pattern": pattern, "everywhere": False}
            )
            self.by_meaning[meaning] = topic
        if topic not in self.counted:
            self.counted.add(topic)
            self.report.count("topics", is_new=is_new)
        return topic
