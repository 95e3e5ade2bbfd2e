"""What sites are doing and have done, as the site list, a site's page and the admin show it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, Value, When
from django.utils import timezone

from aigents_lib.charts import Series
from crawling.images.models import CachedImage
from crawling.models import Crawl, Site
from crawling.notices.models import Notice

RECENT_CRAWLS = 30
RECENT_FINDINGS = 200
BULKY = ("source__schedule__notes", "source__schedule__crawl__state")
# A worker takes a due site within seconds. One that waits this long may have no worker at all.
OVERDUE = timedelta(minutes=10)

STATUSES = {
    "ok": "Up to date",
    "crawling": "Crawling",
    "waiting": "Waiting",
    "partial": "Partly read",
    "failing": "Failing",
    "paused": "Paused",
}


# `Site.status` in SQL, to filter and count by.
_STATUS = Case(
    When(paused=True, then=Value("paused")),
    When(source__schedule__crawl__isnull=False, then=Value("crawling")),
    When(source__schedule__failures__gt=0, then=Value("failing")),
    When(source__schedule__checked_at=None, then=Value("waiting")),
    When(
        Exists(Notice.objects.filter(site=OuterRef("pk"), dismissed=False)), then=Value("partial")
    ),
    When(source__schedule__notice="", then=Value("ok")),
    default=Value("partial"),
)


def in_status(sites: QuerySet[Site], status: str) -> QuerySet[Site]:
    return sites.alias(state=_STATUS).filter(state=status)


def count_statuses(sites: QuerySet[Site]) -> dict[str, int]:
    return dict(sites.annotate(state=_STATUS).order_by().values_list("state").annotate(Count("pk")))


def is_due(site: Site) -> bool:
    schedule = site.schedule
    return schedule.requested or (not site.paused and next_check(site) <= timezone.now())


def next_check(site: Site) -> datetime:
    """A check that was missed waits for the site's hours."""
    schedule, now = site.schedule, timezone.now()
    is_missed = schedule.due_at <= now and not schedule.requested
    return opening if is_missed and (opening := site.opening(now)) > now else schedule.due_at


def is_busy(site: Site) -> bool:
    return site.schedule.running or is_due(site)


def is_overdue(site: Site) -> bool:
    late = next_check(site) < timezone.now() - OVERDUE
    return late and site.status not in ("paused", "crawling")


def image_failures(site: Site) -> list[tuple[str, str]]:
    """The address of each image of its latest findings that is not shown, and why."""
    latest = site.findings.order_by("-pk").values("image_url")[:RECENT_FINDINGS]
    failed = CachedImage.objects.filter(url__in=latest).exclude(error="")
    return list(failed.order_by("-tried_at").values_list("url", "error"))


@dataclass(frozen=True)
class CrawlReport:
    crawl: Crawl
    findings: int


def recent_crawls(site: Site) -> list[CrawlReport]:
    """Newest first, each with the number of this user's findings made while it ran."""
    crawls = Crawl.objects.filter(source_id=site.source_id).defer("state")
    # Earlier crawls of a shared source would tell that someone else watches it.
    crawls = crawls.filter(Q(finished_at=None) | Q(finished_at__gte=site.created_at))
    recent = list(crawls.order_by("-started_at")[:RECENT_CRAWLS])
    if not recent:
        return []
    now = timezone.now()
    counts = site.findings.filter(found_at__gte=recent[-1].started_at).aggregate(
        **{
            f"in_{crawl.pk}": Count(
                "pk", filter=Q(found_at__range=(crawl.started_at, crawl.finished_at or now))
            )
            for crawl in recent
        }
    )
    return [CrawlReport(crawl, counts[f"in_{crawl.pk}"]) for crawl in recent]


def crawl_charts(reports: list[CrawlReport]) -> dict[str, Series]:
    """Two charts, since a few findings would vanish beside thousands of requests."""
    ordered = reports[::-1]
    return {
        "Requests in each crawl": {
            "Requests": [(report.crawl.started_at, report.crawl.requests) for report in ordered]
        },
        "Findings in each crawl": {
            "Findings": [(report.crawl.started_at, report.findings) for report in ordered]
        },
    }
