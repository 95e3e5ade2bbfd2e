"""The literal prefilter: which patterns can match in which blocks, in one pass over a page.

It searches a skeleton of the text: its folded words, with spaces between and around them. The pass
gives the set of needles on the page. A pattern is listed under the needles of its rarest clause
and, below that, of its next, so that set operations alone drop most patterns. Only for those whose
every clause is met on the page are the blocks looked up.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from ahocorasick_rs import AhoCorasick

from search.patterns import nodes
from search.patterns.compiler import Pattern
from search.patterns.nodes import Needle, Node
from search.text.folding import fold
from search.text.tokens import CHARACTER, WORD, WORD_BYTES, compiled, in_ascii

_END = "\0"  # of each text in a skeleton
_ANY = ""  # stands for a needle that is always there
_SKELETON_BYTES = b"\0" + WORD_BYTES[1:]
_SPACE_BYTES = bytes(32 if code < 128 and chr(code).isspace() else code for code in range(256))
_PIECE = f"{WORD}|{CHARACTER}|[^\\x00-\\x7f]"
_DIGIT = re.compile(r"\d")


class Prefilter:
    def __init__(self, patterns: Sequence[Pattern]) -> None:
        self._without_needles = {at: p.root for at, p in enumerate(patterns) if not p.root.clauses}
        clauses = [[frozenset(map(_spelled, c)) for c in p.root.clauses] for p in patterns]
        self._clauses = clauses
        self._listed: dict[str, dict[str, list[int]]] = {}
        for at, own in enumerate(clauses):
            partner = next((min(clause) for clause in own[1:] if len(clause) == 1), _ANY)
            for needle in own[0] if own else ():
                self._listed.setdefault(needle, {}).setdefault(partner, []).append(at)
        needles = {needle for own in clauses for clause in own for needle in clause}
        self._automaton = AhoCorasick(needles, store_patterns=True)

    def candidates(self, texts: Sequence[str]) -> dict[int, set[int]]:
        """For each text that can hold a match, the positions of the patterns to try on it."""
        found = self._by_needles(_skeleton(texts)) if self._listed else {}
        for pattern, root in self._without_needles.items():
            for at, text in enumerate(texts):
                if _may_match(root, text, {}):
                    found.setdefault(at, set()).add(pattern)
        return found

    def _by_needles(self, page: str) -> dict[int, set[int]]:
        counts = Counter(self._automaton.find_matches_as_strings(page, overlapping=True))
        present = {_ANY, *counts}
        by_offset: dict[int, set[int]] = {}
        for needle, patterns in self._on_page(present, counts).items():
            for start, text in islice(_texts_with(needle, page), counts[needle]):
                for pattern in patterns:
                    if self._is_met(pattern, text):
                        by_offset.setdefault(start, set()).add(pattern)
        found = {}
        at = counted = 0
        for start in sorted(by_offset):
            at += page.count(_END, counted, start)
            found[at], counted = by_offset[start], start
        return found

    def _on_page(self, present: set[str], counts: Counter[str]) -> dict[str, list[int]]:
        """The patterns whose every clause is met somewhere, by the needle to look them up with."""
        found: dict[str, list[int]] = {}
        for needle in self._listed.keys() & present:
            by_partner = self._listed[needle]
            for partner in by_partner.keys() & present:
                scarcer = partner if 0 < counts.get(partner, 0) < counts[needle] else needle
                for pattern in by_partner[partner]:
                    if not any(map(present.isdisjoint, self._clauses[pattern])):
                        found.setdefault(scarcer, []).append(pattern)
        return found

    def _is_met(self, pattern: int, text: str) -> bool:
        clauses = self._clauses[pattern]
        return len(clauses) == 1 or all(any(map(text.__contains__, c)) for c in clauses)


def _texts_with(needle: str, page: str) -> Iterator[tuple[int, str]]:
    end = 0
    while (at := page.find(needle, end)) >= 0:
        start, end = page.rfind(_END, 0, at) + 1, page.index(_END, at)
        yield start, page[start:end]


def _skeleton(texts: Sequence[str]) -> str:
    page = _joined(texts)
    if page.count(_END) > len(texts):
        return _skeleton([text.replace(_END, " ") for text in texts])
    plain = in_ascii(page) or _joined([in_ascii(text) or _spaced_out(text) for text in texts])
    spaced = plain.encode().translate(_SPACE_BYTES)
    if b"  " in spaced:
        spaced = b" ".join([b"", *spaced.split()])
    return spaced.translate(_SKELETON_BYTES).decode()


def _joined(texts: Sequence[str]) -> str:
    return " " + f" {_END} ".join([*texts, ""])


def _spaced_out(text: str) -> str:
    return fold(" ".join(compiled(_PIECE).findall(text))).replace("°", " ")  # ℃ folds to °c


@lru_cache(maxsize=4096)
def _spelled(needle: Needle) -> str:
    words = " ".join(_skeleton([" ".join(needle.words)]).replace(_END, "").split())
    return ("" if needle.open_left else " ") + words + ("" if needle.open_right else " ")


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
