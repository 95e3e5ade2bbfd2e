"""Keeping a site's generated leads, and cutting them at a user's threshold."""

from aigents_lib.errors import BadInputError
from aigents_lib.prepared import fetch
from crawling.leads.cover import above, lead_order
from crawling.leads.models import Access, LeadOrder
from crawling.models import Site
from crawling.paths.graph import LinkGraph
from search.models import Page, PageQuerySet, Source, Subscription

MOST_THRESHOLD = 100_000
_DRIFT = 0.05
# Without the pages of results, whose addresses have a fragment.
ORDINARY_PAGES = Page.objects.exclude(url__contains="#")
_READABLE = ORDINARY_PAGES.readable().values_list("url", flat=True)
_SIZE = LeadOrder.objects.values_list("pages", flat=True)
_THRESHOLDS = Access.objects.values_list("threshold", flat=True)
_WATCHERS = Subscription.objects.values_list("pk")


def ordinary_pages(source: Source) -> PageQuerySet:
    return ORDINARY_PAGES.filter(source=source)


def generate(source: Source, graph: LinkGraph, *, always: bool) -> None:
    """It reads every page's links, so it waits until the number of pages has changed enough."""
    urls, before = fetch(_READABLE, source=source.pk), fetch(_SIZE, source=source.pk)
    if before and not always and abs(len(urls) - before[0]) <= _DRIFT * before[0]:
        return
    links = {url: graph.targets_of(url) for url in urls}
    order = LeadOrder(source=source, rows=lead_order(links), pages=len(links))
    order.save(force_insert=not before)


def leads_to_follow(source: Source) -> list[str]:
    if not (orders := fetch(LeadOrder.objects, source=source.pk)):
        return []
    threshold = max(fetch(_THRESHOLDS, site__source=source.pk), default=1)
    shared = threshold > 1 and len(fetch(_WATCHERS, source=source.pk)) > 1
    return [lead.url for lead in above(orders[0].leads, 1 if shared else threshold)]


def set_threshold(site: Site, threshold: int) -> None:
    if not 1 <= threshold <= MOST_THRESHOLD:
        raise BadInputError(f"The threshold φ must be between 1 and {MOST_THRESHOLD:,}.")
    Access.objects.update_or_create(site=site, defaults={"threshold": threshold})
