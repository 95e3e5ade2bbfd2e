"""The end of a crawl: noting unread and moved pages, learning paths, and the user's notices."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice

from django.db.models import Count, Q
from django.utils import timezone

from aigents_lib.batches import batches
from aigents_lib.prepared import fetch, has_rows, update_rows
from crawling.crawler.crawler import Crawler
from crawling.crawler.planner import CrawlPlanner
from crawling.crawler.sitemaps import MOST_SITEMAPS
from crawling.crawler.traps import DEAD_RUN, FLOOD
from crawling.crawler.write_buffer import note_listed
from crawling.leads.order import ORDINARY_PAGES, generate, ordinary_pages
from crawling.models import Schedule
from crawling.paths import learner
from crawling.paths.graph import LinkGraph
from crawling.paths.models import CHANGES
from crawling.steps.crawls import limit_reached
from crawling.translators import limits
from search.models import Page, Source
from search.news.backfill import mark_behind
from search.pages import PageStore

# How long an article that never answered is tried, once its feed has dropped it.
ARTICLE_PATIENCE = timedelta(weeks=1)
_TITLES = Page.objects.values_list("title", flat=True)
_DEPTHS = Page.objects.values_list("url", "depth")
_TROUBLED = Page.objects.exclude(error="")
_NEVER_READ = _TROUBLED.filter(gone=False, text_hash=0).values_list("url", "error")
_TO_RETRY = ORDINARY_PAGES.filter(Q(gone=False) | Q(listed=True)).exclude(error="")
_TO_RETRY_ROWS = _TO_RETRY.values_list("url", "gone")


def conclude(crawler: Crawler, store: PageStore) -> None:
    """The caller holds the transaction."""
    planner, source = crawler.planner, store.source
    notes, visits = planner.notes, planner.frontier.visits
    if not notes.reached:
        store.settle()
        return
    unread = list(_unread(planner))[: crawler.config.max_pages]
    store.note_unread(unread)
    note_listed(store, [url for url, _ in unread if visits[url].listed])
    # Those that were stored before an item led to them.
    known = crawler.config.known
    note_listed(
        store, [url for url in known if url in visits and visits[url].listed > known[url].listed]
    )
    if crawler.crawl.changed and not crawler.config.first:
        _note_moves(planner, store)
    for title in fetch(_TITLES, source=source.pk, url=notes.reached):
        if title and title != source.title:
            untitled = {"title": ""} if notes.borrowed else {}
            update_rows(Source, {"pk": source.pk, **untitled}, title=title)
    if notes.from_feed:
        _drop_lost_articles(planner, store)
    else:
        graph = LinkGraph(source.pk, source.url, planner.bounds.scope.locate)
        tried = {url for url, visit in visits.items() if visit.state in ("read", "missing")}
        topics = learner.topics_of(store.subscribers)
        studied = [topic for topic in topics if topic == CHANGES or topic in crawler.config.topics]
        learner.learn(source, graph, studied, {**notes.matched, CHANGES: notes.changed}, tried)
        learner.forget_other_topics(source, topics)
        if crawler.config.full:
            _settle_depths(graph, source)
        generate(source, graph, always=crawler.config.full)
    store.finish()


def failing_pages(crawler: Crawler) -> dict[str, int]:
    """For each page that is to be tried again, the checks since it first failed."""
    visits, before = crawler.planner.frontier.visits, crawler.config.failing
    return {
        url: before.get(url, 0) + 1
        for url, gone in fetch(_TO_RETRY_ROWS, source=crawler.crawl.source_id)
        if not gone or (url in visits and visits[url].listed)
    }


def drops_addresses(crawler: Crawler) -> bool:
    """Whether it has met more unread pages than are kept for later crawls."""
    return any(islice(_unread(crawler.planner), crawler.config.max_pages, None))


def is_behind_sitemaps(crawler: Crawler) -> bool:
    """Whether the sitemaps may still name old pages of which nothing is stored."""
    config, planner = crawler.config, crawler.planner
    is_cut_short = not planner.notes.stage or any(
        visit.kind == "sitemap" and visit.state in ("waiting", "flying")
        for visit in planner.frontier.visits.values()
    )
    has_backlog = bool(config.first or config.widened_from or config.behind_sitemaps)
    return (is_cut_short and has_backlog) or drops_addresses(crawler)


def read_whole_at(crawler: Crawler) -> datetime | None:
    """The time since which every page has been asked for. None if some never was."""
    planner, oldest = crawler.planner, crawler.crawl.started_at
    if any(_unread(planner)):
        return None
    for url in crawler.config.by_age:
        page, visit = crawler.config.known[url], planner.frontier.visits.get(url)
        was_asked = visit is not None and visit.state not in ("waiting", "flying")
        if not (was_asked or page.error or planner.is_done_with(page)) and planner.reaches(url):
            if page.checked_at is None:
                return None
            oldest = min(oldest, page.checked_at)
    return oldest


def is_lone_request(crawler: Crawler, schedule: Schedule) -> bool:
    """Whether the next crawl would ask only for the start page, if that has not changed."""
    config, notes, frontier = crawler.config, crawler.planner.notes, crawler.planner.frontier
    is_page = config.depth == 0 and frontier.taken == 1 and len(config.by_age) <= 1
    # A source of one's own may have credentials, regions or leads.
    is_plain = schedule.source.owner_id is None and not (notes.borrowed or notes.former)
    has_trouble = crawler.fatal or schedule.notice or schedule.notes["failing"]
    has_trouble = has_trouble or any(
        v.state in ("missing", "failed") for v in frontier.visits.values()
    )
    is_done = not (has_trouble or frontier.waiting or crawler.has_deferred)
    return (notes.from_feed or is_page) and is_plain and is_done and notes.home == notes.reached


def notices(crawler: Crawler, *, out_of_time: bool) -> tuple[str, str]:
    """The site's notice, which makes its status "partial", and the crawl's, which says more."""
    problems = [
        _limits_reached(crawler, out_of_time=out_of_time),
        _pages_failing(crawler.crawl.source_id),
        _sitemaps_failing(crawler),
        _sitemaps_cut(crawler),
        _floods_left(crawler),
        crawler.lead_runner.notice,
        limit_reached(crawler.config.credentials, crawler.crawl.source_id),
    ]
    remarks = [_actions_avoided(crawler)]
    if crawler.planner.notes.too_deep:
        remarks.append(f"Links past the depth limit of {crawler.config.depth} were not followed.")
    return " ".join(filter(None, problems)), " ".join(filter(None, problems + remarks))


def _limits_reached(crawler: Crawler, *, out_of_time: bool) -> str:
    left = crawler.planner.frontier.waiting
    if not left or not (out_of_time or crawler.out_of_pages):
        return ""
    limit = "time limit" if out_of_time else f"limit of {crawler.config.max_pages:,} pages"
    return f"The crawl stopped at its {limit}, with {left:,} still unread. The next one reads on."


def _pages_failing(source_id: int) -> str:
    if not has_rows(_TROUBLED, source=source_id, gone=False):
        return ""
    failing = _TROUBLED.filter(source=source_id, gone=False)
    errors = list(failing.order_by("-checked_at").values_list("error", flat=True)[:3])
    if len(errors) <= 1:
        return "".join(errors)
    return f"{failing.count():,} pages could not be read, among them: " + " ".join(errors)


def _sitemaps_failing(crawler: Crawler) -> str:
    errors = [each["error"] for each in crawler.planner.notes.sitemaps.values() if "error" in each]
    if not errors:
        return ""
    what = f"{len(errors):,} sitemaps were" if errors[1:] else "A sitemap was"
    return f"{what} passed over. {' '.join(errors[:3])}"


def _sitemaps_cut(crawler: Crawler) -> str:
    notes = crawler.planner.notes
    cut = [url for url, each in notes.sitemaps.items() if each.get("cut")]
    told = [f"Only the first {limits.SITEMAP_URLS:,} addresses of {url} were read." for url in cut]
    if notes.too_many_sitemaps:
        told.insert(0, f"Only the first {MOST_SITEMAPS:,} sitemaps were read.")
    return " ".join(told[:3])


def _floods_left(crawler: Crawler) -> str:
    return " ".join(
        f"{DEAD_RUN} links like {shape} in a row led nowhere, so the rest were not followed."
        for shape in crawler.planner.traps.floods()[:3]
    )


def _actions_avoided(crawler: Crawler) -> str:
    # A query may hold a token.
    urls = dict.fromkeys(url.partition("?")[0] for url in crawler.planner.notes.avoided)
    if not urls:
        return ""
    return (
        f"Links that may sign you out or delete something were not followed: {', '.join(urls)}. "
        "To read such a page, add it as a site."
    )


def _unread(planner: CrawlPlanner) -> Iterator[tuple[str, int]]:
    for url, visit in planner.frontier.visits.items():
        pending = visit.state in ("waiting", "flying") and visit.kind == "page"
        open_flood = visit.trap.startswith(FLOOD) and not planner.traps.is_closed(visit.trap)
        if pending and url not in planner.config.known and (open_flood or not visit.trap):
            yield url, visit.depth


def _drop_lost_articles(planner: CrawlPlanner, store: PageStore) -> None:
    long_ago = timezone.now() - ARTICLE_PATIENCE
    for url, error in fetch(_NEVER_READ, source=store.source.pk, first_seen_at__lt=long_ago):
        if not (url in planner.frontier.visits and planner.frontier.visits[url].listed):
            store.mark_gone([url], error)


def _note_moves(planner: CrawlPlanner, store: PageStore) -> None:
    """A page that nothing links to any more, and whose text has turned up elsewhere, has moved."""
    pages = ordinary_pages(store.source).readable()
    twins = pages.values("text_hash").annotate(count=Count("pk")).filter(count__gt=1)
    rows = pages.filter(text_hash__in=twins.values("text_hash")).order_by("pk")
    by_text = defaultdict(list)
    for text_hash, url in rows.values_list("text_hash", "url"):
        by_text[text_hash].append(url)
    visits = planner.frontier.visits
    for *older, newest in by_text.values():
        if newest in visits and newest not in planner.config.known:
            for url in older:
                if url not in visits:
                    store.mark_gone([url], moved_to=newest)


def _settle_depths(graph: LinkGraph, source: Source) -> None:
    """Correct the depths: a best-first crawl may reach a page by a longer way than the shortest."""
    pages = Page.objects.filter(source=source)
    stored, corrected = dict(fetch(_DEPTHS, source=source.pk)), 0
    for depth, urls in graph.depths():
        for some in batches(url for url in urls if stored.get(url, 0) > depth):
            corrected += pages.filter(url__in=some, depth__gt=depth).update(depth=depth)
    if corrected:
        mark_behind(source.subscriptions.exclude(depth=None))
