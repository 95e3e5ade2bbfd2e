"""Phrases that leave open whether they are about a site, a topic or a finding."""

from personalization.feed.chat.actions import news, sites, topics
from personalization.feed.chat.turn import Turn, required
from search.errors import BadInputError


def add(turn: Turn, argument: str) -> str:
    first = required(argument, "Add what? Give me a site's address or a topic's words.").split()[0]
    return (sites.watch if sites.is_address(first.rstrip(",")) else topics.add_topic)(
        turn, argument
    )


def forget(turn: Turn, argument: str) -> str:
    if sites.is_address(required(argument, "Forget which site or topic?")):
        return sites.forget_site(turn, argument)
    return topics.forget_topic(turn, argument)


def check(turn: Turn, argument: str) -> str:
    return (sites.crawl if sites.is_address(argument) else news.check)(turn, argument)


def remove(turn: Turn, argument: str) -> str:
    return (sites.forget_site if sites.is_address(argument) else news.remove)(turn, argument)


def unknown(turn: Turn, text: str) -> str:
    if sites.is_address(text):
        raise BadInputError(f'Say "watch {text}" to watch it, or "search WORDS in {text}".')
    raise BadInputError('I did not understand that. Say "help" to see what I can do.')
