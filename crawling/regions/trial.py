"""Trying a path on one page, or making one from examples on it."""

from collections.abc import Sequence
from typing import TypedDict

from bs4 import Tag

from crawling.regions.capping import capped
from crawling.regions.examples import element_saying, generalise
from crawling.regions.paths import compile_path
from crawling.regions.records import Record, records_of
from crawling.regions.tree import Tree
from search.errors import BadInputError

Fields = Sequence[Sequence[str]]


class Trial(TypedDict):
    path: str
    language: str
    matches: list[str]
    elements: list[int]  # by their place in the page
    records: list[Record]


def try_path(markup: bytes, url: str, name: str, path: str, fields: Fields | None = None) -> Trial:
    """`url` is empty for a page with no address. Records are made unless `fields` is None."""
    paths = [path, *(each for _, each in fields or ())]
    return capped(_trial, markup, url, path, fields, name=name, paths=paths)


def path_from(markup: bytes, name: str, examples: Sequence[int | str], *, rows: bool) -> str:
    """An example is an element's place in the page, or its text."""
    return capped(_generalised, markup, examples, rows, name=name)


def _trial(markup: bytes, url: str, source: str, fields: Fields | None) -> Trial:
    tree, path = Tree(markup.decode(), url), compile_path(source)
    hits = path.select(tree)
    return Trial(
        path=source,
        language=path.language,
        matches=[hit.text for hit in hits],
        elements=[tree.number_of(hit.element) for hit in hits],
        records=[] if fields is None else records_of(tree, hits, fields),
    )


def _generalised(markup: bytes, examples: Sequence[int | str], rows: bool) -> str:
    tree = Tree(markup.decode())
    return str(generalise([_element(tree, example) for example in examples], rows=rows))


def _element(tree: Tree, example: int | str) -> Tag:
    if isinstance(example, str):
        return element_saying(tree, example)
    if not 0 <= example < len(tree.elements):
        raise BadInputError("The page has changed. Load it again.")
    return tree.elements[example]
