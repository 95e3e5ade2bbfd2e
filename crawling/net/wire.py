"""One HTTP exchange, under the address rule and the caps, with cookies and credentials."""

import asyncio
import re
import socket
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple
from weakref import WeakSet

import aiohttp
from aiohttp.abc import ResolveResult
from aiohttp.http import HttpProcessingError
from django.conf import settings
from yarl import URL

from crawling.net.addresses import refusal
from crawling.net.failures import failure, network_failure, spelled_size
from crawling.net.locators import origin_of
from crawling.net.messages import Credentials, Request
from crawling.net.sockets import AddressRefusedError, check_address
from crawling.net.tls import client_context
from crawling.net.watchdog import Watchdog
from search.errors import BadInputError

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


@dataclass(frozen=True, slots=True)
class Hop:
    """A request as it is sent, at first or after a redirect."""

    url: str
    method: str
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


class Wire:
    def __init__(self, credentials: Credentials | None) -> None:
        self._private_origin = origin_of(credentials.origin) if credentials else None
        private_headers = _credential_headers(credentials) if credentials else {}
        self._answered: set[str] = set()
        self._room = asyncio.Semaphore(LARGE_AT_ONCE)
        self._in_room: WeakSet[asyncio.Task[object]] = WeakSet()
        self._connector = aiohttp.TCPConnector(
            limit=0, resolver=_Resolver(), socket_factory=_checked_socket, ttl_dns_cache=300
        )
        self._public = self._new_session({})
        # A jar of its own, as cookies ignore ports and a renewed session is a credential too.
        self._private = self._new_session(private_headers)

    async def close(self) -> None:
        await self._public.close()
        await self._private.close()
        await self._connector.close()

    def cookies(self, url: str) -> dict[str, str]:
        """Those that servers have set for `url` and that its scripts may read."""
        jar = self._session(url).cookie_jar
        hidden = {cookie.key for cookie in jar if cookie["httponly"]}
        sent = jar.filter_cookies(URL(url, encoded=True))
        return {name: cookie.value for name, cookie in sent.items() if name not in hidden}

    async def exchange(self, hop: Hop, request: Request, *, truncate: bool) -> Answer:
        """Only a 2xx answer has a body. With `truncate`, one that is too large is cut short."""
        watchdog = Watchdog(request.max_seconds)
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
        return Answer(reply.status, headers, body)

    async def _take_room(self) -> None:
        """Until the asking task ends, for that is how long it may hold the body."""
        task = asyncio.current_task()
        if task and task not in self._in_room:
            await self._room.acquire()
            self._in_room.add(task)
            task.add_done_callback(lambda _: self._room.release())

    async def _send(self, hop: Hop) -> aiohttp.ClientResponse:
        origin = origin_of(hop.url)
        # aiohttp itself repeats a GET once when a kept-alive connection turns out to be closed.
        may_repeat = hop.method == "POST" and origin in self._answered
        while True:
            try:
                reply = await self._session(hop.url).request(
                    hop.method,
                    URL(hop.url, encoded=True),
                    headers=hop.headers,
                    data=hop.body or None,
                    allow_redirects=False,
                    ssl=client_context() if origin.startswith("https:") else True,
                )
            except _DROPPED as error:
                if not may_repeat or isinstance(error, aiohttp.ClientConnectorError):
                    raise
                may_repeat = False
            else:
                self._answered.add(origin)
                return reply

    def _session(self, url: str) -> aiohttp.ClientSession:
        return self._private if origin_of(url) == self._private_origin else self._public

    def _new_session(self, headers: Mapping[str, str]) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=self._connector,
            connector_owner=False,
            headers={"User-Agent": USER_AGENT, "Accept-Encoding": _ENCODINGS, **headers},
            cookie_jar=aiohttp.CookieJar(unsafe=True, quote_cookie=False),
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
    watchdog: Watchdog,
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


class _Resolver(aiohttp.ThreadedResolver):
    """Leaves out refused addresses, so that an error is about one that was really tried."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await super().resolve(host, port, family)
        allowed = [each for each in found if not refusal(each["host"], settings.ALLOW_NETWORKS)]
        if not allowed:
            first = min(found, key=lambda each: each["family"])
            raise AddressRefusedError(refusal(first["host"], settings.ALLOW_NETWORKS))
        return allowed


def _checked_socket(info: aiohttp.AddrInfoType) -> socket.socket:
    family, kind, protocol, _, address = info
    check_address(str(address[0]))
    return socket.socket(family, kind, protocol)
