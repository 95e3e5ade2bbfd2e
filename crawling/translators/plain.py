"""Plain text: a blank line ends a block, and a single line end is a space."""

import re

from crawling.net.locators import normalise
from crawling.translators import limits
from crawling.translators.cleaning import BLANK_LINE, clean, label
from search.documents import Block, Document, Link

_ADDRESS = re.compile(r"""https?://[^\s<>"]*[^\s<>".,;:!?')\]}]""")


def read(text: str, url: str) -> Document:
    blocks = [Block(paragraph) for paragraph in paragraphs(text)]
    title = label(text.lstrip()[: limits.LABEL_CHARS].partition("\n")[0])
    return Document("text", title, blocks=tuple(blocks), links=written_links(blocks))


def paragraphs(text: str) -> list[str]:
    text = text.replace("\f", "\n\n").replace("\u2029", "\n\n")
    return [cleaned for part in BLANK_LINE.split(text) if (cleaned := clean(part))]


def written_links(blocks: list[Block]) -> tuple[Link, ...]:
    """The addresses that are spelt out in the text."""
    links: list[Link] = []
    for index, block in enumerate(blocks):
        for written in _ADDRESS.findall(block.text)[: limits.LINKS - len(links)]:
            if url := normalise(written):
                links.append(Link(url, "", index))
    return tuple(links)
