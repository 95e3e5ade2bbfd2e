"""A DOM path from examples: a wild-card stands wherever their own paths differ in an index."""

from collections.abc import Sequence
from itertools import cycle, takewhile

from bs4 import Tag

from crawling.regions.dom import NAME, TRANSPARENT, DomPath, Step, candidates
from crawling.regions.tree import Tree, children_of, lineage, text_of
from crawling.translators.cleaning import clean
from search.errors import BadInputError


def path_to(element: Tag) -> DomPath:
    *chain, parent = [each for each in lineage(element) if each.name not in TRANSPARENT]
    steps = []
    for child in reversed(chain):
        spelled = NAME.fullmatch(child.name) and child.name != "document"
        tag = child.name if spelled else "*"
        index = next(at for at, each in enumerate(candidates(parent, tag)) if each is child)
        steps.append(Step(tag, index, index + 1))
        parent = child
    return DomPath(tuple(steps))


def generalise(elements: Sequence[Tag], *, rows: bool = False) -> DomPath:
    """With `rows`, the path ends at what repeats, whichever part of it was pointed at."""
    paths = [path_to(element).steps for element in elements]
    # A click may land on a bold word in one example and beside it in the other.
    levels = list(takewhile(_have_one_tag, zip(*paths, strict=False)))
    variables = cycle("ijklmn")
    steps = [
        level[0] if len(set(level)) == 1 else Step(level[0].tag, 0, None, next(variables))
        for level in levels
    ]
    wild = [at for at, step in enumerate(steps) if step.variable]
    if not wild and len(levels) < min(map(len, paths)):
        raise BadInputError("These two are not alike. Pick the same part of two items of a list.")
    if rows and wild:
        steps = steps[: wild[-1] + 1]
        if steps[-1].tag in ("td", "th") and len(wild) > 1:
            steps.pop()
    return DomPath(tuple(steps))


def _have_one_tag(level: tuple[Step, ...]) -> bool:
    return len({step.tag for step in level}) == 1


def element_saying(tree: Tree, text: str) -> Tag:
    """The innermost element with exactly this text, or else the first that holds it."""
    wanted = clean(text).casefold()
    partial, pending = None, [tree.soup.body] if tree.soup.body else []
    if not (wanted and pending and wanted in text_of(pending[0]).casefold()):
        raise BadInputError(f'The page does not say "{text[:80]}".')
    first = pending[0]
    while pending:
        element = pending.pop()
        inner = [
            child
            for child in children_of(element)
            if child.name not in ("script", "style") and wanted in text_of(child).casefold()
        ]
        if not inner and text_of(element).casefold() == wanted:
            return element
        partial = partial or (None if inner else element)
        pending += reversed(inner)
    return partial or first
