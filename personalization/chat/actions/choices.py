"""Chat actions that look at an address: "tell me when URL is under 40", or the address alone."""

import re
from dataclasses import replace

from aigents_lib.errors import BadInputError
from crawling.choices.outlook import outlook_of
from crawling.choices.sight import Sight, Wish, look
from crawling.choices.watching import watch
from personalization.chat.actions.sites import is_address
from personalization.chat.language import trimmed, unquoted
from personalization.chat.turn import MissingArgumentError, Turn, numbered, required

_SHOWN = 3
_BELOW = re.compile(r"(?i)(?:\b(?:under|below|(?:less|cheaper|lower) than)\b|<) ?(\D{0,4}\d.*)")
_WORDS = re.compile(
    r"(?i)\b(?:mentions|says|contains|lists|has(?! (?:been|changed|gone)\b)|about|with) (?:an? )?"
    r"(?:(?:any|some)thing |new |any )*(.*?) ?\b(?:new|(?:job|item|product|event|post|article)s?"
    r"|releases?|entry|entries)?$"
)
# The first that fits counts. No name stands for the choice that fits the page.
_PHRASES = {
    "stock": r"in stock|restock|available|is back|comes back",
    "price": r"price|cheaper|on sale",
    "gone": r"\bgo(?:es|ne)?\b|removed|disappear|taken (?:off|down)",
    "": r"change|update|new|post|publish|added",
}
_QUESTIONS = {"below": "Below which amount?", "words": "Which words shall I look for?"}


def tell_when(turn: Turn, argument: str) -> str:
    address, rest = _split(required(argument, "Which page? Give me its address."))
    answer = re.fullmatch(r"([0-9]{1,2})\b[.:,]? ?(.*)", rest)
    sight = look(turn.user, Wish(address), fresh=not answer)
    if sight.obstacle:
        return f'{sight.obstacle}\nSay "watch {sight.url}" to watch it anyway.'
    wish = _numbered(sight, int(answer[1]), answer[2]) if answer else _meant(sight, rest)
    if wish is None:
        lines = [
            f"{sight.description}. What shall I tell you about? Answer with a number.",
            *numbered([choice.label + " …" * bool(choice.asks) for choice in sight.choices]),
        ]
        raise MissingArgumentError("\n".join(lines), sight.url)
    outlook = outlook_of(sight, wish)
    watched = watch(turn.user, wish, sight)
    lines = [
        f"Watching {sight.title}. {outlook.later}",
        f"Today: {outlook.today}",
        *(f"- {finding.headline[:200]}" for finding in outlook.findings[:_SHOWN]),
        f"What is read: {outlook.reading}",
        f"Its topic: {watched.topic.pattern}" if watched.topic else "",
        watched.notice,
    ]
    return "\n".join(filter(None, lines))


def _split(argument: str) -> tuple[str, str]:
    """The address, and the words around it."""
    words = argument.split()
    bare = [re.sub("['’]s$", "", trimmed(word)) for word in words]
    found = [at for at, word in enumerate(bare) if is_address(word)]
    if not found:
        raise BadInputError('Name the page too, as in "tell me when URL is under 40".')
    at = max(found, key=lambda at: "://" in bare[at])
    before = re.sub(r"(?i)(?:^| )(?:on|at|in|of|from)$", "", " ".join(words[:at]))
    return bare[at], " ".join([before, *words[at + 1 :]]).strip()


def _numbered(sight: Sight, number: int, rest: str) -> Wish | None:
    if not 1 <= number <= len(sight.choices):
        return None
    choice = sight.choices[number - 1]
    wish = Wish(sight.url, choice.name)
    if not choice.asks:
        return wish
    said = required(rest, _QUESTIONS[choice.asks], f"{sight.url} {number}")
    if choice.asks == "words":
        return replace(wish, words=unquoted(said))
    return replace(wish, below=found[1] if (found := _BELOW.search(said)) else said)


def _meant(sight: Sight, said: str) -> Wish | None:
    """None if the words are not understood, or ask for what the page does not offer."""
    if found := _BELOW.search(said):
        wish = Wish(sight.url, below=found[1])
    elif (found := _WORDS.search(said)) and found[1] and not _is_about_product(sight, found[1]):
        reach = "page" if sight.product else ""
        wish = Wish(sight.url, words=unquoted(found[1]), reach=reach)
    elif names := [name for name, sign in _PHRASES.items() if re.search(sign, said, re.IGNORECASE)]:
        wish = Wish(sight.url, names[0])
    else:
        return None
    try:
        sight.chosen(wish)
    except BadInputError:
        return None
    return wish


def _is_about_product(sight: Sight, words: str) -> bool:
    """As in "has a new price"."""
    sign = f"{_PHRASES['stock']}|{_PHRASES['price']}"
    return sight.product is not None and bool(re.search(sign, words, re.IGNORECASE))
