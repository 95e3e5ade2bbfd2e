"""The watched parts of a page as a document, each still under the heading that it stood under.

"Price: $10" is a fact about its heading. So headings outside the watched regions go through the
translator between two marks, and are then taken out of the text and noted beside it.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from search.documents import Block, Document, Heading

# Unicode sets these aside for a program's own use.
HEADING_START, HEADING_END = "\ufdd0", "\ufdd1"
_MARKS = re.compile(f"[{HEADING_START}{HEADING_END}]")
_MARKED = re.compile(
    f"{HEADING_START}[^{HEADING_END}]*{HEADING_END}?|^[^{HEADING_START}]*{HEADING_END}"
)


def excerpt(marked: Document, values: Sequence[str]) -> Document:
    """`values` are watched too, and are no part of the page's text."""
    blocks: list[Block] = []
    headings: list[Heading] = []
    moved = {-1: -1}
    first = current = ""
    for at, block in enumerate([*marked.blocks, *(Block(each, chrome=True) for each in values)]):
        if text := _MARKED.sub("", block.text).strip():
            above = "" if block.chrome else current
            if not headings or headings[-1].text != above:
                headings.append(Heading(len(blocks), above))
            # What a user points at is content, even in a sidebar.
            blocks.append(block._replace(text=text, chrome=False))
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
        headings=(Heading(-1, first), *headings),
    )
