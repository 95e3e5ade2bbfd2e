"""`aigents sites`: list the user's sites."""

import argparse

from aigents_site.terminal import add_common_options, show, show_json


def configure(parser: argparse.ArgumentParser) -> None:
    add_common_options(parser)


def run(args: argparse.Namespace) -> None:
    from aigents_site.accounts.users import user_named
    from crawling.sites import SILENT, silent_sites, sites_of
    from search.muted import muted_texts, with_muted

    user = user_named(args.user)
    silent = set(silent_sites(user).values_list("pk", flat=True))
    for site in sites_of(user).prefetch_related("notices", "tags", with_muted()):
        schedule = site.schedule
        notice = " ".join(filter(None, [site.notice, SILENT * (site.pk in silent)]))
        if args.json:
            show_json(
                {
                    "id": site.pk,
                    "url": site.url,
                    "title": site.title,
                    "status": site.status,
                    "error": schedule.error or None,
                    "notice": notice or None,
                    "all_news": site.all_news,
                    "tags": [tag.name for tag in site.tags.all()],
                    "hours": site.hours or None,
                    "moved_to": schedule.moved_to or None,
                    "read_whole_at": schedule.read_whole_at and schedule.read_whole_at.isoformat(),
                    "muted": [each.record for each in muted_texts(site)],
                    "next_check_at": None if site.paused else schedule.due_at.isoformat(),
                }
            )
            continue
        show(f"{site.pk:>4}  {site.status:<8}  {site.url}  {site.name or site.source.title}")
        if trouble := schedule.error or notice:
            show(f"{'':16}{trouble}")
        for muted in muted_texts(site):
            show(f"{'':16}Muted since {muted.since:%Y-%m-%d}: {' / '.join(muted.texts)[:200]}")
