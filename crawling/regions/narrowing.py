"""What a site's regions make of one page: its text to watch, links to follow and records."""

from collections.abc import Iterable, Sequence
from typing import TypedDict

from bs4 import Tag

from crawling.net.urls import normalise
from crawling.regions.paths import compile_path
from crawling.regions.records import Record, records_of
from crawling.regions.tree import Hit, Tree, lineage
from crawling.translators.html.roles import NOT_TEXT

# By these the translator takes an element for an advert, or for hidden.
_TELLING = ("class", "id", "hidden", "style", "role")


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
    around = {id(each): each for element in kept for each in element.parents} | {id(body): body}
    around = {key: each for key, each in around.items() if each.name not in ("html", "[document]")}
    chosen = {id(element) for element in kept}
    for element in [*around.values(), *kept]:
        for name in _TELLING:
            if name in element.attrs:
                del tree.node_of(element).attrs[name]
    for element in around.values():
        for node in list(tree.node_of(element).iter(include_text=True)):
            if node.is_text_node:
                node.replace_with(" ")
        for child in element.find_all(True, recursive=False):
            if id(child) not in around and id(child) not in chosen:
                tree.node_of(child).attrs["hidden"] = "hidden"
                tree.node_of(child).insert_after(" ")


def _remove(tree: Tree, element: Tag) -> None:
    if element.name not in ("html", "[document]"):
        tree.node_of(element).replace_with(" ")
    elif tree.soup.body:
        _remove(tree, tree.soup.body)
