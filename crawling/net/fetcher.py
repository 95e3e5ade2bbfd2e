"""All HTTP requests go through here. Each hop obeys robots.txt and waits for its host's turn."""

import asyncio
from collections import Counter
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Self
from urllib.parse import urlencode

from django.conf import settings

from crawling.net.addresses import literal_refusal
from crawling.net.client import Hop, HttpClient, sendable
from crawling.net.failures import BUSY_STATUSES, failure, shortened, status_failure
from crawling.net.hosts import Hosts
from crawling.net.messages import TRAFFIC, Credentials, FetchError, Request, Response
from crawling.net.pacing import SHORT_WAIT, HostPacer, retry_after
from crawling.net.queries import QueryThread
from crawling.net.robots import Robots
from crawling.net.urlnorm import host_of, normalise, origin_of, resolve

MAX_REDIRECTS = 10
MAX_RETRIES = 2
POLITE_CONCURRENCY = 2
FULL_CONCURRENCY = 16

_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_PERMANENT = (301, 308)


class Fetcher:
    """Keeps its connections and cookies while it is open.

    Do not fetch inside a transaction, since other processes must see the turns that it takes.
    """

    def __init__(self, credentials: Credentials | None = None, hosts: Hosts | None = None) -> None:
        self.credentials = credentials
        self.concurrency = POLITE_CONCURRENCY if settings.HOST_DELAY else FULL_CONCURRENCY
        self.requests = 0
        self._thread = QueryThread()
        self._hosts = hosts = hosts or Hosts(self._thread)
        self._lines: dict[str, tuple[HostPacer, asyncio.Semaphore]] = {}
        self._client = HttpClient(credentials, hosts.room)
        download = partial(self._follow, truncate=True)
        # What a site shows to one signed-in user is not for the shared cache.
        self._robots = (
            Robots(download, None, {})
            if credentials
            else Robots(download, hosts.queries, hosts.robots)
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._lines.clear()
        del self._robots  # It refers back to this.
        await self._client.close()
        await self._thread.close()

    async def fetch(self, request: Request) -> Response:
        """Raises FetchError for everything but a 2xx or 304 answer."""
        return await self._follow(request, truncate=False)

    async def sitemaps(self, url: str) -> list[str]:
        """Those that the robots.txt of `url` names. Raises FetchError if that is unreachable."""
        return await self._robots.sitemaps(url)

    def cookies(self, url: str) -> dict[str, str]:
        return self._client.cookies(url)

    def cookie_lines(self, url: str) -> list[str]:
        return self._client.cookie_lines(url)

    def set_cookies(self, url: str, lines: list[str]) -> None:
        self._client.set_cookies(url, lines)

    async def _follow(self, request: Request, *, truncate: bool) -> Response:
        first = hop = _first_hop(request)
        visits: Counter[str] = Counter()
        borrowed_by, forbidden = "", False
        while True:
            exempt = request.as_feed_reader and not borrowed_by
            forbidden |= not await self._admit(hop.url, request, exempt=exempt)
            answer = await self._ask(hop, request, truncate)
            if answer.status not in _REDIRECT_STATUSES:
                answer = replace(answer, borrowed_by=borrowed_by, forbidden=forbidden)
                return _accepted(hop, answer, request)
            if not (borrowed_by or answer.status in _PERMANENT):
                borrowed_by = normalise(hop.url) or request.url
            # A page may send us back to itself once or twice, to see whether we keep cookies.
            visits[hop.url] += 1
            if visits[hop.url] > 2:
                raise failure(first.url, "redirect", "it redirects in a loop.")
            if visits.total() > MAX_REDIRECTS:
                raise failure(first.url, "redirect", f"it redirects over {MAX_REDIRECTS} times.")
            hop = _next_hop(hop, answer, first)
            target = normalise(hop.url) or hop.url
            if request.may_redirect and not request.may_redirect(target):
                if why := literal_refusal(host_of(target), settings.ALLOW_NETWORKS):
                    raise failure(first.url, "redirect", f"it redirects, and {why}")
                message = f"{shortened(first.url)} leads off the site, to {shortened(target)}."
                raise FetchError(message, "off-site", target, answer.status)

    async def _admit(self, url: str, request: Request, *, exempt: bool) -> bool:
        """Whether robots.txt allows it. Raises instead of saying no, unless it is exempt."""
        if request.obey_robots:
            try:
                rules = await self._robots.admit(url, request)
            except FetchError as error:
                if exempt and error.kind == "robots":
                    return False
                raise
            pacer, _ = self._line(host_of(url))
            pacer.delay = max(pacer.delay, rules.crawl_delay)
        return True

    async def _ask(self, hop: Hop, request: Request, truncate: bool) -> Response:
        pacer, slots = self._line(host_of(hop.url))
        on_sent = pacer.note_sent if request.paced else lambda: None
        for _ in range(1 + MAX_RETRIES):
            async with slots:
                if request.paced:
                    await pacer.turn(hop.url)
                self.requests += 1
                answer = await self._client.exchange(hop, request, on_sent, truncate=truncate)
                TRAFFIC.count(answer.body)
                wait = retry_after(answer.headers) if answer.status in BUSY_STATUSES else None
                if wait is None or not request.paced:
                    break
                await pacer.hold(wait)
            if wait > SHORT_WAIT:
                break
        return answer

    def _line(self, host: str) -> tuple[HostPacer, asyncio.Semaphore]:
        """The slots are this fetcher's own, so that a site that hangs holds up none on its host."""
        if host not in self._lines:
            self._lines[host] = self._hosts.pacer(host), asyncio.Semaphore(self.concurrency)
        return self._lines[host]


def fetch_now(request: Request, credentials: Credentials | None = None) -> Response:
    async def fetch() -> Response:
        async with Fetcher(credentials) as fetcher:
            return await fetcher.fetch(request)

    return asyncio.run(fetch())


def _first_hop(request: Request) -> Hop:
    url, method, body = request.url, request.method.upper(), request.body
    headers = sendable(dict(request.headers))
    if request.data:
        form = urlencode(request.data, encoding=request.charset, errors="xmlcharrefreplace")
        if method == "GET":
            url = url.partition("#")[0] + ("&" if "?" in url else "?") + form
        else:
            body, headers["Content-Type"] = form.encode(), "application/x-www-form-urlencoded"
    if method == "GET":
        validators = {"If-None-Match": request.etag, "If-Modified-Since": request.last_modified}
        headers |= {name: value for name, value in validators.items() if _plain(value, 300)}
    resolved = resolve(url)
    if resolved is None:
        raise FetchError(f"{shortened(url)!r} is not a web address.", "protocol", request.url)
    return Hop(resolved, method, headers, body)


def _next_hop(hop: Hop, answer: Response, first: Hop) -> Hop:
    location = answer.headers.get("location", "")
    url = location and resolve(location, hop.url)
    if not url:
        raise failure(hop.url, "redirect", "it redirects to something that is no web address.")
    headers = dict(first.headers) if origin_of(url) == origin_of(first.url) else {}
    if normalise(url) != normalise(first.url):
        # By another page's date, a page that we have never read could pass for unchanged.
        headers.pop("If-None-Match", None)
        headers.pop("If-Modified-Since", None)
    headers.pop("Content-Type", None)
    if answer.status not in (307, 308):
        return Hop(url, "HEAD" if hop.method == "HEAD" else "GET", headers, b"")
    if "Content-Type" in hop.headers:
        headers["Content-Type"] = hop.headers["Content-Type"]
    return Hop(url, hop.method, headers, hop.body)


def _accepted(hop: Hop, answer: Response, request: Request) -> Response:
    """Raises unless it is a 2xx or 304. Adds the normal address and the usable validators."""
    status, headers = answer.status, answer.headers
    unchanged = status == 304 and hop.headers.keys() & {"If-None-Match", "If-Modified-Since"}
    if not (200 <= status < 300 or unchanged):
        raise status_failure(hop.url, status, retry_after(headers))
    etag = _plain(headers.get("etag", ""), 300)
    last_modified = _plain(headers.get("last-modified", ""), 100)
    if not unchanged and not _is_past(last_modified, headers.get("date", "")):
        last_modified = ""
    return replace(
        answer,
        url=normalise(hop.url) or normalise(request.url) or request.url,
        content_type=_plain(headers.get("content-type", ""), 300),
        etag=etag or (request.etag if unchanged else ""),
        last_modified=last_modified or (request.last_modified if unchanged else ""),
    )


def _is_past(last_modified: str, date: str) -> bool:
    """A date in the answer's own second is no use: the page may change again within it."""
    try:
        return parsedate_to_datetime(last_modified) < parsedate_to_datetime(date)
    except (ValueError, TypeError, OverflowError):
        return True


def _plain(value: str, max_length: int) -> str:
    """A header's value if it can be stored and sent back as it is, or else nothing."""
    return value if len(value) <= max_length and value.isascii() and value.isprintable() else ""
