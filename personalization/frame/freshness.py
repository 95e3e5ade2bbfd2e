"""Whether the host needs a crawl: a random sample of its pages tells how much has changed."""

import random
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import Literal, NamedTuple

from django.utils import timezone

from aigents_lib.errors import WorkFailedError
from aigents_lib.hashing import hash_bytes
from crawling.crawler.runner import crawl_now
from crawling.download.loader import is_refusal
from crawling.download.outcomes import is_unlisted
from crawling.models import Crawl, Site
from crawling.net.fetcher import fetch_now
from crawling.net.messages import FetchError, Request
from crawling.net.urlnorm import origin_of
from crawling.translators import TranslationError, translate
from crawling.translators.wall_wording import DENIED
from crawling.translators.walls import wall
from personalization.frame.hosts import pages_of, restore_pins, site_of
from personalization.frame.mining.summaries import price_and_stock
from personalization.frame.models import Host
from personalization.frame.paths import PathIndex, folder_of, path_of
from search.models import Page
from search.news.changes import really_differs
from search.pages import PageStore

SAMPLE_SIZE = 40
CHANGED_ENOUGH = 0.05
# A shop of up to so many pages is crawled daily, since a sample misses a few changed prices.
SMALL_SHOP = 5000

Verdict = Literal["same", "changed", "repriced", "gone", "relisted", "unknown"]


class ChangeSample(NamedTuple):
    changed_share: float | None  # None if no page answered
    # A page is gone, relisted or repriced, or the start page, where new ones appear, has changed.
    urgent: bool

    @property
    def calls_for_crawl(self) -> bool:
        return self.urgent or (self.changed_share or 0) >= CHANGED_ENOUGH


def refresh(host: Host, progress: Callable[[str, int, int], None], *, force: bool = False) -> str:
    """Crawl here and now, since a sample would miss most deleted pages.

    Returns what the owner should be warned of.
    """

    def report(crawl: Crawl) -> None:
        progress("crawl", crawl.requests, crawl.requests + crawl.waiting)

    pages = pages_of(host).count()
    # On a new host the crawl goes first: it gives the pages their true depth.
    if pages:
        restore_pins(host, host.pinned)
        note_pinned_pages(host)
    if force:
        forget_validators(host)
    crawl = crawl_now(site_of(host), full=True, progress=report)
    if not pages and not crawl.error and note_pinned_pages(host):
        crawl = crawl_now(site_of(host), full=True, progress=report)
    if not pages_of(host).exists():
        raise WorkFailedError(crawl.error or f"{host.url} has no page that can be read.")
    return f"{crawl.error} The stored pages are used." if crawl.error else crawl.notice


def unchecked_notice(host: Host, since: datetime | None) -> str:
    """Why deleted pages may still be offered after a crawl that began `since`, or without one."""
    if since is None:
        return "The site was not crawled, so pages that were deleted lately may still be offered."
    pages = pages_of(host)
    if unchecked := pages.exclude(checked_at__gte=since, error="").count():
        return (
            f"The crawl could not check {unchecked:,} of {pages.count():,} pages. "
            "They are still offered, even if they were deleted."
        )
    return ""


def forget_validators(host: Host) -> None:
    """Make the next crawl unconditional, because a 304 may omit X-Robots-Tag."""
    pages_of(host).update(etag="", last_modified="")


def needs_crawl(host: Host) -> bool:
    site = Site.objects.get(pk=site_of(host).pk)
    unfinished = not site.baselined or site.schedule.running
    if note_pinned_pages(host) or unfinished:
        return True
    pages = pages_of(host)
    is_small_shop = pages.filter(card__price__gt="").exists() and pages.count() <= SMALL_SHOP
    return is_small_shop or take_sample(host).calls_for_crawl


def take_sample(host: Host) -> ChangeSample:
    """Compare some pages without storing them: that is left to the crawl, which follows links."""
    pages = pages_of(host)
    ids = list(pages.values_list("pk", flat=True))
    drawn = pages.filter(pk__in=random.sample(ids, min(SAMPLE_SIZE, len(ids))))
    verdicts = Counter(map(_compare, list(drawn)))
    answered = verdicts.total() - verdicts["unknown"]
    share = (answered - verdicts["same"]) / answered if answered else None
    Host.objects.filter(pk=host.pk).update(sampled_at=timezone.now(), changed_share=share)
    start = pages.order_by("depth", "pk").first()
    if verdicts["relisted"]:
        forget_validators(host)
    misleads = verdicts["gone"] or verdicts["relisted"] or verdicts["repriced"]
    return ChangeSample(share, bool(misleads or (start and _compare(start) == "changed")))


def note_pinned_pages(host: Host) -> int:
    """Tell the crawler of pinned pages that no link leads to.

    Pages that were only visited are never added, since their addresses may be private links.
    """
    if not host.pinned:
        return 0
    source = site_of(host).source
    known = PathIndex(map(path_of, source.pages.values_list("url", flat=True)))
    start = pages_of(host).order_by("depth", "pk").values_list("url", flat=True).first() or host.url
    folder = folder_of(host.url)
    new = [path for path in host.pinned if path.startswith(folder) and known.find(path) is None]
    PageStore(source).note_unread((origin_of(start) + path, 1) for path in new)
    return len(new)


def _compare(page: Page) -> Verdict:
    try:
        response = fetch_now(Request(page.url))
        if response.url != page.url:
            return "gone"
        if hash_bytes(response.body) == page.body_hash and is_unlisted(response) == page.noindex:
            return "same"
        document = translate(response.body, response.url, response.content_type)
    except FetchError as error:
        return "gone" if is_refusal(error) else "unknown"
    except TranslationError:
        return "unknown"
    if wall(document, response.body) == DENIED:
        return "gone"
    if (document.noindex or is_unlisted(response)) != page.noindex:
        return "relisted"
    if price_and_stock(document) != price_and_stock(page.document):
        return "repriced"
    return "changed" if really_differs(page.document, document) else "same"
