"""Adding, changing and removing regions, and having the stored pages read again by them."""

import re
from typing import Any

from django.db import transaction
from django.utils import timezone

from aigents_lib.batches import batches
from aigents_lib.errors import BadInputError
from crawling.models import Schedule, Site
from crawling.regions.models import CONCEPT_JOINT, FormerRegions, Region, Rereading, Role, covers
from crawling.sites import make_own, request_crawl
from search.models import Page, Subscription, lock_sources
from search.pages import RESTATED, PageStore, read_afresh

MOST_REGIONS = 200
DEEPEST_CONCEPT = 8
_CHUNK = 500
_RESTATING = {Role.WATCH, Role.IGNORE, Role.PRICE}  # the roles that change what a page says
_LEADING = {Role.FOLLOW, Role.PAGER}  # and those that change where it leads


@transaction.atomic
def save_region(site: Site, region: Region | None = None, **values: Any) -> Region:
    lock_sources([site.source_id])
    if region is None and site.regions.count() >= MOST_REGIONS:
        raise BadInputError(f"A site can have {MOST_REGIONS} regions. Remove one first.")
    old = Region.objects.select_for_update().get(pk=region.pk) if region else None
    region = region or Region(site=site)
    for name, value in values.items():
        setattr(region, name, value)
    _tidy(region)
    if old and old.path != region.path and "made_on" not in values:
        region.made_on, region.look = "", []
    if old and _reading(old) == _reading(region):
        region.save()
        return region
    if site.source.owner_id is None:
        make_own(site)
    if {region.role, (old or region).role} & (_RESTATING | _LEADING):
        _keep_former(site)
    region.changed_at, region.tried = timezone.now(), False
    region.save()
    region.sightings.all().delete()
    for role, pages in {(each.role, each.pages) for each in (old, region) if each}:
        _reread(site, role, pages, is_new=old is None)
    return region


@transaction.atomic
def remove_region(region: Region) -> None:
    lock_sources([region.site.source_id])
    if region.role in _RESTATING | _LEADING:
        _keep_former(region.site)
    region.delete()
    _reread(region.site, region.role, region.pages)


@transaction.atomic
def accept_loss(region: Region) -> None:
    """Take it as right that the region is gone from the pages that have lost it."""
    lock_sources([region.site.source_id])
    region.sightings.exclude(lost_at=None).delete()
    request_crawl(region.site)


def reread_if_owed(site: Site) -> bool:
    owed = Rereading.objects.filter(site=site)
    changes = set(owed.values_list("role", "pages"))
    owed.delete()
    for role, pages in changes:
        _reread(site, role, pages)
    if not changes:
        _forget_former(site)
    return bool(changes)


def _keep_former(site: Site) -> None:
    """So that the next crawl can tell what is new on a page from what is only newly included."""
    fields = site.regions.order_by("pk").values(
        "role", "path", "pages", "fields", "made_on", "look"
    )
    FormerRegions.objects.create(site=site, regions=list(fields))


def _forget_former(site: Site) -> None:
    restated = Page.objects.readable().filter(source=site.source_id, body_hash=RESTATED)
    if site.baselined and not restated.exists():
        FormerRegions.objects.filter(site=site).delete()


def _reading(region: Region) -> tuple[object, ...]:
    return region.role, region.path, region.pages, region.fields, region.made_on


def _tidy(region: Region) -> None:
    from crawling.regions.paths import compile_path
    from crawling.regions.records import checked_fields

    region.path, region.name = region.path.strip(), " ".join(region.name.split())
    compile_path(region.path)
    region.pages = region.pages.strip()
    if not re.match(r"$|[/*]|https?://", region.pages):
        raise BadInputError('Pages are given by their address, from its "/": /products/*, say.')
    if region.role != Role.RECORDS:
        region.concept, region.fields = "", []
        return
    if not region.name:
        raise BadInputError("Records need a name, such as Laptops.")
    region.fields = checked_fields(region.fields)
    levels = [" ".join(level.split()) for level in re.split("[/>›]", region.concept)]
    region.concept = CONCEPT_JOINT.join(filter(None, levels))
    if region.concept.count(CONCEPT_JOINT) >= DEEPEST_CONCEPT or len(region.concept) > 300:
        raise BadInputError(f"A concept can have {DEEPEST_CONCEPT} levels and 300 characters.")


def _reread(site: Site, role: str, pages: str, *, is_new: bool = False) -> None:
    schedule = Schedule.objects.select_for_update().get(source=site.source_id)
    if schedule.running:
        Rereading.objects.create(site=site, role=role, pages=pages)
    stored = Page.objects.filter(source=site.source_id, kind="html")
    ids = [pk for pk, url in stored.values_list("pk", "url") if covers(pages, url)]
    for some in batches(ids, _CHUNK):
        read_afresh(stored.filter(pk__in=some), restated=role in _RESTATING)
    if role in _LEADING or (role == Role.IGNORE and not is_new):
        # Other links are now followed, and the pages behind them were there all along.
        Subscription.objects.filter(pk=site.pk).update(baselined=False)
    if role == Role.FOLLOW and not schedule.running:
        _set_aside(site)
    if site.paused:
        Schedule.objects.filter(pk=schedule.pk).update(full_wanted=not site.quick)
    else:
        request_crawl(site, full=not site.quick)


def _set_aside(site: Site) -> None:
    """Stored pages keep their copy, and come back as the crawl finds a link to them."""
    if site.regions.filter(role=Role.FOLLOW).exists():
        linked = Page.objects.filter(source=site.source_id, gone=False, depth__gt=0)
        PageStore(site.source).mark_gone(linked.values_list("url", flat=True))
