"""A form that reaches the server twice is acted on once, and both posts get the same answer.

Django masks the CSRF token anew for each page, so two posts with the same token and fields come
from one rendered form. The first claims a row, and the second waits for the answer in it. Only
what succeeded is kept: a redirect without an error message, or a page with status 201.
"""

import hashlib
import time
from collections.abc import Callable
from datetime import timedelta
from http import HTTPStatus
from typing import Any, cast

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin
from django.utils.safestring import SafeString

from aigents_lib.crypto import seal, unseal
from aigents_lib.leases import holder, is_dead
from aigents_site.accounts.models import Submission, User

KEPT = timedelta(minutes=10)
# A repeat that comes later than this was meant, so the user is told that it did nothing.
DOUBLE_CLICK = timedelta(seconds=3)
WAITING_SECONDS = 60
REPEATED = "This form had already been sent, so nothing was done a second time."


class SubmitOnce(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *_: object
    ) -> HttpResponse | None:
        if not _is_guarded(request, view):
            return None
        secret, deadline = _fingerprint(request), time.monotonic() + WAITING_SECONDS
        digest = salted_hmac(__name__, secret, algorithm="sha256").hexdigest()
        row = Submission.objects.filter(digest=digest)
        while time.monotonic() < deadline:
            first = row.first()
            if first is None:
                if claimed := _claim(cast(User, request.user), digest):
                    request.META[__name__] = claimed, secret
                    return None
            elif first.answer and first.sent_at > timezone.now() - KEPT:
                return _replayed(request, first, secret)
            elif first.answer or is_dead(first.holder):
                row.filter(pk=first.pk).delete()
            else:
                time.sleep(0.05)
        return render(request, "accounts/still_working.html", status=HTTPStatus.CONFLICT)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if claim := request.META.pop(__name__, None):
            submission, secret = claim
            row = Submission.objects.filter(pk=submission.pk)
            if answer := _answer(request, response):
                # It may show a new API token, so only the same post can open it.
                row.update(answer=seal(answer, secret), sent_at=timezone.now())
            else:
                row.delete()
        return response


def forget_submissions() -> None:
    old = Submission.objects.filter(sent_at__lt=timezone.now() - KEPT)
    if old.exists():
        old.delete()


def _is_guarded(request: HttpRequest, view: Callable[..., Any]) -> bool:
    """Our scripts only set a state or ask for a preview, and do both again and again."""
    if request.method != "POST" or getattr(view, "csrf_exempt", False):
        return False
    by_script = request.headers.get("X-Requested-With") == "fetch"
    return (
        not (by_script or request.headers.get("Accept") == "application/json")
        and not getattr(view, "repeatable", False)
        and "csrfmiddlewaretoken" in request.POST
        and request.user.is_authenticated
    )


def _fingerprint(request: HttpRequest) -> str:
    files = [(name, list(map(_content, each))) for name, each in request.FILES.lists()]
    sent = request.user.pk, request.get_full_path(), list(request.POST.lists()), files
    return hashlib.sha256(ascii(sent).encode()).hexdigest()


def _content(upload: "UploadedFile[bytes]") -> str:
    digest = hashlib.sha256()
    for chunk in upload.chunks():
        digest.update(chunk)
    upload.seek(0)
    return digest.hexdigest()


def _claim(user: User, digest: str) -> Submission | None:
    """Another form may undo the earlier ones, as Resume does Pause, so those count anew."""
    me = holder()
    try:
        with transaction.atomic():
            claimed = Submission.objects.create(user=user, digest=digest, holder=me)
            Submission.objects.filter(user=user).exclude(answer="").delete()
    except IntegrityError:
        return None
    return claimed


def _answer(request: HttpRequest, response: HttpResponse) -> dict[str, Any] | None:
    if response.status_code == HTTPStatus.CREATED:
        told = []
    elif response.status_code == HTTPStatus.FOUND:
        storage: Any = messages.get_messages(request)
        told = [
            (each.level, str(each.message), hasattr(each.message, "__html__")) for each in storage
        ]
        storage.used = False
    else:
        return None
    if any(level == messages.ERROR for level, *_ in told):
        return None
    headers, body = dict(response.headers), response.content.decode()
    return {"status": response.status_code, "headers": headers, "body": body, "messages": told}


def _replayed(request: HttpRequest, first: Submission, secret: str) -> HttpResponse:
    """The browser drops the first answer when it sends again, and the messages with it."""
    answer = unseal(first.answer, secret)
    storage: Any = messages.get_messages(request)
    waiting = {str(message) for message in storage}
    storage.used = False
    for level, text, is_html in answer["messages"]:
        if text not in waiting:
            messages.add_message(request, level, SafeString(text) if is_html else text)
    if answer["status"] == HTTPStatus.CREATED:
        return HttpResponse(answer["body"], status=HTTPStatus.CREATED, headers=answer["headers"])
    if first.sent_at < timezone.now() - DOUBLE_CLICK:
        messages.info(request, REPEATED)
    return HttpResponseRedirect(answer["headers"]["Location"])
