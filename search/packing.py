"""The stored form of a document: zlib over JSON, with the links apart from the text.

A repeat crawl needs the links of an unchanged page and search needs only its text.
"""

import json
from collections.abc import Sequence
from itertools import repeat, starmap
from typing import Any, TypeVar

import orjson
from isal import isal_zlib

from search.documents import Block, Document, Entry, Forms, Heading, Image, Link
from search.hashing import hash_bytes

Blob = bytes | memoryview
_Row = TypeVar("_Row", Block, Link)


def stored_forms(document: Document) -> Forms:
    if document.forms:
        return document.forms
    text_hash = hash_bytes(f"{document.title}\n{document.text}".encode(errors="replace"))
    return Forms(pack_content(document), pack_links(document.links), text_hash)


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
    return _rows(Link, _unpack(blob)) if blob else ()


def unpack_addresses(links: Blob) -> set[str]:
    return {row[0] for row in _unpack(links)} if links else set()


def unpack_document(content: Blob, links: Blob = b"") -> Document:
    if not content:
        return Document()
    fields = _unpack(content)
    return Document(
        kind=fields["kind"],
        title=fields["title"],
        language=fields["language"],
        blocks=_rows(Block, fields["blocks"]),
        links=unpack_links(links),
        images=tuple(Image(*row) for row in fields["images"]),
        entries=tuple(Entry(*row) for row in fields["entries"]),
        has_form=fields["has_form"],
        headings=tuple(Heading(*row) for row in fields.get("headings", ())),
    )


def _rows(kind: type[_Row], rows: list[list[Any]]) -> tuple[_Row, ...]:
    """Rows that have every field skip the constructor, which takes longer than all the rest."""
    if rows and len(rows[0]) == len(kind._fields):
        return tuple(map(tuple.__new__, repeat(kind), rows))
    return tuple(starmap(kind, rows))


def _pack(value: object) -> bytes:
    try:
        data = orjson.dumps(value, default=tuple)
    except orjson.JSONEncodeError:  # a lone surrogate
        data = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    return isal_zlib.compress(data, 2)


def _unpack(blob: Blob) -> Any:
    return orjson.loads(isal_zlib.decompress(blob))
