"""Live searches in the background."""

from django.utils import timezone

from personalization.feed.finder.models import LiveSearch
from search.jobs import job


@job("crawl")
def run_live_search(pk: int) -> None:
    from personalization.feed.finder.live import run

    run(pk)


def resume_lost_searches() -> None:
    """Those whose message was lost or whose worker was killed."""
    lost = LiveSearch.objects.filter(finished_at=None, leased_until__lt=timezone.now())
    for pk in lost.values_list("pk", flat=True):
        run_live_search.enqueue(pk)
