"""Reading one address: a conditional request, then its translation."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace

from crawling.crawler.brief import Known
from crawling.net.fetcher import Fetcher
from crawling.net.messages import FetchError, Request, Response
from crawling.translators import TranslationError, is_heavy, translate
from crawling.translators.walls import wall
from search.documents import Document
from search.hashing import hash_bytes

_DEAD = (404, 410)
_SITE_TROUBLE = ("address", "dns", "connect", "tls", "timeout", "busy")


@dataclass(frozen=True, slots=True)
class Reading:
    url: str  # where the redirects ended
    document: Document | None  # None if it is the stored copy
    body_hash: int
    etag: str
    last_modified: str


@dataclass(frozen=True, slots=True)
class Miss:
    why: str
    gone: bool = False  # there is no such page, as opposed to a page that fails
    sitewide: bool = False  # other pages will probably fail alike
    retry_after: float | None = None


class PageReader:
    def __init__(self, fetcher: Fetcher, known: Callable[[str], Known | None]) -> None:
        self.fetcher = fetcher
        self._known = known

    async def read(self, url: str, may_redirect: Callable[[str], bool] | None) -> Reading | Miss:
        stored = self._readable(url)
        request = Request(url, may_redirect=may_redirect)
        if stored:
            request = replace(request, etag=stored.etag, last_modified=stored.last_modified)
        try:
            response = await self.fetcher.fetch(request)
        except FetchError as error:
            return _miss(error, was_good=stored is not None)
        return await self.understand(response)

    async def understand(self, response: Response) -> Reading | Miss:
        stored, body = self._readable(response.url), response.body
        body_hash = stored.body_hash if stored and response.status == 304 else hash_bytes(body)
        reading = Reading(response.url, None, body_hash, response.etag, response.last_modified)
        if stored and stored.body_hash == body_hash:
            return reading
        arguments = (body, response.url, response.content_type)
        try:
            if is_heavy(*arguments):
                document = await asyncio.to_thread(translate, *arguments)
            else:
                document = translate(*arguments)
        except TranslationError as error:
            return Miss(str(error))
        if why := wall(document, body):
            return Miss(f"{response.url}: {why}")
        return replace(reading, document=document)

    def _readable(self, url: str) -> Known | None:
        page = self._known(url)
        return page if page and page.readable else None


def _miss(error: FetchError, *, was_good: bool) -> Miss:
    status = error.status or 0
    # Most sites link to pages that are closed to visitors, which is no failure of theirs.
    closed = error.kind == "status" and 400 <= status < 500 and not was_good
    return Miss(
        str(error),
        gone=error.kind in ("robots", "off-site") or status in _DEAD or closed,
        sitewide=error.kind in _SITE_TROUBLE or status >= 500,
        retry_after=error.retry_after if error.kind == "busy" else None,
    )
