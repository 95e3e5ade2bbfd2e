"""Parses a chat message into an intent, given by a phrase of the table, and its argument.

Case, punctuation and polite words are ignored in the phrase, and each word may have one typo.
"""

import itertools
import re
from functools import cache
from typing import NamedTuple

# "|" separates phrases, "/" the choices for one word, and "?" marks a word that may be left out.
_SHOW = "show/list/get/give/see/read"
_DROP = "forget/delete/remove/drop"
_LIST = (
    f"{_SHOW}? all? my? {{0}}|my {{0}} list|list of my? {{0}}|what/which are/is my {{0}}"
    "|whats my {0}|what/which {0} do i have/watch/follow|what/which {0} am i watching/following"
    "|what/which {0} are you watching/following|what/which {0} are there"
)
PHRASES = {
    "help": "help|start|hi|hello|hey|what can you/i do/say|commands|how does this/it work",
    "thanks": "thanks|thank you|cheers|great|bye|goodbye",
    "news": f"{_SHOW}? my/any/latest/new? news/findings/newsfeed/updates|{_SHOW}? my? feed|latest"
    f"|{_SHOW}? whats new/news/latest/changed|{_SHOW}? what is/has/are new/news/latest/changed"
    "|what new/changed|is/are there any/anything new/news/updates|anything new"
    "|do you/i have any? news|what did/have you find/found",
    "more": "show? more/next|next page|go on|continue",
    "checked": "what did/have i check/checked/star/starred|show/list? my? checked/checkmarks",
    "check": "check|checkmark|like|star|tick",
    "remove": "remove|delete|dislike|hide",
    "undo": "undo|uncheck|unstar|restore",
    "search": "search for?|find|look for/up",
    "save search": "save this/that/my? search",
    "sites": _LIST.format("sites/websites") + "|what am i watching|what are you watching",
    "watch": "watch/follow/monitor/track site/website?|start watching/following/monitoring"
    "|add new? site/website|new site|my? sites add|subscribe to|keep an eye on",
    "tell when": "notify/alert/ping/warn? when/whenever/if|look at",
    "forget site": f"{_DROP} my? site/website|my? sites {_DROP}|stop watching/following site?"
    "|unwatch|unfollow|unsubscribe from",
    "crawl": "crawl/refresh site?|check now|check my? sites/site",
    "pause": "pause site?",
    "resume": "resume/unpause site?",
    "topics": _LIST.format("topics"),
    "add topic": "add/create new? topic|new topic|my? topics add",
    "watch for": "watch for",
    "change topic": "change/edit topic",
    "name topic": "name/rename topic",
    "tell gone": "report/tell whats? gone for topic?|report/tell what is gone for topic?",
    "stop telling gone": "stop reporting/telling whats? gone for topic?"
    "|stop reporting/telling what is gone for topic?",
    "publish topic": "publish topic",
    "unpublish topic": "unpublish topic",
    "forget topic": f"{_DROP} my? topic|my? topics {_DROP}|stop watching/looking for",
    "add": "add",
    "forget": "forget",
    "suggestions": _LIST.format("suggestions") + "|any suggestions|what do you suggest",
    "take suggestion": "take/accept/add suggestion",
    "dismiss suggestion": "dismiss/remove/forget suggestion|dismiss",
    "more like": "show? more like",
    "alerts": "set/turn/send? my? alerts|alert",
    "alert me": "email at|send my? alerts to",
    "people": "who/whom do i trust|who trusts|show/list? my? people",
    "trust": "trust",
    "accept": "accept",
    "distrust": "distrust|untrust|stop trusting|decline",
    "yes": "yes/y/yeah/yep/ok/okay/sure/confirm|yes? do/delete/forget/remove it|yes? go ahead"
    "|yes? i am sure",
    "no": "no/n/nope/cancel/stop/nevermind|never mind|no? keep it|no? dont",
}
WITHOUT_ARGUMENT = frozenset(
    {"thanks", "more", "checked", "sites", "topics", "suggestions", "people", "save search"}
    | {"yes", "no"}
)
# Sentences that put what they are about in the middle, and the phrase form of each.
_REORDERED = {
    r"add (.+) to (?:my |the )?(site|topic)s?": r"add \2 \1",
    r"add (.+) as an? (site|topic)": r"add \2 \1",
    r"(?:remove|delete|drop) (.+) from (?:my |the )?(site|topic)s?": r"forget \2 \1",
    r"(?:remove|delete|forget) (?:my|the) (.+) (site|topic)": r"forget \2 \1",
    r"mark (.+) as (?:checked|relevant)": r"check \1",
}

_WORD = re.compile(
    r"(?:^[\"“(]|[\s,:;.!?/]|[-–—] )*([^\W\d_]+(?:['’][^\W\d_]+)?)(?![\w/@]|[.:-]\w|:/)"
)
_OPENERS = (
    "please|pls|(?:can|could|would|will) you|i(?: want| would like|['’]d like) (?:you )?to"
    "|let me know|tell me|let['’]?s|now|also|and|then|so|hi|hello|hey|ok|okay|aigents|i(?= trust)"
)
_POLITE = re.compile(
    rf"^\W*(?:(?:{_OPENERS})[\s,:!]+(?=\w))+|(?<=\S)[,\s]+(?:please|pls|thanks|thank you)[.!?]*$",
    re.IGNORECASE,
)
_FILLERS = ("a", "the", "me")
_LONGEST_PHRASE = 7


class Utterance(NamedTuple):
    intent: str  # empty if it was not understood
    argument: str
    # False for a short or misspelled phrase, which may instead answer an open question.
    unmistakable: bool = False


def understand(text: str) -> Utterance:
    text = _POLITE.sub("", " ".join(text.split()))
    for sentence, phrase_form in _REORDERED.items():
        if found := re.fullmatch(sentence, trimmed(text), re.IGNORECASE):
            text = found.expand(phrase_form)
            break
    leading = _leading_words(text)
    words, readings = [word for word, _ in leading], []
    for phrase, intent in phrases().items():
        typos = _typos(phrase, words)
        if typos is None:
            continue
        argument = trimmed(text[leading[len(phrase) - 1][1] :])
        if intent in WITHOUT_ARGUMENT and not any(map(str.isalnum, argument)):
            argument = ""
        if not (argument and intent in WITHOUT_ARGUMENT):
            sure = not typos and (not argument or len(phrase) > 1)
            readings.append((len(phrase) - 0.6 * typos, Utterance(intent, argument, sure)))
    return max(readings, key=lambda reading: reading[0], default=(0, Utterance("", text)))[1]


@cache
def phrases() -> dict[tuple[str, ...], str]:
    """Every phrase that the table spells, as words, and its intent."""

    def choices(word: str) -> list[str]:
        return word.removesuffix("?").split("/") + [""] * word.endswith("?")

    return {
        tuple(filter(None, words)): intent
        for intent, written in PHRASES.items()
        for phrase in written.split("|")
        for words in itertools.product(*map(choices, phrase.split()))
    }


def trimmed(text: str) -> str:
    return re.sub(r"^[ :,]*(?:[-–—] +)?", "", text).rstrip(" ?!.,;？。")


def unquoted(text: str) -> str:
    """Strip quotes that only delimit a pattern. Double quotes around a phrase are kept."""
    found = re.fullmatch(r"`([^`]+)`|['‘]([^'‘’]+)['’]|[\"“]([^\"“”]*\$[^\W\d][^\"“”]*)[\"”]", text)
    return found[found.lastindex or 0] if found else text


def is_typo(word: str, meant: str, shortest: int = 4) -> bool:
    """One letter added, dropped or changed, or two swapped."""
    if len(meant) < shortest or abs(len(word) - len(meant)) > 1:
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
    """The first words of the text, each with its end offset."""
    words: list[tuple[str, int]] = []
    at = 0
    while len(words) < _LONGEST_PHRASE and (found := _WORD.match(text, at)):
        word, at = re.sub("['’]", "", found[1].casefold()), found.end()
        if word not in _FILLERS:
            words.append((word, at))
    return words


def _typos(phrase: tuple[str, ...], words: list[str]) -> int | None:
    if len(words) < len(phrase):
        return None
    wrong = [(word, meant) for word, meant in zip(words, phrase, strict=False) if word != meant]
    if len(phrase) - len(wrong) < 2:
        return len(wrong) if all(is_typo(word, meant) for word, meant in wrong) else None
    # Short words are all one typo apart, so a typo in one needs two correct words beside it.
    return len(wrong) if all(is_typo(word, meant, 2) for word, meant in wrong) else None
