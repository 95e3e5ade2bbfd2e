"""What a page's own `style` elements hide or strike out.

Only rules that name one class or id and always apply are believed. A page may carry a megabyte of
CSS, so the few telling declarations are searched for, and the rest is never parsed.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from selectolax.lexbor import LexborNode

from crawling.translators.html.roles import Attributes, Role

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_CONDITION = re.compile(r"@(?:media|supports|container|(?:-\w+-)?keyframes)[^{};@]*+\{")
_TO_NESTING = re.compile(r"(?:[^{}]*+\{[^{}]*+\})*+[^{}]*+([{}])")
# The look back keeps out variables such as "--menu-display". First, it would slow the search.
_HIDING = (
    re.compile(r"display(?<!-display)\s*:\s*none"),
    re.compile(r"visibility(?<!-visibility)\s*:\s*hidden"),
)
_SHOWING = (re.compile(r"display\s*+:\s*+(?!none)"), re.compile(r"visibility\s*:\s*visible"))
_STRIKING = (re.compile(r"line-through"),)
_SIMPLE = re.compile(r"\s*(?:div|span|p)?([.#][\w-]+)\s*")
_NAME = re.compile(r"[.#](?:[\w-]|\\.)+")
_LONGEST_RULE = 2000


class Styles:
    def __init__(self, sheets: Iterable[LexborNode]) -> None:
        texts = (
            sheet.text()
            for sheet in sheets
            if (sheet.attributes.get("media") or "all") in ("all", "screen")
        )
        self._css = _COMMENT.sub("", "".join(texts))
        always = self._css and "}".join(_unconditional(self._css))
        self._hidden = _simple_names(always, _HIDING) if always else set()
        self._struck = _simple_names(always, _STRIKING) if always else set()
        self._telling = self._hidden | self._struck
        self._roles: dict[tuple[str | None, str | None], Role] = {}

    def __bool__(self) -> bool:
        return bool(self._telling)

    def role_of(self, attributes: Attributes) -> Role:
        key = attributes.get("class"), attributes.get("id")
        if (role := self._roles.get(key)) is None:
            role = self._roles[key] = self._named_role(*key)
        return "" if role == "hidden" and "display" in (attributes.get("style") or "") else role

    def _named_role(self, classes: str | None, identifier: str | None) -> Role:
        names = f".{' .'.join((classes or '').split())} #{identifier}".split()
        if self._telling.isdisjoint(names):
            return ""
        if not self._hidden.isdisjoint(names) and self._shown.isdisjoint(names):
            return "hidden"
        return "" if self._struck.isdisjoint(names) else "struck"

    @cached_property
    def _shown(self) -> set[str]:
        """The names that any rule shows: at some width, say, or in an active tab."""
        return {
            name.replace("\\", "")
            for selector in set(_selectors(self._css, _SHOWING))
            for name in _NAME.findall(selector.strip().rpartition(" ")[2])
        }


def _unconditional(css: str) -> Iterator[str]:
    at = 0
    while condition := _CONDITION.search(css, at):
        yield css[at : condition.start()]
        at, depth = condition.end(), 1
        while depth:
            if not (brace := _TO_NESTING.match(css, at)):
                return
            at, depth = brace.end(), depth + (1 if brace[1] == "{" else -1)
    yield css[at:]


def _selectors(css: str, declarations: Iterable[re.Pattern[str]]) -> Iterator[str]:
    for declaration in declarations:
        for found in declaration.finditer(css):
            earliest = max(found.start() - _LONGEST_RULE, 0)
            if (opening := css.rfind("{", earliest, found.start())) > 0:
                start = max(css.rfind("}", earliest, opening), css.rfind("{", earliest, opening))
                yield from css[max(start + 1, earliest) : opening].split(",")


def _simple_names(css: str, declarations: Iterable[re.Pattern[str]]) -> set[str]:
    matches = map(_SIMPLE.fullmatch, _selectors(css, declarations))
    return {found[1] for found in matches if found}
