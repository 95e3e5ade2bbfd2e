"""What runs in a crawl's sidecar process, and the frames that go to it and back.

A frame is a length and marshalled values. An answer has the document in the forms in which it is
stored and indexed, or None if the page is not a plain case.
"""

import gc
import marshal
import struct
import sys
from typing import Any

from crawling.translators.errors import TranslationError
from crawling.translators.table import translate_light
from search.documents import Document, Forms, Wording
from search.index.analysis import latin_wording
from search.packing import stored_forms, unpack_document

LENGTH = struct.Struct("!I")


def frame(values: Any) -> bytes:
    data = marshal.dumps(values)
    return LENGTH.pack(len(data)) + data


def document_in(answer: bytes) -> Document | None:
    if not (values := answer and marshal.loads(answer)):
        return None
    content, links, text_hash, wording, unstored = values
    document = unpack_document(content, links, **unstored)
    document.keep(Forms(content, links, text_hash, wording and Wording(*wording)))
    return document


def main() -> None:
    """Says that it is ready with a first frame, and ends with its input."""
    gc.set_threshold(30_000)
    read, output = sys.stdin.buffer.read, sys.stdout.buffer
    request = (b"<html>", "", "")
    while True:
        output.write(frame(_answer(*request)))
        output.flush()
        if not (head := read(LENGTH.size)):
            return
        request = marshal.loads(read(*LENGTH.unpack(head)))


def _answer(body: bytes, url: str, content_type: str) -> Any:
    try:
        document = translate_light(body, url, content_type)
    except TranslationError:
        return None
    if document is None:
        return None
    unstored = {"canonical": document.canonical, "noindex": document.noindex}
    wording = latin_wording(document)
    return *stored_forms(document)[:3], wording and tuple(wording), unstored
