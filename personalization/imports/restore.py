"""Restores our JSON export. What the user already has is left as it is.

The whole file is checked before the first write. Each transaction is then short and adds only what
is missing, so an import that was stopped can be run again.
"""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.db.models import prefetch_related_objects
from rest_framework.exceptions import ValidationError

from aigents_lib.batches import batches
from aigents_lib.errors import BadInputError
from aigents_lib.users import User
from crawling.folders.collections import collections_of
from personalization.feed.models import Feedback, ReadMark
from personalization.imports.batches import (
    SITES_AT_ONCE,
    add_tags,
    check_sites,
    ensure_sites,
    limit_to,
    mark_stored_sites,
    transactions_of,
)
from personalization.imports.holds import hold, release
from personalization.imports.interests import add_interests
from personalization.imports.readers.export import EXPORT_MARK, Section
from personalization.imports.result import MOST_SITES, ImportReport
from personalization.imports.schema import SECTIONS, SITE_SETTINGS, VERSION
from personalization.imports.setups import ExportEntry, Setups
from personalization.imports.twins import Twins
from personalization.things.models import PriceHistory
from personalization.things.tracking import add_earlier_prices
from search.index.writer import index_findings
from search.models import Fact, Finding, SpecialistTerm, Topic, fitted_url
from search.news.backfill import catch_up
from search.patterns import UnknownTopicError
from search.publication import keep_secrets
from search.tags import follow_tags, tags_named
from search.topics import save_topic

_BATCH = 250
_FACTS_AT_ONCE = 2000
_SECTION_IN_MEMORY = 2**22


class Spool:
    """Validated entries, kept in a temporary file because there may be millions.

    Only that file of our own is ever unpickled.
    """

    def __init__(self, file: IO[bytes], entries: Iterable[dict[str, Any]]) -> None:
        self._file, self._count = file, 0
        for entry in entries:
            pickle.dump(entry, file)
            self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[dict[str, Any]]:
        self._file.seek(0)
        for _ in range(self._count):
            yield pickle.load(self._file)


def restore(user: User, export: Mapping[str, Any], report: ImportReport) -> None:
    if export[EXPORT_MARK] != VERSION:
        raise BadInputError("It was exported by a newer Aigents. Upgrade this one first.")
    with ExitStack() as files:
        valid = {
            name: Spool(
                files.enter_context(SpooledTemporaryFile(_SECTION_IN_MEMORY)),
                _valid(export, name, report),
            )
            for name in SECTIONS
        }
        _store(user, valid, report)


def _store(user: User, valid: Mapping[str, Spool], report: ImportReport) -> None:
    if not any(valid.values()):
        causes = [example for each in report.skips.examples.values() for example in each]
        raise BadInputError(f"It is an export with no usable entry. {''.join(causes[:1])}".strip())
    if len(valid["sites"]) > MOST_SITES:
        raise BadInputError(f"It has more than {MOST_SITES:,} sites.")
    _Restoration(user, report).run(valid)


def _valid(export: Mapping[str, Any], section: str, report: ImportReport) -> Iterator[ExportEntry]:
    if not isinstance(listed := export.get(section, []), list | Section):
        raise BadInputError(f'Its "{section}" is not a list.')
    serializer = SECTIONS[section]()
    for number, entry in enumerate(listed, 1):
        try:
            yield serializer.run_validation(entry)
        except ValidationError as error:
            fields = ", ".join(map(str, error.detail)) if isinstance(error.detail, dict) else "all"
            report.skips.add("a damaged entry", f"{section}, entry {number}: check {fields}.")
        except (BadInputError, OverflowError) as error:
            report.skips.add("a damaged entry", f"{section}, entry {number}: {error}")


class _Restoration:
    def __init__(self, user: User, report: ImportReport) -> None:
        self.user, self.report = user, report
        self.transactions = transactions_of(user)
        self.sites: dict[int, int] = {}  # by their ids in the file, as are the next two
        self.topics: dict[int, Topic] = {}
        self.keys: dict[int, int] = {}
        self.private: set[int] = set()  # sites that had credentials, and come back without

    def run(self, valid: Mapping[str, Iterable[ExportEntry]]) -> None:
        self._add_sites(list(valid["sites"]), list(valid["topics"]))
        self._find_folders(valid["folders"])
        self._add_facts(valid["facts"])
        self._add_prices(valid["prices"])
        self._add_topics(list(valid["topics"]))
        self._add_tags(valid["sites"], valid["topics"])
        self._add_findings(valid["findings"])
        self._add_preferences(valid)
        Setups(self.user, self.report, self.sites, self.topics).restore(valid)
        self._start_sites()

    def _add_sites(self, entries: Sequence[ExportEntry], topics: Sequence[ExportEntry]) -> None:
        _infer_all_news(entries, topics)
        reach = ("name", "depth", "whole_site", "all_news", "browser", "feed_reader", "created_at")
        wanted = {entry["url"]: _some(entry, (*reach, *SITE_SETTINGS)) for entry in entries}
        locked = {entry["url"] for entry in entries if entry["source"]["private"]}
        for url in locked:
            wanted[url]["paused"] = True
        check_sites(wanted)
        ids: dict[str, int] = {}
        for some in batches(wanted.items(), SITES_AT_ONCE):
            with self.transactions.next():
                found, created = ensure_sites(self.user, dict(some), self.report)
                hold(self.user, found.values())
            ids |= found
            for site in created:
                if site.source.url in locked:
                    self.report.skips.add("credentials, so the site is paused", site.source.url)
        self.sites = {entry["id"]: ids[entry["url"]] for entry in entries}
        self.private = {entry["id"] for entry in entries if entry["source"]["private"]}

    def _start_sites(self) -> None:
        """Also if nothing was added: an earlier run may have been stopped just before this."""
        behind = []
        for some in batches(self.user.subscriptions.values_list("pk", flat=True), SITES_AT_ONCE):
            with self.transactions.next():
                follow_tags(self.user, some)
                behind += mark_stored_sites(self.user, some)
                release(some)
        catch_up(behind)

    def _find_folders(self, entries: Iterable[ExportEntry]) -> None:
        """Match folders that already exist. None is added: an upload must not name server paths."""
        here = dict(collections_of(self.user).values_list("source__url", "pk"))
        for entry in entries:
            if (url := entry["source"]["url"]) in here:
                self.sites[entry["id"]] = here[url]
            else:
                self.report.skips.add("a folder: add it with aigents index, then import again", url)

    def _add_topics(self, entries: Sequence[ExportEntry]) -> None:
        """A topic that names another waits until that one is there."""
        keys = {entry["key"] for entry in entries}
        made_here = (topic for topic in self.user.topics.all() if topic.key not in keys)
        equal = {_meaning(each.name, each.pattern, each.domains): each for each in made_here}
        # Until a topic named "item" is there, @item would mean the built-in.
        ordered = sorted(entries, key=lambda entry: entry.get("name", "").casefold() != "item")
        waiting, stalled = deque(ordered), 0
        while waiting:
            entry = waiting.popleft()
            meaning = _meaning(entry["name"], entry["pattern"], entry["domains"])
            try:
                with self.transactions.next():
                    had = self.user.topics.filter(key=entry["key"]).first() or equal.get(meaning)
                    topic = had or self._new_topic(entry)
                    limit_to(topic, (self.sites[pk] for pk in entry["sites"] if pk in self.sites))
            except BadInputError as error:
                if isinstance(error, UnknownTopicError) and stalled < len(waiting):
                    waiting.append(entry)
                    stalled += 1
                else:
                    self.report.skips.add("a topic that cannot be saved", str(error))
                continue
            stalled = 0
            self.report.count("topics", is_new=had is None)
            self.topics[entry["id"]], self.keys[entry["id"]] = topic, entry["key"]

    def _add_tags(self, sites: Iterable[ExportEntry], topics: Iterable[ExportEntry]) -> None:
        for entry in topics:
            if entry["tags"] and (topic := self.topics.get(entry["id"])) and not topic.everywhere:
                with self.transactions.next():
                    topic.tags.add(*tags_named(self.user, entry["tags"]))
        for some in batches(sites, SITES_AT_ONCE):
            with self.transactions.next():
                named = [(self.sites[entry["id"]], entry["tags"]) for entry in some]
                add_tags(self.user, named, self.report)

    def _new_topic(self, entry: ExportEntry) -> Topic:
        """Save it without sites at first, so that nothing is found before its key is back."""
        fields = _some(
            entry, ("domains", "word_forms", "surroundings", "tells_gone", "name", "public")
        )
        topic = save_topic(self.user, entry["pattern"], sites=[], **fields)
        topic.key, topic.everywhere = entry["key"], entry["everywhere"]
        topic.created_at = entry["created_at"]
        topic.save()
        if topic.public:
            # Exports of 0.1.0 lack published_sites. Sites outside the file were never published.
            reach: Any = self.sites if topic.everywhere else entry["sites"]
            shown = set(entry.get("published_sites", reach)) - self.private
            topic.published.set(self.sites[pk] for pk in shown if pk in self.sites)
        return topic

    def _add_facts(self, entries: Iterable[ExportEntry]) -> None:
        for entry in entries:
            if entry["site_id"] in self.sites:
                site, later = self.sites[entry["site_id"]], dict(entry["replaced"])
                for keys in batches(entry["keys"], _FACTS_AT_ONCE):
                    facts = [
                        Fact(subscription_id=site, key=key, replaced_by=later.get(key))
                        for key in keys
                    ]
                    with self.transactions.next():
                        Fact.objects.bulk_create(facts, ignore_conflicts=True)

    def _add_prices(self, entries: Iterable[ExportEntry]) -> None:
        for some in batches(entries, _BATCH):
            histories = [
                PriceHistory(**entry | {"subscription_id": self.sites[entry["subscription_id"]]})
                for entry in some
                if entry["subscription_id"] in self.sites
            ]
            with self.transactions.next():
                add_earlier_prices(histories)

    def _add_findings(self, entries: Iterable[ExportEntry]) -> None:
        had = Twins(self.user, (entry["found_at"] for entry in entries))
        for some in batches(entries, _BATCH):
            usable = [(finding, entry) for entry in some if (finding := self._finding(entry))]
            with self.transactions.next():
                had.note_new()
                for finding, _ in usable:
                    finding.pk = had.take(finding)
                    self.report.count("findings", is_new=finding.pk is None)
                new = [each for each, _ in usable if each.pk is None]
                prefetch_related_objects(new, "subscription__source")
                keep_secrets(new)
                had.pass_over(Finding.objects.bulk_create(new))
                index_findings(new)
                self._add_clicks({finding.pk: entry for finding, entry in usable})
                self._add_facts_of(new)

    def _finding(self, entry: ExportEntry) -> Finding | None:
        site = self.sites.get(entry.get("site_id", 0))
        topic = self.topics.get(entry.get("topic_id", 0))
        if ("site_id" in entry and site is None) or ("topic_id" in entry and topic is None):
            self.report.skips.add("a finding of a skipped site, folder or topic")
            return None
        others = {"site_id", "topic_id", "set_aside", "feedback", "feedback_at", "read_at"}
        fields = {name: value for name, value in entry.items() if name not in others}
        fields["url"] = fitted_url(fields["url"])
        fields["private"] |= entry.get("site_id") in self.private
        if topic:
            # An equal topic that the user made here has a key of its own.
            fields["fact"] ^= self.keys[entry["topic_id"]] ^ topic.key
        fields["former_topic" if entry["set_aside"] else "topic"] = topic
        return Finding(user=self.user, subscription_id=site, **fields)

    def _add_facts_of(self, findings: list[Finding]) -> None:
        facts = [
            Fact(subscription_id=f.subscription_id, key=f.fact)
            for f in findings
            if f.topic and f.subscription_id
        ]
        Fact.objects.bulk_create(facts, ignore_conflicts=True)

    def _add_clicks(self, entries: dict[int, ExportEntry]) -> None:
        judged = set(
            self.user.feedback.filter(finding__in=entries).values_list("finding", flat=True)
        )
        feedback, marks = [], []
        for pk, entry in entries.items():
            own = {"user": self.user, "finding_id": pk}
            if value := entry["feedback"]:
                self.report.count(
                    "checkmarks" if value > 0 else "removals", is_new=pk not in judged
                )
                at = entry.get("feedback_at") or entry["found_at"]
                feedback.append(Feedback(**own, value=value, given_at=at))
            if "read_at" in entry:
                marks.append(ReadMark(**own, read_at=entry["read_at"]))
        Feedback.objects.bulk_create(feedback, ignore_conflicts=True)
        ReadMark.objects.bulk_create(marks, ignore_conflicts=True)

    def _add_preferences(self, valid: Mapping[str, Iterable[ExportEntry]]) -> None:
        steps: dict[str, Callable[[ExportEntry], None]] = {
            "suggestions": partial(self._add_suggestion, "answered suggestions"),
            "open_suggestions": partial(self._add_suggestion, "open suggestions"),
            "terms": self._add_term,
        }
        for section, step in steps.items():
            for some in batches(valid[section], _BATCH):
                with self.transactions.next():
                    for entry in some:
                        step(entry)
        interests = [(entry["text"], entry["weight"]) for entry in valid["interests"]]
        with self.transactions.next():
            add_interests(self.user, interests, self.report)

    def _add_suggestion(self, things: str, entry: ExportEntry) -> None:
        same = self.user.suggestions.filter(**_some(entry, ("kind", "value")))
        self.report.count(things, is_new=not (had := same.exists()))
        if not had:
            self.user.suggestions.create(**entry)
        elif "state" in entry:
            same.filter(state="open").update(state=entry["state"])

    def _add_term(self, entry: ExportEntry) -> None:
        is_new = SpecialistTerm.objects.get_or_create(user=self.user, **entry)[1]
        self.report.count("specialist terms", is_new=is_new)


def _infer_all_news(sites: Iterable[ExportEntry], topics: Sequence[ExportEntry]) -> None:
    """Exports of 0.1.0 lack `all_news`. There, a site without a topic reported all news."""
    everywhere = any(topic["everywhere"] for topic in topics)
    chosen = {pk for topic in topics for pk in topic["sites"]}
    for site in sites:
        site.setdefault("all_news", not everywhere and site["id"] not in chosen)


def _some(entry: ExportEntry, names: Sequence[str]) -> ExportEntry:
    return {name: entry[name] for name in names if name in entry}


def _meaning(name: str, pattern: str, domains: Mapping[str, str]) -> object:
    return name, pattern, frozenset(domains.items())
