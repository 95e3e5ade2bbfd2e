"""What a site's regions select on one page: its text to watch, links to follow and records."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypedDict

from bs4 import Tag

from crawling.net.urlnorm import normalise
from crawling.regions.kinds import Look, is_alike, look_of
from crawling.regions.paths import compile_path
from crawling.regions.prices import price_text
from crawling.regions.records import Record, all_rows, has_too_many, rows_of
from crawling.regions.tree import PageTree, PathMatch, children_of, lineage
from crawling.translators.fields import availability_of
from crawling.translators.html.roles import HEADINGS, LEFT_OUT, NOT_TEXT, STRUCK, role_of
from crawling.translators.html.styles import Styles
from search.documents import Block, Document, Heading, Item, items_within

# Unicode sets these aside for a program's own use.
_HEADING_START, _HEADING_END = "\ufdd0", "\ufdd1"
_MARKS = re.compile(f"[{_HEADING_START}{_HEADING_END}]")
_MARKED = re.compile(
    f"{_HEADING_START}[^{_HEADING_END}]*{_HEADING_END}?|^[^{_HEADING_START}]*{_HEADING_END}"
)

_MOST_PRICES = 5

# Marks a struck-out element that is watched. Its start tag is then cut from the markup.
_UNSTRUCK = "data-aigents-unstruck"
_UNSTRUCK_TAG = re.compile(f'<\\w+ {_UNSTRUCK}="">')


def excerpt(marked: Document, values: Sequence[str]) -> Document:
    """The watched parts of a page as a document, each still under its heading.

    "Price: $10" is a fact about its heading. So headings outside the watched regions go through the
    translator between two marks, and are here taken out of the text and noted beside it. `values`
    are watched too, and are no part of the page's text.
    """
    blocks: list[Block] = []
    headings: list[Heading] = []
    moved, kept = {-1: -1}, []
    first = current = ""
    for at, block in enumerate([*marked.blocks, *(Block(each, chrome=True) for each in values)]):
        if text := _MARKED.sub("", block.text).strip():
            above = "" if block.chrome else current
            if not headings or headings[-1].text != above:
                headings.append(Heading(len(blocks), above))
            # What a user points at is content, even in a sidebar.
            blocks.append(block._replace(text=text, chrome=False, doubtful=False))
            kept.append(at)
        moved[at] = len(blocks) - 1
        if block.kind == "heading" and not block.chrome:
            current = _MARKS.sub("", block.text).strip()
            first = first or current
    links = (
        link._replace(text=_MARKS.sub("", link.text).strip(), block=moved[link.block])
        for link in marked.links
    )
    return replace(
        marked,
        blocks=tuple(blocks),
        links=tuple(links),
        images=tuple(image._replace(block=moved[image.block]) for image in marked.images),
        items=tuple(_watched(item, blocks) for item in items_within(marked.items, kept)),
        headings=(Heading(-1, first), *headings),
        anchors=(),
    )


def _watched(item: Item, blocks: Sequence[Block]) -> Item:
    """Markup may tell of a price or a stock that the user chose not to watch."""
    item = item._replace(name=_MARKS.sub("", item.name).strip())
    text = " ".join(block.text for block in blocks[item.start : item.end])
    if not (item.price_text and item.price_text in text):
        item = item._replace(price=None, price_text="", old_price=None, currency="")
    return item if availability_of(text[:2000]) else item._replace(availability="")


class RegionRule(TypedDict):
    role: str
    path: str
    fields: list[list[str]]
    look: Look | None  # that what it selects must have


class Selection(TypedDict):
    markup: str | None  # None if the text is as it was
    values: list[str]  # watched, but no part of the page's text: attributes, scripts
    links: list[str] | None  # None if all are followed
    counts: list[int]  # for each rule
    records: list[list[Record]]  # for each rule
    is_excerpt: bool  # only what is watched is left
    looks: list[Look]  # for each rule
    cut: list[bool]  # for each rule: it has further records
    rows: list[list[str]]  # the text of each record on the page
    is_paged: bool  # only the link to the next page is followed
    prices: list[str]  # the text of the first few elements that hold the price


def narrow(markup: bytes, url: str, rules: Sequence[RegionRule]) -> Selection:
    """Every path is read on the page as it came, so that one region never shifts another."""
    tree = PageTree(markup.decode(), url)
    found = [compile_path(rule["path"]).select(tree) for rule in rules]
    by_role: dict[str, list[PathMatch]] = {}
    looks = [look_of(all_rows(hits)) for hits in found]
    for rule, hits, look in zip(rules, found, looks, strict=True):
        if rule["look"] is not None and not (hits and is_alike(rule["look"], look)):
            hits.clear()
            # Or a page of another kind would lead the crawl through the whole site.
            if rule["role"] != "follow":
                continue
        by_role.setdefault(rule["role"], []).extend(hits)
    picked = [
        rows_of(tree, hits, rule["fields"]) if rule["role"] == "records" else []
        for rule, hits in zip(rules, found, strict=True)
    ]
    records = [[record for _, record in rows] for rows in picked]
    texts = [[row.text for row, _ in rows] for rows in picked]
    counts = [
        len(rows if rule["role"] == "records" else hits)
        for rule, hits, rows in zip(rules, found, records, strict=True)
    ]
    links = _links(tree, by_role["follow"]) if "follow" in by_role else None
    watched, ignored = by_role.get("watch", []), by_role.get("ignore", [])
    dropped = [hit.element for hit in ignored]
    if "watch" in by_role:
        # The translator falls back on them where a page has little text.
        dropped += tree.soup.find_all("noscript")
        _keep_only(tree, [hit.element for hit in watched if not _is_apart(hit)])
    for element in _outermost(dropped):
        _remove(tree, element)
    changed = ignored or "watch" in by_role
    return Selection(
        markup=_UNSTRUCK_TAG.sub("", tree.parsed.html or "") if changed else None,
        values=[text for hit in watched if _is_apart(hit) and (text := hit.text)],
        links=links,
        counts=counts,
        is_excerpt="watch" in by_role,
        looks=looks,
        records=records,
        cut=[
            rule["role"] == "records" and has_too_many(hits)
            for rule, hits in zip(rules, found, strict=True)
        ],
        rows=texts,
        is_paged=bool(by_role.get("pager")),
        prices=[price_text(hit) for hit in by_role.get("price", [])[:_MOST_PRICES]],
    )


def look_on(markup: bytes, url: str, path: str) -> Look | None:
    """None if the path selects nothing."""
    hits = compile_path(path).select(PageTree(markup.decode(), url))
    return look_of(all_rows(hits)) if hits else None


def _is_apart(hit: PathMatch) -> bool:
    unread = (each.name in NOT_TEXT or each.name == "head" for each in lineage(hit.element))
    return hit.value is not None or any(unread)


def _links(tree: PageTree, hits: Sequence[PathMatch]) -> list[str]:
    written = [hit.value for hit in hits if hit.value]
    for element in _outermost(hit.element for hit in hits if hit.value is None):
        anchors = [element, *element.find_parents("a"), *element.find_all(["a", "area"])]
        written += [str(anchor["href"]) for anchor in anchors if anchor.get("href")]
    addresses = (normalise(each, tree.base) for each in written if not each.startswith("#"))
    return list(dict.fromkeys(filter(None, addresses)))


def _outermost(elements: Iterable[Tag]) -> list[Tag]:
    chosen = {id(element): element for element in elements}
    return [each for each in chosen.values() if chosen.keys().isdisjoint(map(id, each.parents))]


def _keep_only(tree: PageTree, elements: Sequence[Tag]) -> None:
    """The rest is hidden rather than removed: its text is not read, and its links still are."""
    body, kept = tree.soup.body, _outermost(elements)
    if body is None or any(each.name in ("body", "html", "[document]") for each in kept):
        return
    holding = _with_ancestors(kept)
    styles = Styles(tree.parsed.tags("style"))
    for element in holding.values():
        _reveal(tree, element, styles)
    headings = [each for each in body.find_all(HEADINGS) if id(each) not in holding]
    shown = {id(each): each for each in _outermost([*kept, *headings])}
    for heading in (each for each in headings if id(each) in shown):
        if first := tree.node_of(heading).first_child:
            first.insert_before(_HEADING_START)
            tree.node_of(heading).insert_child(_HEADING_END)
    around = _with_ancestors([body, *shown.values()])
    for element in around.values():
        if id(element) in shown:
            continue
        for node in list(tree.node_of(element).iter(include_text=True)):
            if node.is_text_node:
                node.replace_with(" ")
        for child in children_of(element):
            if id(child) not in around:
                tree.node_of(child).attrs["hidden"] = LEFT_OUT
                tree.node_of(child).insert_after(" ")


def _with_ancestors(elements: Iterable[Tag]) -> dict[int, Tag]:
    """By `id`, up to the body."""
    chain = (each for element in elements for each in lineage(element))
    return {id(each): each for each in chain if each.name not in ("html", "[document]")}


def _reveal(tree: PageTree, element: Tag, styles: Styles) -> None:
    """What a user points at is read, even if it is hidden, struck out or passes for an advert."""
    node = tree.node_of(element)
    unread = role_of(node.attributes) in ("hidden", "struck", "advert", "ad")
    if unread or element.name in STRUCK or styles.role_of(node.attributes):
        for name in list(node.attributes):
            if name != "href" or element.name != "a":
                del node.attrs[name]
    if element.name in STRUCK:
        node.attrs[_UNSTRUCK] = ""
    elif element.name == "dialog":
        node.attrs["open"] = ""


def _remove(tree: PageTree, element: Tag) -> None:
    if element.name not in ("html", "[document]"):
        tree.node_of(element).replace_with(" ")
    elif tree.soup.body:
        _remove(tree, tree.soup.body)
