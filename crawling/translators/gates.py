"""Walls that look like real pages, told by how they were reached and by what they replaced.

A sign-in form is a page where it was asked for. It is a wall at the end of a redirect, or in the
place of a stored text that has vanished. Vanishing alone proves nothing: "No vacancies" is news.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from crawling.translators.wall_wording import (
    AGE_GATE,
    CONSENT,
    ERROR,
    GATES,
    MAINTENANCE,
    MISSING,
    PARKED,
    PAYWALL,
    SIGN_IN,
    SUSPENDED,
    headline_cause,
    is_exclamation,
    is_lost,
    is_small_talk,
    phrase_cause,
    words_of,
)
from crawling.translators.walls import headlines
from search.documents import Block, Document

DETOUR = "The site sent us to another page first. Open the address in a browser to see why."

_LONGEST_WALL = 3000  # characters outside the chrome; consent walls are wordy
_SHORT_PAGE = 600
_VANISHED = 0.5
_CAUSES = (PARKED, SUSPENDED, MISSING, MAINTENANCE, *GATES, ERROR)
_PASSWORD = re.compile(rb"""<input[^<>]{0,500}\stype\s*=\s*["']?password""", re.IGNORECASE)
# Each is a whole step of a path, or the first label of a host.
_PLACES = {
    SIGN_IN: r"(?:wp-|user-?)?(?:log|sign)[-_]?(?:in|on)|sso|o?auth2?|authorize|anmelden|connexion",
    CONSENT: r"(?:cookie|collect|privacy)?[-_]?consent|cookie[-_]?wall|privacy-gate|zustimmung",
    PAYWALL: r"paywall|subscribe",
    AGE_GATE: r"age[-_]?(?:gate|check|verification)|verify[-_]?age",
    MAINTENANCE: r"maintenance",
    SUSPENDED: r"suspended(?:page)?",
    MISSING: r"(?:error[-_]?)?404|(?:page[-_]?)?not[-_]?found",
}
_DATA_KINDS = {"feed": "a feed", "json": "JSON", "xml": "XML", "csv": "a CSV file"}
_REFERRAL = re.compile(r"ref|source|utm_|redirected|rdfrom", re.IGNORECASE)


def place_of(url: str) -> str:
    """The wall that an address is named after."""
    parts = urlsplit(url.lower())
    steps = [step.partition(".")[0] for step in (parts.netloc, *parts.path.split("/"))]
    named = (why for why, name in _PLACES.items() if any(re.fullmatch(name, s) for s in steps))
    return next(named, "")


def carries_way_back(asked: str, landed: str) -> bool:
    """As in /login?next=/news."""
    wanted, target = urlsplit(asked), urlsplit(landed)
    if (wanted.hostname, wanted.path.rstrip("/")) == (target.hostname, target.path.rstrip("/")):
        return False
    for name, value in parse_qsl(target.query):
        written = unquote(value)
        if re.match(r"/(?!/)|https?://[\w.:-]+(?:[/?]|$)", written) and not _REFERRAL.match(name):
            path = urlsplit(urljoin(asked, written)).path
            if path.rstrip("/") == unquote(wanted.path).rstrip("/"):
                return True
    return False


def changed_kind(stored: str, now: str) -> str:
    """Why a document of this kind cannot be what the stored one has become."""
    was = _DATA_KINDS.get(stored)
    if was and (now == "html" or (stored, now) == ("feed", "text")):
        return f"It was {was}, and is now a web page. If it has moved, watch its new address."
    return ""


def detour(asked: str, landed: str) -> str:
    """The wall that a redirect leads to, by the two addresses alone."""
    if asked == landed or place_of(asked):
        return ""
    return place_of(landed) or (DETOUR if carries_way_back(asked, landed) else "")


@dataclass(frozen=True)
class Suspect:
    """A page with little enough text to be a wall."""

    document: Document
    has_password: bool = False

    def after_redirect(self, asked: str, landed: str) -> str:
        """The wall that it is, for one who asked for another address."""
        if not (hint := detour(asked, landed)):
            return ""
        why = self._announced or (SIGN_IN if self.has_password and self._is_short else "")
        spoken = self._spoken_of(self._content or list(self.document.blocks))
        is_twice_hinted = hint != DETOUR and carries_way_back(asked, landed)
        if why or is_twice_hinted:
            return why or hint
        return spoken if spoken == hint or (hint == DETOUR and self._is_short) else ""

    def when_linked(self, url: str) -> str:
        """The wall that it is, behind a link that has never given anything else."""
        if not self._is_short or (why := self._announced) not in GATES:
            return ""
        is_sure = self.has_password if why == SIGN_IN else bool(self._spoken_of(self._content))
        return why if is_sure and not place_of(url) else ""

    def instead_of(self, before: Document, asked: str, landed: str) -> str:
        """The wall that it is, in the place of this stored copy."""
        if place_of(asked) in GATES or self._share_lost(before) < _VANISHED:
            return ""
        earlier, known = Suspect(before), {block.text for block in before.blocks}
        new = [block for block in self.document.blocks if block.text not in known]
        if not new and self._is_bare_frame_of(earlier):
            return ERROR
        own = [block for block in new if _is_statement(block)]
        why = self._announced or ("" if own else self._spoken_of(new))
        if not why and self._is_short:
            # A banner stands beside a page's own words, but "not found" is the page's word.
            why = self._spoken_of([each for each in new if not each.chrome][:2], _CAUSES[:4])
        keeps_heading = any(block.text == earlier._heading for block in self._content)
        if not (why or keeps_heading) and self._is_short:
            why = self._opening(known)
        is_status_page = keeps_heading and earlier._is_short
        if why in (MAINTENANCE, ERROR) and (is_status_page or not self._is_short):
            return ""
        if why:
            was_so = earlier._announced == why or (
                earlier._is_short and earlier._spoken_of(earlier._content[:2], (why,)) and own
            )
            return "" if was_so else why
        is_other_page = not (keeps_heading and own) and self._is_short
        is_bare_form = not (own or keeps_heading) and self._heading and any(map(_is_walls, new))
        if self.has_password and is_other_page and (is_bare_form or not before.has_form):
            return SIGN_IN
        return detour(asked, landed) if is_other_page else ""

    @cached_property
    def _content(self) -> list[Block]:
        return [block for block in self.document.blocks if not block.chrome]

    @cached_property
    def _is_short(self) -> bool:
        return sum(len(block.text) for block in self._content) <= _SHORT_PAGE

    @cached_property
    def _heading(self) -> str:
        return next((block.text for block in self._content if block.kind == "heading"), "")

    @cached_property
    def _announced(self) -> str:
        """What its title or heading says that it is."""
        content = self._content or list(self.document.blocks)
        # A banner or a sign-in box may come before the page's own heading.
        has_more = any(each.kind == "heading" and not _is_walls(each) for each in content[1:])
        said = headlines(self.document, [] if has_more else content)
        if why := headline_cause(said, _CAUSES):
            return why
        if not (why := phrase_cause(said, _CAUSES)):
            return ""
        # An article may be about cookies, and a notice may start with a banner.
        is_alone = sum(map(_is_statement, content)) <= (bool(content) and content[0].kind != "text")
        return why if is_alone else ""

    def _is_bare_frame_of(self, earlier: "Suspect") -> bool:
        """Only the menus are left. A page that has nothing more to say keeps its heading."""
        own = {block.text for block in earlier._content}
        pictures = {image.url for image in earlier.document.images}
        return (
            bool(earlier._heading)
            and any(map(_is_statement, earlier._content[1:]))
            and own.isdisjoint(block.text for block in self.document.blocks)
            and pictures.issuperset(image.url for image in self.document.images)
        )

    def _opening(self, known: set[str]) -> str:
        """What it says right under a new heading, also when read on from there."""
        if len(self._content) < 2 or self._content[0].kind != "heading":
            return ""
        heading, first = self._content[:2]
        if is_lost(words_of(heading.text), words_of(first.text)):
            return MISSING
        if first.text in known:
            return ""
        together = Block(f"{heading.text} {first.text}")
        return self._spoken_of([first]) or self._spoken_of([together], (MAINTENANCE,))

    def _spoken_of(self, blocks: list[Block], causes: tuple[str, ...] = _CAUSES) -> str:
        linked = {link.text for link in self.document.links}
        return phrase_cause([words_of(b.text) for b in blocks if b.text not in linked], causes)

    def _share_lost(self, before: Document) -> float:
        kept = {block.text for block in self.document.blocks}
        texts = [each.text for each in before.blocks if not (each.chrome or each.kind == "heading")]
        size = sum(map(len, texts))
        return sum(len(text) for text in texts if text not in kept) / size if size else 1.0


def suspect(document: Document, body: bytes) -> Suspect | None:
    if document.kind not in ("html", "text"):
        return None
    size = sum(len(block.text) for block in document.blocks if not block.chrome)
    # "Not found" may be followed by any number of suggestions.
    if size > _LONGEST_WALL and not headline_cause([words_of(document.title)], (MISSING,)):
        return None
    return Suspect(document, document.has_form and bool(_PASSWORD.search(body)))


def _is_statement(block: Block) -> bool:
    """Main text that no wall would have."""
    is_label = block.kind == "heading" or (block.text.isalpha() and block.text.isascii())
    return not (block.chrome or is_label or _is_walls(block))


def _is_walls(block: Block) -> bool:
    words = words_of(block.text)
    return is_small_talk(words) or is_exclamation(words) or bool(phrase_cause([words], _CAUSES))
