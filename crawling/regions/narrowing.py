"""What a site's regions make of one page: its text to watch, links to follow and records."""

from collections.abc import Iterable, Sequence
from typing import TypedDict

from bs4 import Tag

from crawling.net.locators import normalise
from crawling.regions.excerpts import HEADING_END, HEADING_START
from crawling.regions.paths import compile_path
from crawling.regions.records import Record, records_of
from crawling.regions.tree import Hit, Tree, children_of, lineage
from crawling.translators.html.roles import HEADINGS, NOT_TEXT, role_of


class Rule(TypedDict):
    role: str
    path: str
    fields: list[list[str]]


class Narrowed(TypedDict):
    markup: str | None  # None if the text is as it was
    values: list[str]  # watched, but no part of the page's text: attributes, scripts
    links: list[str] | None  # None if all are followed
    counts: list[int]  # for each rule
    records: list[list[Record]]  # for each rule


def narrow(markup: bytes, url: str, rules: Sequence[Rule]) -> Narrowed:
    """Every path is read on the page as it came, so that one region never shifts another."""
    tree = Tree(markup.decode(), url)
    found = [compile_path(rule["path"]).select(tree) for rule in rules]
    by_role: dict[str, list[Hit]] = {}
    for rule, hits in zip(rules, found, strict=True):
        by_role.setdefault(rule["role"], []).extend(hits)
    records = [
        records_of(tree, hits, rule["fields"]) if rule["role"] == "records" else []
        for rule, hits in zip(rules, found, strict=True)
    ]
    counts = [
        len(rows if rule["role"] == "records" else hits)
        for rule, hits, rows in zip(rules, found, records, strict=True)
    ]
    links = _links(tree, by_role["follow"]) if "follow" in by_role else None
    watched, ignored = by_role.get("watch", []), by_role.get("ignore", [])
    if "watch" in by_role:
        _keep_only(tree, [hit.element for hit in watched if not _is_apart(hit)])
    for element in _outermost(hit.element for hit in ignored):
        _remove(tree, element)
    return Narrowed(
        markup=tree.parsed.html if ignored or "watch" in by_role else None,
        values=[text for hit in watched if _is_apart(hit) and (text := hit.text)],
        links=links,
        counts=counts,
        records=records,
    )


def _is_apart(hit: Hit) -> bool:
    unread = (each.name in NOT_TEXT or each.name == "head" for each in lineage(hit.element))
    return hit.value is not None or any(unread)


def _links(tree: Tree, hits: Sequence[Hit]) -> list[str]:
    written = [hit.value for hit in hits if hit.value]
    for element in _outermost(hit.element for hit in hits if hit.value is None):
        anchors = [element, *element.find_parents("a"), *element.find_all(["a", "area"])]
        written += [str(anchor["href"]) for anchor in anchors if anchor.get("href")]
    addresses = (normalise(each, tree.base) for each in written if not each.startswith("#"))
    return list(dict.fromkeys(filter(None, addresses)))


def _outermost(elements: Iterable[Tag]) -> list[Tag]:
    chosen = {id(element): element for element in elements}
    return [each for each in chosen.values() if chosen.keys().isdisjoint(map(id, each.parents))]


def _keep_only(tree: Tree, elements: Sequence[Tag]) -> None:
    """The rest is hidden rather than removed: its text is not read, and its links still are."""
    body, kept = tree.soup.body, _outermost(elements)
    if body is None or any(each.name in ("body", "html", "[document]") for each in kept):
        return
    holding = _with_ancestors(kept)
    for element in holding.values():
        _reveal(tree, element)
    headings = [each for each in body.find_all(HEADINGS) if id(each) not in holding]
    shown = {id(each): each for each in _outermost([*kept, *headings])}
    for heading in (each for each in headings if id(each) in shown):
        if first := tree.node_of(heading).first_child:
            first.insert_before(HEADING_START)
            tree.node_of(heading).insert_child(HEADING_END)
    around = _with_ancestors([body, *shown.values()])
    for element in around.values():
        if id(element) in shown:
            continue
        for node in list(tree.node_of(element).iter(include_text=True)):
            if node.is_text_node:
                node.replace_with(" ")
        for child in children_of(element):
            if id(child) not in around:
                tree.node_of(child).attrs["hidden"] = "hidden"
                tree.node_of(child).insert_after(" ")


def _with_ancestors(elements: Iterable[Tag]) -> dict[int, Tag]:
    """By `id`, up to the body."""
    chain = (each for element in elements for each in lineage(element))
    return {id(each): each for each in chain if each.name not in ("html", "[document]")}


def _reveal(tree: Tree, element: Tag) -> None:
    """What a user points at is read, even if it is folded away or passes for an advert."""
    node = tree.node_of(element)
    if role_of(node.attributes) in ("hidden", "advert"):
        for name in list(node.attributes):
            if name != "href":
                del node.attrs[name]


def _remove(tree: Tree, element: Tag) -> None:
    if element.name not in ("html", "[document]"):
        tree.node_of(element).replace_with(" ")
    elif tree.soup.body:
        _remove(tree, tree.soup.body)
