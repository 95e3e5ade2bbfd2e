"""The controlled language: a message is a phrase from the table, then what it is about.

Case and punctuation are ignored in the phrase, and a longer word may be one slip off.
"""

import re
from typing import NamedTuple

_LIST = "my {0}|what are my {0}|what {0} do i have|list {0}|list my {0}|show {0}|show my {0}|{0}"
_DROP = "forget {0}|delete {0}|remove {0}|my {0}s remove|my {0}s delete|my {0}s forget"
PHRASES = {
    "help": "help|start|hi|hello|what can you do|commands",
    "news": "what is new|whats new|any news|anything new|news|my news|show news|show my news",
    "more": "more|next|show more|go on",
    "checked": "what did i check|my checked|checked|my checkmarks",
    "check": "check|like|star",
    "remove": "remove|dislike|hide",
    "undo": "undo|uncheck|restore",
    "search": "search|search for|find|look for",
    "save search": "save search|save this search",
    "sites": _LIST.format("sites"),
    "watch": "watch|watch site|follow|monitor|add site|my sites add",
    "forget site": _DROP.format("site") + "|stop watching|unwatch",
    "crawl": "crawl|crawl site|refresh|check now|check my sites",
    "pause": "pause|pause site",
    "resume": "resume|resume site",
    "topics": _LIST.format("topics"),
    "add topic": "add topic|new topic|my topics add|watch for",
    "change topic": "change topic|edit topic",
    "name topic": "name topic|rename topic",
    "publish topic": "publish topic",
    "unpublish topic": "unpublish topic",
    "forget topic": _DROP.format("topic"),
    "suggestions": _LIST.format("suggestions") + "|what do you suggest",
    "take suggestion": "take suggestion|accept suggestion",
    "dismiss suggestion": "dismiss suggestion|dismiss",
    "more like": "more like",
    "alerts": "alerts|alert|my alerts|send alerts",
    "people": "who do i trust|whom do i trust|who trusts|my people|people",
    "trust": "trust",
    "accept": "accept",
    "distrust": "distrust|untrust|stop trusting|decline",
    "yes": "yes|y|ok|okay|sure|confirm|do it",
    "no": "no|n|cancel|stop|never mind",
}
WITHOUT_ARGUMENT = frozenset(
    {"more", "checked", "sites", "topics", "suggestions", "people", "save search", "yes", "no"}
)

_WORD = re.compile(r"[\s,:;.!?/]*([^\W\d_]+(?:['’][^\W\d_]+)?)(?![\w/@]|[.:][\w/])")
_POLITE = re.compile(
    r"^\W*(?:(?:please|can you|could you)\b[\s,]*)+|,\s*(?:please|thanks)\W*$", re.I
)
_FILLERS = ("a", "the", "me")
_LONGEST_PHRASE = 7


class Utterance(NamedTuple):
    intent: str  # empty if it was not understood
    argument: str
    # Short or misspelled phrases could as well be the answer to a question.
    unmistakable: bool = False


def understand(text: str) -> Utterance:
    text = _POLITE.sub("", " ".join(text.split()))
    words = _leading_words(text)
    readings = []
    for intent, phrases in PHRASES.items():
        for phrase in map(str.split, phrases.split("|")):
            slips = _slips(phrase, [word for word, _ in words])
            if slips is None:
                continue
            argument = trimmed(text[words[len(phrase) - 1][1] :])
            if not (argument and intent in WITHOUT_ARGUMENT):
                sure = not slips and (not argument or len(phrase) > 1)
                readings.append((len(phrase) - 0.6 * slips, Utterance(intent, argument, sure)))
    return max(readings, key=lambda reading: reading[0], default=(0, Utterance("", text)))[1]


def trimmed(text: str) -> str:
    return text.lstrip(" :,").rstrip(" ?!.,？。")


def is_slip(word: str, meant: str) -> bool:
    """One letter added, dropped or changed, or two swapped."""
    if len(meant) < 4 or abs(len(word) - len(meant)) > 1:
        return False
    at = next(
        (at for at, pair in enumerate(zip(word, meant, strict=False)) if pair[0] != pair[1]), None
    )
    if at is None:
        return True
    one, other = word[at:], meant[at:]
    swapped = one[1::-1] + one[2:] == other
    return swapped or one[1:] in (other, other[1:]) or one == other[1:]


def _leading_words(text: str) -> list[tuple[str, int]]:
    """Each with the place where it ends."""
    words: list[tuple[str, int]] = []
    at = 0
    while len(words) < _LONGEST_PHRASE and (found := _WORD.match(text, at)):
        word, at = re.sub("['’]", "", found[1].casefold()), found.end()
        if word not in _FILLERS:
            words.append((word, at))
    return words


def _slips(phrase: list[str], words: list[str]) -> int | None:
    if len(words) < len(phrase):
        return None
    wrong = [(word, meant) for word, meant in zip(words, phrase, strict=False) if word != meant]
    return len(wrong) if all(is_slip(word, meant) for word, meant in wrong) else None
