"""What a site with no topic reports: its feed's items and the sentences that its pages gain."""

from collections.abc import Iterable
from typing import NamedTuple

from search.documents import Block, Document, Entry
from search.hashing import hash_of
from search.news.noise import steady
from search.text.sentences import split_sentences

MAX_EXCERPT = 600


class Sentence(NamedTuple):
    key: int
    text: str
    block: int


def sentences_added(before: Document | None, after: Document) -> list[Sentence]:
    old = {block.text for block in before.blocks} if before else set()
    new = {block.text for block in after.blocks}
    removed = [(0, block) for block in before.blocks if block.text not in new] if before else []
    added = _sentences(
        (at, block) for at, block in enumerate(after.blocks) if block.text not in old
    )
    kept = _sentences(removed)
    return [sentence for key, sentence in added.items() if key not in kept]


def entry_key(entry: Entry) -> int:
    return hash_of("entry", entry.id or entry.url or entry.title)


def article_key(url: str) -> int:
    """Shared by a feed's item and the page that it links to, so that one of them is told."""
    return hash_of("article", url)


def excerpt(parts: Iterable[str]) -> str:
    text = ""
    for part in parts:
        joint = "" if not text else " " if text.endswith(tuple(".!?:。！？")) else " · "
        text += joint + part
        if len(text) > MAX_EXCERPT:
            return text[:MAX_EXCERPT].rsplit(" ", 1)[0] + "…"
    return text


def really_differs(before: Document, after: Document) -> bool:
    """Whether more changed than the order of blocks, clocks and counters."""
    old, new = {block.text for block in before.blocks}, {block.text for block in after.blocks}
    return bool(
        ({steady(text) for text in old - new} ^ {steady(text) for text in new - old}) - {""}
    )


def _sentences(blocks: Iterable[tuple[int, Block]]) -> dict[int, Sentence]:
    found: dict[int, Sentence] = {}
    for at, block in blocks:
        if block.chrome:
            continue
        for text in split_sentences(block.text):
            if plain := steady(text):
                key = hash_of("sentence", plain)
                found.setdefault(key, Sentence(key, text, at))
    return found
