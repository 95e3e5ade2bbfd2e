import re
import time

from django.db import transaction
from django.utils import timezone

from crawling.models import Site
from crawling.sites import add_site, remove_site, request_crawl, sites_of, update_site
from personalization.feed.chat.language import trimmed
from personalization.feed.chat.turn import Turn, numbered, pick, required
from search.topics import watch_for

IN_PLACE_SECONDS = 20
_FOR = re.compile(r"(\S+?),?\s+(?:for|fro|about)\b:?\s*(.*)", re.IGNORECASE)


def list_sites(turn: Turn, _: str) -> str:
    lines = [
        " ".join(filter(None, [site.url, f"({site.status})", site.schedule.error]))
        for site in sites_of(turn.user)
    ]
    return "\n".join(numbered(lines)) or 'You have no sites yet. Say "watch URL for PATTERN".'


@transaction.atomic
def watch(turn: Turn, argument: str) -> str:
    found = _FOR.fullmatch(required(argument, "Which site? Give me its address."))
    site = add_site(turn.user, trimmed(found[1]) if found else argument)
    if found:
        pattern = required(found[2], "What shall I look for there?", f"{site.url} for")
        what = f"for: {watch_for(turn.user, site, pattern).pattern}"
    elif turn.user.topics.filter(everywhere=True).exists() or site.topics.exists():
        what = "for your topics."
    else:
        what = 'for anything new. Say "my topics add PATTERN" to narrow that down.'
    return f'Watching {site.url} {what}\nAsk "what is new?" in a moment.'


def forget_site(turn: Turn, argument: str) -> str:
    site = site_named(turn, argument)
    if not turn.confirmed:
        question = f"Forget {site.url} and its findings ({site.findings.count():,})?"
        return turn.confirm(question, "forget site", f"#{site.pk}")
    remove_site(site)
    return f"Forgot {site.url}"


def crawl(turn: Turn, argument: str) -> str:
    everything = argument.lower() in ("", "now", "all", "my sites")
    sites = sites_of(turn.user).filter(paused=False) if everything else [site_named(turn, argument)]
    for site in sites:
        request_crawl(site)
    crawl_due(turn)
    return 'Crawling. Ask "what is new?" in a moment.' if sites else list_sites(turn, "")


def pause(turn: Turn, argument: str) -> str:
    return f"Paused {update_site(site_named(turn, argument), paused=True).url}"


def resume(turn: Turn, argument: str) -> str:
    return f"Watching {update_site(site_named(turn, argument), paused=False).url} again."


def crawl_due(turn: Turn) -> None:
    """A short stint at the sites that a running server would have crawled by now."""
    if not turn.in_place:
        return
    deadline = time.monotonic() + IN_PLACE_SECONDS
    for site in sites_of(turn.user).filter(source__schedule__due_at__lte=timezone.now()):
        from crawling.runner import run_slice

        if (left := deadline - time.monotonic()) > 0:
            run_slice(site.source_id, left)


def site_named(turn: Turn, argument: str) -> Site:
    def names(site: Site) -> list[str]:
        return [site.url, site.url.partition("//")[2], site.title, f"#{site.pk}"]

    return pick(list(sites_of(turn.user)), required(argument, "Which site?"), names, "site")
