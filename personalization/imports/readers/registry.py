"""The kinds of file that can be imported, and how each is recognised."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from aigents_lib.errors import BadInputError
from personalization.imports.readers import (
    bookmarks,
    changedetection,
    export,
    history,
    lists,
    mastodon,
    opml,
    urlwatch,
)
from personalization.imports.readers.upload import Upload
from personalization.imports.result import FileContents


class FileReader(NamedTuple):
    format: str
    fits: Callable[[Upload], object]
    read: Callable[[Upload], FileContents]
    origin: str = ""  # of the suggestions that are mined from its records


def _markup(pattern: str) -> Callable[[Upload], object]:
    return lambda upload: upload.opening.startswith("<") and re.search(pattern, upload.opening)


def _starts(*marks: bytes) -> Callable[[Upload], bool]:
    return lambda upload: upload.head.startswith(marks)


def _has_key(*keys: str) -> Callable[[Upload], bool]:
    return lambda upload: any(key in upload.json for key in keys)


READERS = (
    FileReader("browser history", _starts(b"SQLite format 3\0"), history.read, "history"),
    FileReader("changedetection.io backup", changedetection.is_backup, changedetection.read_backup),
    FileReader("Mastodon archive", _starts(b"PK\3\4", b"\x1f\x8b"), mastodon.read_archive, "posts"),
    FileReader("Aigents export", export.fits, export.read),
    FileReader("Mastodon archive", _has_key("orderedItems"), mastodon.read_json, "posts"),
    FileReader("changedetection.io backup", _has_key("watching"), changedetection.read_json),
    FileReader("bookmarks", _has_key("roots", "children"), bookmarks.read_json, "bookmarks"),
    FileReader("browser history", _has_key("Browser History"), history.read_takeout, "history"),
    FileReader("OPML", _markup(r"<outline\b"), opml.read),
    # As copied from a browser's window, with a remark above it.
    FileReader("OPML", lambda upload: re.search(r"<opml[\s>]", upload.opening), opml.read),
    FileReader(
        "bookmarks", _markup(r"netscape-bookmark|<dt>\s*<"), bookmarks.read_html, "bookmarks"
    ),
    FileReader("urlwatch jobs", urlwatch.fits, urlwatch.read),
    FileReader("list of sites", lambda upload: True, lists.read),
)
_REFUSALS: tuple[tuple[Callable[[Upload], object], str], ...] = (
    (lambda upload: not upload.opening, "It is empty."),
    (_starts(b"mozLz40"), "It is a compressed Firefox backup. Export your bookmarks as HTML."),
    (_starts(b"\xd0\xcf\x11\xe0"), "It is an Office file. Save it as CSV."),
    (_starts(b"{\\rtf"), "It is rich text (RTF). Save it as plain text."),
    (_starts(b"bplist"), "It is one of Apple's property lists. Export your bookmarks as HTML."),
    (_markup("schemas-microsoft-com:office"), "It is an Office file. Save it as CSV."),
    (_starts(b"\x37\x7f\x06"), "It is only a database's log. Give the database itself too."),
    (_markup(r"<(?:rss|feed)\b"), "It is a feed, not a list of feeds. Add its address as a site."),
    (_markup(r"\A<(?!http)"), "It is HTML or XML, but neither OPML nor a bookmark export."),
    (
        lambda upload: re.match(r'\{|\[\s*[]{"]', upload.opening),
        "It is JSON, but no bookmarks, Mastodon archive or Aigents export.",
    ),
)


def read_file(path: Path) -> tuple[FileReader, FileContents]:
    """Refuses a file with nothing usable, naming the cause."""
    upload = Upload(path)
    reader = next(each for each in READERS if each.fits(upload))
    if reader is READERS[-1]:
        for fits, message in _REFUSALS:
            if fits(upload):
                raise BadInputError(message)
    contents = reader.read(upload)
    if contents.sites or contents.records or contents.export:
        return reader, contents
    causes = [
        " ".join([f"{count:,} skipped: {reason}.", *contents.skips.examples[reason][:1]])
        for reason, count in contents.skips.counts.most_common(3)
    ]
    raise BadInputError(
        f"Read as {reader.format}, it has no usable entry. {' '.join(causes) or 'It lists none.'}"
    )
