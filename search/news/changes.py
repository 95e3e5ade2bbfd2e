"""The main text that a page gained and lost, by the item that it is about."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from aigents_lib.hashing import hash_of
from search.documents import Document, Item, Link
from search.news import json_rows
from search.news.noise import gist, is_advert
from search.news.outline import Outline
from search.news.subjects import NUMBER, is_fragment, is_tag, label, page_label, refers_to_its_page
from search.text.sentences import split_sentences
from search.text.values import find_values

MOST_SENTENCES = 100_000
REMOVED, ADDED, MOVED = 0, 1, 2
_LONGEST_FIELD = 80
_FILE = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|csv|epub|ics|zip)$", re.IGNORECASE)
_FILE_SIZE = re.compile(r"\d[\d.,]*\s?[kmg]i?[bo]\b", re.IGNORECASE)


class Passage(NamedTuple):
    """A sentence, a cell or a link that came or went."""

    key: int  # equal on all pages where it means the same
    text: str
    block: int
    version: int = ADDED  # or REMOVED, or the hash of the new value if it states an item's field
    is_value: bool = False  # a price or a state of stock, which is never muted
    leads_to: str = ""  # a headline's page, which tells it unless it cannot be read


@dataclass
class Change:
    item: Item | None  # of the page's list, or None for the rest of the page
    added: list[Passage] = field(default_factory=list)
    removed: list[Passage] = field(default_factory=list)
    is_new: bool = False  # the item was not listed before


def changes_between(before: Outline, after: Outline, url: str) -> list[Change]:
    pairs = pair_items(before, after)
    came, went = _passages_only_in(after, before, url), _passages_only_in(before, after, url)
    came += _repeats_only_in(after, before, url, came)
    went += _repeats_only_in(before, after, url, went)
    linked = {link.url for link in before.document.links}
    changes: dict[Item | None, Change] = {None: Change(None)}
    for item in after.listed:
        changes[item] = Change(item)
        if item in pairs:
            _compare_cards(changes[item], before, pairs[item], after, item)
        else:
            changes[item].is_new = bool(item.url) and item.url not in linked
    for passage in came:
        owner = after.listed_item(passage.block)
        if owner not in pairs:
            changes[owner].added.append(passage)
            changes[owner].is_new = owner is not None
    # What falls off the end of a list was not taken back.
    is_moving = any(change.is_new for change in changes.values())
    kept = set(pairs.values())
    for passage in went:
        owner = before.listed_item(passage.block)
        is_listing = before.link_filling(passage.block) or (owner and (owner.url or is_moving))
        if (
            owner not in kept
            and not is_listing
            and not before.document.blocks[passage.block].doubtful
        ):
            changes[None].removed.append(passage._replace(version=REMOVED))
    if (was := before.subject) and (subject := after.subject):
        _key_fields(changes[None], was, subject, after.identity_of(subject))
    for old, new in changed_files(before.document, after.document):
        change = changes[after.listed_item(new.block)]
        for side, link, version in ((change.added, new, ADDED), (change.removed, old, REMOVED)):
            side.append(Passage(hash_of(link.url), f"{link.text}: {link.url}", new.block, version))
    if after.document.kind == "json":
        rows = json_rows.pair_rows(before.document, after.document)
        for change in changes.values():
            _narrow_to_fields(change, rows)
    _mark_new_prices(changes[None])
    return [each for each in changes.values() if each.added or each.removed or each.is_new]


def pair_items(before: Outline, after: Outline) -> dict[Item, Item]:
    """The earlier item for each listed one: that with its identity, or else with its text.

    Many shops put a visit's number into their links, and a card that looks the same is the same.
    """
    pairs: dict[Item, Item] = {}
    for name_of in (Outline.identity_of, _look):
        taken, free = set(pairs.values()), defaultdict(list)
        for old in reversed(before.listed):
            if old not in taken and (name := name_of(before, old)):
                free[name].append(old)
        for item in after.listed if free else ():
            if item not in pairs and (olds := free.get(name_of(after, item))):
                pairs[item] = olds.pop()
    return pairs


def changed_files(before: Document, after: Document) -> list[tuple[Link, Link]]:
    """The links to documents whose words stayed while they came to point at another file."""
    if before.links == after.links:
        return []
    olds, news = _file_links(before), _file_links(after)
    old_paths, paths = ({_path(link) for link in side.values()} for side in (olds, news))
    changed = {
        link: old
        for name, link in news.items()
        if (old := olds.get(name)) and _path(link) not in old_paths and _path(old) not in paths
    }
    return [(old, link) for link, old in changed.items()]


def really_differs(before: Document, after: Document) -> bool:
    """Whether more changed than the order of blocks, clocks and counters."""
    before = json_rows.aligned(before, after)
    one, other = Outline(before), Outline(after)
    old, new = _places(one), _places(other)
    if after.kind == "json":
        return old.keys() != new.keys()
    gone, come = (
        {(about, said) for about, text in only if not is_advert(text) and (said := gist(text))}
        for only in (old.keys() - new.keys(), new.keys() - old.keys())
    )
    if gone != come or changed_files(before, after):
        return True
    return bool(_repeats_only_in(one, other, "", []) or _repeats_only_in(other, one, "", []))


def field_key(identity: str, name: str) -> int:
    return hash_of("field", identity, name)


def sentences_of(outline: Outline, url: str) -> list[Passage]:
    """All the main text of a page."""
    return list(_passages(outline, url, _places(outline).values()).values())


def _passages_only_in(one: Outline, other: Outline, url: str) -> list[Passage]:
    """Main text that the other copy has nowhere, not even among its surroundings."""
    ours, theirs = _places(one), _places(other)
    found = _passages(one, url, (at for place, at in ours.items() if place not in theirs))
    if not found:
        return []
    rest = (at for place, at in theirs.items() if place not in ours)
    elsewhere = _passages(other, url, rest, surroundings=True)
    return [passage for name, passage in found.items() if name not in elsewhere]


def _repeats_only_in(one: Outline, other: Outline, url: str, found: list[Passage]) -> list[Passage]:
    """Short text that one of the sections lacks in the other copy, though the page has it there.

    "Closed" under a second heading is news. It has not just moved if the page says it more often,
    or if it takes the place of its section's only short text.
    """
    ours, theirs = _short_texts(one), _short_texts(other)
    shared = [heading for heading in ours if heading in theirs]
    # A lone card is no item, and becomes one when a second joins it.
    in_items = {
        each.text for item in other.listed for each in other.document.blocks[item.start : item.end]
    }
    surplus = Counter(text for heading in shared for text in ours[heading])
    surplus.subtract(text for heading in shared for text in theirs[heading])
    taken, repeats = {passage.block for passage in found}, []
    for heading in shared:
        own, rival = ours[heading], theirs[heading]
        for text in own.keys() - rival.keys():
            at, is_swap = own[text], len(own) == len(rival) == 1
            if at in taken or one.document.blocks[at].doubtful:
                continue
            if text in in_items or not (surplus[text] > 0 or is_swap):
                continue
            if (plain := gist(text)) and plain not in map(gist, rival) and not is_advert(text):
                repeats.append(Passage(hash_of("sentence", url, heading, plain), text, at))
    return sorted(repeats, key=lambda passage: passage.block)


def _short_texts(outline: Outline) -> dict[str, dict[str, int]]:
    """Their blocks, under each heading that the page has once. Items and tags have own rules."""
    headings = list(outline.document.section_headings)
    uses = Counter(each.text for each in headings)
    sections: dict[str, dict[str, int]] = {
        text: {} for at, text in headings if uses[text] == 1 and not outline.listed_item(at)
    }
    for at, block in enumerate(outline.document.blocks):
        if len(block.text) > _LONGEST_FIELD or block.kind != "text":
            continue
        if outline.stands_alone(at) or outline.listed_item(at) or is_tag(block.text):
            continue
        if (section := sections.get(outline.heading_above(at))) is not None:
            section.setdefault(block.text, at)
    return sections


def _mark_new_prices(change: Change) -> None:
    """A sentence in which only amounts differ states a price, and so is never muted."""
    if not (change.added and change.removed):
        return
    sides = change.added, change.removed
    came, went = ([NUMBER.sub("#", each.text) for each in side] for side in sides)
    shared = set(came).intersection(went)
    amounts: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for shape, passage in zip((*came, *went), (*change.added, *change.removed), strict=True):
        if shape in shared:
            money = (each for each in find_values(passage.text) if each.kind == "money")
            amounts[shape].add(tuple(passage.text[each.start : each.end] for each in money))
    for side, shapes in zip(sides, (came, went), strict=True):
        for at, shape in enumerate(shapes):
            if len(amounts.get(shape, ())) > 1:
                side[at] = side[at]._replace(is_value=True)


def _places(outline: Outline) -> dict[tuple[str, str], int]:
    """A block for each text, of the main text if it is there. A tag differs by its heading."""
    blocks = outline.document.blocks
    places: dict[tuple[str, str], int] = {}
    for at, block in enumerate(blocks):
        about = label(outline.heading_above(at)) if is_tag(block.text) else ""
        if blocks[places.setdefault((about, block.text), at)].chrome and not block.chrome:
            places[about, block.text] = at
    return places


def _passages(
    outline: Outline, url: str, blocks: Iterable[int], *, surroundings: bool = False
) -> dict[tuple[str, str], Passage]:
    found: dict[tuple[str, str], Passage] = {}
    for at in blocks:
        block = outline.document.blocks[at]
        if (block.chrome and not surroundings) or is_advert(block.text):
            continue
        tag = is_tag(block.text)
        near = label(outline.heading_above(at)) if tag else ""
        for text, plain in _sentences(outline.document, at):
            key = hash_of("sentence", _subject(outline, url, at, text, tag=tag), near, plain)
            found.setdefault((near, plain), Passage(key, text, at, is_value=tag))
            if len(found) >= MOST_SENTENCES:
                return found
    return found


def _sentences(document: Document, at: int) -> list[tuple[str, str]]:
    """Each as it stands and as it is compared. A JSON record is one, and has no noise left."""
    block = document.blocks[at]
    if document.kind == "json" and block.kind == "row":
        return [(block.text, block.text)]
    return [(text, plain) for text in split_sentences(block.text) if (plain := gist(text))]


def _subject(outline: Outline, url: str, at: int, text: str, *, tag: bool) -> str:
    """What a sentence is about, if it would mean something else on another page."""
    if tag:
        return page_label(outline, at, url, listed=True)
    if refers_to_its_page(outline, at, text) or (
        outline.subject and is_fragment(outline, at, text)
    ):
        return label(outline.first_heading or outline.document.title) or url
    return ""


def _look(outline: Outline, item: Item) -> str:
    return "|".join(gist(each.text) for each in outline.document.blocks[item.start : item.end][:20])


def _compare_cards(change: Change, before: Outline, old: Item, after: Outline, new: Item) -> None:
    identity = after.identity_of(new) or new.name
    blocks = before.document.blocks[old.start : old.end], after.document.blocks[new.start : new.end]
    if [each.text for each in blocks[0]] != [each.text for each in blocks[1]]:
        olds, news = _card(before, old), _card(after, new)
        change.added = [each for plain, each in news.items() if plain not in olds]
        gone = (each for plain, each in olds.items() if plain not in news)
        change.removed = [each._replace(version=REMOVED) for each in gone]
    _key_fields(change, old, new, identity)


def _card(outline: Outline, item: Item) -> dict[str, Passage]:
    """A long sentence is the same on the item's own page, and a short one is about the item."""
    found: dict[str, Passage] = {}
    for at in range(item.start, item.end):
        for text, plain in _sentences(outline.document, at):
            about = label(item.name) if is_fragment(outline, at, text) else ""
            key = hash_of("sentence", about, "", plain)
            found.setdefault(plain, Passage(key, text, at, is_value=is_tag(text)))
    return found


def _key_fields(change: Change, old: Item, new: Item, identity: str) -> None:
    """Give the words for a changed price or stock the key of that field, on whichever page."""
    taken: set[int] = set()
    for name, was, now in _changed_fields(old, new):
        key, version = field_key(identity, name), hash_of(now)
        for side in (change.added, change.removed):
            for at, passage in enumerate(side):
                if passage.key not in taken and _states(name, passage.text):
                    side[at] = passage._replace(key=key, version=version, is_value=True)
        if not any(passage.key == key for passage in (*change.added, *change.removed)):
            # Only the page's markup says so.
            change.added.append(Passage(key, now, new.start, version, is_value=True))
            change.removed.append(Passage(key, was, new.start, version, is_value=True))
        elif name == "price" and not any(passage.key == key for passage in change.removed):
            # The old price stood in a doubtful block, whose going is not told.
            change.removed.append(Passage(key, was, new.start, version, is_value=True))
        taken.add(key)


def _changed_fields(old: Item, new: Item) -> Iterator[tuple[str, str, str]]:
    if old.price is not None and new.price is not None and old.price != new.price:
        yield "price", f"price {old.price:.2f}", f"price {new.price:.2f}"
    was, now = (
        "out of stock" if each.availability == "out_of_stock" else "in stock" for each in (old, new)
    )
    if was != now:
        yield "stock", was, now


def _states(name: str, text: str) -> bool:
    if len(text) > _LONGEST_FIELD:
        return False
    has_amount = any(value.kind in ("money", "percent") for value in find_values(text))
    return has_amount == (name == "price")


def _file_links(document: Document) -> dict[tuple[str, ...], Link]:
    """By their words and their line, and also with their heading, where no other has the same."""
    blocks, outline = document.blocks, Outline(document)
    named: list[tuple[tuple[str, ...], Link]] = []
    for link in document.links:
        is_main = 0 <= link.block < len(blocks) and not blocks[link.block].chrome
        if is_main and link.text and _FILE.search(_path(link)):
            words = [_FILE_SIZE.sub("", text) for text in (link.text, blocks[link.block].text)]
            named += [((*words,), link), ((*words, outline.heading_above(link.block)), link)]
    uses = Counter(name for name, _ in dict.fromkeys((name, _path(link)) for name, link in named))
    return {name: link for name, link in named if uses[name] == 1}


def _path(link: Link) -> str:
    """Of the query only a file's name, since it often holds a signature that expires."""
    parts = urlsplit(link.url)
    if not parts.query or _FILE.search(parts.path):
        return parts.path
    names = (value for _, value in parse_qsl(parts.query) if _FILE.search(value))
    return "?".join([parts.path, *names])


def _narrow_to_fields(change: Change, pairs: dict[int, json_rows.Pair]) -> None:
    """Of a record that changed, keep its name and the fields that differ."""
    fields = {each.key for each in change.added if each.is_value and ": " not in each.text}
    if change.item and fields and len(fields) < len(change.added):
        # The record itself states its price and its stock.
        change.added, change.removed = (
            [p._replace(is_value=True) for p in side if p.key not in fields]
            for side in (change.added, change.removed)
        )
    removed = {passage.block: at for at, passage in enumerate(change.removed)}
    for at, passage in enumerate(change.added):
        if (pair := pairs.get(passage.block)) and (old := removed.get(pair.block)) is not None:
            was, now = json_rows.differing(change.removed[old].text, passage.text, pair.name)
            change.added[at] = passage._replace(text=now)
            change.removed[old] = change.removed[old]._replace(text=was)
