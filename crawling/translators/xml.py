"""The translator for XML that is not a feed."""

from collections import Counter
from typing import Any

from lxml import etree

from crawling.translators.cleanup import clean
from crawling.translators.errors import UnreadableError
from crawling.translators.records import Records
from crawling.translators.safe_xml import defused
from search.documents import CELL_EDGE, Block, Document

Element = Any
SAFE_OPTIONS = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def read(source: str, url: str) -> Document:
    try:
        root = etree.fromstring(defused(source), etree.XMLParser(**SAFE_OPTIONS))
    except etree.XMLSyntaxError as error:
        raise UnreadableError(f"it is broken XML ({clean(error.msg)})") from error
    etree.strip_tags(root, etree.Entity)
    records = Records(url)
    _add(root, records, listed=False)
    return Document("xml", blocks=tuple(records.blocks), items=records.items)


def _add(element: Element, records: Records, *, listed: bool) -> None:
    """An element with words of its own is a paragraph; its children that are leaves, a row."""
    if any((text or "").strip() for text in (element.text, *(child.tail for child in element))):
        if text := clean("".join(element.itertext())):
            records.blocks.append(Block(text))
        return
    fields = [(name, value) for name, value in element.items() if not name.startswith("{")]
    leaves = [child for child in element if len(child) == 0]
    fields += [(local_name(child), child.text or "") for child in leaves]
    cells = [(name, text) for name, value in fields if (text := clean(value))]
    # <price currency="EUR">
    noted = {f"{local_name(leaf)} {key}": value for leaf in leaves for key, value in leaf.items()}
    tags = Counter(child.tag for child in element)
    with records.record(noted | dict(reversed(cells)), listed=listed):
        if cells:
            row = CELL_EDGE.join(f"{name}: {text}" for name, text in cells)
            records.blocks.append(Block(row, "row"))
        for child in element:
            if len(child) or (child.attrib and not (child.text or "").strip()):
                _add(child, records, listed=tags[child.tag] > 1)
