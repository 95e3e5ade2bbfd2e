"""CSS selectors, with `::text` and `::attr(href)` to pick a value."""

import re
import warnings

import soupsieve
from bs4 import Tag

from crawling.regions.errors import PathError
from crawling.regions.tree import Hit, Tree

_VALUE = re.compile(r"""::(?:text|attr\(\s*["']?([^\s"'()]+)["']?\s*\))\s*$""", re.I)
_SEARCHING = re.compile(r":has\(|contains|~(?!=)", re.I)
_ANY_ANCESTOR = re.compile(r"[^\s>+,]\s+(?=[^\s>+,])")
_MOST_ANCESTORS = 2


class CssPath:
    language = "CSS selector"
    absolute = False

    def __init__(self, source: str) -> None:
        value = _VALUE.search(source)
        selector = source[: value.start()] if value else source
        self._attribute = ((value and value[1]) or "").lower()
        # Each of these multiplies the work by the size or the depth of the page.
        ancestors = max(len(_ANY_ANCESTOR.findall(part)) for part in selector.split(","))
        self.costly = bool(_SEARCHING.search(selector)) or ancestors > _MOST_ANCESTORS
        self._compiled = _compiled(selector) if selector.strip() else None

    def select(self, tree: Tree, within: Tag | None = None) -> list[Hit]:
        scope = within or tree.soup
        found = self._compiled.select(scope) if self._compiled else [scope]
        if self._attribute:
            return [hit for element in found for hit in tree.pick(element, self._attribute)]
        return [Hit(element) for element in found]


def _compiled(selector: str) -> soupsieve.SoupSieve:
    try:
        with warnings.catch_warnings(action="ignore"):  # about its new name for :contains()
            return soupsieve.compile(selector)
    except soupsieve.SelectorSyntaxError as error:
        problem = re.sub(r"(?: (?:found )?at)? position \d+", "", str(error).splitlines()[0])
        problem = f"{problem[0].lower()}{problem[1:].rstrip('.')}."
        raise PathError(CssPath.language, problem, error.col) from None
    except NotImplementedError:
        problem = "only ::text and ::attr(NAME) can be picked, at the end."
        raise PathError(CssPath.language, problem, selector.find("::") + 1) from None
    except (ValueError, OverflowError, RecursionError):
        raise PathError(CssPath.language, "it is too complex to read.") from None
