"""The stored form of a document: zlib over JSON, with the links apart from the text.

A repeat crawl needs the links of an unchanged page and search needs only its text.
"""

import json
from collections.abc import Sequence
from itertools import repeat, starmap
from typing import Any, TypeVar

import orjson
from isal import isal_zlib

from aigents_lib.hashing import hash_bytes
from search.documents import Anchor, Block, Document, Heading, Image, Item, Link

Blob = bytes | memoryview
_Row = TypeVar("_Row", Block, Link)


def hash_text(document: Document) -> int:
    # Markup can change an item's price while the text stays as it was.
    facts = [f"\n{item.name} {item.url} {item.fields}" for item in document.items if not item.guid]
    said = f"{document.title}\n{document.text}{''.join(facts)}"
    return hash_bytes(said.encode(errors="replace"))


def pack_content(document: Document) -> bytes:
    return pack_json(
        {
            "kind": document.kind,
            "title": document.title,
            "language": document.language,
            "blocks": document.blocks,
            "images": document.images,
            "items": document.items,
            "has_form": document.has_form,
            "headings": document.headings,
            "anchors": document.anchors,
            "published": document.published,
            "description": document.description,
            "written_title": document.written_title,
            "reading": document.reading,
        }
    )


def pack_links(links: Sequence[Link]) -> bytes:
    return pack_json(links)


def unpack_links(blob: Blob) -> tuple[Link, ...]:
    return _rows(Link, unpack_json(blob)) if blob else ()


def unpack_addresses(links: Blob) -> set[str]:
    return {row[0] for row in unpack_json(links)} if links else set()


def unpack_document(content: Blob, links: Blob = b"") -> Document:
    if not content:
        return Document()
    fields = unpack_json(content)
    return Document(
        kind=fields["kind"],
        title=fields["title"],
        language=fields["language"],
        blocks=_rows(Block, fields["blocks"]),
        links=unpack_links(links),
        images=tuple(Image(*row) for row in fields["images"]),
        items=_items(fields),
        has_form=fields["has_form"],
        headings=tuple(Heading(*row) for row in fields.get("headings", ())),
        anchors=tuple(starmap(Anchor, fields.get("anchors", ()))),
        published=fields.get("published", ""),
        description=fields.get("description", ""),
        written_title=fields.get("written_title", ""),
        reading=fields.get("reading", 0),
    )


def _items(fields: dict[str, Any]) -> tuple[Item, ...]:
    if "items" in fields:
        return tuple(Item(*row) for row in fields["items"])
    # Release 0.1.0 stored only the entries of feeds.
    return tuple(
        Item(title, url, image, start, end, "article", guid=guid, updated=updated)
        for guid, url, title, updated, start, end, image in fields["entries"]
    )


def _rows(kind: type[_Row], rows: list[list[Any]]) -> tuple[_Row, ...]:
    """Rows that have every field skip the constructor, which takes longer than all the rest."""
    if rows and len(rows[0]) == len(kind._fields):
        return tuple(map(tuple.__new__, repeat(kind), rows))
    return tuple(starmap(kind, rows))


def pack_json(value: object) -> bytes:
    try:
        data = orjson.dumps(value, default=tuple)
    except orjson.JSONEncodeError:  # a lone surrogate
        data = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    return isal_zlib.compress(data, 2)


def unpack_json(blob: Blob) -> Any:
    return orjson.loads(isal_zlib.decompress(blob))
