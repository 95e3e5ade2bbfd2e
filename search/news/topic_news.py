"""What a subscriber's topics tell: a thing starts to match, its value changes, or it goes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.db.models import Q

from aigents_lib.hashing import hash_of
from search.models import Finding, Topic
from search.news.facts import KnownFacts
from search.news.findings import as_fields
from search.news.flips import note_return
from search.news.mentions import Mentions, State, flip_key
from search.news.models import Mention
from search.news.page_diff import PageDiff
from search.news.statements import Difference, Statement
from search.news.subjects import is_tag
from search.news.subscribers import Subscriber


def topic_news(
    subscriber: Subscriber, diffs: Sequence[PageDiff], facts: KnownFacts, mentions: Mentions
) -> Iterator[Finding]:
    topics = {topic.pk: topic for equal in subscriber.topics.values() for topic in equal}
    work = []
    for diff in diffs:
        differences = {
            topic.pk: difference
            for fingerprint, difference in diff.differences.items()
            for topic in subscriber.topics.get(fingerprint, ())
        }
        # An edited topic may no longer match on a page that has its mentions.
        idle = {pk: Difference() for pk in mentions.topics_on(diff.page.pk) if pk in topics}
        work += [(diff, topics[pk], each) for pk, each in (idle | differences).items() if pk]
    facts.load(
        key
        for _, topic, difference in work
        for statement in (*difference.current, *(old for old, _ in difference.changed))
        for key in (_key(topic, statement), *_sentence_keys(topic, statement))
    )
    for diff, topic, difference in work:
        yield from _TopicOnPage(subscriber, topic, diff, difference, facts, mentions).news()


class _TopicOnPage:
    def __init__(
        self,
        subscriber: Subscriber,
        topic: Topic,
        diff: PageDiff,
        difference: Difference,
        facts: KnownFacts,
        mentions: Mentions,
    ) -> None:
        self._subscription, self._topic = subscriber.subscription, topic
        self._diff, self._difference = diff, difference
        self._facts, self._mentions = facts, mentions
        self._page_id = diff.page.pk
        self._own = mentions.on(diff.page.pk, topic.pk)
        self._is_first_look = diff.is_first_look(self._subscription)
        self._arrivals: dict[int, Finding] = {}

    def news(self) -> list[Finding]:
        difference = self._difference
        for old, new in (*difference.moves, *self._carry_over_edit()):
            own = self._topic.findings.filter(subscription=self._subscription, series=old)
            own.update(series=new)
        for statement in difference.retitled:
            self._learn(statement)
        found = [self._changed(old, new) for old, new in difference.changed]
        things = () if self._is_first_look else (each.thing for each in difference.added)
        absent = self._mentions.absent_among(self._topic.pk, things)
        found += [
            self._added(statement, is_back=statement.thing in absent and self._is_back(statement))
            for statement in difference.added
        ]
        found += [self._back_with_its_page(statement) for statement in difference.kept]
        # Unless the topic is still to be tried on this page, what stays on it has been told.
        for statement in difference.kept if self._subscription.catch_up_from is None else ():
            self._learn(statement)
        self._update_mentions()
        return [finding for finding in found if finding]

    def _carry_over_edit(self) -> Iterator[tuple[int, int]]:
        """What an earlier form of the pattern has told is known. Gives old and new series."""
        difference = self._difference
        accounted = {each.key for each in (*difference.current, *difference.earlier)}
        stale = defaultdict(list)
        for mention in self._own.values():
            if mention.state == State.PRESENT and mention.key not in accounted:
                stale[mention.place].append(mention.series)
        for statement in difference.current if stale else ():
            if statement.place in stale:
                self._learn(statement)
                if (series := stale[statement.place]) and (
                    old := series.pop(0)
                ) != statement.series:
                    yield old, statement.series

    def _changed(self, old: Statement, new: Statement) -> Finding | None:
        facts, old_key, key = self._facts, _key(self._topic, old), _key(self._topic, new)
        self._was_told_as_a_sentence(new)
        if new.local_series in self._difference.lists:
            if facts.is_unrelated(key, old_key):
                return None  # a row has only moved up
        elif facts.is_current(key) and self._mentions.is_stated_elsewhere(
            self._topic.pk, new.thing, new.key, self._page_id
        ):
            facts.replace(old_key, key)
            return None
        if not facts.replace(old_key, key):
            return None
        finding = self._finding(new)
        finding.previous_text, finding.previous_vars = old.match.sentence, old.match.vars
        finding.initial = False
        return finding

    def _added(self, statement: Statement, *, is_back: bool) -> Finding | None:
        diff, key = self._diff, _key(self._topic, statement)
        alone = statement.local_series not in self._difference.lists
        if self._was_told_as_a_sentence(statement) and not is_back:
            self._facts.learn(key)
            return None
        # An outdated value on a page that is new to us is an old copy, not a change back.
        may_revive = is_back or (alone and diff.before is not None)
        if not (self._facts.learn(key) or (may_revive and self._facts.revive(key)) or is_back):
            if diff.before and not self._is_first_look and self._may_be_about_this_page(statement):
                self._arrivals[statement.thing] = self._finding(statement)
            return None
        finding = self._finding(statement)
        earlier = self._last_told(statement) if alone and not finding.initial else None
        if earlier and earlier.fact != key:
            finding.previous_text, finding.previous_vars = earlier.text, earlier.vars
            self._facts.load([earlier.fact])
            self._facts.replace(earlier.fact, key)
        self._show_price_outside_the_condition(statement, finding)
        self._show_earlier_stock(statement, finding)
        return finding

    def _back_with_its_page(self, statement: Statement) -> Finding | None:
        """A page that was missing is back. That is news to those who were told that it went."""
        mention = self._own.get(statement.thing)
        if mention is None or mention.state == State.PRESENT:
            return None
        was_told = self._topic.tells_gone and not mention.pending
        self._mentions.take_absences(self._topic.pk, statement.thing, self._page_id)
        return self._finding(statement) if was_told else None

    def _is_back(self, statement: Statement) -> bool:
        """Whether it returns after a real absence. It may also have moved to a page that is read
        less often, so another page counts only if the item was seen not to match."""
        topic, match = self._topic, statement.match
        absences = self._mentions.take_absences(topic.pk, statement.thing, self._page_id)
        if any(each.state == State.REFUTED for each in absences):
            return True
        if not any(topic.tells_gone or each.page_id == self._page_id for each in absences):
            return False
        if not match.item and (match.vars or is_tag(match.sentence)):
            return True
        return note_return(flip_key(topic.pk, statement.thing), self._finding(statement))

    def _may_be_about_this_page(self, statement: Statement) -> bool:
        outline, block = self._diff.outline, statement.match.block
        if statement.match.item or outline.listed_item(block) or outline.stands_alone(block):
            return False
        return self._diff.page.depth > 0 and not outline.document.blocks[block].doubtful

    def _last_told(self, statement: Statement) -> Finding | None:
        """The value last told, where the sentence was away for a while or its page has moved."""
        here = Q(page=self._page_id) | Q(page__gone=True, page__source=self._diff.page.source_id)
        told = self._topic.findings.filter(Q() if statement.match.item else here, gone=False)
        return told.filter(series=statement.series).order_by("pk").last()

    def _show_price_outside_the_condition(self, statement: Statement, finding: Finding) -> None:
        """$39, $59, $39 under "<40" is a fall from $59, which the topic never matched."""
        item = statement.match.item
        was = self._diff.earlier_item(item) if item else None
        if item is None or was is None or not was.price_text or was.price == item.price:
            return
        if self._diff.is_corrected(was, item):
            return
        for name, parsed in finding.parsed.items():
            if parsed["value"] == item.price:
                finding.previous_vars = {**finding.vars, name: was.price_text}
                finding.previous_text = finding.text.replace(finding.vars[name], was.price_text)

    def _show_earlier_stock(self, statement: Statement, finding: Finding) -> None:
        """It tells an item that is back in stock from a new one."""
        item = statement.match.item
        was = self._diff.earlier_item(item) if item and not finding.initial else None
        if item and was and not finding.previous_text:
            was_out, is_out = (each.availability == "out_of_stock" for each in (was, item))
            if was_out != is_out:
                finding.previous_text = "out of stock" if was_out else "in stock"

    def _update_mentions(self) -> None:
        diff, difference, topic = self._diff, self._difference, self._topic
        current = {statement.thing: statement for statement in difference.current}
        gone = {each.thing: each for each in difference.removed if each.thing not in current}
        self._mentions.drop(
            mention
            for thing, mention in self._own.items()
            if mention.state == State.PRESENT and thing not in current and thing not in gone
        )
        for thing, statement in current.items():
            known: Mention | None = self._own.get(thing)
            coming = {}
            if known is None or known.state != State.PRESENT:
                arrival = self._arrivals.get(thing)
                coming = {
                    "pending": not self._is_first_look,
                    "finding": arrival and as_fields(arrival),
                }
            self._put(statement, state=State.PRESENT, **coming)
        for statement in gone.values():
            item = statement.match.item
            state = State.REFUTED if item and diff.still_has(item) else State.LEFT
            finding = diff.gone_finding(self._subscription, statement) if topic.tells_gone else None
            self._put(statement, state=state, pending=True, finding=finding and as_fields(finding))

    def _put(self, statement: Statement, **fields: object) -> None:
        fields |= {"key": statement.key, "series": statement.series, "place": statement.place}
        self._mentions.put(self._page_id, self._topic.pk, statement.thing, **fields)

    def _finding(self, statement: Statement) -> Finding:
        finding = self._diff.finding_of(self._subscription, statement, _key(self._topic, statement))
        finding.topic = self._topic
        return finding

    def _learn(self, statement: Statement) -> None:
        self._facts.learn(_key(self._topic, statement))
        self._was_told_as_a_sentence(statement)

    def _was_told_as_a_sentence(self, statement: Statement) -> bool:
        """A card's headline is also its article's. The same words about a second thing are news.

        A card that differs only in its link is no second thing, unless it has a value.
        """
        keys = _sentence_keys(self._topic, statement)
        if not keys:
            return False
        words, claim, look = (self._facts.learn(key) for key in keys)
        return not words and (
            claim or not (look or (statement.match.item and statement.match.vars))
        )


def _sentence_keys(topic: Topic, statement: Statement) -> tuple[int, ...]:
    """Of the bare words, of their being about some thing, and about a thing of this look."""
    if (sentence := statement.sentence) is None:
        return ()
    claimed = hash_of("of an item", sentence.key)
    look = statement.local_series if statement.match.item else statement.series
    return tuple(topic.key ^ key for key in (sentence.key, claimed, hash_of(claimed, look)))


def _key(topic: Topic, statement: Statement) -> int:
    """Reversible, so that an import can move a fact to an equal topic."""
    return topic.key ^ statement.key
