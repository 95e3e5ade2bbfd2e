"""Adds, changes and removes hosts, and keeps them in step with their crawls."""

from collections.abc import Callable, Collection
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Model, QuerySet
from django.utils import timezone

from aigents_lib.batches import batches
from aigents_lib.errors import BadInputError
from aigents_lib.prepared import has_rows
from aigents_lib.users import User
from crawling.models import Crawl, Site
from crawling.net.urlnorm import normalise, origin_of, start_url
from crawling.sites import add_site, remove_site, request_crawl, update_site
from personalization.frame.models import Host
from personalization.frame.paths import clean_path
from search.deletion import delete_in_batches
from search.models import Page, PageQuerySet, lock_sources
from search.pages import PageStore

if TYPE_CHECKING:
    from personalization.frame.pins import KnownPages

FULL_CRAWL_INTERVAL = timedelta(days=7)
MAX_ENTRIES = 1000
SETTINGS = (
    "heading",
    "search_label",
    "accent",
    "theme",
    "placement",
    "link_count",
    "pinned",
    "excluded",
    "hold_back",
    "banner_memory",
    "origins",
    "quiet_hour",
)


def validate(row: Model, fields: Collection[str]) -> None:
    """Run the model's validators on these fields, and raise BadInputError for a failure."""
    try:
        row.clean_fields(exclude=[f.name for f in row._meta.fields if f.name not in fields])
    except ValidationError as error:
        problems = (f"{name}: {messages[0]}" for name, messages in error.message_dict.items())
        raise BadInputError(" ".join(problems)) from None


def hosts_of(user: User) -> QuerySet[Host]:
    return Host.objects.filter(user=user).order_by("pk")


def host_with_key(user: User, key: str) -> Host:
    if found := hosts_of(user).filter(key=key.strip().lower()).first():
        return found
    raise BadInputError(f'{user} has no host with the key "{key}". See: aigents host list')


@transaction.atomic
def add_host(user: User, url: str, **changes: Any) -> Host:
    """Register an address, or change the host that the user has for it. It is not crawled here."""
    host = Host.objects.get_or_create(user=user, url=start_url(url))[0]
    site_of(host)
    return update_host(host, may_fetch=False, **changes) if changes else host


def update_host(
    host: Host, max_pages: int | None = None, *, may_fetch: bool = True, **changes: Any
) -> Host:
    """A new pin that is no known page is fetched, to tell an unlinked page from a typo.

    In a transaction that would hold up the store, so there the next crawl judges it.
    """
    for name, value in changes.items():
        setattr(host, name, value)
    host.origins = _each(host.origins, "Origins", lambda typed: origin_of(start_url(typed)))
    vars(host).pop("own_origins", None)
    host.pinned = _each(host.pinned, "Pinned", lambda typed: _path(host, typed))
    host.excluded = _each(host.excluded, "Excluded", lambda typed: _path(host, typed))
    validate(host, changes)
    unread = _admit_pins(host, may_fetch) if "pinned" in changes else []
    with transaction.atomic():
        lock_sources([site_of(host).source_id])
        if max_pages is not None:
            update_site(site_of(host), max_pages=max_pages)
        host.revise(**{name: getattr(host, name) for name in changes})
        if unread:
            PageStore(site_of(host).source).note_unread((url, 1) for url in unread)
            request_crawl(site_of(host), full=True)
    return host


def keep_pins(host: Host, pins: list[str]) -> None:
    """Take them over from an export, whether or not they can be offered now."""
    host.revise(pinned=_each(pins, "Pinned", lambda typed: _path(host, typed)))


def known_pages(host: Host) -> "KnownPages":
    from personalization.frame.pins import KnownPages

    return KnownPages(host, pages_of(host))


def restore_pins(host: Host, pins: Collection[str]) -> None:
    """Store the pinned pages that had gone and are back."""
    if pins and (copies := known_pages(host).returned(pins)):
        PageStore(site_of(host).source).save(copies)
        Host.objects.filter(pk=host.pk).update(revision=F("revision") + 1)


def _admit_pins(host: Host, may_fetch: bool) -> list[str]:
    """Returns the addresses that a crawl must read. Stored pins stay, whatever became of them."""
    stored = Host.objects.values_list("pinned", flat=True).get(pk=host.pk)
    if not (new := [path for path in host.pinned if path not in stored]):
        return []
    known = known_pages(host)
    pages = known.admit(new, may_fetch=may_fetch)
    host.pinned = list(dict.fromkeys(pages.get(path, path) for path in host.pinned))
    if may_fetch:
        restore_pins(host, pages.values())
    # On a new host the crawl goes first: it gives the pages their true depth.
    is_read = pages_of(host).exists()
    return known.addresses(path for path in pages.values() if is_read and not known.has(path))


def remove_host(host: Host) -> None:
    """The host goes last, so that a removal that was stopped can be repeated."""
    delete_in_batches(host.visits.all(), host.queries.all())
    with transaction.atomic():
        site = host.site
        host.delete()
        if site:
            remove_site(site)


def site_of(host: Host) -> Site:
    """The site by which the host is crawled. It has no credentials, so its pages are public."""
    if host.site is None:
        intervals = {"min_interval": FULL_CRAWL_INTERVAL, "max_interval": FULL_CRAWL_INTERVAL}
        host.site = add_site(host.user, host.url, reports_news=False, **intervals)
        Host.objects.filter(pk=host.pk).update(site=host.site)
    return host.site


def pages_of(host: Host) -> PageQuerySet:
    """Its public pages. The source is shared, so others may have had more of it crawled."""
    pages = Page.objects.readable().filter(source=site_of(host).source_id, source__private=False)
    return pages.filter(outside=False, withdrawn_at=None).exclude(kind__in=["feed", "sitemap"])


def _each(entries: list[str], label: str, clean: Callable[[str], str]) -> list[str]:
    if len(entries) > MAX_ENTRIES:
        raise BadInputError(f"{label}: at most {MAX_ENTRIES:,} entries are allowed.")
    try:
        return list(dict.fromkeys(clean(entry.strip()) for entry in entries if entry.strip()))
    except BadInputError as error:
        raise BadInputError(f"{label}: {error}") from None


def _path(host: Host, typed: str) -> str:
    """From a whole address, a path, or a path relative to the host's start page."""
    if typed.startswith("*") and (path := clean_path(f"/{typed}")):
        return path[1:]
    if path := host.own_path(normalise(typed, host.url) or ""):
        return path
    raise BadInputError(f'"{typed[:80]}" is not a page of {host.origin}.')


def sites_in_use(site_ids: list[int], **_: object) -> list[str]:
    return [
        f"The frame on {host.url} needs this site for its search. Delete the host instead."
        for some in batches(site_ids)
        for host in Host.objects.filter(site__in=some)
    ]


def stop_offering(page_ids: list[int], **_: object) -> None:
    """Make web processes drop these pages at once. All of them have the same source."""
    Host.objects.filter(site__source__pages=page_ids[0]).update(revision=F("revision") + 1)


def consider_crawl(crawl: Crawl, previous_failures: int, **_: object) -> None:
    if not has_rows(Host.objects, site__source=crawl.source_id):
        return
    hosts = Host.objects.filter(site__source=crawl.source_id)
    if not hosts.update(revision=F("revision") + 1, triggers_due_at=timezone.now()):
        return
    # The start page is open again. The pages that were withdrawn with it return as they are read.
    reopened = previous_failures and not (crawl.error or crawl.full)
    if reopened and Page.objects.refused().filter(source=crawl.source_id, error="").exists():
        request_crawl(site_of(hosts[0]), full=True)
