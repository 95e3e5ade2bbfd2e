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
from search.documents import Document, Forms
from search.index.analysis import latin_page_line
from search.packing import stored_forms, unpack_document

LENGTH = struct.Struct("!I")


def frame(values: Any) -> bytes:
    data = marshal.dumps(values)
    return LENGTH.pack(len(data)) + data


def document_in(answer: bytes) -> Document | None:
    if not (values := answer and marshal.loads(answer)):
        return None
    forms, unstored = Forms(*values[0]), values[1]
    document = unpack_document(forms.content, forms.links, **unstored)
    document.keep(forms)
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
    return tuple(stored_forms(document, latin_page_line(document))), unstored
