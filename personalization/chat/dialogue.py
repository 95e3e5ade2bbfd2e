"""Answers a chat message from the page, the command, the API, Telegram or mail."""

import time
from collections.abc import Callable

from django.utils import timezone

from aigents_lib.controls import UNSTORABLE, printable
from aigents_lib.errors import AigentsError, BadInputError
from aigents_lib.users import User
from personalization.chat.actions import (
    choices,
    news,
    people,
    searches,
    sites,
    suggestions,
    topics,
)
from personalization.chat.language import Utterance, trimmed, understand
from personalization.chat.models import MAX_LENGTH, Conversation, Message
from personalization.chat.turn import MissingArgumentError, Turn, last_list, number_in, required

_REMOVERS = {
    "site": sites.forget_site,
    "topic": topics.forget_topic,
    "suggestion": suggestions.dismiss,
}
MESSAGES_KEPT = 200
_QUESTION_SECONDS = 24 * 3600
HELP = """\
Pages: URL · tell me when URL is under 40 · … is back in stock · … mentions WORDS · … changes
Sites: watch URL for PATTERN · my sites add URL · what are my sites? · crawl · pause SITE · \
resume SITE · forget site SITE
Topics: my topics add PATTERN · what are my topics? · change topic 2 to PATTERN · \
name topic 2 as NAME · report gone for topic 2 · publish topic NAME · forget topic NAME
News: what is new? · what is new where price < 100? · more · check 2 · remove 3 · undo · \
what did I check?
Search: search QUERY · search QUERY in URL · save search
Suggestions: suggestions · take suggestion 1 · dismiss suggestion 2 · more like 3
Alerts: send alerts to EMAIL · alerts daily · alerts off for TOPIC
People: trust NAME · accept NAME · stop trusting NAME · who do I trust?"""
# Mail gets forwarded, so a reply may come from anyone. It can read and judge, and nothing else.
_READING = ("thanks", "news", "more", "checked", "sites", "topics", "suggestions", "people")
NOT_BY_MAIL = "Mail gets forwarded, so a reply changes no setting. Use the Chat page for that."
MAIL_HELP = """\
News: what is new? · what is new where price < 100? · more · check 2 · remove 3 · undo · \
what did I check?
Search: search QUERY
Lists: what are my sites? · what are my topics? · suggestions · who do I trust?"""


# These phrases leave open whether they are about a site, a topic or a finding.


def _add(turn: Turn, argument: str) -> str:
    if last_list(turn) == "suggestion" and number_in(argument) is not None:
        return suggestions.take(turn, argument)
    first = required(argument, "Add what? Give me a site's address or a topic's words.").split()[0]
    action = sites.watch if sites.is_address(first.rstrip(",")) else topics.add_topic
    return action(turn, argument)


def _forget(turn: Turn, argument: str) -> str:
    if last_list(turn) and number_in(argument) is not None:
        return _remove(turn, argument)
    if sites.is_address(required(argument, "Forget which site or topic?")):
        return sites.forget_site(turn, argument)
    return topics.forget_topic(turn, argument)


def _check(turn: Turn, argument: str) -> str:
    is_listed_site = last_list(turn) == "site" and number_in(argument) is not None
    action = sites.crawl if is_listed_site or sites.is_address(argument) else news.check
    return action(turn, argument)


def _remove(turn: Turn, argument: str) -> str:
    if sites.is_address(argument):
        return sites.forget_site(turn, argument)
    return _REMOVERS.get(last_list(turn), news.remove)(turn, argument)


def _unknown(turn: Turn, text: str) -> str:
    if sites.is_address(text.partition(" ")[0]):
        is_mail = turn.conversation.medium == Conversation.EMAIL
        return NOT_BY_MAIL if is_mail else choices.tell_when(turn, text)
    raise BadInputError('I did not understand that. Say "help" to see what I can do.')


ACTIONS: dict[str, Callable[[Turn, str], str]] = {
    "help": lambda turn, argument: HELP,
    "thanks": lambda turn, argument: "You are welcome.",
    "news": news.news,
    "more": news.more,
    "checked": news.checked,
    "check": _check,
    "remove": _remove,
    "undo": news.undo,
    "search": searches.search,
    "save search": searches.save_search,
    "sites": sites.list_sites,
    "watch": sites.watch,
    "tell when": choices.tell_when,
    "forget site": sites.forget_site,
    "crawl": sites.crawl,
    "pause": sites.pause,
    "resume": sites.resume,
    "topics": topics.list_topics,
    "add topic": topics.add_topic,
    "watch for": topics.watch_for,
    "change topic": topics.change_topic,
    "name topic": topics.name_topic,
    "tell gone": topics.tell_gone,
    "stop telling gone": topics.stop_telling_gone,
    "publish topic": topics.publish_topic,
    "unpublish topic": topics.unpublish_topic,
    "forget topic": topics.forget_topic,
    "add": _add,
    "forget": _forget,
    "suggestions": suggestions.list_suggestions,
    "take suggestion": suggestions.take,
    "dismiss suggestion": suggestions.dismiss,
    "more like": suggestions.more_like,
    "alerts": topics.set_alerts,
    "alert me": topics.add_mailbox,
    "people": people.list_people,
    "trust": people.trust,
    "accept": people.accept,
    "distrust": people.distrust,
    "yes": lambda turn, argument: "I have no question open.",
    "no": lambda turn, argument: "All right, nothing was changed.",
    "": _unknown,
}

_BY_MAIL = {
    **{intent: ACTIONS[intent] for intent in (*_READING, "")},
    "help": lambda turn, argument: MAIL_HELP,
    "check": news.check,
    "remove": news.remove,
    "undo": news.undo,
    "search": searches.search_stored,
}


def direct_conversation(user: User) -> Conversation:
    return user.conversations.get_or_create(medium=Conversation.DIRECT, address="")[0]


def say(user: User, text: str, *, in_place: bool = False) -> str:
    """Answer the text. Unseen answers that arrived late, as of live searches, come first."""
    if len(text) > MAX_LENGTH:
        raise BadInputError(f"A message can have at most {MAX_LENGTH:,} characters.")
    conversation = direct_conversation(user)
    late = take_late_answers(conversation)
    return "\n\n".join([*late, converse(conversation, [text], in_place=in_place).text])


def take_late_answers(conversation: Conversation) -> list[str]:
    late = dict(conversation.messages.exclude(due_at=None).order_by("pk").values_list("pk", "text"))
    if late:
        conversation.messages.filter(pk__in=late).update(due_at=None)
    return list(late.values())


def converse(
    conversation: Conversation,
    texts: list[str],
    *,
    in_place: bool = False,
    reference: int | None = None,
) -> Message:
    """Act on each text, and store one answer. For Telegram and mail it then waits to be sent."""
    texts = [UNSTORABLE.sub("", text[:MAX_LENGTH]) for text in texts]
    said = conversation.messages.create(from_user=True, text="\n".join(texts), reference=reference)
    answer = "\n\n".join(_answer(Turn(conversation, in_place), text) for text in texts)
    people = conversation.state.pop("people", ())
    conversation.save(update_fields=["state"])
    old = conversation.messages.order_by("-pk").values_list("pk", flat=True)[MESSAGES_KEPT:]
    conversation.messages.filter(pk__in=list(old)).delete()
    due_at = None if conversation.medium == Conversation.DIRECT else timezone.now()
    reply = conversation.messages.create(text=printable(answer), due_at=due_at)
    for message in (said, reply):
        message.people.add(*people)
    return reply


def _answer(turn: Turn, text: str) -> str:
    said = _in_context(turn, text)
    actions = _BY_MAIL if turn.conversation.medium == Conversation.EMAIL else ACTIONS
    if said.intent not in actions:
        return NOT_BY_MAIL
    try:
        return actions[said.intent](turn, said.argument)
    except MissingArgumentError as missing:
        turn.state["asking"] = [said.intent, missing.argument]
        return missing.question
    except AigentsError as error:
        return str(error)


def _in_context(turn: Turn, text: str) -> Utterance:
    """Read the text as the answer to an open question, if any. A question lasts one message."""
    said, state = understand(text), turn.state
    asking, confirming = state.pop("asking", None), state.pop("confirming", None)
    stale = time.time() - state.get("at", 0) > _QUESTION_SECONDS
    state["at"] = time.time()
    if confirming and not stale and said.intent == "yes":
        turn.confirmed = True
        return Utterance(*confirming)
    if asking and not stale and not said.unmistakable:
        intent, so_far = asking
        return Utterance(intent, f"{so_far} {trimmed(' '.join(text.split()))}".strip())
    return said
