"""PathTracker: which links of a page continue a known path, told by their text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from crawling.paths.routes import Route, numbered
from crawling.paths.steps import Step, merge
from search.documents import Link
from search.text.folding import fold


class Move(NamedTuple):
    link: Link
    step: int
    # Otherwise it only looks like a step: it has its form, or shares its text with the true one.
    sure: bool
    remaining: int  # the fewest steps from there to a match


class PathTracker:
    """A place on a path is the id of a step, so that it can be kept between a crawl's slices."""

    def __init__(self, routes: Mapping[str, Sequence[Route]]) -> None:
        self.routes = routes
        self.starts: list[int] = []
        self._steps: dict[int, tuple[str, Step]] = {}
        for topic, own in routes.items():
            root = merge(own, topic)
            self.starts.append(root.id)
            self._steps.update((step.id, (topic, step)) for step in root.walk())

    def topics_at(self, places: Iterable[int]) -> set[str]:
        return {self._steps[place][0] for place in places if place in self._steps}

    def moves(self, places: Iterable[int], links: Sequence[Link]) -> Iterator[Move]:
        onward = [
            child
            for place in places
            if place in self._steps
            for child in self._steps[place][1].children
        ]
        listed = list(numbered(links)) if onward else []
        for step in onward:
            remaining = _remaining(step)
            for link, sure in _links_for(step, listed):
                yield Move(link, step.id, sure, remaining)


def _links_for(step: Step, listed: list[tuple[Link, str, int]]) -> Iterator[tuple[Link, bool]]:
    addresses = {hop.url for hop in step.hops}
    places = defaultdict(set)
    for hop in step.hops:
        places[fold(hop.text)].add(hop.nth)
    # An address only settles which of several links with one text is meant, or stands in for
    # a text that was reworded.
    settled = {text for link, text, _ in listed if link.url in addresses}
    for link, text, nth in listed:
        if link.url in addresses:
            yield link, True
        elif text in places:
            yield link, text not in settled and nth in places[text]
        elif step.forms and step.fits(link.text):
            yield link, False


def _remaining(step: Step) -> int:
    return 0 if step.ending else 1 + min(map(_remaining, step.children))
