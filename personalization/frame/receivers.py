"""What the crawler's news means for hosts."""

from django.db.models import F
from django.utils import timezone

from crawling.models import Crawl
from personalization.frame.models import Host


def stop_offering(page_ids: list[int], **_: object) -> None:
    """A dead page is withdrawn at once, not at the next update. They all have one source."""
    Host.objects.filter(site__source__pages=page_ids[0]).update(revision=F("revision") + 1)


def consider_crawl(crawl: Crawl, **_: object) -> None:
    hosts = Host.objects.filter(site__source=crawl.source_id)
    hosts.update(revision=F("revision") + 1, triggers_due_at=timezone.now())
