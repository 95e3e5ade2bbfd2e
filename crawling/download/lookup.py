"""Reading given addresses once, many at a time, as a crawl would read them. Stores nothing."""

import asyncio
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from crawling.download.frames import MOST_NESTED, content_links
from crawling.download.loader import LoadOptions, PageLoader
from crawling.download.outcomes import LoadFailure
from crawling.download.session import DownloadSession
from crawling.net.messages import Credentials
from search.documents import Document, joined

PAGES_AHEAD = 48


def read_pages(
    urls: Iterable[str], options: LoadOptions, credentials: Credentials | None = None
) -> Iterator[Document | LoadFailure]:
    """One result for each address, in their order."""
    with DownloadSession[None, None](credentials) as session:
        loader, waiting = PageLoader(session, options), iter(urls)
        started: deque[asyncio.Task[Document | LoadFailure]] = deque()

        async def next_page() -> Document | LoadFailure | None:
            for url in islice(waiting, PAGES_AHEAD - len(started)):
                started.append(asyncio.create_task(_read(loader, url, ())))
            return await started.popleft() if started else None

        try:
            while page := session.wait_for(next_page()):
                yield page
        finally:
            for task in started:
                task.cancel()
            if started:
                session.wait_for(asyncio.wait(started))


async def _read(loader: PageLoader, url: str, holders: tuple[str, ...]) -> Document | LoadFailure:
    loaded = await loader.read(url, None)
    if isinstance(loaded, LoadFailure):
        return loaded
    page, holders = loaded.document, (*holders, loaded.url)
    assert page is not None  # nothing is stored, and nothing deferred
    for link in content_links(page, loaded.url) if len(holders) <= MOST_NESTED else ():
        if link.url in holders:
            continue
        content = await _read(loader, link.url, holders)
        if isinstance(content, LoadFailure):
            if link.rel == "refresh" or not page.main_text:
                return replace(content, why=f"{url}: Its content cannot be read. {content.why}")
        elif link.rel == "refresh":
            return content
        else:
            page = joined(page, content)
    return page
