"""The type of a request that has passed the sign-in middleware."""

from typing import TYPE_CHECKING

from django.http import HttpRequest

if TYPE_CHECKING:
    from aigents_site.accounts.models import User


class UserRequest(HttpRequest):
    user: "User"
