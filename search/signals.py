"""Signals to the layers above. Each is sent inside the transaction that makes the change."""

from django.db.models import QuerySet
from django.dispatch import Signal

from search.models import Finding, Subscription, Topic

# source: Source; pages: list[tuple[Page, Document]], just saved, whether changed or not
pages_saved = Signal()

# page_ids: list[int], of pages that were deleted or moved at their source
pages_gone = Signal()

# page_ids: list[int], of pages that are kept, but were refused or now ask not to be listed
pages_withheld = Signal()

# subscriber: Subscriber; diffs: list[PageDiff], of the pages just tried for its news
pages_compared = Signal()

# findings: list[Finding], saved, of any number of users
findings_made = Signal()

# findings: QuerySet[Finding], about to be deleted; changes: dict, the update that saves one
findings_leaving = Signal()


def keep_checked_of_topic(topic: Topic) -> None:
    """Call just before deleting a topic, so that its checked findings outlive it."""
    findings_leaving.send(Finding, findings=topic.findings.all(), changes={"topic": None})
    findings_leaving.send(Finding, findings=topic.set_aside.all(), changes={"former_topic": None})


def keep_checked_of_site(site: Subscription, only: QuerySet[Finding] | None = None) -> None:
    """The same for a site. The link to the page goes too: others may go on crawling it."""
    changes: dict[str, object] = {"subscription": None, "page": None}
    if Subscription.objects.filter(pk=site.pk, source__private=True).exists():
        changes["private"] = True
    findings = site.findings.all() if only is None else only
    findings_leaving.send(Finding, findings=findings, changes=changes)


def keep_checked_of_sites(site_ids: list[int]) -> None:
    for private in (False, True):
        sites = Subscription.objects.filter(pk__in=site_ids, source__private=private)
        changes = {"subscription": None, "page": None} | ({"private": True} if private else {})
        findings = Finding.objects.filter(subscription__in=sites)
        findings_leaving.send(Finding, findings=findings, changes=changes)
