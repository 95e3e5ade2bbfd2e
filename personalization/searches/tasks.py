"""Live searches in the background."""

from django.utils import timezone

from aigents_lib.jobs import job
from aigents_lib.users import User
from personalization.searches.models import DEFAULT_SECONDS, LiveSearch


@job("fetch")
def run_live_search(pk: int) -> None:
    from personalization.searches.live import run

    run(pk)


def resume_lost_searches() -> None:
    """Enqueue again the searches whose message was lost or whose worker was killed."""
    lost = LiveSearch.objects.filter(finished_at=None, leased_until__lt=timezone.now())
    for pk in lost.values_list("pk", flat=True):
        run_live_search.enqueue(pk)


def start_live_search(
    user: User, url: str, query: str, seconds: int = DEFAULT_SECONDS, reply_to: str = ""
) -> LiveSearch:
    """Enqueue a live search. `live_search_ended` is sent when it ends."""
    from personalization.searches.live import create_search

    live = create_search(user, url, query, seconds, reply_to)
    run_live_search.enqueue(live.pk)
    return live
