"""Applies a site's regions to each HTML page that a crawl has translated."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from django.utils import timezone

from aigents_lib.errors import BadInputError
from crawling.leads.access import scope_of
from crawling.net.messages import Response
from crawling.regions.items import PickedRecord, with_price, with_records
from crawling.regions.models import FormerRegions, Region, Role, Sighting, covers
from crawling.regions.twins import digest_of
from crawling.translators import TranslationError
from crawling.translators.errors import UnreadableError
from crawling.translators.registry import read_embedded_html
from search.documents import Document, Link
from search.models import Page, Source
from search.pages import RESTATED

if TYPE_CHECKING:
    from crawling.regions.selection import Selection


_MOST_EDITS = 10  # between two crawls, after which all that a page gains is taken as old


def extractor_for(source: Source) -> "RegionExtractor | None":
    if source.owner_id is None:  # only a source of one's own can have regions
        return None
    regions = list(Region.objects.filter(site__source=source).order_by("pk"))
    former = FormerRegions.objects.filter(site__source=source).values_list("regions", flat=True)
    earlier = [[Region(**fields) for fields in each] for each in former]
    return RegionExtractor(source, regions, earlier) if regions or earlier else None


class RegionExtractor:
    def __init__(
        self, source: Source, regions: Sequence[Region], earlier: Sequence[Sequence[Region]]
    ) -> None:
        self._regions, self._earlier = regions, earlier
        restated = Page.objects.filter(source=source, body_hash=RESTATED)
        self._restated = set(restated.values_list("url", flat=True) if earlier else ())
        self._is_widened = bool(earlier) and source.subscriptions.filter(baselined=False).exists()
        self._restyled: dict[int, list[str]] = {}
        self._scope = scope_of(source)
        sightings = Sighting.objects.filter(region__in=regions)
        self._matched = set(sightings.values_list("region", "url").iterator())
        # None stands for a region that was lost.
        self._unsaved: dict[tuple[int, str], Sighting | None] = {}

    @property
    def limits_links(self) -> bool:
        """The user has said which links to follow, so sitemaps should add no pages."""
        return any(region.role in (Role.FOLLOW, Role.PAGER) for region in self._regions)

    def apply(self, response: Response, whole: Document) -> Document:
        """Narrow the translated HTML page `whole` to its regions. Touches no database."""
        url = self._scope.locate(response.url) or response.url
        regions, document = _covering(self._regions, url), whole
        # A page on which it has matched stays of its kind, however it is restyled.
        proven = [region.pk for region in regions if (region.pk, url) in self._matched]
        try:
            if regions:
                narrowed = _narrowed(response, regions, proven)
                document = _document(whole, narrowed, response.url)
                self._note(url, whole, regions, narrowed)
                # The amount that we would take instead is the one that the user has corrected.
                if not narrowed["prices"] and any(
                    each.role == Role.PRICE and each.pk in proven for each in regions
                ):
                    document = with_price(document, [], response.url)
        except (BadInputError, UnreadableError) as error:
            raise TranslationError(response.url, str(error).rstrip(".")) from None
        if not (self._is_widened or url in self._restated):
            return document
        former = self._as_formerly_read(response, url, whole)
        linked = set.intersection(*({link.url for link in each.links} for each in former))
        document = replace(document, uncovered=frozenset(document.addresses - linked))
        if url in self._restated:
            texts = (frozenset(block.text for block in each.blocks) for each in former)
            return replace(document, always_read=frozenset.intersection(*texts))
        return document

    def _as_formerly_read(self, response: Response, url: str, whole: Document) -> list[Document]:
        """The page under each earlier set of regions, or an empty one if that cannot be known."""
        if len(self._earlier) > _MOST_EDITS:
            return [Document()]
        try:
            return [
                _document(whole, _narrowed(response, regions), response.url) if regions else whole
                for regions in (_covering(each, url) for each in self._earlier)
            ]
        except (BadInputError, UnreadableError, TranslationError):
            return [Document()]

    def save(self) -> None:
        """The caller holds a transaction."""
        noted = {key: self._unsaved.pop(key) for key in list(self._unsaved)}
        if not noted:
            return
        loaded = {region.pk: region.changed_at for region in self._regions}
        now = Region.objects.select_for_update().filter(pk__in=loaded)
        unedited = {pk for pk, at in now.values_list("pk", "changed_at") if loaded[pk] == at}
        Sighting.objects.bulk_create(
            [seen for (pk, _), seen in noted.items() if seen and pk in unedited],
            update_conflicts=True,
            unique_fields=["region", "url"],
            update_fields=["count", "columns", "rows", "digest", "cut", "lost_at"],
        )
        for pk in unedited.intersection(list(self._restyled)):
            Region.objects.filter(pk=pk).update(look=self._restyled.pop(pk))
        for (pk, url), seen in noted.items():
            if seen is None and pk in unedited:
                Sighting.objects.filter(region=pk, url=url, lost_at=None).update(
                    lost_at=timezone.now()
                )

    def _note(
        self, url: str, whole: Document, regions: Sequence[Region], narrowed: "Selection"
    ) -> None:
        found = list(zip(regions, narrowed["counts"], narrowed["records"], strict=True))
        lost = [each for each, count, _ in found if not count and (each.pk, url) in self._matched]
        if watched := [region for region in lost if region.role == Role.WATCH]:
            self._unsaved.update({(region.pk, url): None for region in watched})
            raise TranslationError(url, f'the watched region "{watched[0]}" no longer matches')
        self._unsaved.update({(region.pk, url): None for region in lost})
        for at, (region, count, records) in enumerate(found):
            if count and url == region.made_on and region.look != narrowed["looks"][at]:
                region.look = self._restyled[region.pk] = narrowed["looks"][at]
            if count:
                columns = list(dict.fromkeys(name for record in records for name in record))
                rows = [[record.get(name, "") for name in columns] for record in records]
                self._matched.add((region.pk, url))
                self._unsaved[region.pk, url] = Sighting(
                    region_id=region.pk,
                    url=url,
                    count=count,
                    columns=columns,
                    rows=rows,
                    digest=digest_of(whole, url, rows),
                    cut=narrowed["cut"][at],
                )


def read_with(response: Response, whole: Document, regions: Sequence[Region]) -> Document:
    """What these regions, which need not be saved, make of a page."""
    regions = _covering(regions, response.url)
    return _document(whole, _narrowed(response, regions), response.url) if regions else whole


def _covering(regions: Sequence[Region], url: str) -> list[Region]:
    return [region for region in regions if covers(region.pages, url)]


def _narrowed(
    response: Response, regions: Sequence[Region], proven: Collection[int] = ()
) -> "Selection":
    # Imported here, so that a crawl without regions loads neither Beautiful Soup nor lxml.
    from crawling.regions.sandbox import capped, markup_of
    from crawling.regions.selection import RegionRule, narrow

    url = response.url
    rules = [
        RegionRule(
            role=each.role,
            path=each.path,
            fields=each.fields,
            look=each.look if each.is_for_one_kind and each.pk not in proven else None,
        )
        for each in regions
    ]
    paths = [path for region in regions for path in region.paths]
    markup = markup_of(response.body, url, response.content_type)
    return capped(narrow, markup, url, rules, name=url, paths=paths)


def _document(whole: Document, narrowed: "Selection", url: str) -> Document:
    from crawling.regions.selection import excerpt

    document = whole
    if (markup := narrowed["markup"]) is not None:
        document = read_embedded_html(markup, url, is_page=True)
        document = replace(document, title=whole.title, published=whole.published)
        if narrowed["is_excerpt"]:
            # What is left of the page would mislead the guess at its main text.
            blocks = read_embedded_html(markup, url).blocks
            document = excerpt(replace(document, blocks=blocks), narrowed["values"])
    records, rows = chain(*narrowed["records"]), chain(*narrowed["rows"])
    if picked := list(map(PickedRecord, records, rows)):
        document = with_records(document, picked, url)
    if narrowed["prices"]:
        document = with_price(document, narrowed["prices"], url)
    if narrowed["is_paged"] and narrowed["links"] is None:
        onward = (link for link in document.links if link.rel in ("next", "frame", "refresh"))
        document = replace(document, links=tuple(onward))
    if narrowed["links"] is not None:
        wanted = set(narrowed["links"])
        kept = [k for k in document.links if k.url in wanted or k.rel in ("frame", "refresh")]
        known = {link.url for link in whole.links}
        unlinked = [Link(address, "") for address in narrowed["links"] if address not in known]
        document = replace(document, links=(*kept, *unlinked))
    return document
