"""Chinese word segmentation, in two stages.

1. Cut at punctuation, around the user's specialist terms, and at function words and affixes,
   unless a dictionary word claims them, as 目的 does 的.
2. Match longest-first against the general dictionary, from both ends. Where the two directions
   disagree, or leave characters that may be an unknown name, jieba's statistics settle it.

The dictionary also lists compounds and inflected forms. These are taken apart by the rules of word
formation, so that a search for 大学 or 学生 finds 北京大学 and 学生们.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise

import rjieba
from ahocorasick_rs import AhoCorasick, MatchKind

from search.text.folding import fold
from search.text.tokens import HAN, is_han

_LONGEST_PIECE = 200

# Particles, prepositions, conjunctions and the copula, and the affixes that only inflect.
_FUNCTION_WORDS = "的了着之吗呢吧是在和与與及或于於被把从從而也都就又则則们們"
_PREFIXES = "副非反超总總"
# What makes a noun of a word: person, place, institution, device, kind or doctrine.
_SUFFIXES = (
    "们們者人员員家师師院所局部室站场場馆館厅廳省市县縣区區镇鎮村州"
    "机機器品物性化式型率度量法学學论論权權制界业業语語族"
)
_NUMERALS = "〇零一二两兩三四五六七八九十百千万萬亿億几幾"
_DETERMINERS = "这這那哪每各该該某此"
_MEASURES = (
    "个個位名种種类類次条條张張件本部座所家只支项項份批段场場届屆人层層章篇首台辆輛颗顆"
    "年月日天岁歲元米"
)
_ADVERBS = "不很最更较較太也都还還就才并並"

_RUN = re.compile(f"([{HAN}]{{1,{_LONGEST_PIECE}}})|[^\\W{HAN}]+(?:[.,]\\d+)*%?|\\S")
_COUNTED = re.compile(f"([第{_DETERMINERS}]?[{_NUMERALS}]+|[{_DETERMINERS}])([{_MEASURES}])")
_is_word = rjieba.has_word


def segment(text: str, terms: frozenset[str] = frozenset()) -> list[str]:
    """The words and punctuation marks of a text. Each of `terms` stays one word."""
    words: list[str] = []
    for piece, is_term in split_at_terms(text, terms):
        words += [piece] if is_term else chain.from_iterable(map(_parts, dictionary_words(piece)))
    return words


def split_at_terms(text: str, terms: frozenset[str]) -> Iterator[tuple[str, bool]]:
    """The specialist terms in a text, longest first, and the stretches between them."""
    at = 0
    finder = _term_finder(terms) if terms else None
    for _, start, end in finder.find_matches_as_indexes(text) if finder else ():
        yield from ((text[at:start], False), (text[start:end], True))
        at = end
    yield text[at:], False


@lru_cache(maxsize=64)
def _term_finder(terms: frozenset[str]) -> AhoCorasick | None:
    spellings = {form for term in terms if any(map(is_han, term)) for form in (term, fold(term))}
    return AhoCorasick(spellings, MatchKind.LeftmostLongest) if spellings else None


def dictionary_words(text: str) -> list[str]:
    """As `segment`, but compounds stay whole: 工程师, not 工程 and 师."""
    words: list[str] = []
    for run in _RUN.finditer(text):
        words += _words_of_run(run[1]) if run[1] else [run[0]]
    return words


@lru_cache(maxsize=10_000)
def _words_of_run(run: str) -> list[str]:
    ends, starts = _longest_entries(run)
    agreed = _path(ends, 0, len(run), 1) & _path(starts, len(run), 0, -1)
    words: list[str] = []
    unsettled = 0
    for start, end in pairwise(sorted(agreed)):
        # A single character between agreed cuts is in no word that either direction took.
        if ends.get(start) == end or (end - start == 1 and run[start] in _FUNCTION_WORDS):
            if unsettled < start:
                words += _by_statistics(run[unsettled:start])
            words.append(run[start:end])
            unsettled = end
    return words + _by_statistics(run[unsettled:])


def _longest_entries(run: str) -> tuple[dict[int, int], dict[int, int]]:
    """The end of the longest dictionary word from each offset, and the start of the longest to."""
    ends, starts = {}, {}
    for entry in sorted(set(rjieba.cut_all(run)), key=len):
        start = run.find(entry) if len(entry) > 1 else -1
        while start >= 0:
            end = ends[start] = start + len(entry)
            starts[end] = start
            start = run.find(entry, start + 1)
    return ends, starts


def _path(longest: dict[int, int], at: int, goal: int, step: int) -> set[int]:
    cuts = {at}
    while at != goal:
        cuts.add(at := longest.get(at, at + step))
    return cuts


def _by_statistics(stretch: str) -> list[str]:
    return rjieba.cut(stretch) if len(stretch) > 1 else list(stretch)


@lru_cache(maxsize=50_000)
def _parts(word: str) -> tuple[str, ...]:
    """A dictionary entry or a guessed word, taken apart where the rules of word formation say."""
    if counted := _COUNTED.fullmatch(word):
        return counted.groups()
    if len(word) == 1 or not is_han(word):
        return (word,)
    if len(word) == 2:
        is_phrase = not _is_word(word) and not set(word).isdisjoint(_FUNCTION_WORDS + _ADVERBS)
        return tuple(word) if is_phrase else (word,)
    for cut in _likely_cuts(word):
        return _parts(word[:cut]) + _parts(word[cut:])
    return (word,)


def _likely_cuts(word: str) -> Iterator[int]:
    if len(word) > 3 and not _is_indivisible(word):
        yield from (
            at for at in range(2, len(word) - 1) if _is_word(word[:at]) and _is_word(word[at:])
        )
    if word[-1] in _SUFFIXES + _FUNCTION_WORDS and _is_word(word[:-1]):
        yield len(word) - 1
    if word[0] in _PREFIXES + _ADVERBS and _is_word(word[1:]):
        yield 1


def _is_indivisible(word: str) -> bool:
    """Idioms and the names of people do not mean what their halves do."""
    return [tag for _, tag in rjieba.tag(word)] in (["i"], ["nr"], ["nrt"], ["nrfg"])
