"""What every page gets: a strict Content-Security-Policy and its reader's time zone."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

Handler = Callable[[HttpRequest], HttpResponse]

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'self'"
)


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


def user_time_zone(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        # Touching request.user without a session would add "Vary: Cookie" to public answers.
        signed_in = settings.SESSION_COOKIE_NAME in request.COOKIES
        with timezone.override(getattr(request.user, "time_zone", None) if signed_in else None):
            return get_response(request)

    return middleware
