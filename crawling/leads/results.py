"""A page of results, cut down to its records.

"3 results for kettle" matches the topic "kettle" and is no news, and links that page or sort the
results are no pages of the site. Both are taken out, and so is what the form's own page shows too.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby
from urllib.parse import parse_qsl, unquote_plus, urlsplit

from crawling.download.scope import is_action
from crawling.leads.html_forms import path_of
from search.documents import Block, Document, Item, Link, items_within
from search.text.folding import fold, word_set
from search.text.words import is_stop_word

PAGE_NAME = re.compile(
    r"(?:cur(?:rent)?_?)?(?:page|pg|seite)_?(?:no|num|number|index|d)?|pn?", re.I
)
_VIEW_NAME = re.compile(
    r"start\w*|offset|from|skip|cursor|after|sort\w*|order\w*|dir|limit|per_?page|size|view", re.I
)
_PAGER_WORDS = word_set(
    "page pages of next prev previous back first last more older newer go to weiter zurück seite"
    " von suivant précédent siguiente anterior 下一页 上一页 首页 末页 尾页"
)
_PLAIN_TELLS = word_set(
    "results search searched searching matches matching matched hits query suche suchergebnisse"
    " ergebnisse treffer résultats recherche resultados búsqueda risultati resultaten"
)
_WEAK_TELLS = word_set("result found match showing displaying nothing no none gefunden")
_FILLERS = word_set(
    "record records item items entry entries document documents product products total sorry try"
    " again another different term keyword containing returned seconds ms s für pour para keine"
    " aucun di per voor"
)
_ECHO_NAMES = r"q|s|hl|kw|query|h(?:igh)?li(?:ght|te)\w*|search\w*|keywords?|terms?"
_UNSPACED_TELL = re.compile("搜索|搜尋|查询|检索|结果|找到|検索|結果")
_LETTERS = re.compile(r"[^\W\d_]+")
_DIGITS = re.compile(r"\d+")
_LONGEST_STATUS = 160


def is_view(link: Link, here: Collection[str], names: Collection[str], words: str) -> bool:
    """Whether it shows the same results another way. `here` are the paths that serve them."""
    path = path_of(link.url)
    if link.rel == "next":
        return True
    if path in here:
        asked = [name for name, _ in parse_qsl(urlsplit(link.url).query, True)]
        return all(n in names or PAGE_NAME.fullmatch(n) or _VIEW_NAME.fullmatch(n) for n in asked)
    shape = _DIGITS.sub("", path)
    pages = "page" in shape or (words and fold(words) in fold(unquote_plus(path)))
    beside = any(shape == _DIGITS.sub("", each) for each in here)
    return bool(pages or beside) and _is_pager(link.text)


def records_of(
    page: Document, form_page: Document, views: Collection[Link], words: str, *, link: str
) -> Document:
    """A finding in a row will link to that row's record, or else to `link`."""
    usual = {link.url for link in form_page.links}
    links = [
        each._replace(url=_without(each.url, words), rel="")
        for each in page.links
        if each not in views
        and each.url not in usual
        and each.rel in ("", "nofollow")
        and not is_action(each.url, signed_in=True)
        and not (
            each.block >= 0
            and page.blocks[each.block].chrome
            and each.text in page.blocks[each.block].text
        )
    ]
    kept = _own_blocks(page.blocks, form_page, links, views, words)
    blocks = tuple(page.blocks[at]._replace(anchor="", doubtful=False) for at in kept)
    position = {old: new for new, old in enumerate(kept)}
    title = form_page.title or ("" if words else page.title)
    cards = _cards(page, kept, links, words)
    held = {at for card in cards for at in range(card.start, card.end)}
    loose = {old: new for old, new in position.items() if new not in held}
    rows = [*cards, *_entries(replace(page, title=title), loose, links, words, link)]
    return replace(
        page,
        title=title,
        blocks=page.blocks if page.entries else blocks,
        anchors=(),
        links=tuple(each._replace(block=bisect_right(kept, each.block) - 1) for each in links),
        images=tuple(
            i._replace(block=position[i.block]) for i in page.images if i.block in position
        ),
        items=page.items if page.entries else tuple(sorted(rows, key=lambda row: row.start)),
        canonical="",
        has_form=False,
    )


def _own_blocks(
    blocks: Sequence[Block],
    form_page: Document,
    links: Sequence[Link],
    views: Collection[Link],
    words: str,
) -> list[int]:
    usual = {block.text for block in form_page.blocks}
    linked = {
        link.block for link in links if link.block >= 0 and link.text in blocks[link.block].text
    }
    controls = {(link.block, link.text) for link in views}
    # Records come in numbered runs, and a status line does not.
    shapes = Counter(_DIGITS.sub("", text) for text in {block.text for block in blocks})

    def is_status(at: int, text: str) -> bool:
        if at in linked or len(text) > _LONGEST_STATUS:
            return False
        alone = shapes[_DIGITS.sub("", text)] == 1
        paging = _is_pager(text) and (_LETTERS.search(text) or at in dict(controls))
        return bool(paging) or (at, text) in controls or (alone and _is_echo(text, words))

    own = [at for at, b in enumerate(blocks) if not b.chrome and not is_status(at, b.text)]
    fresh = [at for at in own if blocks[at].text not in usual]
    return [at for at in own if fresh and fresh[0] <= at <= fresh[-1]]


def _is_pager(text: str) -> bool:
    return _PAGER_WORDS.issuperset(_LETTERS.findall(fold(text)))


def _is_echo(text: str, words: str) -> bool:
    text, query = fold(text), fold(words)
    quoted = bool(query) and bool(re.search(rf"""["'] ?{re.escape(query)} ?["']""", text))
    rest = text.replace(query, " ", 1) if query else text
    if _UNSPACED_TELL.search(rest) and len(rest) <= 20:
        return True
    said = _LETTERS.findall(re.sub(r"\b(?:result|match|no)\W*\d", " ", rest))
    expected = _PLAIN_TELLS | _WEAK_TELLS | _FILLERS | _PAGER_WORDS
    others = sum(word not in expected and not is_stop_word(word) for word in said)
    if not _PLAIN_TELLS.isdisjoint(said):
        return others <= (4 if quoted else 1)
    return not _WEAK_TELLS.isdisjoint(said) and others <= (2 if quoted else 0)


def _cards(page: Document, kept: Sequence[int], links: Sequence[Link], words: str) -> list[Item]:
    """The page's own items that lead to a record."""
    records = {link.url for link in links}
    return [
        item._replace(url=url, guid=url)
        for item in items_within(page.items, kept)
        if not item.main and (url := _without(item.url, words)) in records
    ]


def _entries(
    page: Document, position: dict[int, int], links: Sequence[Link], words: str, here: str
) -> tuple[Item, ...]:
    """An item for each row, so that a short row stays the same fact when rows before it change."""
    firsts = {at: next(group) for at, group in groupby(links, lambda link: link.block)}
    images = {image.block: image.url for image in reversed(page.images)}
    entries = []
    for old, new in position.items():
        block, link = page.blocks[old], firsts.get(old)
        span = images.get(old, ""), new, new + 1
        if link and link.text and link.text in block.text:
            entries.append(Item(link.text, link.url, *span, guid=link.url))
        elif block.kind == "row" or (words and fold(words) in fold(block.text)):
            first_cell, more, _ = block.text.partition("\t")
            name = first_cell[:100] if more else page.title
            entries.append(Item(name, here, *span, guid="result"))
    return tuple(entries)


def _without(url: str, words: str) -> str:
    """Sites add the query to a record's address, to highlight it."""
    address, _, query = url.partition("?")
    echo = re.compile(rf"(?:{_ECHO_NAMES})={re.escape(words)}", re.IGNORECASE)
    kept = [pair for pair in query.split("&") if not echo.fullmatch(unquote_plus(pair))]
    return f"{address}?{'&'.join(kept)}" if any(kept) else address
