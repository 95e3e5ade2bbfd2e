"""A page's stored copy against its new one, compared once for all subscribers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from search.documents import Document, Item
from search.models import Finding, Page, Subscription, fitted_url
from search.news import entries, json_rows
from search.news.changes import Change, changes_between
from search.news.items import compare_facts, facts_of
from search.news.noise import gist, steady
from search.news.outline import Outline
from search.news.statements import Difference, Statement, values_of
from search.news.subjects import NUMBER
from search.news.subscribers import Matches, Subscribers

_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_MOST_TRIES = 50


@dataclass
class PageDiff:
    subscribers: Subscribers
    page: Page
    document: Document
    matches: Matches
    before: Document | None = None
    # It was there all along, and is only now read or tried against these topics.
    backlog: bool = False
    # It is now read in another way, so what it gains may have been there all along.
    restated: bool = False
    # It was known to be missing, and so is news even at the first look at its site.
    appeared: bool = False
    linked_since: float = 0  # as in PageCopy
    # It is missing now, and `document` is empty.
    is_gone: bool = False
    checked_at: datetime | None = None  # when the stored copy was last found current

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.document)

    @cached_property
    def differences(self) -> dict[str, Difference]:
        """By the fingerprint of each pattern that matches either copy."""
        url, before = self.page.url, self._aligned
        earlier = self.subscribers.match(before) if before.blocks or before.items else {}
        lasting = {each.text for each in before.blocks}.intersection(
            each.text for each in self.document.blocks
        )
        differences = {}
        for fingerprint in {**self.matches, **earlier}:
            olds = facts_of(before, url, earlier.get(fingerprint, ()))
            news = facts_of(self.document, url, self.matches.get(fingerprint, ()))
            difference = compare_facts(olds, news, lasting)
            if self.is_reread:
                moves = _moved_series(olds, news, difference.changed)
                difference = replace(self._less_old_text(difference), moves=moves)
            if self.restated:
                difference = self._less_corrections(difference)
            # A feed drops its oldest entries, and a new reading sees other text.
            if self.is_reread or self.restated or before.kind == "feed":
                difference = replace(difference, removed=())
            differences[fingerprint] = difference
        return differences

    @cached_property
    def changes(self) -> list[Change]:
        """What the main text gained and lost, apart from topics."""
        before = json_rows.aligned(self.before or Document(), self.document)
        changes = changes_between(Outline(before), self.outline, self.page.url)
        return list(filter(None, map(self._apart_from_reading, changes)))

    @cached_property
    def entry_pairs(self) -> dict[Item, Item]:
        return entries.pair_entries(self.before, self.document) if self.before else {}

    def earlier_item(self, item: Item) -> Item | None:
        return self._earlier.item_known_as(self.outline.identity_of(item))

    def still_has(self, earlier: Item) -> bool:
        return bool(self.outline.item_known_as(self._earlier.identity_of(earlier)))

    @cached_property
    def _aligned(self) -> Document:
        """The stored copy, without the differences in form that feeds and JSON have."""
        if self.before is None:
            return Document()
        if self.before.entries:
            return entries.aligned(self.before, self.entry_pairs)
        asked = {v for each in self.matches.values() for match in each for v in match.vars.values()}
        return json_rows.aligned(self.before, self.document, asked)

    @cached_property
    def _earlier(self) -> Outline:
        return Outline(self._aligned)

    @cached_property
    def is_reread(self) -> bool:
        """Whether the stored copy was made by an earlier way of reading pages."""
        return self.before is not None and self.before.reading != self.document.reading

    @cached_property
    def _old_blocks(self) -> set[int]:
        if self.before and self.is_reread:
            return _unchanged_blocks(self.before, self.document)
        return set()

    def _less_old_text(self, difference: Difference) -> Difference:
        def is_old(statement: Statement) -> bool:
            match = statement.match
            only_markup = match.item is not None and match.item.start == match.item.end
            return only_markup or match.block in self._old_blocks

        return replace(
            difference,
            added=[each for each in difference.added if not is_old(each)],
            changed=[(old, new) for old, new in difference.changed if not is_old(new)],
            retitled=[*difference.retitled, *filter(is_old, difference.come)],
        )

    def is_corrected(self, was: Item | None, now: Item | None) -> bool:
        """Whether the user has picked another price: both stood on both copies."""
        if not (self.restated and self.before and was and now and was.price != now.price):
            return False
        is_on_both = now.price_text in self.before.text and was.price_text in self.document.text
        return bool(was.price_text and now.price_text) and is_on_both

    def _less_corrections(self, difference: Difference) -> Difference:
        added, changed = list(difference.added), []
        for old, new in difference.changed:
            if self.is_corrected(old.match.item, new.match.item):
                added.append(new)
            else:
                changed.append((old, new))
        return replace(difference, added=added, changed=changed)

    def _apart_from_reading(self, change: Change) -> Change | None:
        """Where the way of reading has changed, only what cannot be due to that."""
        if not (self.is_reread or self.restated):
            return change
        added = [each for each in change.added if each.block not in self._old_blocks]
        # Of the text that went, only earlier forms of a sentence whose numbers have changed.
        shapes = {_shape(each.text) for each in added}
        removed = [each for each in change.removed if _shape(each.text) in shapes]
        if self.restated:
            shapes = {_shape(each.text) for each in removed}
            added = [
                each for each in added if _shape(each.text) in shapes or self.is_fresh(each.block)
            ]
        if change.item and change.is_new:  # the old reading may not have seen the list
            whole = {each.block for each in added} >= {change.item.start}
            return Change(change.item, added, [], is_new=whole) if added else None
        return Change(change.item, added, removed) if added else None

    def is_fresh(self, block: int) -> bool:
        """Whether a restated page has gained it in a part that was read before too."""
        return block in self._fresh_blocks

    @cached_property
    def _fresh_blocks(self) -> set[int]:
        if not (self.before and self.document.always_read) or self.is_reread:
            return set()
        fresh = self.document.always_read.difference(each.text for each in self.before.blocks)
        return {at for at, each in enumerate(self.document.blocks) if each.text in fresh}

    def is_first_look(self, subscription: Subscription) -> bool:
        was_watching = subscription.baselined or (
            subscription.joined_at.timestamp() < self.linked_since
        )
        unseen = self.before is None and (self.backlog or not was_watching)
        return (unseen and not self.appeared) or self.restated

    def gone_finding(self, subscription: Subscription, statement: Statement) -> Finding:
        earlier = replace(self, document=self._aligned)
        finding = earlier.finding_of(subscription, statement)
        finding.gone, finding.removed = True, finding.text
        return finding

    def finding(
        self, subscription: Subscription, block: int, item: Item | None, **fields: Any
    ) -> Finding:
        """An unsaved finding that points at a block of this page, or at an item."""
        blocks, url = self.document.blocks, item.url if item and not item.main else ""
        anchor = blocks[block].anchor if block < len(blocks) else ""
        return Finding(
            user_id=subscription.user_id,
            subscription=subscription,
            page_id=self.page.pk,
            url=fitted_url(url or self.page.url + anchor),
            title=(item.name if item else self.document.title)[:300],
            image_url=item.image if item else self.outline.image_near(block),
            item={"kind": item.kind, **item.fields} if item else {},
            initial=self.is_first_look(subscription) and not self.is_fresh(block),
            private=subscription.source.private,
            **fields,
        )

    def finding_of(
        self, subscription: Subscription, statement: Statement, fact: int = 0
    ) -> Finding:
        match = statement.match
        finding = self.finding(
            subscription,
            match.block,
            match.item or self.outline.item_of(match.block),
            heading=statement.heading[:300],
            text=match.sentence,
            vars=match.vars,
            parsed=match.parsed,
            marks=[list(mark) for mark in match.marks],
            series=statement.series,
            fact=fact,
        )
        link = None if finding.item or match.vars else self.outline.link_naming_row(match.block)
        if link and all(match.sentence[start:end] in link.text for start, end, _ in match.marks):
            finding.url = fitted_url(link.url)
        return finding


def _shape(text: str) -> str:
    return NUMBER.sub("#", gist(text))


def _unchanged_blocks(before: Document, after: Document) -> set[int]:
    """The blocks of `after` that say nothing new, where an older translator made `before`.

    A new translator may space words in another way, leave out struck or hidden ones, cut a block
    in several, and see text that was folded away or is a picture's description.
    """
    earlier = [_TOKEN.findall(steady(block.text)) for block in before.blocks]
    current = [_TOKEN.findall(steady(block.text)) for block in after.blocks]
    known, kept = ({"".join(tokens) for tokens in side} for side in (earlier, current))
    vanished = [tokens for tokens in earlier if "".join(tokens) not in kept]
    holders = defaultdict(list)
    for tokens in vanished:
        # Raised cents were once read as further digits.
        cents = (part for each in tokens if each.isdigit() for part in (each[:-2], each[-2:]))
        bag = {*tokens, *cents}
        for token in bag:
            holders[token].append(bag)
    # A price that was spread over several blocks is now one.
    words = ["".join(tokens) for tokens in vanished]
    known.update("".join(words[at : at + size]) for size in (2, 3) for at in range(len(words)))

    def was_within(tokens: list[str]) -> bool:
        rarest = min((holders.get(token, []) for token in tokens), key=len, default=[])
        return any(bag.issuperset(tokens) for bag in rarest[:_MOST_TRIES])

    return {
        at
        for at, (block, tokens) in enumerate(zip(after.blocks, current, strict=True))
        if block.indirect or "".join(tokens) in known or was_within(tokens)
    }


def _moved_series(
    before: Sequence[Statement],
    after: Sequence[Statement],
    changed: Sequence[tuple[Statement, Statement]],
) -> list[tuple[int, int]]:
    """Old and new names of the series that go on, so that a value keeps its history."""
    pairs = list(changed)
    olds, news = _by_values(before), _by_values(after)
    for values, old in olds.items():
        if len(old) == len(new := news.get(values, [])):
            pairs += zip(old, new, strict=True)
    return [(old.series, new.series) for old, new in pairs if old.series != new.series]


def _by_values(statements: Sequence[Statement]) -> dict[str, list[Statement]]:
    found = defaultdict(list)
    for each in statements:
        found[str(values_of(each.match) or each.match.sentence)].append(each)
    return found
