"""Watching an address by one of its choices: the one way in for the page, API, chat and MCP."""

from typing import TYPE_CHECKING, Any, NamedTuple

from django.db import transaction

from aigents_lib.errors import WorkFailedError
from aigents_lib.users import User
from crawling.choices.kinds import feed_of
from crawling.choices.offers import GENERAL, Choice
from crawling.choices.reach import REACHES, keep_to_list, widens
from crawling.choices.reading import CORRECTIONS, Entry, PageReader, is_correction
from crawling.choices.sight import Sight, Wish, look
from crawling.leads.access import set_credentials, set_rendering
from crawling.models import Site
from crawling.net.urlnorm import origin_of
from crawling.profiles import watched_url
from crawling.regions.edits import remove_region, save_region
from crawling.sites import add_site, request_crawl, site_at
from search.meanings import compile_for
from search.models import Topic
from search.topics import watch_alike

if TYPE_CHECKING:
    from crawling.regions.picks import Pick


class Watch(NamedTuple):
    site: Site
    topic: Topic | None  # None if the site tells whatever is new
    choice: Choice
    notice: str  # what became of a site that the user already had


def watch(user: User, wish: Wish, sight: Sight | None = None) -> Watch:
    """`sight` is what `look` has just given for this wish."""
    if sight is None and not needs_page(wish):
        sight = Sight(PageReader(user, watched_url(wish.url), wish.entry))
    sight = sight or look(user, wish)
    if sight.obstacle and needs_page(wish):
        raise WorkFailedError(str(sight.obstacle))
    choice, wanted, url = sight.chosen(wish), sight.wanted(wish), sight.url
    if wanted.pattern:
        compile_for(user, wanted.pattern)
    if choice.name == "entries" and sight.document.kind != "feed":
        url = feed_of(sight.document)
    # One transaction, so that no crawl starts without the proxy or the correction.
    with transaction.atomic():
        had = site_at(user, url)
        fields = _settings(had, wish, choice, all_news=not wanted.pattern)
        site = add_site(user, url, **fields)
        _let_in(site, wish.entry, sight)
        if "depth" in fields:
            keep_to_list(site, on=fields["depth"] == REACHES["list"]["depth"])
        if sight.pick and url == sight.url:
            _correct(site, sight.pick)
        topic = watch_alike(user, site, **wanted._asdict()) if wanted.pattern else None
        request_crawl(site)
    return Watch(site, topic, choice, _notice(fields) if had else "")


def needs_page(wish: Wish) -> bool:
    return bool(wish.pick) or all(wish.choice != choice.name for choice in GENERAL)


def _settings(had: Site | None, wish: Wish, choice: Choice, *, all_news: bool) -> dict[str, Any]:
    """A site that the user has only gains what the choice cannot do without."""
    reach = choice.reach if choice.name == "entries" else wish.reach or choice.reach
    fields = {"feed_reader": True} if wish.entry.feed_reader else {}
    if had is None:
        return {**fields, **REACHES[reach], "all_news": all_news}
    fields |= {"all_news": True} if all_news > had.all_news else {}
    fields |= {"paused": False} if had.paused else {}
    return fields | (REACHES[reach] if widens(had, reach) else {})


def _notice(changed: dict[str, Any]) -> str:
    effects = {
        "paused": "is no longer paused",
        "all_news": "now also tells whatever is new",
        "depth": "is now read further",
    }
    said = " and ".join(effect for name, effect in effects.items() if name in changed)
    return f"You already watch this site. It {said or 'keeps its settings'}."


def _let_in(site: Site, entry: Entry, sight: Sight) -> None:
    """A feed on another host gets none of the page's secrets."""
    known = sight.reader.credentials
    # A new site takes the proxy through which it was looked at.
    used = known.proxy.url if known and known.proxy and site != sight.reader.site else None
    is_own = origin_of(site.url) == origin_of(sight.url)
    set_credentials(
        site,
        proxy=entry.proxy or used,
        cookies=(is_own and entry.cookies) or None,
        basic=entry.basic if is_own else None,
    )
    if entry.draw and site.url == sight.url:
        set_rendering(site, "always")


def _correct(site: Site, pick: "Pick") -> None:
    for region in filter(is_correction, site.regions.all()):
        remove_region(region)
    save_region(
        site,
        role=pick["role"],
        name=CORRECTIONS[pick["role"]],
        path=pick["path"],
        fields=pick["fields"],
        made_on=site.url if pick["look"] else "",
        look=pick["look"],
    )
