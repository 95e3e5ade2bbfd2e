"""Sends alerts through Apprise, blocking private addresses and keeping URLs out of logs.

Only services that Apprise reaches by HTTP in the calling thread are offered. The others use
threads, programs, files or devices, which `guarded_sockets` cannot check. Plug-in internals are
overridden here, so Apprise's version is pinned in pyproject.toml.
"""

import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from typing import Any
from urllib.parse import parse_qs, parse_qsl, urlencode, urlsplit

from django.conf import settings

from aigents_lib.crypto import unseal
from aigents_lib.errors import BadInputError
from crawling.net.sockets import guarded_sockets
from personalization.alerts import messages
from personalization.alerts.errors import MessageRefusedError, NotDeliveredError
from personalization.alerts.fields import note_values, story_values, title_of, webhook_fields
from personalization.alerts.http import Exchange, limited, why_lost
from personalization.alerts.messages import FindingText, one_line
from personalization.alerts.models import Alert
from personalization.alerts.placeholders import fill, fill_json, is_json
from personalization.alerts.stories import Story, stories_for
from personalization.feed.records import finding_lines
from search.models import Finding

TIMEOUT = 15
TOTAL_SECONDS = 45
# They import `requests`, and also use printers, key files or sockets of their own.
_NOT_ONLY_HTTP = {"NotifyIPP", "NotifyNostr", "NotifyVapid"}
_WEBHOOKS = {"NotifyJSON", "NotifyForm", "NotifyXML"}
# They read Markdown in what Apprise takes for plain text.
_ALWAYS_MARKDOWN = {"NotifyDiscord", "NotifyFluxer", "NotifyMattermost", "NotifyZulip"}
# What plug-ins call their list of recipients.
_TARGET_LISTS = ("targets", "topics", "channels")
_APPRISE_KEYS = ("version", "title", "message", "attachments", "type")
_ABOUT_THE_MESSAGE = {400, 413, 422}
_UNREADABLE = (
    "This is not a URL that Apprise understands. "
    "Examples: ntfys://ntfy.sh/TOPIC, tgram://BOT_TOKEN/CHAT_ID, https://example.org/webhook"
)

_log: ContextVar[list[str] | None] = ContextVar("log", default=None)


def describe(url: str) -> tuple[str, str]:
    """The scheme and the name of the service. Nothing is sent."""
    with _contained():
        scheme, service = _load(url)
    return scheme, "Webhook" if _is_one_of(type(service), _WEBHOOKS) else str(service.service_name)


def identity(url: str) -> str:
    """A key that is equal for two spellings of one destination. It contains secrets."""
    with _contained():
        service = _load(url)[1]
        if not _is_one_of(type(service), _WEBHOOKS):
            return str(service.url())
        query, service.params = service.params, {}
        pairs = parse_qsl(query if isinstance(query, str) else urlencode(query, doseq=True), True)
        service.host, service.fullpath = service.host.lower(), service.fullpath or "/"
        return f"{service.url()} {sorted(pairs)}"


def send_to_service(alert: Alert, findings: Sequence[Finding]) -> None:
    """Send to each of the URL's targets separately, so that a retry skips those reached."""
    url, deadline = unseal(alert.channel.sealed), time.monotonic() + TOTAL_SECONDS
    if is_json(alert.channel.templates["body_template"]):
        _post_each(url, alert, findings, deadline)
        return
    with _contained():
        services = _by_target(url)
    if alert.channel.takes_json:
        # What the channel's URL adds has the last word.
        services[0].payload_extras = webhook_fields(alert, findings) | services[0].payload_extras
    failures = []
    for place, service in enumerate(services):
        if place in alert.reached:
            continue
        try:
            _send(service, *_message(service, alert, findings), deadline)
        except NotDeliveredError as error:
            failures.append(error)
        else:
            alert.reached.append(place)
    if failures:
        Alert.objects.filter(pk=alert.pk).update(reached=alert.reached)
        raise failures[0]


def _post_each(url: str, alert: Alert, findings: Sequence[Finding], deadline: float) -> None:
    """A JSON template is a whole request, made for each story. A retry skips those posted."""
    posts = {
        each.lead.pk: story_values(alert, each) for each in stories_for(alert.channel, findings)
    }
    if alert.unlisted or not posts:
        posts[0] = note_values(alert, f"And {alert.unlisted:,} more" if posts else alert.subject)
    for key, values in posts.items():
        if key not in alert.reached:
            with _contained():
                service = _load(url)[1]
            service.payload_extras = _WholePayload(
                fill_json(alert.channel.templates["body_template"], values)
            )
            _send(service, "", values["headline"] or alert.subject, deadline)
            alert.reached.append(key)
            Alert.objects.filter(pk=alert.pk).update(reached=alert.reached)


class _WholePayload:
    """Apprise drops a key of its own that is given no value, and adds one that it does not have."""

    def __init__(self, payload: dict[str, Any]) -> None:
        self._payload = payload

    def items(self) -> list[tuple[str, Any]]:
        return [*((key, "") for key in _APPRISE_KEYS), *self._payload.items()]


def _by_target(url: str) -> list[Any]:
    """One service object per target, unless the service reaches all in one request."""
    whole = _load(url)[1]
    for name in _TARGET_LISTS:
        targets = vars(whole).get(name)
        if isinstance(targets, list) and len(targets) == len(whole) > 1:
            services = [whole, *(_load(url)[1] for _ in targets[1:])]
            for service, target in zip(services, sorted(targets, key=str), strict=True):
                setattr(service, name, [target])
            return services
    return [whole]


def _send(service: Any, title: str, body: str, deadline: float) -> None:
    with _contained() as (refusals, log), limited(max(deadline - time.monotonic(), 0)) as exchange:
        taken = _notify(service, title, body, exchange)
    if why := why_lost(exchange.replies):
        raise NotDeliveredError(refusals[0] if refusals else why)
    if not taken:
        raise _failure(exchange, refusals, log)


def _notify(service: Any, title: str, body: str, exchange: Exchange) -> bool:
    plugin = type(service)

    def throttle(self: Any, last_io: Any = None, wait: float | None = None) -> None:
        """Some plug-ins sleep for as long as the other side asks."""
        if (wait or 0) >= exchange.seconds_left:
            raise TimeoutError
        plugin.throttle(self, last_io, wait)

    # Some plug-ins sign out in __del__, which must not run outside the socket guard.
    tamed = {"throttle": throttle, "__del__": lambda self: None}
    service.__class__ = type(plugin.__name__, (plugin,), tamed)
    try:
        return bool(service.notify(body=body, title=title, body_format="text", overflow="truncate"))
    except TimeoutError:
        return False
    except Exception as error:
        # The exception's message may quote the URL.
        raise NotDeliveredError(f"Apprise broke down: {type(error).__name__}.") from None
    finally:
        with suppress(Exception):
            plugin.__del__(service)


def _failure(exchange: Exchange, refusals: list[str], log: list[str]) -> NotDeliveredError:
    if bad := [reply for reply in exchange.replies if reply.status_code >= 400]:
        status, wait = bad[0].status_code, bad[0].headers.get("Retry-After", "")
        failure = MessageRefusedError if status in _ABOUT_THE_MESSAGE else NotDeliveredError
        seconds = int(wait) if wait.isdecimal() and len(wait) < 10 else 0
        return failure(f"The service answered with status {status}.", seconds)
    if refusals:
        return NotDeliveredError(refusals[0])
    if exchange.seconds_left <= 0 or any("connection error" in line.lower() for line in log):
        return NotDeliveredError("The service cannot be reached, or did not answer in time.")
    return NotDeliveredError("The service did not take the message. Check the channel's URL.")


def _message(service: Any, alert: Alert, findings: Sequence[Finding]) -> tuple[str, str]:
    as_text, is_webhook = service.resolve_format("text") == "text", _is_webhook(service)
    escape: messages.Escape = messages.defused
    if is_webhook:
        escape = messages.verbatim
    elif as_text and _is_one_of(type(service), _ALWAYS_MARKDOWN):
        escape = messages.without_markdown
    stories, more = stories_for(alert.channel, findings), settings.PUBLIC_URL + alert.path
    title = title_of(alert, stories, escape)
    # Apprise's own escaping for HTML or Markdown needs room too.
    room = int(service.body_maxlen * (0.95 if as_text else 0.6)) - len(title) - 2
    note, items = alert.note, [_in_full(each) if is_webhook else each.text for each in stories]
    if stories and (template := alert.channel.templates["body_template"]):
        filled = (fill(template, story_values(alert, each), escape).strip() for each in stories)
        # A template that comes to nothing must not swallow the story.
        items = [
            FindingText(text or escape(item.headline), [], "", "", item.and_more)
            for text, item in zip(filled, items, strict=True)
        ]
        escape = messages.verbatim
    elif len(items) == 1 and not is_webhook:
        # A chat would show the headline twice. Without room for a title, Apprise puts it on top.
        is_shown = not 0 < service.title_maxlen < len(title)
        if is_shown and escape(items[0].headline.removesuffix(".")) in title:
            items = [replace(items[0], headline="")]
    return title, messages.body_of(note, items, alert.unlisted, more, escape, room) or more


def _in_full(story: Story) -> FindingText:
    """A program may read only the message, so that has the sentence and each of its values."""
    first, *lines, _ = map(one_line, finding_lines(story.lead))
    return FindingText(first, [*lines, *story.changes], "", story.text.url, story.and_more)


def _is_webhook(service: Any) -> bool:
    return _is_one_of(type(service), _WEBHOOKS)


def _load(url: str) -> tuple[str, Any]:
    from apprise import Apprise, AppriseAsset, AppriseAttachment
    from apprise.plugins import N_MGR, url_to_dict

    try:
        parts = url_to_dict(url) or url_to_dict(_as_webhook(url))
    except Exception:
        parts = None
    if not parts or parts["schema"] not in N_MGR:
        raise BadInputError(_UNREADABLE)
    scheme = str(parts["schema"])
    if not _is_offered(N_MGR[scheme]):
        advice = " For email, give the address alone." if scheme.startswith("mailto") else ""
        raise BadInputError(f"{scheme}:// is not offered: only services reached by HTTP.{advice}")
    asset = AppriseAsset(
        app_id="Aigents",
        app_desc="Aigents",
        app_url=settings.PUBLIC_URL,
        image_url_mask="",
        image_url_logo="",
        image_path_mask=False,
    )
    service = Apprise.instantiate(parts, asset=asset)
    if service is None:
        raise BadInputError(f"This {scheme}:// URL lacks a part, or has one of the wrong form.")
    # A template file would be read on sending. Options that only name a remote template pass.
    for option, value in vars(service).items():
        if isinstance(value, AppriseAttachment) and len(value):
            raise BadInputError(f'The option "{option}" names a file, which is not allowed here.')
    service.socket_connect_timeout = service.socket_read_timeout = TIMEOUT
    if _is_one_of(type(service), _WEBHOOKS):
        _keep_as_typed(service, url)
    return scheme, service


def _keep_as_typed(webhook: Any, url: str) -> None:
    """Restore the path and the repeated parameters, which Apprise normalises away."""
    parts = urlsplit(url)
    if parts.scheme in ("http", "https"):
        webhook.fullpath, webhook.params = parts.path, parts.query
        return
    for name, values in parse_qs(parts.query, keep_blank_values=True).items():
        if name.startswith("-") and len(values) > 1:
            webhook.params[name[1:]] = values


def _as_webhook(url: str) -> str:
    """A web address that belongs to no known service gets JSON posted to it."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        return url
    return parts._replace(scheme=parts.scheme.replace("http", "json"), query="").geturl()


def _is_offered(plugin: type) -> bool:
    modules = (base.__module__ for base in plugin.__mro__)
    own = (sys.modules[name] for name in modules if name.startswith("apprise.plugins."))
    uses_requests = any(hasattr(module, "requests") for module in own)
    return uses_requests and not _is_one_of(plugin, _NOT_ONLY_HTTP)


def _is_one_of(plugin: type, names: set[str]) -> bool:
    return any(base.__name__ in names for base in plugin.__mro__)


@contextmanager
def _contained() -> Iterator[tuple[list[str], list[str]]]:
    """Guard sockets and capture logs. Yields the refused addresses and the log lines."""
    _divert_logs()
    log: list[str] = []
    token = _log.set(log)
    try:
        with guarded_sockets() as refusals:
            yield refusals, log
    finally:
        _log.reset(token)


@cache
def _divert_logs() -> None:
    for name in ("apprise", "urllib3.connection", "urllib3.connectionpool", "urllib3.poolmanager"):
        logging.getLogger(name).addFilter(_is_for_the_log)


def _is_for_the_log(record: logging.LogRecord) -> bool:
    if (log := _log.get()) is not None:
        log.append(str(record.msg) if not record.args else record.getMessage())
    return log is None
