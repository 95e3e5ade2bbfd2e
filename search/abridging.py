"""A page whose text is forgotten, but for what telling its news takes.

Each forgotten block leaves a digest in its place. When the page is next read, the blocks that
have not changed are put back from the new copy, and so are known to be old.
"""

from collections.abc import Iterable
from dataclasses import replace

from search.documents import Block, Document
from search.hashing import hash_of
from search.news.noise import steady

LOST = Block("[…]")


def abridge(document: Document, matched: Iterable[int]) -> Document:
    """Keep headings, entries, the matched blocks, and the block before each, which may label it."""
    kept = {at - back for at in matched for back in (0, 1)}
    kept.update(at for entry in document.entries for at in range(entry.start, entry.end))
    blocks = [
        block if at in kept or block.kind == "heading" else Block("", anchor=_digest(block))
        for at, block in enumerate(document.blocks)
    ]
    return replace(document, blocks=tuple(blocks), images=())


def refill(abridged: Document, current: Document) -> Document:
    known = {_digest(block): block for block in current.blocks}
    blocks = [block if block.text else known.get(block.anchor, LOST) for block in abridged.blocks]
    return replace(abridged, blocks=tuple(blocks), images=())


def _digest(block: Block) -> str:
    return f"{hash_of(steady(block.text) or block.text) & 0xFFFFFFFF:x}"
