"""XPath 1.0, on the tree that a browser would build."""

import re
from typing import Any

from bs4 import Tag
from lxml import etree

from crawling.regions.errors import PathError
from crawling.regions.tree import Hit, Tree
from crawling.translators.cleaning import clean

_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
# Other axes, and predicates that nest or start again from the root, may search once per element.
_SEARCHING = re.compile(r"::|\.\.|\[[^\]]*\[|\[(?:[^\]]*(?:[^\].\w*/]|\b(?:and|or|div|mod)))?/")
_MOST_SWEEPS = 3


def unquoted(source: str) -> str:
    """With its strings blanked out, so that columns stay where they are."""
    return _QUOTED.sub(lambda found: "_" * len(found[0]), source)


class XPath:
    language = "XPath"

    def __init__(self, source: str) -> None:
        bare = unquoted(source)
        self.absolute = bare.lstrip("( ").startswith("/")
        self.costly = bool(_SEARCHING.search(bare)) or bare.count("//") > _MOST_SWEEPS
        try:
            self._compiled = etree.XPath(source, regexp=False)
        except (etree.XPathError, ValueError) as error:
            log = getattr(error, "error_log", None)
            column = (log and log.last_error and log.last_error.column) or len(source)
            raise self._error(error, min(column + 1, len(source))) from None
        self._evaluate(etree.Element("html"))

    def select(self, tree: Tree, within: Tag | None = None) -> list[Hit]:
        scope = within or tree.soup
        found = self._evaluate(tree.xml[tree.number_of(scope)])
        items = found if isinstance(found, list) else [found]
        return [hit for item in items for hit in _hits(tree, scope, item)]

    def _evaluate(self, context: Any) -> Any:
        try:
            return self._compiled(context)
        except etree.XPathError as error:
            raise self._error(error) from None

    def _error(self, error: Exception, column: int | None = None) -> PathError:
        return PathError(self.language, f"{str(error).lower()}.", column)


def _hits(tree: Tree, scope: Tag, item: Any) -> list[Hit]:
    if etree.iselement(item):
        return [Hit(tree.element_of(item))]
    if isinstance(item, bool | float):
        return [Hit(scope, str(item).lower().removesuffix(".0"))]
    if not isinstance(item, str):
        return []
    found: Any = item
    twin = found.getparent()
    if found.is_tail:
        twin = twin.getparent()
    element = scope if twin is None else tree.element_of(twin)
    if found.is_attribute:
        return tree.pick(element, found.attrname) or [Hit(element, clean(item))]
    return [Hit(element, text)] if (text := clean(item)) else []
