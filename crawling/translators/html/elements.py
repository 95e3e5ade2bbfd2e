"""A page's visible elements as a table, in document order. Element 0 is the body."""

from collections.abc import Iterator
from contextlib import suppress

from crawling.translators.cleanup import clean
from crawling.translators.html.flow import Flow
from crawling.translators.html.roles import Attributes

_MOST_PIECES = 200


class Elements:
    """Element `i` holds the elements before `afters[i]`, and the pieces `starts[i]:ends[i]`."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self.tags = ["body"]
        self.attributes: list[Attributes] = [{}]
        self.parents = [0]
        self.starts = [0]
        self.ends = [0]
        self.afters = [1]

    def text(self, element: int) -> str:
        """Its text, or the opening of a long one."""
        start = self.starts[element]
        end = min(self.ends[element], start + _MOST_PIECES)
        return clean("".join(self._flow.pieces[start:end]))

    def names(self, element: int) -> str:
        """What the page's author calls it, in lower case."""
        get = self.attributes[element].get
        if not self.attributes[element]:
            return ""
        test_name = get("data-testid") or get("data-test") or ""
        return f"{get('class') or ''} {get('id') or ''} {get('itemprop') or ''} {test_name}".lower()

    def tagged(self, tag: str) -> Iterator[int]:
        at = 0
        with suppress(ValueError):
            while True:
                at = self.tags.index(tag, at + 1)
                yield at

    def lineage(self, element: int) -> Iterator[int]:
        """It and its ancestors, without the body."""
        while element:
            yield element
            element = self.parents[element]

    def holds(self, outer: int, inner: int) -> bool:
        return outer <= inner < self.afters[outer]

    def blocks(self, element: int) -> range:
        """The blocks that it has text in."""
        pieces, start, end = self._flow.pieces, self.starts[element], self.ends[element]
        while start < end and not pieces[start].strip():
            start += 1
        while start < end and not pieces[end - 1].strip():
            end -= 1
        first = self._flow.block_at(start)
        return range(first, self._flow.block_at(end - 1) + 1 if start < end else first)
