"""Adding, changing and removing sites: the one way in for pages, the API, chat and commands."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, F, QuerySet
from django.utils import timezone

from aigents_lib.batches import batches
from aigents_lib.errors import BadInputError
from aigents_lib.users import User
from crawling.hours import next_opening, parse_hours, spell_hours
from crawling.models import Schedule, Site
from crawling.net.urlnorm import start_url
from crawling.profiles import is_profile_feed, watched_url
from crawling.signals import removing_sites
from search.deletion import discard, discard_sources
from search.inheritance import copy_pages
from search.models import Page, Source, Subscription, lock_sources
from search.news.backfill import catch_up, mark_behind
from search.pages import PageStore
from search.signals import keep_checked_of_sites
from search.tags import set_tags, tag_sites
from search.topics import watch_for_all

SHORTEST_INTERVAL = timedelta(seconds=1)
LONGEST_DURATION = timedelta(days=366)
MOST_PAGES = 1_000_000
MOST_DEPTH = 10_000
SILENT = "It has no topic and reports nothing. Add it again to be told whatever is new."
_SETTING_UP = timedelta(minutes=1)  # settings given so soon are those that a site is added with


def sites_of(user: User) -> QuerySet[Site]:
    sites = Site.objects.filter(user=user, reports_news=True)
    return sites.select_related("source__schedule__crawl").order_by("pk")


def site_at(user: User, url: str) -> Site | None:
    return sites_of(user).filter(source__url=watched_url(url)).first()


def silent_sites(user: User) -> QuerySet[Site]:
    """The sites that can report nothing: they have no topic, and do not report all changes."""
    sites = sites_of(user).filter(all_news=False, topics=None)
    return sites.exclude(Exists(user.topics.filter(everywhere=True)))


@transaction.atomic
def watch_site(
    user: User,
    url: str,
    patterns: Sequence[str] = (),
    domains: Mapping[str, str] | None = None,
    *,
    word_forms: bool | None = None,
    surroundings: bool | None = None,
    tells_gone: bool | None = None,
    **fields: Any,
) -> Site:
    """Add a site with its topics. One that is added without any reports whatever is new."""
    had = site_at(user, url)
    if had is None or (not patterns and silent_sites(user).filter(pk=had.pk).exists()):
        fields.setdefault("all_news", not patterns)
    site = add_site(user, url, **fields)
    switches = {"word_forms": word_forms, "surroundings": surroundings, "tells_gone": tells_gone}
    if patterns:
        watch_for_all(user, site, patterns, domains, **switches)
    return site


def add_site(user: User, url: str, **fields: Any) -> Site:
    """Watch an address, or change the site that the user has for it. Nothing is fetched here."""
    purpose, tags = fields.get("reports_news", True), fields.pop("tags", ())
    url = watched_url(url) if purpose else start_url(url)
    with transaction.atomic():
        site = Site.objects.filter(user=user, source__url=url, reports_news=purpose).first()
        if site is None:
            [site] = create_sites(user, {url: fields})
            mark_behind([site])
            fields = {}
        if tags:
            tag_sites(user, [site.pk], tags)
    if fields:
        return update_site(site, **fields)
    if site.all_news or user.topics.filter(everywhere=True).exists():
        catch_up([site.pk])
    return site


def create_sites(user: User, wanted: Mapping[str, Mapping[str, Any]]) -> list[Site]:
    """New sites with their fields, by the address to watch. The caller holds the transaction."""
    sources = _shared_sources(list(wanted))
    # A new watcher must not see pages that the site now refuses, so it is crawled afresh.
    closed = Page.objects.refused().filter(source__in=sources.values())
    for url in set(closed.values_list("source__url", flat=True)):
        sources[url] = Source.objects.create(url=url, owner=user)
    schedules = [Schedule(source_id=source.pk) for source in sources.values()]
    Schedule.objects.bulk_create(schedules, ignore_conflicts=True)
    checked = Schedule.objects.filter(source__in=sources.values()).exclude(checked_at=None)
    read = set(checked.values_list("source", flat=True))
    sites = []
    for url, fields in wanted.items():
        site = Site(user=user, source=sources[url], **fields)
        site.all_news = fields.get("all_news", site.reports_news)
        if site.depth is None and is_profile_feed(url):
            site.depth = 0
        site.baselined = site.source_id in read and _is_covered(site)
        _save(site)
        sites.append(site)
    reschedule(sites)
    return sites


def update_site(site: Site, tags: Sequence[str] | None = None, **fields: Any) -> Site:
    with transaction.atomic():
        if tags is not None:
            set_tags(site, tags)
        lock_sources([site.source_id])
        # A crawl writes to the row too, and a form has already written to the instance.
        stored = Site.objects.select_for_update().get(pk=site.pk)
        reach = (stored.depth, stored.whole_site, stored.quick)
        all_news, feed_reader, hours = stored.all_news, stored.feed_reader, stored.hours
        for name, value in fields.items():
            setattr(stored, name, value)
        widened = reach != (stored.depth, stored.whole_site, stored.quick)
        if widened and not _is_covered(stored):
            stored.baselined = False
        _save(stored)
        reschedule([stored], new_hours=hours != stored.hours)
        if widened or all_news != stored.all_news:
            mark_behind([stored])
        if stored.feed_reader > feed_reader and stored.schedule.failures:
            request_crawl(stored)
        if stored.paused:
            settle_if_paused(stored.source)
    catch_up([site.pk])
    site.refresh_from_db()
    return site


def remove_site(site: Site, *, checked_too: bool = False) -> None:
    """Its unchecked findings go with it, and its pages too unless somebody else watches them."""
    remove_sites([site], checked_too=checked_too)


@transaction.atomic
def remove_sites(sites: Sequence[Site], *, checked_too: bool = False) -> None:
    """Some sites of one user, few enough for one transaction."""
    ids, sources = [site.pk for site in sites], [site.source_id for site in sites]
    if reasons := reasons_to_keep(ids):
        raise BadInputError(" ".join(reasons))
    lock_sources(sources)
    if not checked_too:
        keep_checked_of_sites(ids)
    discard(Subscription.with_deleted.filter(pk__in=ids), catch_up_from=None)
    _leave(sources, sites[0].user_id)


def reasons_to_keep(site_ids: list[int]) -> list[str]:
    """Why some of these sites cannot be removed: something else is built on them."""
    answers = removing_sites.send(Site, site_ids=site_ids)
    return [why for _, reasons in answers for why in reasons or ()]


@transaction.atomic
def make_own(site: Site, *, private: bool = False) -> Source:
    """Stop sharing the site's pages, because this user's settings now decide how they are read."""
    source = Source.objects.select_for_update().get(pk=site.source_id)
    if source.subscriptions.exclude(pk=site.pk).exists():
        shared, source = source, Source.objects.create(url=source.url, owner=site.user)
        _move(Subscription.objects.get(pk=site.pk), shared.schedule, source)
        _leave([shared.pk], site.user_id)
    # A source stays private: its stored pages may have been read with credentials.
    source.owner, source.private = site.user, source.private or private
    source.revision += 1
    source.save()
    site.refresh_from_db()
    return source


def request_crawl(site: Site, *, full: bool = False) -> None:
    """Have a worker crawl it as soon as one is free, even if it is paused."""
    wishes: dict[str, object] = {"full_wanted": True} if full else {}
    Schedule.objects.filter(source=site.source_id).update(
        due_at=timezone.now(), requested=True, **wishes
    )


def settle_if_paused(source: Source) -> None:
    """A crawl that nobody wants any more may never end, so tell what waited for its end."""
    unfinished = Schedule.objects.filter(source=source, crawl__isnull=False, requested=False)
    if unfinished.exists() and not Site.objects.filter(source=source, paused=False).exists():
        with transaction.atomic():
            PageStore(source).settle()


def _shared_sources(urls: list[str]) -> dict[str, Source]:
    """Made if need be, and locked. One that is deleted meanwhile is made anew."""
    sources: dict[str, Source] = {}
    while missing := [url for url in urls if url not in sources]:
        Source.objects.bulk_create([Source(url=url) for url in missing], ignore_conflicts=True)
        shared = Source.objects.filter(url__in=missing, owner=None).order_by("pk")
        sources |= {each.url: each for each in shared.select_for_update()}
    return sources


def _move(site: Subscription, shared: Schedule, own: Source) -> None:
    """With copies of its pages if it may have news to tell. See `crawler.handover`."""
    schedule = Schedule(source=own, moved_to=shared.moved_to)
    is_checked = shared.checked_at is not None and shared.checked_at > site.joined_at
    has_watched = is_checked or timezone.now() - site.joined_at > _SETTING_UP
    if inherits := site.reports_news and has_watched and "reached" in shared.notes:
        copy_pages(site, own)
        kept = shared.notes.keys() & {"reached", "reach"}
        schedule.notes = {name: shared.notes[name] for name in kept} | {"inherited": True}
        schedule.full_wanted = True
    schedule.save(force_insert=True)
    site.source, site.baselined = own, site.baselined and inherits
    site.save(update_fields=["source", "baselined"])


def _leave(sources: list[int], user_id: int) -> None:
    watched = set(Subscription.objects.filter(source__in=sources).values_list("source", flat=True))
    Source.objects.filter(pk__in=watched).update(revision=F("revision") + 1)
    if unwatched := set(sources) - watched:
        discard_sources(unwatched, user_id)


def _is_covered(site: Site) -> bool:
    """Whether the source has been read as far as this site reaches."""
    return any(
        (other.depth is None or (site.depth is not None and site.depth <= other.depth))
        and other.whole_site >= site.whole_site
        and other.quick <= site.quick
        for other in Site.objects.filter(source=site.source_id, baselined=True)
    )


def reschedule(sites: Sequence[Site], *, new_hours: bool = False) -> None:
    """Bring their next checks within their intervals and their hours."""
    alike = defaultdict(list)
    for site in sites:
        alike[site.baselined, site.max_interval, site.quick].append(site.source_id)
    for (baselined, max_interval, quick), sources in alike.items():
        schedules = Schedule.objects.filter(source__in=sources)
        latest = timezone.now() + (max_interval if baselined else timedelta(0))
        schedules.filter(due_at__gt=latest).update(due_at=latest)
        # The scheduler postpones a source while all its watchers have paused it.
        regular = F("checked_at") + F("interval")
        schedules.filter(failures=0, due_at__gt=regular).update(due_at=regular)
        if not baselined:
            schedules.update(full_wanted=not quick)
        if new_hours:
            # A retry may be waiting for the hours as they were.
            waiting = schedules.filter(failures__gt=0, due_at__gt=timezone.now())
            waiting.update(due_at=timezone.now())
    keep_to_hours([site.source_id for site in sites])


def keep_to_hours(source_ids: Collection[int]) -> None:
    """Put off those whose next check no watcher's hours allow. One under way or asked for stays."""
    active = Site.objects.filter(paused=False, user__is_active=True)
    limited = active.filter(source__in=source_ids).exclude(hours="").values("source")
    watchers = defaultdict(list)
    for source, due_at, hours, zone in active.filter(source__in=limited).values_list(
        "source", "source__schedule__due_at", "hours", "user__time_zone"
    ):
        watchers[source, due_at].append((hours, zone))
    now, later = timezone.now(), defaultdict(list)
    for (source, due_at), hours_of_all in watchers.items():
        if (opening := next_opening(hours_of_all, max(due_at, now))) > max(due_at, now):
            later[opening].append(source)
    for opening, sources in later.items():
        Schedule.objects.filter(pk__in=sources, requested=False, crawl=None).update(due_at=opening)


def follow_time_zone(user: User) -> None:
    for some in batches(Site.objects.filter(user=user).exclude(hours="").order_by("source")):
        with transaction.atomic():
            lock_sources(site.source_id for site in some)
            reschedule(some, new_hours=True)


def _save(site: Site) -> None:
    check_site(site)
    site.save()


def check_site(site: Site) -> None:
    """Also spells its hours in the one way."""
    site.hours = spell_hours(parse_hours(site.hours))
    try:
        site.clean_fields(exclude=["user", "source", "catch_up_from"])
    except ValidationError as error:
        name, messages = next(iter(error.message_dict.items()))
        raise BadInputError(f"{name.replace('_', ' ').capitalize()}: {messages[0]}") from None
    if site.depth is not None and site.depth > MOST_DEPTH:
        raise BadInputError(
            f"The depth can be at most {MOST_DEPTH:,}. Leave it empty for no limit."
        )
    if not 1 <= site.max_pages <= MOST_PAGES:
        raise BadInputError(f"The limit on pages must be between 1 and {MOST_PAGES:,}.")
    durations = (site.max_time, site.min_interval, site.max_interval, site.read_within)
    if not all(SHORTEST_INTERVAL <= each <= LONGEST_DURATION for each in durations):
        raise BadInputError("Intervals and the time limit must be between a second and a year.")
    if site.min_interval > site.max_interval:
        raise BadInputError("The shortest interval between checks exceeds the longest.")
