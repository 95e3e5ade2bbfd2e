"""Keeping a site's learned paths: loading them for a crawl, and mending them after it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from django.db import transaction
from django.db.models import QuerySet

from aigents_lib.errors import BadInputError
from aigents_lib.prepared import fetch, prepared
from crawling.paths.graph import LinkGraph
from crawling.paths.models import CHANGES, LearnedPaths
from crawling.paths.routes import Route, hops_to, parents_for
from crawling.paths.steps import merge
from search.codec import unpack_document
from search.models import Page, Source
from search.news.subscribers import Subscribers

BURN_OUT = 5  # crawls in a row in which a route led to no match
_OTHER_SITES = 10
_TEXTS_PER_SITE = 200
_TOPICS = LearnedPaths.objects.values_list("topic", flat=True)


def topics_of(subscribers: Subscribers) -> list[str]:
    readers = subscribers.members
    any_change = not subscribers.patterns or any(each.subscription.all_news for each in readers)
    return [*subscribers.patterns, *([CHANGES] if any_change else [])]


def known_routes(source: Source, topics: Iterable[str]) -> dict[str, list[Route]]:
    return {topic: each.routes for topic, each in _learned(source, topics).items()}


def _learned(source: Source, topics: Iterable[str]) -> dict[str, LearnedPaths]:
    wanted, found = set(topics), fetch(LearnedPaths.objects, source=source.pk)
    return {each.topic: each for each in found if each.topic in wanted}


@prepared
def _newest_public(*topics: str) -> "QuerySet[LearnedPaths, tuple[int]]":
    public = LearnedPaths.objects.filter(topic__in=topics, source__private=False)
    return public.order_by("-pk").values_list("pk")[:_OTHER_SITES]


def texts_that_worked(topics: Collection[str], source: Source | None = None) -> set[str]:
    """Link texts on the way to these topics, here and on other public sites."""
    if not (some := list(topics)[:100]):
        return set()
    elsewhere = fetch(LearnedPaths.objects, pk__in=[pk for (pk,) in _newest_public(*some)])
    return {
        hop.text
        for each in [*elsewhere, *(_learned(source, some).values() if source else ())]
        for route in each.routes[:_TEXTS_PER_SITE]
        for hop in route.hops
    }


def stored_matches(source: Source, subscribers: Subscribers) -> dict[str, set[str]]:
    """The stored pages that each topic matches, to learn a new topic's paths without a request."""
    matched = defaultdict(set)
    pages = Page.objects.readable().filter(source=source)
    for url, content in pages.values_list("url", "content").iterator(200):
        for topic in subscribers.match(unpack_document(content)):
            matched[topic].add(url)
    return matched


def learn(
    source: Source,
    graph: LinkGraph,
    topics: Collection[str],
    matched: Mapping[str, Collection[str]],
    tried: Collection[str] = (),
) -> None:
    """`matched` has each topic's matching pages, and `tried` every page that gave an answer."""
    stored = _learned(source, topics)
    for topic in topics:
        learned = stored.get(topic) or LearnedPaths(source=source, topic=topic)
        hits = {graph.resolve(url) for url in matched.get(topic, ())}
        learned.keep(_mended(learned.routes, graph, {url for url in hits if url in graph}, tried))


def forget_other_topics(source: Source, topics: Collection[str]) -> None:
    if others := set(fetch(_TOPICS, source=source.pk)).difference(topics):
        source.paths.filter(topic__in=others).delete()


@transaction.atomic
def forget(source: Source, topic: str, step_id: str) -> int:
    """Drop the routes through a step. One is learned again if its page is later seen to match."""
    learned = source.paths.select_for_update().filter(topic=topic).first()
    steps = merge(learned.routes, topic).walk() if learned else ()
    step = next((each for each in steps if str(each.id) == step_id), None)
    if learned is None or step is None:
        raise BadInputError("That path has changed since the page was loaded. Look again.")
    dropped = {route for each in step.walk() for route in each.ending}
    learned.keep(route for route in learned.routes if route not in dropped)
    return len(dropped)


def _mended(
    routes: list[Route], graph: LinkGraph, hits: set[str], tried: Collection[str]
) -> list[Route]:
    kept = {}
    for route in routes:
        target = graph.resolve(route.target)
        missed = target in tried or target not in graph
        misses = 0 if target in hits else route.misses + missed
        if misses < BURN_OUT:
            kept[target] = replace(route, target=target, misses=misses)
    lost = {url for url in hits if url not in kept or not _is_intact(kept[url], graph)}
    if lost:
        free = {hop.url for route in kept.values() for hop in route.hops}
        parents = parents_for(graph.start, lost, graph.targets_of, free)
        for url in sorted(lost):
            kept[url] = Route(url, hops_to(url, parents, graph.hops_of))
    # After a change of addresses, the same texts lead to the same page under its new one.
    working = {_texts(route) for route in kept.values() if not route.misses}
    return [each for each in kept.values() if each.target in graph or _texts(each) not in working]


def _is_intact(route: Route, graph: LinkGraph) -> bool:
    page = graph.start
    for hop in route.hops:
        if graph.hops_of(page).get(graph.resolve(hop.url)) != hop:
            return False
        page = graph.resolve(hop.url)
    return not route.hops or page == route.target


def _texts(route: Route) -> tuple[str, ...]:
    return tuple(hop.text for hop in route.hops)
