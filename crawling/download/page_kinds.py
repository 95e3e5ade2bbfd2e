"""Guesses which pages scripts have yet to fill in, and learns for which kinds of page they do.

Pages are of one kind if they show the same signs, load the same scripts and lie equally deep in
the same top folder. A kind that once gained is always drawn. One that gained nothing on several
pages is left alone for a week.
"""

import re
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from aigents_lib.hashing import hash_bytes
from search.documents import Document

TRIALS = 2
# The first few products of a shop may well have no price.
TRIALS_FOR_A_VALUE = 8
MOST_KINDS = 50
REMEMBERED_SECONDS = 7 * 86400

_SHORT_PAGE = 1500  # characters
_SHORT_MARKUP = 100_000
_GAP = re.compile(
    rb"""<(?:span|div|p|b|strong|em|td|dd|h\d|output)\s[^<>]{0,200}?\b(?:id|class)=["']?([\w-]+)[^<>]{0,200}>
         \s*(loading[^<]{0,20}|\.\.\.|\xe2\x80[\xa6\x94]|&hellip;|-+|\?)?\s*</""",
    re.IGNORECASE | re.VERBOSE,
)
# In a script, not in a link to an anchor.
_BY_SELECTOR = re.compile(rb"""#(?<=["']#)(?<!href=["']#)([\w-]+)["']""")
_BY_ID = re.compile(rb"""ById\(\s*["']([\w-]+)["']""")
# Setting a fixed word, or nothing, labels a button or clears a box.
_WRITES = re.compile(
    rb"""\.(?: write(?<=document\.write)
           | (?:inner(?:HTML|Text)|textContent)\s*\+?=(?!=|\s*(["'])[A-Za-z]*\1\s*[;}])
           | (?:insertAdjacent\w+|createTextNode|replaceChildren)\(
         )[^"'`;<\n]{0,40}""",
    re.VERBOSE,
)
# Neither an icon, an anchor nor the white space of highlighted code.
_EMPTY = re.compile(
    rb"""<(span|b|strong|output|td|dd)\b(?![^<>]{0,200}(?:icon|\bfa-|aria-hidden|class="(?:w|target)"))
         [^<>]{0,200}>\s{0,20}</\1>""",
    re.IGNORECASE | re.VERBOSE,
)
_LABEL = re.compile(
    rb"(?:[\w:$]|\xe2\x82\xac|\xc2[\xa3\xa5]|\xef\xbc\x9a|&nbsp;)\s{0,9}(?:</\w+>\s{0,9})?\Z"
)
_LABEL_REACH = 50
_SCRIPT = re.compile(rb"""<script\s[^<>]{0,200}?src=["']?(?:[^\s"'<>?]{0,200}/)?([\w.-]*)""")
_NUMBER = re.compile(rb"\d+")
_WORD = re.compile(r"\w+")


class PageKind(NamedTuple):
    key: str
    trials: int  # on how many pages drawing must gain nothing before it is given up


def unfinished_kind(document: Document, body: bytes, url: str) -> PageKind | None:
    """The kind of a short page that a script seems about to fill in. None for any other page."""
    if len(body) > _SHORT_MARKUP or b"<script" not in body:
        return None
    if sum(len(block.text) for block in document.blocks if not block.chrome) > _SHORT_PAGE:
        return None
    signs = dict(_signs(body))
    if not signs:
        return None
    folders = urlsplit(url).path.strip("/").split("/")[:-1]
    place = "".join(folders[:1]) + "/" * len(folders)
    marks = {_NUMBER.sub(b"0", each) for each in (*signs, *_SCRIPT.findall(body), place.encode())}
    return PageKind(str(hash_bytes(b"\n".join(sorted(marks)))), max(signs.values()))


def _signs(body: bytes) -> Iterator[tuple[bytes, int]]:
    """Each with the trials that it deserves."""
    selected = {*_BY_ID.findall(body), *_BY_SELECTOR.findall(body)}
    for name, waiting in _GAP.findall(body):
        if waiting[:1].isalpha() or b"price" in name.lower():
            yield name, TRIALS_FOR_A_VALUE
        elif name in selected:
            yield name, TRIALS
    for write in _WRITES.finditer(body):
        yield write[0], TRIALS
    for empty in _EMPTY.finditer(body):
        # "Price: <span id=p></span>"
        if _LABEL.search(body, max(0, empty.start() - _LABEL_REACH), empty.start()):
            yield empty[0], TRIALS


def gains(plain: Document, drawn: Document) -> bool:
    """Whether drawing added to the main text or the items, and not only moved or framed them."""
    if _facts(drawn) - _facts(plain):
        return True
    known = {block.text for block in plain.blocks}
    fresh = " ".join(line for line in drawn.main_text.split("\n") if line not in known)
    added = Counter(_WORD.findall(drawn.text)) - Counter(_WORD.findall(plain.text))
    return any(word in added for word in _WORD.findall(fresh))


def _facts(document: Document) -> set[tuple[str, object]]:
    return {
        (item.name, fact) for item in document.items for fact in (item.url, *item.fields.items())
    }


class DrawingMemory:
    """What drawing did for each kind of page of one site. It keeps `notes`, which are JSON."""

    def __init__(self, notes: dict[str, Any] | None = None) -> None:
        self._notes = {} if notes is None else notes
        now = time.time()
        for key, note in list(self._notes.items()):
            if not 0 <= now - note["at"] < REMEMBERED_SECONDS:
                del self._notes[key]

    def is_worth_drawing(self, kind: PageKind) -> bool:
        if note := self._notes.get(kind.key):
            return note["gained"] or len(note["in_vain"]) < kind.trials
        # On some sites no two pages look alike.
        return len(self._notes) < MOST_KINDS or any(each["gained"] for each in self._notes.values())

    def note(self, kind: PageKind, url: str, *, gained: bool) -> None:
        if gained:
            self._make_room(kind)
            self._notes[kind.key] = {"gained": True, "in_vain": [], "at": int(time.time())}
        elif kind.key in self._notes or len(self._notes) < MOST_KINDS:
            first = {"gained": False, "in_vain": [], "at": int(time.time())}
            tried = self._notes.setdefault(kind.key, first)["in_vain"]
            # One page says nothing about its kind, however often it is drawn.
            if (page := hash_bytes(url.encode())) not in tried and len(tried) < kind.trials:
                tried.append(page)

    def _make_room(self, kind: PageKind) -> None:
        if kind.key not in self._notes and len(self._notes) >= MOST_KINDS:
            del self._notes[min(self._notes, key=lambda key: self._notes[key]["at"])]
