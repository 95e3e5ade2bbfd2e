"""The prices and the lists on a page, each with the region that picks it, for a user to choose."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from math import sqrt
from typing import TypedDict

import soupsieve
from bs4 import Tag

from aigents_lib.hashing import hash_of
from crawling.regions.classes import classes_of
from crawling.regions.kinds import Look, is_placed, look_of
from crawling.regions.paths import compile_path
from crawling.regions.prices import price_text, role_in
from crawling.regions.records import all_rows, records_of
from crawling.regions.tree import PageTree, PathMatch, children_of, lineage, text_of
from crawling.regions.trial import path_to
from crawling.translators.html.roles import HEADINGS
from search.text.values import find_values

MOST_PRICES, MOST_LISTS = 12, 8
_LONGEST_PRICE, _LONGEST_CONTEXT, _LONGEST_NAME = 40, 90, 200
_FEWEST_ROWS, _SAMPLE, _MOST_TRIED = 2, 12, 400
_MOST_COPIES = 4  # of one price: for phones, for screen readers, in a bar that stays in view
_UNSEEN = frozenset({"head", "script", "style", "noscript", "template", "svg", "select"})
_AROUND = frozenset({"nav", "header", "footer"})
_DIGIT = re.compile(r"\d")
_PLAIN_TAG = re.compile(r"[a-z][a-z0-9-]*")


class Pick(TypedDict):
    id: str
    role: str
    label: str  # the price, or the number of items
    context: str  # the words around the price, or the first items' names
    path: str
    fields: list[list[str]]
    look: Look  # empty unless the path goes by position


def picks_on(markup: bytes, url: str, language: str) -> list[Pick]:
    tree = PageTree(markup.decode(), url)
    shown = list(_shown(tree))
    texts = _short_texts(shown)
    amounts = _amounts(shown, texts, language)
    return [
        *islice(_prices(tree, shown, amounts, texts), MOST_PRICES),
        *islice(_lists(tree, shown, amounts), MOST_LISTS),
    ]


def _shown(tree: PageTree) -> Iterator[Tag]:
    pending = [tree.soup.body] if tree.soup.body else []
    while pending:
        element = pending.pop()
        if element.name not in _UNSEEN and role_in(element) not in ("hidden", "struck"):
            yield element
            pending += reversed(children_of(element))


def _short_texts(shown: Sequence[Tag]) -> dict[int, str]:
    """By `id`. Inner elements come first, so that no long text is ever put together."""
    sizes: Counter[int] = Counter()
    for element in reversed(shown):
        sizes[id(element)] += sum(len(s.strip()) for s in element.contents if isinstance(s, str))
        sizes[id(element.parent)] += sizes[id(element)] + 1
    return {id(each): text_of(each) for each in shown if sizes[id(each)] <= _LONGEST_CONTEXT}


def _amounts(shown: Sequence[Tag], texts: dict[int, str], language: str) -> dict[int, str]:
    """The innermost elements that hold one whole sum of money, by `id`, with its spelling."""

    def sums(text: str) -> list[str]:
        return [text[v.start : v.end] for v in find_values(text, language) if v.kind == "money"]

    amounts: dict[int, str] = {}
    for element in reversed(shown):
        text = texts.get(id(element), "")
        if len(text) > _LONGEST_PRICE or not _DIGIT.search(text) or not sums(text):
            continue
        inner = [id(each) for each in element.find_all(True) if id(each) in amounts]
        if len(inner) == 1 and texts[inner[0]] == text:
            continue
        # Its cents may stand beside the inner element.
        found = sums(price_text(PathMatch(element))) if len(inner) < 2 else []
        if found and not (inner and amounts[inner[0]] in found):
            amounts[id(element)] = found[0]
            if inner and found[0].startswith(amounts[inner[0]]):
                del amounts[inner[0]]
    return amounts


def _prices(
    tree: PageTree, shown: Sequence[Tag], amounts: dict[int, str], texts: dict[int, str]
) -> Iterator[Pick]:
    """Each amount once, the nearest to the page's heading first."""
    headings = [each for each in shown if each.name == "h1"]
    top = tree.number_of(headings[-1]) if headings else 0

    def remoteness(element: Tag) -> tuple[bool, int]:
        gap = tree.number_of(element) - top
        return element.find_parent("a") is not None, max(gap, -3 * gap)

    seen = set()
    for element in sorted((each for each in shown if id(each) in amounts), key=remoteness):
        amount = amounts[id(element)]
        if (digits := re.sub(r"\D", "", amount)).strip("0") and digits not in seen:
            seen.add(digits)
            around = (texts.get(id(each), "") for each in lineage(element))
            context = next((text for text in around if len(text) > len(amount) + 2), "")
            yield _pick(tree, "price", amount, context, _own_path(tree, element), [])


def _lists(tree: PageTree, shown: Sequence[Tag], amounts: dict[int, str]) -> Iterator[Pick]:
    """Runs of siblings of one make, those with the most to say first."""
    runs = defaultdict(list)
    for element in shown[1:]:
        if element.name not in ("td", "th", "br", "p", "span", *HEADINGS):
            runs[id(element.parent), _step(element, 1)].append(element)
    long = sorted((each for each in runs.values() if _may_be_a_list(each)), key=len)
    seen = set()
    for rows in sorted(long[-_MOST_TRIED:], key=lambda each: -_worth(each))[: 4 * MOST_LISTS]:
        holder = next(rows[0].parents)
        path = f"css:{_selector(tree, holder) or _placed(holder)} > {_step(rows[0], 1)}"
        fields = _fields(rows[:_SAMPLE], amounts)
        records = records_of(tree, compile_path(path).select(tree), fields)
        names = [each.get("name") or next(filter(None, each.values())) for each in records]
        if len(set(names)) >= _FEWEST_ROWS and (key := tuple(names)) not in seen:
            seen.add(key)
            context = " · ".join(name[:60] for name in names[:3])
            yield _pick(tree, "records", f"{len(names):,} items", context, path, fields)


def _may_be_a_list(rows: Sequence[Tag]) -> bool:
    """Pairs of siblings are everywhere, and so are the fields of forms."""
    if len(rows) < _FEWEST_ROWS:
        return False
    is_linked = all(row.name == "a" or row.find("a", href=True) for row in rows[:_FEWEST_ROWS])
    return is_linked or (len(rows) > _FEWEST_ROWS and rows[0].find(["input", "textarea"]) is None)


def _worth(rows: Sequence[Tag]) -> float:
    sizes = sorted(len(each.get_text(" ", strip=True)) for each in rows[:_SAMPLE])
    is_menu = any(each.name in _AROUND for each in rows[0].parents)
    usual = sizes[(len(sizes) - 1) // 2]
    # The sections of a page are siblings too, but few and unlike in size.
    evenness = usual / max(sizes[-1], 1)
    return len(rows) * min(usual, _LONGEST_NAME) * sqrt(evenness) * (0.05 if is_menu else 1)


def _fields(rows: Sequence[Tag], amounts: dict[int, str]) -> list[list[str]]:
    """Empty where a table's header, or the row's whole text, says it better."""
    if rows[0].name == "tr" and (table := rows[0].find_parent("table")) and table.find("th"):
        return []
    parts = rows[len(rows) // 2].find_all(True, limit=_MOST_TRIED)

    def common(candidates: Sequence[Tag], attribute: str = "") -> str:
        """The selector of the first that most rows have just one of, and that tells them apart."""
        for part in candidates[:_SAMPLE]:
            own = _step(part, 1)
            for selector in (own, f"{_step(next(part.parents), 1)} > {own}"):
                found = (soupsieve.select(selector, row, limit=2) for row in rows)
                ones = [each[0] for each in found if len(each) == 1]
                said = {each.get(attribute) if attribute else text_of(each) for each in ones}
                if 4 * len(ones) >= 3 * len(rows) and (len(said) > 1 or id(part) in amounts):
                    return f"css:{selector}" + f"::attr({attribute})" * bool(attribute)
        return ""

    worded = [each for each in parts if 2 < len(text_of(each)) <= _LONGEST_NAME]
    links = [each for each in parts if each.name == "a" and each.has_attr("href")]
    titles = [each for each in worded if re.search("title|name", str(each.get("class", "")), re.I)]
    linked = sorted((each for each in worded if each.name == "a"), key=lambda e: -len(text_of(e)))
    fields = {
        "name": common([*(each for each in worded if each.name in HEADINGS), *titles, *linked]),
        "link": "href" if rows[0].name == "a" else common([*linked, *links], "href"),
        "price": common([each for each in parts if id(each) in amounts]),
        "image": common([each for each in parts if each.name == "img"], "src"),
    }
    return [[name, path] for name, path in fields.items() if path] if fields["name"] else []


def _pick(
    tree: PageTree, role: str, label: str, context: str, path: str, fields: list[list[str]]
) -> Pick:
    look = look_of(all_rows(compile_path(path).select(tree))) if is_placed(path) else []
    name = f"{'price' if role == 'price' else 'list'}-{hash_of(path) % 16**8:08x}"
    return Pick(
        id=name, role=role, label=label, context=context, path=path, fields=fields, look=look
    )


def _own_path(tree: PageTree, element: Tag) -> str:
    """By names where they tell it from all others, since a new badge shifts a position."""
    selector = _selector(tree, element) or _selector(tree, element, _MOST_COPIES)
    return f"css:{selector}" if selector else str(path_to(element))


def _selector(tree: PageTree, element: Tag, most: int = 1) -> str:
    """By its names and those around it, as the first of at most so many. Empty if there is none."""
    own = _step(element, 2, with_id=True)
    is_named = own != _step(element, 0)
    above = [_step(each, 2, with_id=True) for each in islice(element.parents, 12) if each.parent]
    selectors = [own] * (is_named or element.name in ("body", "main"))
    selectors += [f"{step} > {own}" for step in above[:1]]
    selectors += [f"{step} {own}" for step in above if is_named and re.search("[.#]", step)]
    selectors += [" > ".join([*above[:depth][::-1], own]) for depth in range(2, len(above) + 1)]
    node = tree.node_of(element).mem_id
    hits = ((each, tree.parsed.css(each)) for each in selectors)
    return next(
        (each for each, found in hits if 0 < len(found) <= most and found[0].mem_id == node), ""
    )


def _placed(element: Tag) -> str:
    steps = (
        f"{_step(each, 0)}:nth-of-type({len(each.find_previous_siblings(each.name)) + 1})"
        for each in lineage(element)
        if each.parent
    )
    return " > ".join(reversed(list(steps)))


def _step(element: Tag, classes: int, *, with_id: bool = False) -> str:
    """Its tag with its first classes. Names with digits tend to be generated, and to change."""

    def is_steady(name: str) -> bool:
        return bool(re.fullmatch(r"[A-Za-z_][A-Za-z_-]*", name)) and name not in ("odd", "even")

    tag = element.name if _PLAIN_TAG.fullmatch(element.name) else "*"
    if with_id and is_steady(ident := str(element.get("id", ""))):
        return f"{tag}#{ident}"
    return ".".join([tag, *[*filter(is_steady, classes_of(element))][:classes]])
