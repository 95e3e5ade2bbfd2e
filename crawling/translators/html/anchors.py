"""The ids by which a link lands on a page's headings and defined terms."""

from itertools import chain, takewhile

from crawling.translators.html.elements import Elements
from search.documents import Anchor

_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6", "dt")
_LONGEST_ID = 200
_NEAR = 8  # elements looked at, before one and inside it


def anchors_of(elements: Elements) -> tuple[Anchor, ...]:
    found: dict[str, int] = {}  # of elements that share an id, a browser goes to the first
    for element in sorted(chain.from_iterable(map(elements.tagged, _TAGS))):
        if (name := _name_of(elements, element)) and (blocks := elements.blocks(element)):
            found.setdefault(name, blocks.start)
    by_block = {block: name for name, block in reversed(found.items())}
    return tuple(Anchor(*each) for each in sorted(by_block.items()))


def _name_of(elements: Elements, element: int) -> str:
    """Its own, or that of a section that it opens, an empty mark before it, or a mark inside."""
    starts = elements.starts
    before = range(element, max(element - _NEAR, 0), -1)
    inside = range(element + 1, min(elements.afters[element], element + _NEAR))
    for each in chain(takewhile(lambda other: starts[other] == starts[element], before), inside):
        get = elements.attributes[each].get
        name = get("id") or (get("name") if elements.tags[each] == "a" else "")
        if name and len(name) <= _LONGEST_ID:
            return name
    return ""
