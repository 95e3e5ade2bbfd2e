"""A host's site search, by plain `words` or by `q` in the query language, and what is recorded."""

import re
import threading
from typing import TYPE_CHECKING, NamedTuple

from django.core import signing

from aigents_lib.errors import BadInputError
from crawling.net.urlnorm import origin_of
from personalization.frame.hosts import pages_of, site_of
from personalization.frame.models import MAX_QUERY_LENGTH, SiteQuery
from personalization.frame.paths import path_of
from personalization.frame.serving.calls import Answer, FrameCall, RefusalError, from_host
from personalization.frame.serving.snapshots import MAX_HOSTS, HostSnapshot

if TYPE_CHECKING:
    from search.index.corpus import Corpus
    from search.index.plain_search import PlainMatches

RESULTS = 8
_SALT = "personalization.frame.query"
_TOKEN = re.compile(r"[A-Za-z0-9_-]{8,32}")


class _Offer(NamedTuple):
    revision: int
    stamp: int | None  # of the source's index
    corpus: "Corpus"


_offers: dict[str, _Offer] = {}
_lock = threading.Lock()


@from_host
def search(call: FrameCall) -> Answer:
    return _by_words(call) if call.text("words") else _by_query(call)


def record_click(call: FrameCall, path: str) -> None:
    """A click settles the words too, since the page is gone before a second call could be made."""
    if not call.recorded:
        return
    asked = call.snapshot.host.queries
    if call.text("words"):
        _record_words(call, _matches(call))
        clicked = asked.filter(token=call.text("settled")).exclude(token="")
    else:
        try:
            clicked = asked.filter(pk=signing.Signer(salt=_SALT).unsign(call.text("query")))
        except signing.BadSignature:
            raise RefusalError(400, "query must be what the search answered.") from None
    clicked.filter(clicked="").update(clicked=path)


def _by_words(call: FrameCall) -> Answer:
    offset, matches = _offset(call), _matches(call)
    answer = {
        "total": len(matches.places),
        "corrected": matches.corrected or None,
        "partial": matches.partial,
    }
    if call.text("settled"):
        if call.recorded:
            _record_words(call, matches)
        return answer
    results = [
        {
            "url": _address(call, url) + section.anchor,
            "title": title.text,
            "section": section.heading.text,
            "snippet": section.snippet.text,
            "product": call.snapshot.offer.product(path_of(url)),
            "marks": {
                "title": title.marks,
                "section": section.heading.marks,
                "snippet": section.snippet.marks,
            },
        }
        for url, title, section in matches.hits(offset, RESULTS)
    ]
    return answer | {"results": results}


def _by_query(call: FrameCall) -> Answer:
    from search.index.pages import ranked_pages
    from search.index.rankers import ranker_named
    from search.index.retrieval import Retrieval

    query, offset = _asked(call, "q"), _offset(call)
    retrieval = Retrieval(_offered(call.snapshot), query)
    found = ranked_pages(retrieval, ranker_named(None), RESULTS, offset)
    results = [
        {
            "url": _address(call, hit.url) + hit.anchor,
            "title": hit.title or hit.url,
            "snippet": hit.snippet,
        }
        for hit in found.hits
    ]
    receipt = None
    if call.recorded and not offset:
        # Lower case would turn the operators OR and NOT into words.
        text = " ".join(w if w in ("OR", "AND", "NOT") else w.lower() for w in query.split())
        asked = call.snapshot.host.queries.create(text=text[: len(query)], results=found.total)
        receipt = signing.Signer(salt=_SALT).sign(str(asked.pk))
    return {"query": receipt, "results": results, "total": found.total}


def _matches(call: FrameCall) -> "PlainMatches":
    from search.index.plain_search import match_words

    # A space at the end says that the last word is whole.
    words = _asked(call, "words") + " " * call.text("words")[-1].isspace()
    return match_words(_offered(call.snapshot), words)


def _record_words(call: FrameCall, matches: "PlainMatches") -> None:
    """One row for each token. Calls may cross on their way, so only a longer text replaces it."""
    token = call.text("settled")
    if not _TOKEN.fullmatch(token):
        raise BadInputError("settled must be 8 to 32 random letters and digits.")
    host, text = call.snapshot.host, _asked(call, "words").lower()[:MAX_QUERY_LENGTH]
    # The owner wants to know what no page answers, though the visitor was shown the nearest.
    found = 0 if matches.partial else len(matches.places)
    new = SiteQuery(host=host, token=token, text=text, results=found)
    SiteQuery.objects.bulk_create([new], ignore_conflicts=True)
    beginnings = [text[:end] for end in range(1, len(text))]
    own = host.queries.filter(token=token, clicked="", text__in=beginnings).exclude(token="")
    own.update(text=text, results=found)


def _asked(call: FrameCall, field: str) -> str:
    if not call.snapshot.host.search_label:
        raise RefusalError(403, "The owner has turned search off.")
    text = " ".join(call.text(field).split())
    if not 0 < len(text) <= MAX_QUERY_LENGTH:
        raise BadInputError(f"Search for 1 to {MAX_QUERY_LENGTH} characters.")
    return text


def _offset(call: FrameCall) -> int:
    offset = call.body.get("offset") or 0
    if type(offset) is not int or offset < 0:
        raise BadInputError("offset must be a whole number, 0 or more.")
    return offset


def _address(call: FrameCall, url: str) -> str:
    """At the origin that the visitor is on."""
    here = call.text("url")
    return origin_of(here) + path_of(url) if call.snapshot.host.own_path(here) else url


def _offered(snapshot: HostSnapshot) -> "Corpus":
    """Only the pages on offer, so that no count, score or spelling tells of another."""
    from search.index.corpus import corpus_of
    from search.index.models import SourceIndex

    host, source_id = snapshot.host, site_of(snapshot.host).source_id
    stamp = SourceIndex.objects.filter(pk=source_id).values_list("stamp", flat=True).first()
    held = _offers.get(host.key)
    if held is None or held[:2] != (host.revision, stamp):
        pages = pages_of(host).values_list("pk", "url")
        offered = (pk for pk, url in pages if path_of(url) in snapshot.titles)
        held = _Offer(host.revision, stamp, corpus_of([source_id]).only(offered))
        with _lock:
            _offers[host.key] = held
            if len(_offers) > MAX_HOSTS:
                del _offers[next(iter(_offers))]
    return held.corpus
