"""Who a request comes from: its signed-in user, and its client's address."""

from typing import TYPE_CHECKING

from django.conf import settings
from django.http import HttpRequest

if TYPE_CHECKING:
    from aigents_site.accounts.models import User


class UserRequest(HttpRequest):
    user: "User"


def client_address(request: HttpRequest) -> str:
    """Behind our own proxy, the last forwarded address is the one that the proxy saw."""
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    if forwarded and settings.SECURE_PROXY_SSL_HEADER:
        return forwarded
    return str(request.META.get("REMOTE_ADDR", ""))
