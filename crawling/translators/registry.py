"""The table of translators, keyed by sniffed kind, and `translate`, which picks and runs one."""

from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import fields
from importlib import import_module
from typing import Any, NamedTuple

from aigents_lib.encoding import Syntax, decode_as
from crawling.translators import limits
from crawling.translators.child import call_in_child
from crawling.translators.errors import TranslationError, UnreadableError
from crawling.translators.feed_repair import without_junk
from crawling.translators.fields import with_settled_dates
from crawling.translators.html.hazards import is_risky
from crawling.translators.sniffer import ending_of, sniff
from search.documents import Anchor, Block, Document, Heading, Image, Item, Link

_NOT_DOCUMENTS = """
    7z aac apk avi avif bin bmp bz2 class css deb dll dmg doc eot epub exe flac flv gif gz heic ico
    img iso jar jpeg jpg js m4a m4v map mjs mkv mov mp3 mp4 mpeg mpg msi odp ods odt oga ogg ogv
    opus otf pkg png ppt pptx psd rar rpm rtf svg swf tar tgz tif tiff ttf wasm wav webm webp whl
    wmv woff woff2 xls xlsx xz zip zst
"""
_SKIPPED_ENDINGS = frozenset(_NOT_DOCUMENTS.split())
_ROW_TYPES = {
    "blocks": Block,
    "links": Link,
    "images": Image,
    "items": Item,
    "headings": Heading,
    "anchors": Anchor,
}


class Translator(NamedTuple):
    module: str  # has `read(content, url) -> Document`
    syntax: Syntax | None  # how to decode its content; None passes the bytes
    is_heavy: Callable[[bytes], bool]


def _over(size: int) -> Callable[[bytes], bool]:
    return lambda body: len(body) > size


TRANSLATORS = {
    "html": Translator("html.page", "html", is_risky),
    "fragment": Translator("html.fragment", "html", is_risky),
    "text": Translator("plain", "text", _over(2 * limits.MB)),
    "markdown": Translator("markdown", "text", _over(limits.MB // 16)),
    "feed": Translator("feeds", "xml", _over(limits.MB // 4)),
    "xml": Translator("xml", "xml", _over(limits.MB)),
    "json": Translator("json", "text", _over(limits.MB // 4)),
    "csv": Translator("csv", "text", _over(limits.MB)),
    "mhtml": Translator("mhtml", None, _over(0)),
    "pdf": Translator("pdf", None, _over(0)),
    "postscript": Translator("postscript", None, _over(0)),
    "docx": Translator("docx", None, _over(0)),
}


def translate(
    body: bytes, url: str, content_type: str = "", *, kind: str = "", capped: bool | None = None
) -> Document:
    """`url` is the base of the document's links, and its name in a TranslationError.

    A caller that has already sniffed the body passes its `kind`, and one that has asked
    `is_heavy` passes the answer as `capped`.
    """
    try:
        return read_as(
            kind or sniff(body, url, content_type), body, url, content_type, capped=capped
        )
    except UnreadableError as error:
        raise TranslationError(url, str(error)) from error
    except MemoryError as error:
        raise TranslationError(url, "there is not enough memory to read it") from error


def read_as(
    kind: str, body: bytes, url: str, content_type: str, *, capped: bool | None = None
) -> Document:
    """In this process, or in a capped child process if the document is heavy."""
    translator = _translator(kind, body)
    if not (translator.is_heavy(body) if capped is None else capped):
        return read_here(kind, body, url, content_type)
    # Ordinary markup takes time in proportion to its size, so there is no need to wait a minute.
    fair = limits.HTML_SECONDS + limits.HTML_SECONDS_PER_MB * len(body) // limits.MB
    effort = fair if kind in ("html", "fragment") else None
    answer = call_in_child(_read_fields, body, kind, url, content_type, effort=effort)
    for name, row in _ROW_TYPES.items():
        answer[name] = tuple(row(*values) for values in answer[name])
    return Document(**answer)


def _read_fields(body: bytes, kind: str, url: str, content_type: str) -> dict[str, Any]:
    document = read_here(kind, body, url, content_type)
    return {each.name: getattr(document, each.name) for each in fields(document)}


def read_embedded_html(markup: str, url: str, *, is_page: bool = False) -> Document:
    """HTML from inside another document, under the same guards as a page."""
    return read_as(
        "html" if is_page else "fragment", BOM_UTF8 + markup.encode(errors="ignore"), url, ""
    )


def read_here(kind: str, body: bytes, url: str, content_type: str) -> Document:
    module, syntax, _ = TRANSLATORS[kind]
    read = import_module(f"{__package__}.{module}").read
    if kind == "feed":
        body = without_junk(body)
    try:
        document: Document = read(decode_as(body, content_type, syntax) if syntax else body, url)
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:
        # Parsers fail in their own ways on odd files, and one file must not end a crawl.
        raise UnreadableError(f"its {kind} parser failed ({type(error).__name__})") from error
    if len(document.blocks) > limits.BLOCKS:
        raise UnreadableError(f"it has more than {limits.BLOCKS:,} paragraphs")
    may_be_long = not syntax or len(body) > limits.BLOCK_CHARS
    if may_be_long and any(len(block.text) > limits.BLOCK_CHARS for block in document.blocks):
        raise UnreadableError(f"it has a paragraph of more than {limits.BLOCK_CHARS:,} characters")
    return with_settled_dates(document)


def is_heavy(kind: str, body: bytes) -> bool:
    """Will `translate` start a child process for it?"""
    try:
        return _translator(kind, body).is_heavy(body)
    except UnreadableError:
        return False


def worth_fetching(url: str) -> bool:
    ending = ending_of(url)
    # A page may well be named after a library, as in /wiki/Node.js.
    return ending not in _SKIPPED_ENDINGS or (ending == "js" and "/wiki/" in url)


def decode(body: bytes, content_type: str = "") -> str:
    """The text of a page or of a text file."""
    translator = TRANSLATORS.get(sniff(body, "", content_type))
    return decode_as(body, content_type, (translator and translator.syntax) or "text")


def _translator(kind: str, body: bytes) -> Translator:
    if kind not in TRANSLATORS:
        raise UnreadableError(f"it is {kind}, which is not a supported type of document")
    translator = TRANSLATORS[kind]
    largest = limits.TEXT_BYTES if translator.syntax else limits.BINARY_BYTES
    if len(body) > largest:
        raise UnreadableError(f"it is larger than {largest // limits.MB} MB")
    return translator
