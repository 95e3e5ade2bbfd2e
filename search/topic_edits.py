"""What an edit of a topic does to the findings that it already has.

Those that no longer match are set aside, and come back if they match again. The others take the
names that their variables have now.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q

from aigents_lib.batches import batches
from search.documents import Document, Item
from search.models import Finding, Page, Subscription, Topic, lock_sources
from search.news.facts import KnownFacts
from search.news.items import facts_of
from search.news.lines import JOINT, item_line
from search.news.matching import matches_in
from search.news.mentions import Mentions
from search.news.models import Mention
from search.news.page_diff import PageDiff
from search.news.statements import Statement
from search.news.subscribers import Subscriber, Subscribers
from search.news.topic_news import topic_news
from search.patterns import ITEM_MARK, Match, Matcher, Pattern
from search.value_search import candidate_pages

_PAGES_AT_ONCE = 200
_REFITTED = ("topic", "former_topic", "vars", "parsed", "marks", "previous_vars")


def note_mentions(topic: Topic, pattern: Pattern, sites: Iterable[Subscription]) -> None:
    """Before an edit, which goes by the mentions: pages stored by release 0.1.0 have none."""
    for site in sites:
        if site.catch_up_from is not None:
            continue
        for batch in batches(candidate_pages([site.source_id], pattern), _PAGES_AT_ONCE):
            _note_on_pages(topic, site, batch)


@transaction.atomic
def _note_on_pages(topic: Topic, site: Subscription, page_ids: list[int]) -> None:
    lock_sources([site.source_id])
    noted = Mention.objects.filter(subscription=site, topic=topic, page=OuterRef("pk"))
    pages = list(Page.objects.readable().filter(~Exists(noted), pk__in=page_ids, abridged=False))
    subscribers = Subscribers([site] if pages else [])
    for member in subscribers.members:
        own = {key: [topic] for key, topics in member.topics.items() if topic in topics}
        diffs = [
            PageDiff(subscribers, page, document, subscribers.match(document), before=document)
            for page in filter(member.covers, pages)
            for document in [page.document]
        ]
        facts, mentions = KnownFacts(site.pk), Mentions(site.pk, (page.pk for page in pages))
        list(topic_news(Subscriber(site, own), diffs, facts, mentions))  # nothing has changed
        facts.save()
        mentions.save()


def refit_findings(topic: Topic, pattern: Pattern, *, lost_surroundings: bool) -> None:
    """After an edit, and before the topic is tried on the stored pages."""
    own = Finding.objects.filter(Q(topic=topic) | Q(former_topic=topic))
    findings = list(own.annotate(language=F("page__language")).order_by("page", "pk"))
    refit, changed = _Refit(topic, pattern, findings, lost_surroundings), []
    leaving = []
    for finding in findings:
        was = finding.topic_id, finding.vars, finding.marks
        if not refit.fits(finding, finding.language or ""):
            leaving += [finding.pk] * (finding.topic_id is not None)
            continue
        if finding.former_topic_id:
            refit.recall(finding)
        finding.topic, finding.former_topic = topic, None
        if was != (finding.topic_id, finding.vars, finding.marks):
            changed.append(finding)
    for some in batches(leaving):
        Finding.objects.filter(pk__in=some).update(topic=None, former_topic=topic)
    for finding in changed:
        finding.save(update_fields=_REFITTED)


class _Refit:
    def __init__(
        self, topic: Topic, pattern: Pattern, findings: Sequence[Finding], lost_surroundings: bool
    ) -> None:
        self._topic, self._matcher = topic, Matcher({"": pattern})
        self._lost_surroundings = lost_surroundings
        # A sentence has a finding for each set of values, and each keeps its own.
        self._claims: dict[tuple[str, str, bool], dict[str, int]] = defaultdict(dict)
        for each in findings:
            self._claim(each, each.vars.values())
        self._page = lru_cache(maxsize=1)(self._read)

    def fits(self, finding: Finding, language: str) -> bool:
        """Whether it matches. If so, its values are renamed, but not saved."""
        if self._is_only_in_surroundings(finding):
            return False
        if match := self._own(finding, self._in_text(finding.text, language)):
            before = self._in_text(finding.previous_text, language) if match.vars else []
            _take_values(finding, match, before)
            return True
        # Its text has only the parts of its item, heading or date that the old pattern asked for.
        line = self._in_text(_line_of(finding), language) if finding.item else []
        match = _sharing_a_value(finding, line) or self._own(finding, line)
        if match is None and (finding.item or " · " in finding.text or _has_date(finding)):
            match = next((each.match for each in self._statements(finding)), None)
        if match:
            _rename(finding, match)
        return match is not None

    def recall(self, finding: Finding) -> None:
        """It lost its mention when it was set aside. A stale one says that its place was told."""
        Mention.objects.bulk_create(
            Mention(
                subscription_id=finding.subscription_id or 0,
                topic=self._topic,
                page_id=finding.page_id or 0,
                thing=finding.pk,
                series=finding.series,
                place=statement.place,
            )
            for statement in ([] if finding.gone else self._statements(finding)[:1])
        )

    def _in_text(self, text: str, language: str) -> list[Match[str]]:
        """As one line, whose parts are cells; or as it stands, if the dots are the page's own."""
        lines = [(each, range(0)) for each in dict.fromkeys([text, text.replace(" · ", JOINT)])]
        return list(self._matcher.find_in_lines(Document(), lines, language)) if text else []

    def _own(self, finding: Finding, matches: Sequence[Match[str]]) -> Match[str] | None:
        free = (each for each in matches if self._claim(finding, each.vars.values()))
        return _sharing_a_value(finding, matches) or next(free, None)

    def _claim(self, finding: Finding, values: Iterable[str]) -> bool:
        """False if another fact has one of them. A thing that returns is the same fact."""
        claims = self._claims[finding.url, finding.text, finding.gone]
        return {claims.setdefault(value, finding.fact) for value in values} <= {finding.fact}

    def _statements(self, finding: Finding) -> list[Statement]:
        """Those of its page, as that is now, that say what it says."""
        if not (finding.page_id and finding.subscription_id):
            return []
        return [each for each in self._page(finding.page_id)[1] if _says(finding, each.match)]

    def _is_only_in_surroundings(self, finding: Finding) -> bool:
        may_be = self._lost_surroundings or finding.former_topic_id
        if self._topic.surroundings or finding.item or not (may_be and finding.page_id):
            return False
        blocks = self._page(finding.page_id)[0].blocks
        return {each.chrome for each in blocks if finding.text in each.text} == {True}

    def _read(self, page_id: int) -> tuple[Document, list[Statement]]:
        if (page := Page.objects.readable().filter(pk=page_id).first()) is None:
            return Document(), []
        document, around = page.document, [""] * self._topic.surroundings
        matches = matches_in(self._matcher, document, surroundings=around).get("", [])
        return document, facts_of(document, page.url, matches)


def _says(finding: Finding, match: Match[Any]) -> bool:
    item = match.item
    if finding.vars and match.vars and not _sharing_a_value(finding, [match]):
        return False
    if not (item and finding.item):
        return match.sentence == finding.text
    is_linked = item.main or not item.url or item.url == finding.url
    return is_linked and item.name[:300] == finding.title


def _line_of(finding: Finding) -> str:
    amounts = {parsed.get("value"): name for name, parsed in finding.parsed.items()}
    price = finding.vars.get(amounts.get(finding.item.get("price"), ""), "")
    item = Item(finding.title, price_text=price, **finding.item)
    name, *fields = (part.text for part in item_line(Document(), item).parts)
    said = [part for part in finding.text.split(" · ") if part not in (name, *fields)]
    return JOINT.join([ITEM_MARK, name, *said, *fields])


def _has_date(finding: Finding) -> bool:
    return any(parsed.get("kind") == "date" for parsed in finding.parsed.values())


def _sharing_a_value(finding: Finding, matches: Sequence[Match[Any]]) -> Match[Any] | None:
    def shared(match: Match[Any]) -> int:
        return len(set(finding.vars.values()).intersection(match.vars.values()))

    best = max(matches, key=shared, default=None)
    return best if best and shared(best) else None


def _take_values(finding: Finding, match: Match[Any], before: Sequence[Match[Any]]) -> None:
    """A pattern without variables leaves the values alone."""
    if not match.vars and finding.vars:
        return
    _rename(finding, match)
    kept = {name for name, value in match.vars.items() if finding.vars.get(name) == value}
    earlier = {name: value for name, value in finding.previous_vars.items() if name in kept}
    if len(before) == 1:
        earlier = before[0].vars | earlier
    # The page may have said more about a value, such as its year, than the sentence does.
    parsed = {name: value for name, value in finding.parsed.items() if name in kept}
    finding.parsed = {name: parsed.get(name, value) for name, value in match.parsed.items()}
    finding.vars, finding.previous_vars = match.vars, earlier
    finding.marks = [list(mark) for mark in match.marks]


def _rename(finding: Finding, match: Match[Any]) -> None:
    free, names = dict(match.vars), {}
    for old, value in sorted(finding.vars.items(), key=lambda each: free.get(each[0]) != each[1]):
        equal = [name for name, spelt in free.items() if spelt == value]
        if equal:
            names[old] = old if old in equal else equal[0]
            del free[names[old]]

    def renamed(values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name not in names} | {
            new: values[old] for old, new in names.items() if old in values
        }

    finding.vars, finding.parsed = renamed(finding.vars), renamed(finding.parsed)
    finding.previous_vars = renamed(finding.previous_vars)
    finding.marks = [[start, end, names.get(name, name)] for start, end, name in finding.marks]
