"""From page diffs to findings: the one way in to what is news for each subscriber.

The caller holds a transaction and the source's lock.
"""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Q

from aigents_lib.prepared import has_rows
from search.models import Finding, Page, Subscription
from search.news.batch import NewsBatch
from search.news.drafts import settle_drafts
from search.news.echoes import without_echoes
from search.news.facts import KnownFacts
from search.news.feed_news import FeedNews
from search.news.findings import save_findings
from search.news.mentions import Mentions, settle_mentions
from search.news.models import Draft
from search.news.page_diff import PageDiff
from search.news.page_news import PageNews
from search.news.subscribers import Subscriber
from search.news.topic_news import topic_news
from search.signals import pages_compared


def report(subscribers: Sequence[Subscriber], diffs: Sequence[PageDiff]) -> list[Finding]:
    """Save the news that these pages show by themselves. The rest waits for `settle`."""
    findings: list[Finding] = []
    for subscriber in subscribers if diffs else ():
        subscription = subscriber.subscription
        covered = [diff for diff in diffs if subscriber.covers(diff.page)]
        facts = KnownFacts(subscription.pk)
        mentions = Mentions(subscription.pk, (diff.page.pk for diff in covered))
        matched = list(topic_news(subscriber, covered, facts, mentions))
        if subscription.all_news:
            findings += _all_news(NewsBatch(subscriber, facts, mentions, matched), covered)
        read_at = {diff.page.pk: diff.checked_at if diff.before else None for diff in covered}
        findings += without_echoes(subscription, matched, read_at)
        facts.save()
        mentions.save()
        pages_compared.send(PageDiff, subscriber=subscriber, diffs=covered)
    return save_findings(findings)


def settle(subscribers: Sequence[Subscriber]) -> list[Finding]:
    """Save the news that only a whole crawl shows: text that went away may just have moved."""
    findings: list[Finding] = []
    for subscriber in subscribers:
        subscription = subscriber.subscription
        settled = [*settle_mentions(subscription), *settle_drafts(subscription)]
        findings += without_echoes(subscription, settled)
    return save_findings(findings)


def settle_early(subscribers: Sequence[Subscriber], before: datetime) -> list[Finding]:
    """In a long crawl, save the changes of text that have waited since that time."""
    waiting = (each.subscription for each in subscribers if each.subscription.all_news)
    # Not new items, since a topic may still match on their own pages.
    old = Q(is_new=False, created_at__lt=before)
    return save_findings([finding for each in waiting for finding in _drafted(each, old)])


def settle_backlog(subscription: Subscription) -> list[Finding]:
    """Save the entries of stored feeds, once the topics have been tried on all their articles."""
    return save_findings(_drafted(subscription, Q(finding__initial=True)))


def _drafted(subscription: Subscription, only: Q) -> list[Finding]:
    return without_echoes(subscription, list(settle_drafts(subscription, only)))


def _all_news(batch: NewsBatch, diffs: Sequence[PageDiff]) -> list[Finding]:
    """Whatever is new, but for what topics tell. What must wait is saved as drafts."""
    start = {"source": batch.subscription.source_id, "depth": 0}
    # A feed's articles are read for the sake of topics. Its entries tell what is new.
    if any(diff.page.depth for diff in diffs) and has_rows(Page.objects, **start, kind="feed"):
        diffs = [diff for diff in diffs if not diff.page.depth]
    for diff in diffs:
        if diff.document.entries or diff.document.kind == "feed":
            FeedNews(batch).take(diff)
        elif not diff.is_gone:
            PageNews(batch).take(diff)
    Draft.objects.bulk_create(batch.drafts)
    return batch.findings
