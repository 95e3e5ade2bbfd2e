"""A cap on each user's API requests. It is counted in memory, by each web process."""

from typing import TYPE_CHECKING

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import UserRateThrottle

if TYPE_CHECKING:
    from rest_framework.views import APIView


class UserThrottle(UserRateThrottle):
    rate = "1200/minute"

    def allow_request(self, request: Request, view: "APIView") -> bool:
        return not settings.RATE_LIMITS or super().allow_request(request, view)
