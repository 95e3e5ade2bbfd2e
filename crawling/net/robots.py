"""robots.txt by RFC 9309: what it allows, and how long a copy of it is trusted."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from time import monotonic

from django.utils import timezone

from aigents_lib.encoding import decode_unicode
from crawling.net.failures import failure
from crawling.net.messages import FetchError, Request, Response
from crawling.net.models import RobotsCopy
from crawling.net.queries import Queries
from crawling.net.urlnorm import normalise, origin_of

PRODUCT_TOKEN = "aigents"
MAX_BYTES = 512 * 1024
MAX_CRAWL_DELAY = 60.0
TRUSTED_SECONDS = 3600.0
# A refusal or a failure is checked again soon: the user may be mending their own site.
RECHECK_SECONDS = 60.0

# With the misspellings and the missing colon that Protego forgives.
_RECORD = re.compile(
    r"\s*(?:(?P<agent>user[- ]?agent)|allow|di[sa]{1,3}ll?[oa]w|crawl[- ]delay|site-?maps?)"
    r"(?:\s*:|\s)\s*(?P<token>[\w*-]*)",
    re.IGNORECASE,
)


class RobotsRules:
    def __init__(self, body: bytes) -> None:
        self.crawl_delay = 0.0
        self.sitemaps: list[str] = []
        self._parsed = None
        if body:
            from protego import Protego

            self._parsed = Protego.parse("\n".join(_records(_text(body))))
            self.crawl_delay = min(self._parsed.crawl_delay(PRODUCT_TOKEN) or 0, MAX_CRAWL_DELAY)
            self.sitemaps = list(self._parsed.sitemaps)

    def allows(self, url: str) -> bool:
        return self._parsed is None or self._parsed.can_fetch(url, PRODUCT_TOKEN)


def _text(body: bytes) -> str:
    text = decode_unicode(body[:MAX_BYTES]).replace("\r", "\n")
    # Half a rule would forbid or allow more than the whole one.
    return text.rpartition("\n")[0] if len(body) > MAX_BYTES else text


def _records(text: str) -> Iterator[str]:
    """The lines that we obey, in a form that Protego reads as the RFC does.

    It would end a group at an unknown line, end a line at U+2028 or a form feed, take a group
    for "AI" as ours and one for "Aigents/1.0" as another's, and copy each rule for each agent.
    """
    for line in text.split("\n"):
        if record := _RECORD.match(line):
            if record["agent"]:
                token = record["token"].lower()
                token = token.rstrip("*") or token[:1]
                line = f"user-agent: {token if token in (PRODUCT_TOKEN, '*') else 'other'}"
            yield "".join(line.splitlines())


@dataclass(frozen=True)
class _Copy:
    outcome: RobotsRules | FetchError
    fetched_at: float


@dataclass
class RobotsCache:
    """One origin's copy."""

    copy: _Copy | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Robots:
    """Each origin's rules, downloaded once however many requests wait for them."""

    def __init__(
        self,
        download: Callable[[Request], Awaitable[Response]],
        queries: Queries | None,
        shared: MutableMapping[str, RobotsCache],
    ) -> None:
        self._download = download
        self._queries = queries
        self._shared = shared
        self._used: dict[str, RobotsCache] = {}

    async def admit(self, url: str, request: Request) -> RobotsRules:
        """The rules that allow `url`, to which `request` has led. Raises if they do not."""
        rules = await self._rules(url, request, TRUSTED_SECONDS)
        if not rules.allows(url):
            rules = await self._rules(url, request, RECHECK_SECONDS)
            if not rules.allows(url):
                raise failure(url, "robots", "the site's robots.txt forbids it.")
        return rules

    async def sitemaps(self, url: str) -> list[str]:
        rules = await self._rules(url, Request(url), TRUSTED_SECONDS)
        found = (normalise(sitemap, origin_of(url)) for sitemap in rules.sitemaps)
        return list(dict.fromkeys(filter(None, found)))

    async def _rules(self, url: str, request: Request, max_age: float) -> RobotsRules:
        origin = origin_of(url)
        if origin not in self._used:
            self._used[origin] = self._shared.setdefault(origin, RobotsCache())
        cache = self._used[origin]
        async with cache.lock:
            copy = cache.copy
            if copy and isinstance(copy.outcome, FetchError):
                max_age = RECHECK_SECONDS
            if copy is None or monotonic() - copy.fetched_at > max_age:
                copy = cache.copy = await self._copy(origin, request, max_age)
        if isinstance(copy.outcome, FetchError):
            error = copy.outcome
            raise FetchError(str(error), error.kind, url, error.status, error.retry_after)
        return copy.outcome

    async def _copy(self, origin: str, request: Request, max_age: float) -> _Copy:
        stored = await self._queries.ask(_load, origin) if self._queries else None
        if stored and 0 <= stored[1] <= max_age:
            return _Copy(RobotsRules(stored[0]), monotonic() - stored[1])
        wanted = Request(f"{origin}/robots.txt", max_bytes=MAX_BYTES, obey_robots=False)
        try:
            wanted = replace(wanted, paced=request.paced, max_seconds=request.max_seconds)
            body = (await self._download(wanted)).body
        except FetchError as error:
            if not _means_no_rules(error):
                return _Copy(_explained(error), monotonic())
            body = b""
        if self._queries:
            await self._queries.ask(_store, (origin, body))
        return _Copy(RobotsRules(body), monotonic())


def _load(origins: Sequence[str]) -> list[tuple[bytes, float] | None]:
    """Each stored file, with its age in seconds."""
    rows = RobotsCopy.objects.filter(origin__in=origins).values_list("origin", "body", "fetched_at")
    now = timezone.now()
    found = {origin: (bytes(body), (now - at).total_seconds()) for origin, body, at in rows}
    return [found.get(origin) for origin in origins]


def _store(files: Sequence[tuple[str, bytes]]) -> list[None]:
    now = timezone.now()
    RobotsCopy.objects.bulk_create(
        [RobotsCopy(origin, body, now) for origin, body in sorted(dict(files).items())],
        update_conflicts=True,
        unique_fields=["origin"],
        update_fields=["body", "fetched_at"],
    )
    return [None] * len(files)


def _means_no_rules(error: FetchError) -> bool:
    """The RFC's "unavailable", as against "unreachable", which forbids everything."""
    return error.kind == "redirect" or (error.kind == "status" and (error.status or 0) < 500)


def _explained(error: FetchError) -> FetchError:
    if "/robots.txt" not in str(error):
        return error
    message = f"{error} A site is not read while its robots.txt fails."
    return FetchError(message, error.kind, error.url, error.status, error.retry_after)
