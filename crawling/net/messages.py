"""The fetcher's requests, responses and errors. It does not import aiohttp."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from aigents_lib.errors import WorkFailedError
from crawling.net.proxies import Proxy
from crawling.net.steps import Step

MAX_BYTES = 32 * 2**20
MAX_SECONDS = 120.0

FailureKind = Literal[
    "address",  # refused by the address rule
    "robots",  # forbidden by robots.txt
    "dns",
    "connect",
    "tls",
    "timeout",
    "too-large",
    "redirect",
    "off-site",  # `may_redirect` said no
    "status",
    "busy",  # 429 or 503
    "protocol",
    "step",  # one of the site's steps in the browser
]


@dataclass(slots=True)
class TrafficCounter:
    """What this process has fetched. A job's share is the difference between two readings."""

    answers: int = 0
    size: int = 0

    def count(self, body: bytes) -> None:
        self.answers += 1
        self.size += len(body)


TRAFFIC = TrafficCounter()


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    method: str = "GET"
    # A form's fields: the body of a POST, or added to the query of a GET.
    data: tuple[tuple[str, str], ...] = ()
    etag: str = ""
    last_modified: str = ""
    max_bytes: int = MAX_BYTES
    obey_robots: bool = True
    # Fetch this address, and where it has moved for good, even if robots.txt forbids it.
    as_feed_reader: bool = False
    may_redirect: Callable[[str], bool] | None = None
    # Sent to the origin of `url` only.
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    # Instead of `data`, with its Content-Type among the headers.
    body: bytes = field(default=b"", repr=False)
    # The encoding of the page that holds the form.
    charset: str = "utf-8"
    # For each exchange with the server; waiting for the host's turn does not count.
    max_seconds: float = MAX_SECONDS
    # Off for what is not crawling, such as a webhook: it does not wait for the host's turn.
    paced: bool = True
    # For a task that ends with its page: a large body stays on disk while others are being read.
    waits_for_room: bool = False


@dataclass(frozen=True, slots=True)
class Response:
    """The fetcher returns only a 2xx or 304. The names of the headers are in lower case."""

    url: str
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: bytes = field(default=b"", repr=False)
    # The whole header, with its charset.
    content_type: str = ""
    etag: str = ""
    last_modified: str = ""
    # The address that gave the first temporary redirect on the way here.
    borrowed_by: str = ""
    # It was fetched `as_feed_reader`, against robots.txt.
    forbidden: bool = False
    # It is the page that a site's steps ended on, and so is drawn already.
    after_steps: bool = False


@dataclass(frozen=True, slots=True)
class Credentials:
    """A user's secrets for one origin. No other origin ever gets them."""

    origin: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    cookies: Mapping[str, str] = field(default_factory=dict, repr=False)
    basic: tuple[str, str] | None = field(default=None, repr=False)
    # For all requests, to any origin, in the place of the operator's.
    proxy: Proxy | None = None
    # Taken in the browser before anything is read, on the start page, which has these addresses.
    steps: tuple[Step, ...] = ()
    entrances: tuple[str, ...] = ()


class FetchError(WorkFailedError):
    """`url` is the address that failed, or where an "off-site" redirect leads."""

    def __init__(
        self,
        message: str,
        kind: FailureKind = "protocol",
        url: str = "",
        status: int | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.url = url
        self.status = status
        self.retry_after = retry_after


def spelled_duration(seconds: float) -> str:
    if seconds >= 2 * 3600:
        return f"{seconds / 3600:.0f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds >= 120 else f"{round(seconds, 1):g} s"
