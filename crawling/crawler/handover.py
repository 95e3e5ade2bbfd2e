"""The first crawl of a site that has left a shared source, and has copies of its pages.

It reads the site twice. What is new when it is read as before is news. The second reading, with
the user's own settings, is a first look, so what only they bring to light is not. Since that
uses the copies up, a trial of those settings on the start page comes first.
"""

from dataclasses import replace

from aigents_lib.prepared import save_fields
from crawling.crawler.config import CrawlConfig
from crawling.crawler.crawler import Crawler
from crawling.leads.models import Lead
from crawling.models import Crawl, Schedule
from crawling.net.messages import Credentials
from crawling.regions.models import Region
from search.inheritance import forget_copies
from search.models import Page, Subscription
from search.pages import PageStore


def for_next_stage(config: CrawlConfig, schedule: Schedule, crawl: Crawl) -> CrawlConfig:
    if not schedule.notes.get("inherited"):
        return config
    own = {"site__source": schedule.pk}
    is_plain = config.browser and not (config.credentials or config.render)
    # Regions tell by themselves what they bring to light.
    if is_plain and Region.objects.filter(**own).exists() and not Lead.objects.filter(**own):
        return config
    if schedule.notes.get("tried_in") != crawl.pk:
        return replace(config, is_trial=True)
    # No request may pass the user's proxy by, even if that makes news of what only it is shown.
    given = config.credentials
    proxied = Credentials(given.origin, proxy=given.proxy) if given and given.proxy else None
    return replace(
        config, as_shared=True, credentials=proxied, render=False, browser=True, defers=False
    )


def end_stage(crawler: Crawler, store: PageStore, schedule: Schedule) -> None:
    """The caller holds the transaction."""
    crawl = crawler.crawl
    if crawler.passed_trial:
        schedule.notes["tried_in"] = crawl.pk
    else:
        store.settle()
        _use_up_copies(crawler)
        del schedule.notes["inherited"]
    save_fields(schedule, "notes")
    crawl.state, crawl.seconds, crawl.failed = b"", 0, 0
    save_fields(crawl, "state", "seconds", "failed")


def _use_up_copies(crawler: Crawler) -> None:
    """A page that could not be read keeps its copy, so that all that then differs is news: the
    new settings may be a repair."""
    crawl = crawler.crawl
    if crawler.planner.notes.reached == crawler.config.reached:
        pages = Page.objects.readable().filter(source=crawl.source_id)
        forget_copies(pages.filter(checked_at__gte=crawl.started_at, error=""))
        Subscription.objects.filter(source=crawl.source_id).update(baselined=False)
