import argparse

from aigents_site.terminal import add_json_option, add_user_option, show, show_json


def configure(parser: argparse.ArgumentParser) -> None:
    add_user_option(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    from aigents_site.accounts.users import user_named
    from crawling.sites import sites_of

    for site in sites_of(user_named(args.user)):
        schedule = site.schedule
        if args.json:
            show_json(
                {
                    "id": site.pk,
                    "url": site.url,
                    "title": site.title,
                    "status": site.status,
                    "error": schedule.error or None,
                    "notice": schedule.notice or None,
                    "next_check_at": None if site.paused else schedule.due_at.isoformat(),
                }
            )
            continue
        show(f"{site.pk:>4}  {site.status:<8}  {site.url}  {site.name or site.source.title}")
        if trouble := schedule.error or schedule.notice:
            show(f"{'':16}{trouble}")
