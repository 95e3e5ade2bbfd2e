"""What runs in a crawl's sidecar process, and the frames that go to it and back.

A frame is its length and its bytes. A request is two frames, the address with the content type and
then the body. An answer is one, and empty if the page is not a plain case.
"""

import gc
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from itertools import repeat
from typing import BinaryIO

import orjson

from crawling.translators.errors import TranslationError
from crawling.translators.table import translate_light
from search.documents import Block, Document, Entry, Heading, Image, Link

LENGTH = struct.Struct("!I")
_ROWS = {"blocks": Block, "links": Link, "images": Image, "entries": Entry, "headings": Heading}
_FIELDS = [each.name for each in fields(Document)]


def request_for(body: bytes, url: str, content_type: str) -> bytes:
    return _frame(orjson.dumps([url, content_type])) + _frame(body)


def document_in(answer: bytes) -> Document | None:
    if not answer:
        return None
    given = orjson.loads(answer)
    for name, row in _ROWS.items():
        given[name] = tuple(map(tuple.__new__, repeat(row), given[name]))
    return Document(**given)


def main() -> None:
    """Says that it is ready with an empty frame, and ends with its input."""
    gc.set_threshold(20_000)
    output, frames = sys.stdout.buffer, _frames(sys.stdin.buffer)
    translate_light(b"<html>", "")
    output.write(_frame(b""))
    output.flush()
    for about, body in zip(frames, frames, strict=False):
        output.write(_frame(_answer(body, *orjson.loads(about))))
        output.flush()


def _answer(body: bytes, url: str, content_type: str) -> bytes:
    with suppress(TranslationError, orjson.JSONEncodeError):
        if document := translate_light(body, url, content_type):
            return orjson.dumps({name: getattr(document, name) for name in _FIELDS}, default=tuple)
    return b""


def _frame(data: bytes) -> bytes:
    return LENGTH.pack(len(data)) + data


def _frames(stream: BinaryIO) -> Iterator[bytes]:
    while head := stream.read(LENGTH.size):
        yield stream.read(*LENGTH.unpack(head))
