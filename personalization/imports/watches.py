"""Gives new sites the settings and regions that they had in another page monitor."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from aigents_lib.errors import BadInputError
from crawling.hours import LONGEST_TEXT, parse_hours, spell_hours
from crawling.leads.access import set_rendering
from crawling.models import Schedule, Site
from crawling.regions.edits import save_region
from crawling.regions.models import Region, Role
from crawling.sites import keep_to_hours, update_site
from personalization.imports.result import LOST_SELECTOR, ImportReport, SiteRow, Watch


def merged_watches(rows: Iterable[SiteRow]) -> dict[str, Watch]:
    """An address is one site, however often it was watched. It tells all that any of them told."""
    by_url = defaultdict(list)
    for row in rows:
        if row.watch:
            by_url[row.url].append(row.watch)
    return {url: _merged(watches) for url, watches in by_url.items()}


def settings_of(watch: Watch) -> dict[str, Any]:
    every = dict.fromkeys(("min_interval", "max_interval"), watch.interval)
    return {"paused": watch.paused, "hours": watch.hours, **(every if watch.interval else {})}


def set_up(
    watches: Mapping[str, Watch], ids: Mapping[str, int], created: list[Site], report: ImportReport
) -> None:
    """In the transaction that made the sites, so that none is crawled without its regions."""
    new = {site.url: site for site in created}
    for url, watch in watches.items():
        if url in new:
            _set_up(new[url], watch, report)
        elif paths := {*watch.only, *watch.ignored}:
            had = Region.objects.filter(site=ids[url]).values_list("path", flat=True)
            if paths.difference(had):
                report.skips.name("selectors of a site that you already had", url)


def _merged(watches: list[Watch]) -> Watch:
    active = [each for each in watches if not each.paused] or watches
    only = [path for each in active for path in each.only]
    hours = spell_hours(window for each in active for window in parse_hours(each.hours))
    return Watch(
        interval=min((each.interval for each in active if each.interval), default=None),
        hours=hours if all(each.hours for each in active) and len(hours) <= LONGEST_TEXT else "",
        zone=active[0].zone,
        paused=active[0].paused or any(each.lacks_selector for each in active),
        browser=any(each.browser for each in active),
        only=list(dict.fromkeys(only)) if all(each.only for each in active) else [],
        ignored=[
            path
            for path in dict.fromkeys(active[0].ignored)
            if all(path in each.ignored for each in active)
        ],
    )


def _set_up(site: Site, watch: Watch, report: ImportReport) -> None:
    if watch.hours and watch.zone != site.user.time_zone:
        what = f"the time zone of its hours, which now follow yours ({site.user.time_zone})"
        report.skips.name(what, f"{site.url}: {watch.zone}")
    if watch.browser:
        try:
            set_rendering(site, "always")
        except BadInputError:
            report.skips.name("fetching with a browser, since none is installed here", site.url)
    for role, paths in ((Role.WATCH, watch.only), (Role.IGNORE, watch.ignored)):
        for path in paths:
            try:
                save_region(site, role=role, path=path)
                report.added["regions"] += 1
            except BadInputError as error:
                what = LOST_SELECTOR if role == Role.WATCH else "a selector of what to ignore"
                report.skips.name(what, f"{site.url}: {path[:80]}: {error}")
                if role == Role.WATCH:
                    update_site(site, paused=True)
    if site.source.owner_id:
        # Each of these asks for a crawl, which would pass over a pause and the hours.
        Schedule.objects.filter(source=site.source_id).update(requested=False)
        keep_to_hours([site.source_id])
