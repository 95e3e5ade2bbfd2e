"""The literal prefilter: which patterns can match in which blocks, in one pass over a page.

It searches a skeleton of the text: its folded words, with one space between and around them. Each
pattern is listed under the needles of its rarest clause. After a hit, the block's words pick out
the patterns whose partner word is there too, and only their other clauses are checked.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import itemgetter

from ahocorasick_rs import BytesAhoCorasick

from search.patterns import nodes
from search.patterns.compiler import Pattern
from search.patterns.nodes import Needle, Node
from search.text.folding import fold
from search.text.tokens import CHARACTER, WORD

_WORD_BYTES = bytes(
    code if code == 0 or code >= 128 else ord(chr(code).lower()) if chr(code).isalnum() else 32
    for code in range(256)
)
_PIECE = re.compile(f"{WORD}|{CHARACTER}|[^\\x00-\\x7f]")
_DIGIT = re.compile(r"\d")


class Prefilter:
    def __init__(self, patterns: Sequence[Pattern]) -> None:
        self._without_needles = {at: p.root for at, p in enumerate(patterns) if not p.root.clauses}
        self._other_clauses: dict[int, list[list[bytes]]] = {}
        listed: dict[bytes, dict[bytes, list[int]]] = {}
        for at, pattern in enumerate(patterns):
            if pattern.root.clauses:
                rarest, *others = [list(map(_spelled, clause)) for clause in pattern.root.clauses]
                self._other_clauses[at] = others
                for needle in rarest:
                    listed.setdefault(needle, {}).setdefault(_partner(others), []).append(at)
        self._listed = list(listed.values())  # by needle, then by partner word
        self._automaton = BytesAhoCorasick(list(listed))

    def candidates(self, texts: Sequence[str]) -> dict[int, set[int]]:
        """For each text that can hold a match, the positions of the patterns to try on it."""
        found: dict[int, set[int]] = {}
        for at, text, needles in self._hits(texts) if self._listed else ():
            if patterns := self._confirmed(text, needles):
                found[at] = patterns
        for pattern, root in self._without_needles.items():
            for at, block in enumerate(texts):
                if _may_match(root, block, {}):
                    found.setdefault(at, set()).add(pattern)
        return found

    def _hits(self, texts: Sequence[str]) -> Iterator[tuple[int, bytes, set[int]]]:
        page = _skeleton(texts)
        hits = self._automaton.find_matches_as_indexes(page, overlapping=True)
        at = edge = -1
        done = 0
        while done < len(hits):
            start = hits[done][1]
            at += page.count(0, edge + 1, start) + 1
            edge = page.index(0, start)
            stop = bisect_right(hits, edge, done, key=itemgetter(2))
            yield (
                at,
                page[page.rfind(0, 0, start) + 1 : edge],
                set(map(itemgetter(0), hits[done:stop])),
            )
            done = stop

    def _confirmed(self, text: bytes, needles: set[int]) -> set[int]:
        words = set(text.split(b" "))  # with b"", which is the partner of those that have none
        likely = set()
        for needle in needles:
            by_partner = self._listed[needle]
            for partner in by_partner.keys() & words:
                likely.update(by_partner[partner])
        holds = text.__contains__
        return {at for at in likely if all(any(map(holds, c)) for c in self._other_clauses[at])}


def _skeleton(texts: Sequence[str]) -> bytes:
    """Each text's skeleton, ended by a zero byte."""
    parts = [text if text.isascii() else _spaced_out(text) for text in texts]
    page = (" " + " \0 ".join([*parts, ""])).encode(errors="replace")
    if page.count(0) > len(texts):
        return _skeleton([text.replace("\0", " ") for text in texts])
    page = page.translate(_WORD_BYTES)
    while b"  " in page:
        page = page.replace(b"  ", b" ")
    return page


def _spaced_out(text: str) -> str:
    return fold(" ".join(_PIECE.findall(text))).replace("°", " ")  # ℃ folds to °c


def _spelled(needle: Needle) -> bytes:
    spelled = _skeleton([" ".join(needle.words)]).removesuffix(b"\0 ")
    return spelled[needle.open_left : len(spelled) - needle.open_right]


def _partner(clauses: list[list[bytes]]) -> bytes:
    """A whole word that these clauses insist on, or nothing."""
    words = (word for c in clauses if len(c) == 1 for word in c[0].split(b" ")[1:-1])
    return max(words, key=len, default=b"")


def _may_match(node: Node, text: str, known: dict[Node, bool]) -> bool:
    """A quick look at a block, for a pattern that has no literal to go by."""
    if isinstance(node, nodes.Regex):
        return node.regex.may_occur_in(text)
    if isinstance(node, nodes.Typed):
        if node.kind == "email":
            return "@" in text or "＠" in text
        return node.kind in {"word", "url"} or bool(_DIGIT.search(text))
    if not node.members or isinstance(node, nodes.Absent):
        return True
    if node not in known:
        combine = any if isinstance(node, nodes.AnyOf) else all
        known[node] = combine(_may_match(member, text, known) for member in node.members)
    return known[node]
