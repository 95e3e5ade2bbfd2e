"""A source's subscribers, with all their topics compiled into one matcher."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakValueDictionary

from aigents_lib.prepared import fetch
from search.documents import Document
from search.models import Page, Subscription, Topic
from search.news.matching import matches_in
from search.patterns import Match, Matcher, Pattern, compile_pattern
from search.patterns.compiler import NamedTopics

# For each pattern's fingerprint, its matches in one document.
Matches = Mapping[str, Sequence[Match[str]]]

_CHOSEN = Topic.subscriptions.through.objects.values_list("topic_id", "subscription_id")
# The crawls of one user's many sites have the same topics.
_MATCHERS: WeakValueDictionary[tuple[str, ...], Matcher[str]] = WeakValueDictionary()


@dataclass(frozen=True)
class Subscriber:
    subscription: Subscription
    topics: Mapping[str, list[Topic]]  # by fingerprint

    def covers(self, page: Page) -> bool:
        """A shared source is crawled as far as its most ambitious subscriber asks."""
        own = self.subscription
        near = own.depth is None or page.depth <= own.depth
        return near and (own.whole_site or page.listed or not page.outside)


class Subscribers:
    def __init__(self, subscriptions: Iterable[Subscription]) -> None:
        listening = [each for each in subscriptions if each.reports_news]
        owned = defaultdict(list)
        for topic in fetch(Topic.objects, user__in={each.user_id for each in listening}):
            owned[topic.user_id].append(topic)
        chosen = set(fetch(_CHOSEN, subscription__in=[each.pk for each in listening if owned]))

        self.patterns: dict[str, Pattern] = {}
        self._surroundings: set[str] = set()
        self.members: list[Subscriber] = []
        for subscription in listening:
            named = named_patterns(owned[subscription.user_id])
            topics = defaultdict(list)
            for topic in owned[subscription.user_id]:
                if topic.everywhere or (topic.pk, subscription.pk) in chosen:
                    pattern = _pattern_of(topic, named)
                    key = pattern.fingerprint
                    if topic.surroundings:
                        self._surroundings.add(key := f"+{key[1:]}")
                    self.patterns[key] = pattern
                    topics[key].append(topic)
            self.members.append(Subscriber(subscription, dict(topics)))
        keys = tuple(self.patterns)
        self._matcher = _MATCHERS[keys] = _MATCHERS.get(keys) or Matcher(self.patterns)

    def match(self, document: Document) -> Matches:
        if not self.patterns:
            return {}
        return matches_in(self._matcher, document, surroundings=self._surroundings)


def _pattern_of(topic: Topic, named: NamedTopics) -> Pattern:
    if "@" in topic.pattern + (domains := json.dumps(topic.domains)):
        return compile_pattern(topic.pattern, topic.domains, named, word_forms=topic.word_forms)
    return _self_contained(topic.pattern, domains, topic.word_forms)


@lru_cache(maxsize=1024)
def _self_contained(pattern: str, domains: str, word_forms: bool) -> Pattern:
    return compile_pattern(pattern, json.loads(domains), word_forms=word_forms)


def named_patterns(topics: Iterable[Topic]) -> dict[str, tuple[str, Mapping[str, str], bool]]:
    return {
        topic.name: (topic.pattern, topic.domains, topic.word_forms)
        for topic in topics
        if topic.name
    }
