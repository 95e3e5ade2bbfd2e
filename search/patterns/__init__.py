"""Topic patterns: compile them, then run many at once over a page's blocks."""

from search.patterns.compiler import ITEM_MARK, Pattern, compile_pattern
from search.patterns.matcher import Match, Matcher
from search.patterns.parser import PatternError, UnknownTopicError, quote

__all__ = [
    "ITEM_MARK",
    "Match",
    "Matcher",
    "Pattern",
    "PatternError",
    "UnknownTopicError",
    "compile_pattern",
    "quote",
]
