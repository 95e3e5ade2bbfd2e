"""The stored form of a document: zlib over JSON, with the links apart from the text.

A repeat crawl needs the links of an unchanged page and search needs only its text.
"""

import json
from collections.abc import Sequence
from typing import Any

import orjson
from isal import isal_zlib

from search.documents import Block, Document, Entry, Heading, Image, Link

Blob = bytes | memoryview


def pack_content(document: Document) -> bytes:
    return _pack(
        {
            "kind": document.kind,
            "title": document.title,
            "language": document.language,
            "blocks": document.blocks,
            "images": document.images,
            "entries": document.entries,
            "has_form": document.has_form,
            "headings": document.headings,
        }
    )


def pack_links(links: Sequence[Link]) -> bytes:
    return _pack(links)


def unpack_links(blob: Blob) -> tuple[Link, ...]:
    return tuple(Link(*row) for row in _unpack(blob)) if blob else ()


def unpack_document(content: Blob, links: Blob = b"") -> Document:
    if not content:
        return Document()
    fields = _unpack(content)
    return Document(
        kind=fields["kind"],
        title=fields["title"],
        language=fields["language"],
        blocks=tuple(Block(*row) for row in fields["blocks"]),
        links=unpack_links(links),
        images=tuple(Image(*row) for row in fields["images"]),
        entries=tuple(Entry(*row) for row in fields["entries"]),
        has_form=fields["has_form"],
        headings=tuple(Heading(*row) for row in fields.get("headings", ())),
    )


def _pack(value: object) -> bytes:
    try:
        data = orjson.dumps(value, default=tuple)
    except orjson.JSONEncodeError:  # a lone surrogate
        data = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    return isal_zlib.compress(data, 2)


def _unpack(blob: Blob) -> Any:
    return orjson.loads(isal_zlib.decompress(blob))
