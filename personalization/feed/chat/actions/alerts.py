import re

from personalization.feed.alerts.channels import add_channel
from personalization.feed.alerts.confirming import next_step
from personalization.feed.alerts.models import Rule
from personalization.feed.alerts.rules import set_rule
from personalization.feed.chat.actions.topics import topic_named
from personalization.feed.chat.turn import MissingError, Turn, required
from search.errors import BadInputError

_WISH = re.compile(r"(?:to )?(at once|daily|weekly|off)(?: for(?: topic)? (.+))?", re.IGNORECASE)


def set_alerts(turn: Turn, argument: str) -> str:
    found = _WISH.fullmatch(argument)
    if not found:
        raise MissingError("When shall I alert you: at once, daily, weekly or off?")
    topic = topic_named(turn, found[2]) if found[2] else None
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
