"""Fetches images, and stores their thumbnails or why there is none."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from aigents_lib.errors import WorkFailedError
from crawling.images.models import CachedImage
from crawling.images.thumbnails import ACCEPT, Thumbnail, UnusableImageError, thumbnail
from crawling.leads.access import proxy_of
from crawling.leads.models import Access
from crawling.net.fetcher import Fetcher
from crawling.net.messages import Credentials, FetchError, Request
from crawling.net.proxies import Proxy
from search.models import Finding, Page

MAX_BYTES = 20 * 2**20
AT_ONCE = 4
BATCH_SECONDS = 60.0
IMAGE_SECONDS = 20.0
READER_SECONDS = 8.0
RETRY_PAUSES = (timedelta(minutes=10), timedelta(hours=2), timedelta(days=1))

_PASSING_KINDS = {"dns", "connect", "timeout", "busy"}

Outcome = Thumbnail | FetchError | UnusableImageError


def fetch_batch(images: list[CachedImage], seconds: float | None = None) -> None:
    """Images that are not fetched in time stay due."""
    shown = Finding.objects.filter(image_url__in=[image.url for image in images]).order_by()
    # A finding that has lost its site no longer tells which proxy to take.
    urls = list(set(shown.exclude(subscription=None).values_list("image_url", flat=True)))
    outcomes = _fetch(urls, _proxied(urls), seconds or BATCH_SECONDS, paced=True)
    for image in images:
        if image.url not in urls:
            _leave_to_readers(image)
        elif image.url in outcomes:
            _record(image, outcomes[image.url])
        else:
            # To the back of the queue, or one slow host would keep all others waiting.
            _unfilled(image).update(due_at=timezone.now() - RETRY_PAUSES[-1])


def fetch_for_reader(image: CachedImage, page_id: int | None) -> None:
    """A person is waiting, so it goes out at once, as it would from their browser."""
    accesses = _proxied([image.url])
    if page_id is not None:
        source = Page.objects.filter(pk=page_id).values_list("source", flat=True).first()
        if source is None and not accesses:
            _leave_to_readers(image)
            return
        if own := Access.objects.filter(site__source=source).exclude(proxy="").first():
            accesses[image.url] = own
    outcomes = _fetch([image.url], accesses, READER_SECONDS, paced=False)
    late = FetchError(f"The image did not come within {READER_SECONDS:g} s.", "timeout")
    _record(image, outcomes.get(image.url, late))


def _leave_to_readers(image: CachedImage) -> None:
    """Drop the row, so that the image is fetched only when someone asks to see it."""
    _unfilled(image).delete()


def _fetch(
    urls: list[str], accesses: dict[str, Access], seconds: float, *, paced: bool
) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = {}
    routes: dict[Proxy | None, list[str]] = defaultdict(list)
    for url in urls:
        try:
            routes[proxy_of(accesses[url]) if url in accesses else None].append(url)
        except WorkFailedError as error:
            outcomes[url] = FetchError(str(error), "connect", url)

    async def download_all() -> list[dict[str, Outcome]]:
        each = (_download(some, proxy, seconds, paced=paced) for proxy, some in routes.items())
        return await asyncio.gather(*each)

    for downloaded in asyncio.run(download_all()):
        outcomes |= downloaded
    return outcomes


def _proxied(urls: list[str]) -> dict[str, Access]:
    """The images that a finding of a site with a proxy shows."""
    accesses = Access.objects.exclude(proxy="").in_bulk()
    shown = Finding.objects.filter(image_url__in=urls, subscription__in=accesses).order_by()
    return {url: accesses[site] for url, site in shown.values_list("image_url", "subscription")}


async def _download(
    urls: list[str], proxy: Proxy | None, seconds: float, *, paced: bool
) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = {}
    waiting = iter(urls)

    async def work(fetcher: Fetcher) -> None:
        for url in waiting:
            request = Request(
                url,
                max_bytes=MAX_BYTES,
                headers=(("Accept", ACCEPT),),
                max_seconds=IMAGE_SECONDS,
                paced=paced,
            )
            try:
                outcomes[url] = thumbnail((await fetcher.fetch(request)).body)
            except (FetchError, UnusableImageError) as error:
                outcomes[url] = error

    async with Fetcher(Credentials(urls[0], proxy=proxy) if proxy else None) as fetcher:
        workers = asyncio.gather(*(work(fetcher) for _ in range(AT_ONCE)))
        with suppress(TimeoutError):
            await asyncio.wait_for(workers, seconds)
    return outcomes


def _record(image: CachedImage, outcome: Outcome) -> None:
    now = timezone.now()
    if isinstance(outcome, Thumbnail):
        _unfilled(image).update(**outcome._asdict(), error="", due_at=None, tried_at=now)
        return
    pause = _pause_after(outcome, image.failures)
    _unfilled(image).update(
        error=str(outcome), failures=image.failures + 1, tried_at=now, due_at=pause and now + pause
    )


def _pause_after(error: Exception, earlier_failures: int) -> timedelta | None:
    """How long to wait before the next try. None if trying again soon would not help."""
    if not isinstance(error, FetchError) or earlier_failures >= len(RETRY_PAUSES):
        return None
    if error.kind in _PASSING_KINDS or (error.status or 0) >= 500:
        return max(RETRY_PAUSES[earlier_failures], timedelta(seconds=error.retry_after or 0))
    return None


def _unfilled(image: CachedImage) -> QuerySet[CachedImage]:
    """The row, if it has no copy yet: a job and a web request may fetch the same image."""
    return CachedImage.objects.filter(pk=image.pk, content_type="")
