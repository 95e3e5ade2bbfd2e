"""What the fetchers on one event loop share: hosts' turns, robots.txt and room for large bodies."""

import asyncio
from weakref import WeakValueDictionary

from django.conf import settings

from crawling.net.client import LARGE_AT_ONCE
from crawling.net.pacing import HostPacer
from crawling.net.queries import Queries
from crawling.net.robots import RobotsCache


class Hosts:
    """A host is known for as long as some fetcher uses it. After that the database knows."""

    def __init__(self, queries: Queries) -> None:
        # With no delay there are no turns to take, and robots.txt is asked for each time.
        self.queries = queries if settings.HOST_DELAY else None
        self.robots: WeakValueDictionary[str, RobotsCache] = WeakValueDictionary()
        # More than one fetcher may take, so that none can keep all others waiting.
        self.room = asyncio.Semaphore(2 * LARGE_AT_ONCE)
        self._pacers: WeakValueDictionary[str, HostPacer] = WeakValueDictionary()

    def pacer(self, host: str) -> HostPacer:
        return self._pacers.setdefault(host, HostPacer(host, settings.HOST_DELAY, self.queries))
