"""The work of each step: load, call a miner, and return what it made."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from aigents_lib.batches import batches
from aigents_lib.errors import WorkFailedError
from crawling.net.fetcher import fetch_now
from crawling.net.messages import Request
from crawling.net.urlnorm import origin_of
from crawling.translators import translate
from personalization.frame.cards import add_missing_cards
from personalization.frame.hosts import pages_of
from personalization.frame.knowledge import BannerSubjects, FrequentQueries, Knowledge, PageList
from personalization.frame.mining import content, usage
from personalization.frame.mining.candidates import Blend
from personalization.frame.mining.concepts import (
    ConceptNames,
    ConceptSpace,
    mine_concepts,
    name_concepts,
)
from personalization.frame.mining.content import Likeness, Vocabulary
from personalization.frame.mining.structure import PageOutline, Structure, links_of, mine_structure
from personalization.frame.mining.tables import Floats, Visit
from personalization.frame.mining.training import learn_blend
from personalization.frame.mining.usage import VisitHistory
from personalization.frame.models import Banner, Host
from personalization.frame.paths import loose, path_of
from personalization.frame.updates.triggers import frequent_queries
from search.documents import Document
from search.latent import unit
from search.models import Page

MAX_VISITS = 100_000
_PAGES_AT_ONCE = 200
_TARGET_SECONDS = 5


@dataclass(frozen=True)
class StepContext:
    host: Host
    knowledge: Knowledge
    check: Callable[[], None]  # raises once the update is cancelled or out of time

    def visits(self) -> list[Visit]:
        return self.knowledge[VisitHistory].visits()

    def documents(self) -> Iterator[Document]:
        """One for each listed page; an empty one if it has been deleted since."""
        ids = self.knowledge[PageList].ids
        for wanted in batches(ids, _PAGES_AT_ONCE):
            self.check()
            found = Page.objects.only("content", "links").in_bulk(wanted)
            yield from (found[pk].document if pk in found else Document() for pk in wanted)


def pages(context: StepContext) -> PageList:
    """List each page once, even if it is stored as /a/, /a/index.html and /a?sort=name."""
    add_missing_cards(context.host, context.check)
    rows = pages_of(context.host).order_by("url").values_list("pk", "url", "text_hash", "links")
    kept: dict[str, tuple[int, str, int]] = {}
    digest = hashlib.sha256()
    for pk, url, text_hash, links in rows.iterator(_PAGES_AT_ONCE):
        path = path_of(url)
        plain = kept.get(loose(path.partition("?")[0]))
        if loose(path) not in kept and not (plain and plain[2] == text_hash):
            kept[loose(path)] = pk, path, text_hash
            digest.update(b"%d%b" % (text_hash, bytes(links)))
    if not kept:
        raise WorkFailedError(f"No page of {context.host.url} has been read.")
    listed = kept.values()
    return PageList([row[0] for row in listed], [row[1] for row in listed], digest.hexdigest())


def structure(context: StepContext) -> Structure:
    stored = Page.objects.filter(source__subscriptions=context.host.site_id).exclude(moved_to="")
    moved = dict(stored.values_list("url", "moved_to"))
    first = pages_of(context.host).values_list("url", flat=True).first()
    origins = tuple(f"{origin}/" for origin in {*context.host.own_origins, origin_of(first or "")})

    def outline(document: Document) -> PageOutline:
        targets = ((moved.get(url, url), in_menu) for url, in_menu in links_of(document))
        links = [(path_of(url), in_menu) for url, in_menu in targets if url.startswith(origins)]
        return PageOutline(document.title[:200], links, document.written_title)

    return mine_structure(context.knowledge[PageList].paths, map(outline, context.documents()))


def terms(context: StepContext) -> Vocabulary:
    return content.mine_vocabulary(context.documents)


def sessions(context: StepContext) -> VisitHistory:
    visit_of = context.knowledge[Structure].visit_of
    newest = context.host.visits.order_by("-started_at", "-pk").values_list("trail", flat=True)
    visits = [visit_of(trail.split()) for trail in newest[:MAX_VISITS].iterator()]
    return VisitHistory.of([visit for visit in reversed(visits) if visit])


def likeness(context: StepContext) -> Likeness:
    return content.mine_likeness(context.knowledge[Vocabulary])


def concepts(context: StepContext) -> ConceptSpace:
    return mine_concepts(context.knowledge[Vocabulary])


def queries(context: StepContext) -> FrequentQueries:
    return FrequentQueries(frequent_queries(context.host))


def transitions(context: StepContext) -> usage.Transitions:
    return usage.mine_transitions(context.visits(), context.knowledge[Structure])


def rules(context: StepContext) -> usage.AssociationRules:
    return usage.mine_rules(context.visits(), len(context.knowledge[Structure].paths))


def patterns(context: StepContext) -> usage.UsagePatterns:
    return usage.mine_patterns(context.visits(), context.knowledge[ConceptSpace])


def names(context: StepContext) -> ConceptNames:
    knowledge = context.knowledge
    return name_concepts(
        knowledge[ConceptSpace], knowledge[Vocabulary], knowledge[FrequentQueries].counts
    )


def banners(context: StepContext) -> BannerSubjects:
    stored = context.host.banners.defer("image").order_by("pk")
    due = [banner for banner in stored if banner.status in ("running", "scheduled")]
    vectors = np.array([_subject(banner, context) for banner in due], np.float32)
    return BannerSubjects([[banner.pk, banner.target_url] for banner in due], vectors)


def blend(context: StepContext) -> Blend:
    return learn_blend(context.knowledge.evidence, context.visits(), context.check)


def _subject(banner: Banner, context: StepContext) -> Floats:
    """Its target page and, half as much, its title. The title alone if the page is unreadable."""
    context.check()
    vocabulary = context.knowledge[Vocabulary]
    vector = vocabulary.space.vector(vocabulary.terms_of(banner.title)) / 2
    page = context.knowledge[Structure].index.find(context.host.own_path(banner.target_url))
    if page is not None:
        return unit(vector + context.knowledge[Likeness].vectors[page])
    with suppress(WorkFailedError):
        response = fetch_now(Request(banner.target_url, max_seconds=_TARGET_SECONDS))
        text = content.own_text(translate(response.body, response.url, response.content_type))
        vector += vocabulary.space.vector(vocabulary.terms_of(text))
    return unit(vector)
