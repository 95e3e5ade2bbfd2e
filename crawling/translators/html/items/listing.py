"""A page's main list: which cards belong to it, and the item that each one shows."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np

from crawling.translators.fields import VERSION, availability_of, day_of, record_item
from crawling.translators.html.items.amounts import (
    PRICE_WORDS,
    Amount,
    current_price,
    old_price,
    tiers,
)
from crawling.translators.html.items.cards import DATED, Card, CardGroup, read_cards
from crawling.translators.html.items.context import PageContext
from search.documents import CELL_EDGE, Item, ItemKind
from search.text.folding import fold

MOST_ITEMS = 5_000
_SHORT = 100  # characters of a block that may be a field
_FEWEST_LINES = 3
_MOST_JUDGED = 12
_PERMALINK = "¶"
_JOBS = re.compile(
    r"\b(?:jobs?|careers?|vacanc\w+|openings|hiring|salary|stellen\w*|emplois?|empleos?|vagas"
    r"|vacatures?|praca|ваканси\w)\b|招聘|求人",
    re.IGNORECASE,
)
_EVENTS = re.compile(
    r"\b(?:events?|calendar|meetings?|concerts?|agenda|what's on|webinars?|veranstaltungen|termine"
    r"|événements?|eventos?|eventi|афиша)\b",
    re.IGNORECASE,
)
_RELEASES = re.compile(r"releases?|versions?|changelog|downloads?|index of|tags", re.IGNORECASE)
_FILE = re.compile(r"\.(?:tar|t?gz|zip|xz|bz2|whl|deb|rpm|exe|dmg|jar)\b|^v?[\d.]+/?$|^v\d")
_JOB_LINK = re.compile(r"/(?:jobs?|careers?|vacanc\w+|positions?)/")
_WORD = re.compile(r"[^\W\d_]+")
_LEAST_SALARY = 500
_PAY = re.compile(r"(?:per|an?|/) ?(?:year|annum|yr|month|day|hour|hr)\b|salary", re.IGNORECASE)
_NAMED = {
    "place": re.compile(r"location|venue|(?<![a-z])(?:city|place)(?![a-z])"),
    "organisation": re.compile(r"company|employer|organi[sz]|vendor|brand"),
}
_PATH_PART = re.compile(r"[^/]*//[^/]*/(?:[^/?]*/)?")


def main_cards(context: PageContext, groups: Sequence[CardGroup]) -> list[Card]:
    """The best group's cards, and those of other groups that continue the list in another make."""
    best = groups[0]
    cards = read_cards(context, best.members[:MOST_ITEMS])
    taken = np.zeros(context.layout.count + 1, bool)
    for card in cards:
        taken[card.blocks.start : card.blocks.stop] = True
    for group in groups[1:]:
        alike = group.worth > 0.75 * best.worth and group.place > 0.8 * best.place
        free = [
            at
            for at in group.members
            if not taken[context.layout.firsts[at] : context.layout.lasts[at]].any()
        ]
        if alike and len(free) > 1 and _folders(group) & _folders(best):
            for card in read_cards(context, free[:MOST_ITEMS]):
                taken[card.blocks.start : card.blocks.stop] = True
                cards.append(card)
    # Sections of a text, and boxes of praise, also repeat. Things have a link, a price or a date.
    if not any(_is_a_thing(context, card) for card in cards):
        return []
    if _is_one_text(context, cards):
        return []
    if sum(bool(card.url) for card in cards) > 0.8 * len(cards):
        cards = [card for card in cards if card.url or context.amounts.within(card.blocks)]
    return sorted(cards, key=lambda card: card.blocks.start)


def _is_a_thing(context: PageContext, card: Card) -> bool:
    texts = (context.walk.flow.blocks[at].text for at in card.blocks)
    is_dated = any(DATED.search(text) for text in texts if len(text) <= _SHORT)
    return bool(card.url or is_dated or context.amounts.within(card.blocks))


def _is_one_text(context: PageContext, cards: Sequence[Card]) -> bool:
    """Whether they are the sections of a text, or a page's header and body."""
    sections = (_is_a_section(context, card) for card in cards[:_MOST_JUDGED])
    if sum(sections) > min(len(cards), _MOST_JUDGED) / 2:
        return True
    first, last = cards[0].blocks, cards[-1].blocks
    return len(cards) == 2 and first.start == 0 and len(last) > 2 * len(first)


def _is_a_section(context: PageContext, card: Card) -> bool:
    """A heading over prose, whose links are words of its sentences and lead to other subjects."""
    blocks = context.walk.flow.blocks
    if blocks[card.blocks.start].kind != "heading" or _has_fields(context, card):
        return False
    return card.name.endswith(_PERMALINK) or all(
        blocks[at].kind != "heading" and _is_in_a_sentence(text, blocks[at].text)
        for at, text in _linking_blocks(context, card).items()
    )


def _has_fields(context: PageContext, card: Card) -> bool:
    has_picture = context.inside(context.image_elements, card.element)
    return bool(has_picture) or _is_a_thing(context, card._replace(url=""))


def _linking_blocks(context: PageContext, card: Card) -> dict[int, str]:
    """Where the card links to its address, with the link's text."""
    table = context.walk.elements
    links = [*table.lineage(card.element), *context.inside(context.link_elements, card.element)]
    own = (at for at in links if context.links.get(at) == card.url)
    return {context.walk.flow.block_at(table.starts[at]): table.text(at) for at in own}


def _is_in_a_sentence(link: str, text: str) -> bool:
    """A teaser's "Read more" ends its text."""
    before, _, after = text.partition(link) if link else ("", "", "")
    return bool(after.strip(" »›→>…])")) and len(_WORD.findall(before + after)) > 2


def _folders(group: CardGroup) -> set[str]:
    return {found[0] for card in group.cards if (found := _PATH_PART.match(card.url))}


def line_cards(context: PageContext) -> list[Card]:
    """Lines that are no elements, as in a folder's index: a link, and then a date or a size."""
    flow, table = context.walk.flow, context.walk.elements
    lines = []
    for element in context.link_elements:
        at = flow.block_at(table.starts[element])
        if at < 0 or flow.positions[at] != table.starts[element] or flow.blocks[at].chrome:
            continue
        parent = table.parents[element]
        if table.ends[parent] - table.starts[parent] > 5 and len(flow.blocks[at].text) < 2 * _SHORT:
            card = Card(table.text(element), context.links[element], range(at, at + 1), element)
            lines.append((parent, card))
    runs = ([card for _, card in run] for _, run in groupby(lines, lambda line: line[0]))
    dated = ([card for card in run if _says_more(context, card)] for run in runs)
    longest = max(dated, key=len, default=[])
    return longest[:MOST_ITEMS] if len(longest) >= _FEWEST_LINES else []


def _says_more(context: PageContext, card: Card) -> bool:
    rest = context.walk.flow.blocks[card.blocks.start].text.removeprefix(card.name)
    return bool(card.name and (DATED.search(rest) or context.amounts.within(card.blocks)))


def items_of(context: PageContext, cards: Sequence[Card]) -> list[Item]:
    """A thing that has two cards, for wide and for narrow screens, is one item."""
    about = f"{context.title} {context.url.partition('//')[2].replace('_', ' ')} {context.headline}"
    kind: ItemKind = "job" if _JOBS.search(about) else "event" if _EVENTS.search(about) else "item"
    if kind == "item" and _RELEASES.search(about):
        kind = "release"
    headers: dict[int, list[str]] = {}
    items: dict[tuple[object, ...], Item] = {}
    for card in cards:
        columns = _columns(context, card, headers)
        if columns == {}:
            continue
        item = _item(context, card, kind)
        if columns:
            item = _with_columns(context, item, columns)
        texts = [context.walk.flow.blocks[at].text for at in card.blocks]
        key = (item.name, item.url, item.date) if item.url else (*texts,)
        first = items.setdefault(key, item)
        # Variants may share a name and a link.
        if first.price and item.price and first.price != item.price:
            items.setdefault((*key, item.price), item)
    return list(items.values())


def _item(context: PageContext, card: Card, kind: ItemKind) -> Item:
    """`kind` is what the page says that it lists."""
    blocks = context.walk.flow.blocks
    pictures = context.inside(context.image_elements, card.element)
    texts = (blocks[at].text.replace(card.name, " ", 1) for at in card.blocks)
    lines = [cell for text in texts for cell in text.split(CELL_EDGE) if 1 < len(cell) <= _SHORT]
    item = Item(
        card.name,
        card.url,
        context.images[pictures[0]] if pictures else "",
        card.blocks.start,
        card.blocks.stop,
        date=_date(context, card, lines),
        **_named_fields(context, card),
    )
    amounts = [
        each
        for each in context.amounts.within(card.blocks)
        if not (_is_in_name(each, blocks[each.block].text, card) or _is_in_prose(context, each))
    ]
    is_job = kind == "job" or bool(_JOB_LINK.search(card.url))
    # A card with a price may be a book about a job.
    if is_job and (
        not amounts or amounts[0].value >= _LEAST_SALARY or any(map(_PAY.search, lines))
    ):
        pay = [each for each in amounts if _PAY.search(blocks[each.block].text)] or amounts
        return item._replace(kind="job", salary=pay[0].text if pay else "")
    item = _priced(context, card, item, amounts)
    if item.price or not item.date:
        item = item._replace(availability=next(filter(None, map(availability_of, lines)), ""))
    if kind == "event" and item.date:
        return item._replace(kind="event")
    if item.price or item.availability:
        return item._replace(kind="product", date="")
    if (kind == "release" or _FILE.search(card.name)) and (version := VERSION.search(card.name)):
        return item._replace(kind="release", version=version[0])
    return item._replace(kind="article" if item.date and card.name.count(" ") > 2 else "item")


def _priced(context: PageContext, card: Card, item: Item, amounts: list[Amount]) -> Item:
    table = context.walk.elements
    # Among a row's columns of money, only a header can name the price.
    in_columns = table.tags[card.element] == "tr" and sum(not each.role for each in amounts) > 1
    if in_columns or not (price := current_price(amounts)):
        return item._replace(has_tiers=in_columns)
    labelled = tiers(amounts)
    price = labelled[0] if price in labelled else price
    struck = context.amounts.struck(table.starts[card.element], table.ends[card.element])
    return item._replace(
        price=price.value,
        price_text=price.text,
        currency=price.currency,
        old_price=old_price(price, amounts, struck),
        has_tiers=bool(labelled) or (price.role == "instalment" and len(amounts) > 1),
    )


def _is_in_name(amount: Amount, text: str, card: Card) -> bool:
    """As in "$25 gift card"."""
    return card.name in text and amount.text not in text.replace(card.name, " ", 1)


def _is_in_prose(context: PageContext, amount: Amount) -> bool:
    """A post or a teaser that speaks of money has no price."""
    flow = context.walk.flow
    text = flow.blocks[amount.block].text
    is_sentence = text.count(" ") > 8 and text.endswith((".", "…", "!", "?"))
    if is_sentence and not PRICE_WORDS.search(fold(text)):
        return True
    # A price opens or ends its own run of text, or follows a label.
    first = next(
        each for each in context.amounts.at(amount.block) if each.position == amount.position
    )
    opening, _, ending = flow.pieces[first.position].strip().partition(first.text)
    if not (opening and ending) or PRICE_WORDS.search(fold(opening)):
        return False
    return len(_WORD.findall(opening + ending)) > 4


def _date(context: PageContext, card: Card, lines: list[str]) -> str:
    table = context.walk.elements
    inner = table.tags[card.element : table.afters[card.element]]
    if "time" in inner:
        stated = table.attributes[card.element + inner.index("time")].get("datetime") or ""
        if day := day_of(stated):
            return day
    days = (day_of(line, context.language) for line in lines[:12] if DATED.search(line))
    return next(filter(None, days), "")


def _named_fields(context: PageContext, card: Card) -> dict[str, Any]:
    table = context.walk.elements
    fields: dict[str, Any] = {}
    for at in range(card.element + 1, min(table.afters[card.element], card.element + 100)):
        if 0 < table.ends[at] - table.starts[at] < 4 and (
            names := table.attributes[at].get("class")
        ):
            for field in _fields_named(names):
                if (text := table.text(at)) and text != card.name:
                    fields.setdefault(field, text[:_SHORT])
    return fields


@lru_cache(maxsize=1024)
def _fields_named(classes: str) -> tuple[str, ...]:
    return tuple(field for field, form in _NAMED.items() if form.search(classes.lower()))


def _columns(
    context: PageContext, card: Card, headers: dict[int, list[str]]
) -> dict[str, str] | None:
    """A row's cells by their headers. Empty for the header itself; None where there is none."""
    table = context.walk.elements
    if table.tags[card.element] != "tr":
        return None

    def cells(row: int) -> list[int]:
        return [at for at in range(row + 1, table.afters[row]) if table.parents[at] == row]

    whole = table.parents[table.parents[card.element]]
    if whole not in headers:
        top = cells(table.tags.index("tr", whole))
        headers[whole] = [table.text(at) for at in top if table.tags[at] == "th"]
    texts = [table.text(at) for at in cells(card.element)]
    if texts == headers[whole]:
        return {}
    return (
        dict(zip(headers[whole], texts, strict=True)) if len(texts) == len(headers[whole]) else None
    )


def _with_columns(context: PageContext, item: Item, columns: dict[str, str]) -> Item:
    stated = record_item(columns, context.url, context.language, name=item.name)
    if stated is None:
        return item
    if stated.price is not None and stated.currency:
        item = item._replace(price_text=stated.price_text)
    known = {
        name: value for name, value in stated.fields.items() if stated.currency or name != "price"
    }
    return item._replace(
        name=stated.name, kind=stated.kind if item.kind == "item" else item.kind, **known
    )
