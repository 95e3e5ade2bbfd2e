"""Acting on many of a user's sites, in short transactions that are safe to repeat."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from django.utils import timezone

from aigents_lib.batches import batches
from aigents_lib.errors import BadInputError
from aigents_lib.transactions import Transactions
from aigents_lib.users import User
from crawling.models import Schedule, Site
from crawling.sites import remove_sites, reschedule, settle_if_paused
from search.models import Source, lock_sources
from search.tags import tag_sites, untag_sites

# What each is called when it is done.
ACTIONS = {
    "tag": "Tagged",
    "untag": "Untagged",
    "pause": "Paused",
    "resume": "Resumed",
    "crawl": "Queued",
    "remove": "Removed",
}
_AT_ONCE = 100


def act_on(
    user: User,
    sites: Iterable[int],
    action: str,
    tags: Sequence[str] = (),
    *,
    checked_too: bool = False,
) -> int:
    """Returns how many of the sites are the user's. The others are passed over."""
    own = Site.objects.filter(user=user, reports_news=True)
    ids = sorted(set(sites).intersection(own.values_list("pk", flat=True)))
    if action in ("tag", "untag"):
        if not tags:
            raise BadInputError("Name the tag to add or to take off.")
        (tag_sites if action == "tag" else untag_sites)(user, ids, tags)
        return len(ids)
    steps: dict[str, Callable[[list[Site]], None]] = {
        "pause": partial(_set_paused, paused=True),
        "resume": partial(_set_paused, paused=False),
        "crawl": _request_crawls,
        "remove": partial(remove_sites, checked_too=checked_too),
    }
    transactions = Transactions(f"sites {user.pk}")
    for some in batches(ids, _AT_ONCE):
        with transactions.next():
            lock_sources(own.filter(pk__in=some).values_list("source", flat=True))
            if found := list(own.filter(pk__in=some)):
                steps[action](found)
    return len(ids)


def _set_paused(sites: list[Site], *, paused: bool) -> None:
    changing = [site for site in sites if site.paused != paused]
    Site.objects.filter(pk__in=[site.pk for site in changing]).update(paused=paused)
    reschedule(changing)
    sources = [site.source_id for site in changing]
    for source in Source.objects.filter(pk__in=sources, schedule__crawl__isnull=False):
        settle_if_paused(source)


def _request_crawls(sites: list[Site]) -> None:
    schedules = Schedule.objects.filter(source__in=[site.source_id for site in sites])
    schedules.update(due_at=timezone.now(), requested=True)
