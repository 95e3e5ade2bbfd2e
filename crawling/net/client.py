"""One HTTP exchange, under the address rule and the limits, with cookies and credentials."""

import asyncio
import gzip
import re
import shutil
import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO
from weakref import WeakSet

import aiohttp
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError
from yarl import URL

from aigents_lib.errors import BadInputError
from crawling.net.connectors import client_context, new_connector
from crawling.net.failures import (
    BROKEN_COMPRESSION,
    failure,
    network_failure,
    proxy_refusal,
    spelled_size,
)
from crawling.net.messages import Credentials, Request, Response
from crawling.net.proxies import Proxy, operators_proxy
from crawling.net.urlnorm import origin_of

_GZIP = ("gzip", "x-gzip")
_MOST_LAYERS = 3
_PIECE = 2**16


TICK = 0.5
ANSWER_SECONDS = 30.0
TRICKLE_SECONDS = 15.0
TRICKLE_BYTES = 4096

USER_AGENT = "Aigents (self-hosted site watcher)"
MAX_HEADER_BYTES = 64 * 1024
MAX_HEADERS = 256
LARGE_BYTES = 4 * 2**20
LARGE_AT_ONCE = 2
# Past this a body waits on disk until it is complete, so that many bombs at once cost no memory.
_SPOOLED_BYTES = 2**20
# Left to aiohttp, they would depend on which packages happen to be installed.
_ENCODINGS = "gzip, deflate, br"

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_UNSENDABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
# They describe the connection, which is ours to manage.
_OWN_HEADERS = {"host", "connection", "content-length", "transfer-encoding", "accept-encoding"}
_DROPPED = (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError)
_ON_SENT: ContextVar[Callable[[], None]] = ContextVar("on_sent")


def _gunzip(body: IO[bytes], content_encoding: str, max_bytes: int) -> None:
    """Unpack what aiohttp leaves packed: x-gzip, and lists such as "gzip, gzip".

    It works in place and stops one piece past `max_bytes`. Raises ValueError if it is broken.
    """
    names = content_encoding.lower()
    layers = 0 if names == "gzip" else sum(name.strip() in _GZIP for name in names.split(","))
    if layers > _MOST_LAYERS:
        raise ValueError("Too many layers")
    for _ in range(layers):
        if body.tell() > max_bytes:
            return
        with TemporaryFile() as packed:
            body.seek(0)
            shutil.copyfileobj(body, packed)
            packed.seek(0)
            body.seek(0)
            body.truncate()
            try:
                with gzip.open(packed) as stream:
                    while body.tell() <= max_bytes and (piece := stream.read(_PIECE)):
                        body.write(piece)
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise ValueError("Not gzip") from error


class _Watchdog:
    """Ends an exchange that takes too long, gets no answer, or trickles.

    Enter `timeout`, then this. When the timeout fires, `cause` says why. It counts ticks of the
    event loop, because the crawler stops the loop while it parses and writes.
    """

    def __init__(self, max_seconds: float) -> None:
        self.timeout = asyncio.timeout(None)
        self.cause = "the connection timed out."
        self._max_seconds = max_seconds
        self._seconds = 0.0
        self._progress_at: float | None = None
        self._progress_bytes = 0

    def __enter__(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(TICK, self._tick)

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()

    def received(self, total: int) -> None:
        """The headers have come, and so many bytes of the body."""
        if self._progress_at is None or total - self._progress_bytes >= TRICKLE_BYTES:
            self._progress_at, self._progress_bytes = self._seconds, total

    def _tick(self) -> None:
        self._seconds += TICK
        if cause := self._overdue():
            self.cause = cause
            self.timeout.reschedule(0)
        else:
            self.__enter__()

    def _overdue(self) -> str:
        if self._progress_at is None:
            if self._seconds >= min(ANSWER_SECONDS, self._max_seconds):
                return f"no answer within {self._seconds:g} s."
        elif self._seconds - self._progress_at >= TRICKLE_SECONDS:
            return f"it came too slowly, under {TRICKLE_BYTES:,} bytes in {TRICKLE_SECONDS:g} s."
        elif self._seconds >= self._max_seconds:
            return f"it was not complete after {self._seconds:g} s."
        return ""


@dataclass(frozen=True, slots=True)
class Hop:
    """A request as it is sent, at first or after a redirect."""

    url: str
    method: str
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)


class _NotedRequest(aiohttp.ClientRequest):
    async def send(self, conn: Connection) -> aiohttp.ClientResponse:
        _ON_SENT.get()()
        return await super().send(conn)


class HttpClient:
    def __init__(self, credentials: Credentials | None, shared_room: asyncio.Semaphore) -> None:
        self._private_origin = origin_of(credentials.origin) if credentials else None
        self._own_proxy = credentials.proxy if credentials else None
        self._private_headers = _credential_headers(credentials) if credentials else {}
        self._answered: set[str] = set()
        self._rooms = asyncio.Semaphore(LARGE_AT_ONCE), shared_room
        self._in_room: WeakSet[asyncio.Task[object]] = WeakSet()
        self._connectors: dict[Proxy | None, aiohttp.TCPConnector] = {}
        self._sessions: dict[tuple[Proxy | None, bool], aiohttp.ClientSession] = {}
        # The private origin has its own: cookies ignore ports, and a renewed session is a secret.
        self._jars: dict[bool, aiohttp.CookieJar] = defaultdict(
            lambda: aiohttp.CookieJar(unsafe=True, quote_cookie=False)
        )

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()
        for connector in self._connectors.values():
            await connector.close()

    def cookies(self, url: str) -> dict[str, str]:
        """Those that servers have set for `url` and that its scripts may read."""
        jar = self._jars[origin_of(url) == self._private_origin]
        hidden = {cookie.key for cookie in jar if cookie["httponly"]}
        sent = jar.filter_cookies(URL(url, encoded=True))
        return {name: cookie.value for name, cookie in sent.items() if name not in hidden}

    def cookie_lines(self, url: str) -> list[str]:
        """All cookies of its host, as `set_cookies` takes them."""
        host, lines = URL(url).raw_host, []
        for cookie in self._jars[origin_of(url) == self._private_origin]:
            if f".{host}".endswith(f".{cookie['domain']}"):
                parts = [f"{cookie.key}={cookie.coded_value}", f"Path={cookie['path']}"]
                parts += [f"Domain={cookie['domain']}"] * (cookie["domain"] != host)
                parts += [flag for flag in ("Secure", "HttpOnly") if cookie[flag.lower()]]
                lines.append("; ".join(parts))
        return lines

    def set_cookies(self, url: str, lines: Sequence[str]) -> None:
        """As if `url` had sent these Set-Cookie headers."""
        jar = self._jars[origin_of(url) == self._private_origin]
        jar.update_cookies_from_headers(lines, URL(url, encoded=True))

    async def exchange(
        self, hop: Hop, request: Request, on_sent: Callable[[], None], *, truncate: bool
    ) -> Response:
        """Only a 2xx answer has a body. With `truncate`, one that is too large is cut short."""
        _ON_SENT.set(on_sent)
        watchdog = _Watchdog(request.max_seconds)
        with SpooledTemporaryFile(_SPOOLED_BYTES) as spool:
            try:
                async with watchdog.timeout:
                    with watchdog:
                        async with await self._send(hop) as reply:
                            if 200 <= reply.status < 300:
                                await _read(reply, spool, request.max_bytes, watchdog, truncate)
            except TimeoutError:
                raise failure(hop.url, "timeout", watchdog.cause) from None
            except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
                raise network_failure(hop.url, error) from error
            if request.waits_for_room and spool.tell() > LARGE_BYTES:
                await self._take_room()
            spool.seek(0)
            body = spool.read()
        headers = {name.lower(): value for name, value in reply.headers.items()}
        if "x-robots-tag" in headers:  # the one list among those we read, often sent line by line
            headers["x-robots-tag"] = ", ".join(reply.headers.getall("x-robots-tag"))
        return Response(hop.url, reply.status, headers, body)

    async def _take_room(self) -> None:
        """Wait for a slot for a large body. It is held until the calling task ends."""
        task = asyncio.current_task()
        if task and task not in self._in_room:
            self._in_room.add(task)
            for room in self._rooms:
                await _hold_until_done(room, task)

    async def _send(self, hop: Hop) -> aiohttp.ClientResponse:
        origin, url = origin_of(hop.url), URL(hop.url, encoded=True)
        private = origin == self._private_origin
        proxy = self._own_proxy or operators_proxy(url.scheme, url.raw_host or "", url.port or 0)
        http_proxy = proxy if proxy and not proxy.is_socks else None
        needs_tls = url.scheme == "https" or (proxy and proxy.scheme == "https")
        # aiohttp itself repeats a GET once when a kept-alive connection turns out to be closed.
        may_repeat = hop.method == "POST" and origin in self._answered
        while True:
            try:
                reply = await self._session(proxy, private=private).request(
                    hop.method,
                    url,
                    # Not among the session's own headers, which aiohttp also sends to a proxy.
                    headers={**self._private_headers, **hop.headers} if private else hop.headers,
                    data=hop.body or None,
                    allow_redirects=False,
                    ssl=client_context() if needs_tls else True,
                    proxy=http_proxy.url if http_proxy else None,
                )
            except aiohttp.ClientHttpProxyError as error:
                raise proxy_refusal(hop.url, str(proxy), error.status) from None
            except _DROPPED as error:
                if not may_repeat or isinstance(error, aiohttp.ClientConnectorError):
                    raise
                may_repeat = False
            else:
                if http_proxy and reply.status == 407:
                    reply.close()
                    raise proxy_refusal(hop.url, str(proxy), reply.status)
                self._answered.add(origin)
                return reply

    def _session(self, proxy: Proxy | None, *, private: bool) -> aiohttp.ClientSession:
        if proxy not in self._connectors:
            self._connectors[proxy] = new_connector(proxy)
        if (proxy, private) not in self._sessions:
            connector, jar = self._connectors[proxy], self._jars[private]
            self._sessions[proxy, private] = _new_session(connector, jar)
        return self._sessions[proxy, private]


async def _hold_until_done(room: asyncio.Semaphore, task: asyncio.Task[object]) -> None:
    await room.acquire()
    task.add_done_callback(lambda _: room.release())


def _new_session(connector: aiohttp.TCPConnector, jar: aiohttp.CookieJar) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector,
        connector_owner=False,
        headers={"User-Agent": USER_AGENT, "Accept-Encoding": _ENCODINGS},
        cookie_jar=jar,
        request_class=_NotedRequest,
        timeout=aiohttp.ClientTimeout(),
        trust_env=False,
        max_line_size=MAX_HEADER_BYTES,
        max_field_size=MAX_HEADER_BYTES,
        max_headers=MAX_HEADERS,
    )


async def _read(
    reply: aiohttp.ClientResponse,
    body: IO[bytes],
    max_bytes: int,
    watchdog: _Watchdog,
    truncate: bool,
) -> None:
    """aiohttp unpacks a compressed body piece by piece, so the cap holds for what it grows to."""
    size = 0
    too_large = not truncate and (reply.content_length or 0) > max_bytes
    watchdog.received(0)
    while not too_large and (chunk := await reply.content.readany()):
        try:
            size += body.write(chunk)
        except OSError as error:
            cause = f"it cannot be kept in the temporary folder ({error.strerror})."
            raise failure(str(reply.url), "too-large", cause) from error
        watchdog.received(size)
        too_large = size > max_bytes
    if not too_large:
        try:
            _gunzip(body, reply.headers.get("Content-Encoding", ""), max_bytes)
        except ValueError as error:
            raise failure(str(reply.url), "protocol", BROKEN_COMPRESSION) from error
        too_large = body.tell() > max_bytes
    if too_large:
        reply.close()
        if not truncate:
            unpacked = " when unpacked" if "Content-Encoding" in reply.headers else ""
            cause = f"it is larger than {spelled_size(max_bytes)}{unpacked}."
            raise failure(str(reply.url), "too-large", cause)


def sendable(headers: Mapping[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or _UNSENDABLE.search(value.strip()):
            raise BadInputError(
                f"The header {name[:40]!r} cannot be sent: its name must be one word, "
                "and its value one line of text."
            )
    return {
        name.title(): value.strip()
        for name, value in headers.items()
        if name.lower() not in _OWN_HEADERS
    }


def _credential_headers(credentials: Credentials) -> dict[str, str]:
    headers = sendable(credentials.headers)
    if credentials.basic:
        headers["Authorization"] = (
            "Basic " + b64encode(":".join(credentials.basic).encode()).decode()
        )
    cookies = [f"{name}={value}" for name, value in credentials.cookies.items()]
    if cookies:
        headers["Cookie"] = "; ".join(filter(None, [headers.get("Cookie"), *cookies]))
    return sendable(headers)
