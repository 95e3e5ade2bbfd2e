"""A card and its page that tell one thing, though their facts differ.

The card's link may lead there by a redirect, a teaser may break off in mid-sentence, and a
table row may have the page's heading as one cell.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from aigents_lib.batches import batches
from aigents_lib.prepared import fetch
from search.documents import CELL_EDGE
from search.models import Finding, Page, Subscription
from search.news.noise import gist

_CUT = re.compile(r"\s*[\[(]?(?:…|\.\.\.)[\])]?\s*$")
_SHORTEST_TEASER = 15
_MOVES = Page.objects.exclude(moved_to="").values_list("url", "moved_to")


def without_echoes(
    subscription: Subscription,
    findings: Sequence[Finding],
    read_at: Mapping[int, datetime | None] | None = None,
) -> list[Finding]:
    """`read_at`: when their pages were read before. What was told since then is compared too."""
    if not findings:
        return []
    redirects = _redirects(subscription, {_address(each) for each in findings})
    told = defaultdict(list)
    if read_at is not None:
        urls = {*map(_address, findings), *redirects, *redirects.values()}
        own = {"subscription": subscription.pk, "user": subscription.user_id}
        for some in batches(urls):
            for each in fetch(Finding.objects, **own, topic__isnull=False, url__in=some):
                told[redirects.get(each.url, each.url), each.topic_id].append(each)
    kept = []
    for finding in findings:
        address = _address(finding)
        others = told[redirects.get(address, address), finding.topic_id]
        since = (read_at or {}).get(finding.page_id or 0)
        recent = (
            each
            for each in others
            if each.page_id != finding.page_id
            if not (each.pk and since and each.found_at < since)
        )
        if not any(_says_the_same(finding, each) for each in recent):
            kept.append(finding)
            others.append(finding)
    return kept


def _redirects(subscription: Subscription, urls: set[str]) -> dict[str, str]:
    pairs = fetch(_MOVES, source=subscription.source_id)
    return {url: to for url, to in pairs if url in urls or to in urls}


def _address(finding: Finding) -> str:
    return finding.url.partition("#")[0]


def _says_the_same(one: Finding, other: Finding) -> bool:
    if one.gone != other.gone:
        return False
    if any(
        test(*pair) for test in (_breaks_off, _has_as_cell) for pair in ((one, other), (other, one))
    ):
        return True
    # Under one address, an item's own facts have told its card from its page.
    if not (one.item and other.item) or _address(one) == _address(other):
        return False
    if gist(one.title) != gist(other.title):
        return False
    if one.parsed:
        return bool(one.parsed == other.parsed) and one.vars.keys() == other.vars.keys()
    return gist(one.added or one.text) == gist(other.added or other.text)


def _has_as_cell(row: Finding, other: Finding) -> bool:
    cells = row.text.split(CELL_EDGE)
    return len(cells) > 1 and row.vars == other.vars and other.text in cells


def _breaks_off(teaser: Finding, whole: Finding) -> bool:
    """A value that the teaser cuts short is still to be told."""
    start, cuts = _CUT.subn("", teaser.text)
    if not cuts or teaser.vars != whole.vars or len(start) < _SHORTEST_TEASER:
        return False
    return gist(whole.text).startswith(gist(start))
