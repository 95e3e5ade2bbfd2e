"""Searching the stored pages of some sources by words."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from search.index.inquiry import Inquiry
from search.index.rankers import Ranker, ranker_named
from search.index.results import Hit, Results, Tier
from search.index.scoring import best
from search.index.snippets import Highlighter
from search.index.spelling import suggestion
from search.models import Page
from search.packing import unpack_document


def search_pages(
    source_ids: Iterable[int],
    query: str,
    *,
    ranker: str | None = None,
    limit: int = 10,
    offset: int = 0,
) -> Results:
    """The caller answers for its user's right to see these sources."""
    return ranked_pages(Inquiry(source_ids, query), ranker_named(ranker), limit, offset)


def ranked_pages(inquiry: Inquiry, ranker: Ranker, limit: int, offset: int) -> Results:
    if not len(inquiry.catalogue):
        return Results([], 0)
    places, scores = ranker.rank(inquiry)
    if (addresses := inquiry.catalogue.addresses) is not None:
        by_score = np.argsort(-scores, kind="stable")
        kept = np.sort(by_score[np.unique(addresses[places[by_score]], return_index=True)[1]])
        places, scores = places[kept], scores[kept]
    order = best(scores, min(offset + limit, len(scores)))[min(offset, len(scores)) :]
    page_ids = inquiry.catalogue.page_ids[places[order]].tolist()
    pages = Page.objects.filter(pk__in=page_ids)
    stored = {
        row[0]: row for row in pages.values_list("pk", "url", "title", "content", "changed_at")
    }
    highlighter = Highlighter(inquiry.terms)
    hits = []
    for page_id, at in zip(page_ids, order, strict=True):
        if page_id in stored:
            _, url, title, content, changed_at = stored[page_id]
            text, marks, anchor = highlighter.snippet(
                unpack_document(content), inquiry.rarities_on(places[at])
            )
            hit = Hit(Tier.PAGE, url, title, text, marks, float(scores[at]), anchor=anchor)
            hits.append(replace(hit, page_id=page_id, seen_at=changed_at))
    return Results(hits, len(places), suggestion=suggestion(inquiry))
