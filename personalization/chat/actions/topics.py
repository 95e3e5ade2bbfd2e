"""Chat actions for topics and their alerts."""

import re

from aigents_lib.errors import BadInputError
from personalization.alerts.channels import add_channel
from personalization.alerts.confirmation import next_step
from personalization.alerts.models import Rule
from personalization.alerts.rules import set_rule
from personalization.chat.actions.sites import site_and_words, watch
from personalization.chat.language import unquoted
from personalization.chat.turn import (
    MissingArgumentError,
    Turn,
    note_list,
    numbered,
    pick,
    required,
)
from search.models import Topic
from search.publication import listed, publication_notice, publish, unpublished_sites
from search.topics import already_had, delete_topic, same_topic, save_topic, set_aside_notice
from search.topics import change_topic as edited

_WISH = re.compile(r"(?:to )?(at once|daily|weekly|off)(?: for(?: topic)? (.+))?", re.IGNORECASE)
_TO = re.compile(r"(.+?) (?:to|as)\b:? ?(.*)", re.IGNORECASE)


def set_alerts(turn: Turn, argument: str) -> str:
    found = _WISH.fullmatch(argument)
    if not found:
        raise MissingArgumentError("When shall I alert you: at once, daily, weekly or off?")
    topic = _topic_named(turn, found[2]) if found[2] else None
    rule = set_rule(turn.user, topic, mode=Rule.Mode(found[1].lower().replace(" ", "-")))
    answer = f"Alerts for {topic or 'all topics without a rule of their own'}: {str(rule).lower()}."
    if not turn.user.channels.exists():
        answer += ' Say "send alerts to EMAIL", or see Settings → Alerts.'
    return answer


def add_mailbox(turn: Turn, argument: str) -> str:
    if "://" in required(argument, "To which email address?"):
        raise BadInputError("Add a service's URL under Settings → Alerts, where it is encrypted.")
    channel = add_channel(turn.user, argument.strip("<>"))
    return f"Alerts now go to {channel.shown}" if channel.confirmed else next_step(channel)


def list_topics(turn: Turn, _: str) -> str:
    topics = list(turn.user.topics.order_by("pk"))
    note_list(turn, "topic", topics)
    lines = [
        f"{topic.name}: " * bool(topic.name)
        + topic.pattern
        + " (public)" * topic.public
        + " (also what is gone)" * topic.tells_gone
        for topic in topics
    ]
    return "\n".join(numbered(lines)) or 'You have no topics yet. Say "my topics add PATTERN".'


def add_topic(turn: Turn, argument: str) -> str:
    pattern = unquoted(required(argument, "What shall I look for? Give me words or a pattern."))
    had, topic = same_topic(turn.user, pattern), save_topic(turn.user, pattern)
    found = topic.findings.count()
    told = f'\nFindings so far: {found:,}. Ask "what is new?"' if found else ""
    known = f"{already_had(topic)}\n" if had else ""
    return f"{known}Looking on all your sites for: {topic.pattern}{told}"


def watch_for(turn: Turn, argument: str) -> str:
    return (watch if site_and_words(argument) else add_topic)(turn, argument)


def change_topic(turn: Turn, argument: str) -> str:
    topic, pattern = _topic_and_value(turn, argument, "What shall its pattern be?")
    edited(topic, pattern=unquoted(pattern))
    return f"Now looking for: {topic.pattern}\n{set_aside_notice(topic)}".strip()


def tell_gone(turn: Turn, argument: str) -> str:
    topic = edited(_topic_named(turn, argument), tells_gone=True)
    return f"I will also tell you when a match goes: {topic}"


def stop_telling_gone(turn: Turn, argument: str) -> str:
    topic = edited(_topic_named(turn, argument), tells_gone=False)
    return f"I will not tell you when a match goes: {topic}"


def name_topic(turn: Turn, argument: str) -> str:
    topic, name = _topic_and_value(turn, argument, "What shall it be called?")
    return f"Named it {edited(topic, name=name).name}."


def publish_topic(turn: Turn, argument: str) -> str:
    """For a topic that is already public, offer to publish the sites added since."""
    topic = _topic_named(turn, argument)
    if topic.public and not turn.confirmed and (later := unpublished_sites(topic)):
        return turn.confirm(f"Publish these too? {listed(later)}", "publish topic", f"#{topic.pk}")
    publish(topic)
    return f"Published: {topic}\n{publication_notice(topic)}"


def unpublish_topic(turn: Turn, argument: str) -> str:
    return f"Only you now see: {edited(_topic_named(turn, argument), public=False)}"


def forget_topic(turn: Turn, argument: str) -> str:
    topic = _topic_named(turn, argument)
    if not turn.confirmed:
        question = f'Forget the topic "{topic}" and its findings ({topic.findings.count():,})?'
        return turn.confirm(f"{question} Checked ones stay.", "forget topic", f"#{topic.pk}")
    delete_topic(topic)
    return f"Forgot the topic: {topic}"


def _topic_named(turn: Turn, argument: str) -> Topic:
    return pick(
        turn,
        list(turn.user.topics.order_by("pk")),
        required(argument, "Which topic?"),
        lambda topic: [str(topic), topic.pattern, f"#{topic.pk}"],
        "topic",
    )


def _topic_and_value(turn: Turn, argument: str, question: str) -> tuple[Topic, str]:
    found = _TO.fullmatch(argument)
    topic = _topic_named(turn, found[1] if found else argument)
    return topic, required(found[2] if found else "", question, f"#{topic.pk} to")
