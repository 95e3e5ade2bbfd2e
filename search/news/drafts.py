"""Findings without a topic, once the crawl has shown what the site's other pages say.

Text that moved between pages is no news, and the same change on many pages is told once.
"""

from collections import defaultdict
from collections.abc import Iterator
from mimetypes import guess_type
from urllib.parse import urlsplit

from django.db.models import Q

from aigents_lib.batches import batches
from aigents_lib.prepared import has_rows
from search.models import Finding, Page, Subscription
from search.news.batch import article_key
from search.news.changes import ADDED, MOVED, REMOVED, Passage
from search.news.facts import KnownFacts
from search.news.findings import excerpt, from_fields
from search.news.flips import Flips
from search.news.models import Draft


def settle_drafts(subscription: Subscription, *only: Q) -> Iterator[Finding]:
    if not has_rows(Draft.objects, subscription=subscription.pk):
        return
    rows = Draft.objects.filter(*only, subscription=subscription).order_by("pk")
    if not (drafts := list(rows)):
        return
    rows.filter(pk__lte=drafts[-1].pk).delete()
    for draft in drafts:
        draft.added = [Passage(*each) for each in draft.added]
        draft.removed = [Passage(*each) for each in draft.removed]
    untold = _untold_pages(subscription, {p.leads_to for each in drafts for p in each.added} - {""})
    gained, lost = defaultdict(set), defaultdict(set)
    for draft in drafts:
        draft.added = [each for each in draft.added if not each.leads_to or each.leads_to in untold]
        for passage in draft.added:
            gained[passage.key].add(draft.page_id)
        for passage in draft.removed:
            lost[passage.key].add(draft.page_id)
    moved = {key for key in gained if key in lost and gained[key] != lost[key]}
    flips = Flips(subscription.pk, (*gained, *lost))
    for draft in drafts:
        finding = from_fields(subscription, draft.page_id, draft.finding)
        if not draft.is_new:
            added, removed = _untold(draft, finding, moved, flips)
            if added or removed:
                yield with_text(finding, added, removed)
        elif finding.text and not _topic_has_told(draft, finding):
            yield finding
    flips.save()


def with_text(finding: Finding, added: list[str], removed: list[str]) -> Finding:
    finding.added, finding.removed = "\n".join(added), "\n".join(removed)
    finding.text, finding.gone = excerpt(added or removed), not added
    finding.previous_text = excerpt(removed) if added else ""
    return finding


def _untold_pages(subscription: Subscription, urls: set[str]) -> set[str]:
    """Those that could not be read, or are files that no crawl asks for. Their headlines tell."""
    unread = {url for url in urls if "html" not in (guess_type(urlsplit(url).path)[0] or "html")}
    for some in batches(urls):
        pages = Page.objects.filter(source=subscription.source_id, url__in=some)
        for url, text_hash, error in pages.values_list("url", "text_hash", "error"):
            (unread.add if error and not text_hash else unread.discard)(url)
    facts = KnownFacts(subscription.pk)
    facts.load(map(article_key, unread))
    untold = {url for url in unread if facts.learn(article_key(url))}
    facts.save()
    return untold


def _untold(
    draft: Draft, finding: Finding, moved: set[int], flips: Flips
) -> tuple[list[str], list[str]]:
    verdicts: dict[int, bool] = {}
    for passage in (*draft.added, *draft.removed):
        if passage.key not in verdicts:
            verdicts[passage.key] = _is_untold(passage, draft, finding, moved, flips)
    return (
        [each.text for each in draft.added if verdicts[each.key]],
        [each.text for each in draft.removed if verdicts[each.key]],
    )


def _is_untold(
    passage: Passage, draft: Draft, finding: Finding, moved: set[int], flips: Flips
) -> bool:
    key, version, page_id = passage.key, passage.version, draft.page_id
    last = flips.latest(key)
    if version not in (ADDED, REMOVED):  # a field's value, which a card and its page both show
        if last and last.page != page_id and last.version == version:
            return False
    elif key in moved:
        if version == REMOVED:
            flips.note(key, MOVED, passage.text, finding, flips=0)
        return False
    elif flips.on_another_page(key, page_id, draft.checked_at):
        return False
    elif last and (last.version, version) == (MOVED, ADDED):
        flips.note(key, ADDED, passage.text, finding, flips=0)
        return False
    count = 0 if passage.is_value else 1
    return flips.note(key, version, passage.text, finding, checked_at=draft.checked_at, flips=count)


def _topic_has_told(draft: Draft, finding: Finding) -> bool:
    """Whether a topic has matched on the new item's own page since it was listed, or on a card
    whose link redirects to the new page."""
    since = Finding.objects.filter(subscription=draft.subscription_id, topic__isnull=False)
    if finding.url.partition("#")[0] == draft.page.url:
        leading_here = Page.objects.filter(source=draft.page.source_id, moved_to=draft.page.url)
        cards = since.filter(url__in=leading_here.filter(text_hash=0).values("url"))
        return cards.exists()
    there = Q(url=finding.url) | Q(page__url=finding.url)
    return since.filter(there, found_at__gte=min(draft.created_at, draft.page.changed_at)).exists()
