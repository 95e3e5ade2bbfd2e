"""The pages of a host that may be found or offered, and what a link to each shows."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import orjson
from django.conf import settings

from crawling.images.links import image_path
from personalization.frame.cards import card_of
from personalization.frame.hosts import pages_of, site_of
from personalization.frame.mining.repeats import repeated, short_titles
from personalization.frame.mining.summaries import PageSummary
from personalization.frame.models import Host
from personalization.frame.paths import PathIndex, exclusion, path_of
from search.secret_urls import names_secret

# A line or a picture on so many pages is the site's. A product's variants may share a picture.
SHARED, SHARED_BY_PRODUCTS = 3, 8
# Of the pages without a card, so many are read on the spot. The next update does the rest.
_READ_ON_THE_SPOT = 100
_NO_SUMMARY = PageSummary()


class _Listed(NamedTuple):
    id: int
    title: str
    unlisted: bool
    price: str = ""
    sold_out: bool = False
    summary: PageSummary = _NO_SUMMARY


@dataclass(frozen=True)
class Offer:
    titles: dict[str, str]  # of every page that may be found, by path
    pinned: list[str]
    others: list[str]  # that may be offered as links, the topmost first
    pages: dict[str, _Listed]
    shared: set[str]
    shared_by_products: set[str]

    def is_product(self, path: str) -> bool:
        return path in self.pages and bool(self.pages[path].price)

    def is_sold_out(self, path: str) -> bool:
        return path in self.pages and self.pages[path].sold_out

    def link(self, path: str, origin: str) -> dict[str, str | None]:
        page = self.pages[path]
        return {
            "url": origin + path,
            "title": self.titles[path],
            "text": next((line for line in page.summary.lines if line not in self.shared), ""),
            "image": self._image(page),
            "price": page.price or None,
        }

    def product(self, path: str) -> dict[str, str | bool | None] | None:
        page = self.pages.get(path)
        if not (page and (page.price or page.sold_out)):
            return None
        return {"image": self._image(page), "price": page.price or None, "sold_out": page.sold_out}

    def _image(self, page: _Listed) -> str | None:
        common = self.shared_by_products if page.price else self.shared
        copy = next((_copy_of(url) for url in page.summary.images if url not in common), "")
        return settings.PUBLIC_URL + copy if copy else None


# Signing an address takes longer than the rest of a link.
_copy_of = lru_cache(maxsize=20_000)(image_path)


def offer_of(host: Host) -> Offer:
    """A pin overrules noindex and the guess that a page is personal, but nothing else."""
    pages = _listed(host)
    if not pages and not site_of(host).source.pages.exclude(text_hash=0).exists():
        pages = {path_of(host.url): _Listed(0, "Home", unlisted=False)}
    is_excluded = exclusion(host.excluded, path_of(host.url))
    paths = [path for path in pages if not is_excluded(path)]
    index = PathIndex(paths if host.pinned else ())
    pinned = dict.fromkeys(paths[at] for at in map(index.find, host.pinned) if at is not None)
    others = [path for path in paths if not (path in pinned or pages[path].unlisted)]
    _read_missing(host, pages, [*pinned, *others])
    short = short_titles([(page.title, page.summary.written_title) for page in pages.values()])
    titles = dict(zip(pages, short, strict=True))
    return Offer(
        {path: titles[path] for path in (*pinned, *others)},
        [path for path in pinned if not pages[path].sold_out],
        [path for path in others if not (pages[path].sold_out or pages[path].summary.is_personal)],
        pages,
        *_shared(pages.values()),
    )


def _listed(host: Host) -> dict[str, _Listed]:
    """By path, the topmost first."""
    card = ("card__text_hash", "card__price", "card__sold_out", "card__summary")
    rows = pages_of(host).order_by("depth", "pk")
    pages = {}
    for pk, url, title, noindex, text_hash, made_of, price, sold_out, summary in rows.values_list(
        "pk", "url", "title", "noindex", "text_hash", *card
    ):
        known = (
            (price, sold_out, PageSummary(*orjson.loads(summary))) if made_of == text_hash else ()
        )
        pages[path_of(url)] = _Listed(pk, title or url, noindex or names_secret(url), *known)
    return pages


def _read_missing(host: Host, pages: dict[str, _Listed], paths: list[str]) -> None:
    missing = [path for path in paths if pages[path].summary is _NO_SUMMARY]
    wanted = {pages[path].id: path for path in missing[:_READ_ON_THE_SPOT]}
    for page in pages_of(host).filter(pk__in=wanted) if wanted else ():
        card, path = card_of(page, page.document), wanted[page.pk]
        summary = PageSummary(*orjson.loads(card.summary))
        pages[path] = pages[path]._replace(
            price=card.price, sold_out=card.sold_out, summary=summary
        )


def _shared(pages: Collection[_Listed]) -> tuple[set[str], set[str]]:
    """The lines and pictures that are the site's, and the pictures that are no product's own."""
    titles, images = [page.title for page in pages], [page.summary.images for page in pages]
    lines = repeated(titles, [page.summary.lines for page in pages], SHARED)
    others = [page for page in pages if not page.price]
    elsewhere = repeated(
        [each.title for each in others], [each.summary.images for each in others], SHARED
    )
    if len(others) == len(pages):
        return lines | elsewhere, elsewhere
    by_products = elsewhere | repeated(titles, images, SHARED_BY_PRODUCTS)
    return lines | repeated(titles, images, SHARED), by_products
