"""Checks every call from a host's page: its origin, rate, body and privacy preferences."""

import json
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt

from aigents_lib.errors import BadInputError
from aigents_lib.requests import client_address
from personalization.frame.bots import is_crawler
from personalization.frame.serving import queries
from personalization.frame.serving.snapshots import HostSnapshot, snapshot_of

_MAX_BUCKETS = 50_000
MAX_BODY = 32_000
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "POST",
    "Access-Control-Allow-Headers": "Content-Type",
    "Access-Control-Max-Age": "86400",
}
Answer = dict[str, Any]


class RateLimit:
    """A token bucket for each caller, kept in the web process's memory only."""

    def __init__(self, burst: int, per_second: float) -> None:
        self._burst, self._per_second = burst, per_second
        self._buckets: dict[Hashable, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def charge(self, caller: Hashable, calls: float) -> None:
        """For a call that was admitted, and turned out to be the work of many."""
        with self._lock:
            if bucket := self._buckets.get(caller):
                self._buckets[caller] = bucket[0] - calls, bucket[1]

    def admit(self, caller: Hashable, now: float) -> bool:
        with self._lock:
            # Taken out and put back, so that the caller who has been idle longest is first.
            left, then = self._buckets.pop(caller, (self._burst, now))
            left = min(self._burst, left + (now - then) * self._per_second)
            self._buckets[caller] = left - (left >= 1), now
            if len(self._buckets) > _MAX_BUCKETS:
                del self._buckets[next(iter(self._buckets))]
            return left >= 1


# Generous, because a whole office or school may share one address.
BY_ADDRESS = RateLimit(burst=400, per_second=5)
BY_VISIT = RateLimit(burst=60, per_second=1)
# Keystrokes in the search box store nothing, and are counted apart from all other calls.
TYPING = RateLimit(burst=400, per_second=8)
# A keystroke counts once more for each such time of CPU, since a few words cost ten times more.
KEYSTROKE_SECONDS = 0.05


class RefusalError(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.status, self.detail = status, detail


@dataclass(frozen=True)
class FrameCall:
    request: HttpRequest
    snapshot: HostSnapshot
    session: queries.VisitRow | None
    body: dict[str, Any]
    now: datetime

    @property
    def recorded(self) -> bool:
        """False for a visitor who asks for privacy, a robot and the owner's preview."""
        sent = self.request.META
        return not (
            "1" in (sent.get("HTTP_SEC_GPC"), sent.get("HTTP_DNT"))
            or self.body.get("private")
            or "preview" in self.body
            or is_crawler(sent.get("HTTP_USER_AGENT", ""))
        )

    def text(self, name: str) -> str:
        return _text(self.body, name)

    def page(self) -> str:
        """The path of the body's `url`."""
        if path := self.snapshot.host.own_path(self.text("url")):
            return path
        raise BadInputError(f"url must be the address of a page of {self.snapshot.host.origin}.")


def from_host(view: Callable[[FrameCall], Answer]) -> Callable[[HttpRequest, str], HttpResponse]:
    @login_not_required
    @csrf_exempt
    @wraps(view)
    def answer(request: HttpRequest, key: str) -> HttpResponse:
        headers = {"Cache-Control": "no-store", "Vary": "Origin"}
        try:
            call = _admit(request, key, headers)
            if request.method == "OPTIONS":
                return HttpResponse(status=204, headers=headers | _PREFLIGHT)
            began = time.thread_time()
            answered = view(call)
            if _is_keystroke(request, call.body):
                spent = time.thread_time() - began
                TYPING.charge(_caller(request, key), spent // KEYSTROKE_SECONDS)
            return JsonResponse(answered, headers=headers)
        except BadInputError as error:
            return JsonResponse({"detail": str(error)}, status=400, headers=headers)
        except RefusalError as error:
            return JsonResponse({"detail": error.detail}, status=error.status, headers=headers)

    return answer


def _admit(request: HttpRequest, key: str, headers: dict[str, str]) -> FrameCall:
    if request.method not in ("POST", "OPTIONS"):
        headers["Allow"] = "POST, OPTIONS"
        raise RefusalError(405, "Send JSON by POST.")
    now, body = timezone.now(), _body(request) if request.method == "POST" else {}
    found = queries.look_up(key, _text(body, "session"), now)
    if found is None:
        raise RefusalError(404, "No host has this key.")
    snapshot, session = snapshot_of(key, found[0]), found[1]
    # Browsers always send Origin with a POST, so a client without it is no embedding page.
    if (origin := request.META.get("HTTP_ORIGIN")) is not None:
        if origin not in snapshot.host.own_origins and not _is_preview(request, origin, body):
            raise RefusalError(403, "This origin is not one of the host's. Its owner can add it.")
        headers["Access-Control-Allow-Origin"] = origin
    if settings.RATE_LIMITS:
        clock = time.monotonic()
        caller = _caller(request, key)
        if _is_keystroke(request, body):
            admitted = TYPING.admit(caller, clock)
        else:
            admitted = BY_ADDRESS.admit(caller, clock)
            admitted = admitted and (not session or BY_VISIT.admit(session.token, clock))
        if not admitted:
            headers["Retry-After"] = "10"
            raise RefusalError(429, "Too many requests.")
    return FrameCall(request, snapshot, session, body, now)


def _caller(request: HttpRequest, key: str) -> Hashable:
    return key, hash(client_address(request))


def _is_keystroke(request: HttpRequest, body: dict[str, Any]) -> bool:
    return bool(request.path.endswith("/search") and body.get("words") and not body.get("settled"))


def _is_preview(request: HttpRequest, origin: str, body: dict[str, Any]) -> bool:
    ours = (settings.PUBLIC_URL, f"{request.scheme}://{request.get_host()}")
    return "preview" in body and origin in ours


def _body(request: HttpRequest) -> dict[str, Any]:
    """JSON of any content type, since the tag sends it as plain text to save a preflight."""
    sent = request.read(MAX_BODY + 1)
    if len(sent) > MAX_BODY:
        raise RefusalError(413, f"The body is larger than {MAX_BODY:,} bytes.")
    try:
        body = json.loads(sent)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise BadInputError("The body must be a JSON object.")
    return body


def _text(body: dict[str, Any], name: str) -> str:
    value = body.get(name)
    if value is not None and not isinstance(value, str):
        raise BadInputError(f"{name} must be text.")
    return (value or "").replace("\0", "").encode(errors="replace").decode()
