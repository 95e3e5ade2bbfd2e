"""The pages of which a part was left out, because it is past a limit."""

from collections.abc import Iterator, Sequence

from aigents_lib.hashing import hash_of
from aigents_lib.prepared import fetch
from crawling.notices.models import Notice, replace_notices
from crawling.translators import limits
from search.documents import Document
from search.news import changes, matching
from search.news.page_diff import PageDiff
from search.news.subscribers import Subscriber
from search.text.sentences import split_sentences


def note_caps(subscriber: Subscriber, diffs: Sequence[PageDiff]) -> None:
    site = subscriber.subscription
    pages = [diff.page.pk for diff in diffs]
    old = fetch(Notice.objects, site=site.pk, kind=Notice.Kind.CAP, page__in=pages)
    new = {notice.key: notice for diff in diffs for notice in _notices(subscriber, diff)}
    replace_notices(old, new.values())


def _notices(subscriber: Subscriber, diff: PageDiff) -> Iterator[Notice]:
    site, page = subscriber.subscription, diff.page

    def notice(cap: object, what: str, advice: str) -> Notice:
        return Notice(
            site=site,
            kind=Notice.Kind.CAP,
            page_id=page.pk,
            key=hash_of(page.pk, cap),
            text=f"{page.url} has had {what}",
            advice=advice,
        )

    if len(diff.document.links) >= limits.LINKS and site.depth != page.depth:
        yield notice(
            "links",
            f"{limits.LINKS:,} links or more",
            "The rest are not followed. Add the pages that you need as sites.",
        )
    if site.all_news and _has_too_many_changes(diff):
        yield notice(
            "sentences",
            f"more than {changes.MOST_SENTENCES:,} sentences to compare",
            "Changes among the rest may not be told. Watch a part of it, or add a topic.",
        )
    for fingerprint, matches in diff.matches.items():
        is_cut = isinstance(matches, matching.FirstMatches)
        for topic in subscriber.topics.get(fingerprint, ()) if is_cut else ():
            what = f'more than {matching.MOST_MATCHES:,} matches of "{str(topic)[:100]}"'
            cut = notice(topic.pk, what, "The rest are left out. Narrow the topic.")
            cut.topic = topic
            yield cut


def _has_too_many_changes(diff: PageDiff) -> bool:
    if diff.is_gone or diff.document.entries:
        return False
    sides = diff.document, diff.before or Document()
    return any(_has_too_many(one, other) for one, other in (sides, sides[::-1]))


def _has_too_many(one: Document, other: Document) -> bool:
    """Of sentences in the blocks that the other copy lacks."""
    most = changes.MOST_SENTENCES
    if sum(len(block.text) for block in one.blocks) <= most:
        return False
    own = {block.text for block in one.blocks if not block.chrome}
    own.difference_update(block.text for block in other.blocks)
    # Splitting is slow, and hardly a page has enough stops to need it.
    stops = sum(text.count(stop) for text in own for stop in ".!?…。！？")
    if len(own) + stops <= most:
        return False
    return len({sentence for text in own for sentence in split_sentences(text)}) > most
