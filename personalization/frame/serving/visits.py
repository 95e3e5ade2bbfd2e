"""Records a page view, and chooses its banner."""

import random
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from personalization.frame.models import MAX_VISIT_PAGES
from personalization.frame.paths import loose
from personalization.frame.serving import queries
from personalization.frame.serving.banner_choice import eligible, rank
from personalization.frame.serving.queries import VisitRow
from personalization.frame.serving.snapshots import HostSnapshot


class PageView(NamedTuple):
    token: str | None
    trail: list[str]
    banner_id: int | None
    held_back: bool = False


def record_view(
    snapshot: HostSnapshot,
    session: VisitRow | None,
    path: str,
    now: datetime,
    *,
    banner: bool = True,
    counts_now: bool = True,
) -> PageView:
    """Without `counts_now` the banner is only offered, and the tag tells when it is seen."""
    trail = session.trail.split() if session else []
    if len(trail) >= MAX_VISIT_PAGES:
        session, trail = None, []
    reloaded = trail[-1:] == [path]
    trail += [] if reloaded else [path]
    seen = list(map(int, session.banners.split())) if session else []
    ranked = rank_banners(snapshot, trail, seen, now) if banner else []
    chosen = next((pk for pk in ranked if not counts_now or queries.claim_exposure(pk, now)), None)
    shown = f"{chosen} " if chosen and counts_now else ""
    if session is None:
        # Until something is learned there is nothing to compare popular links with.
        share = snapshot.host.hold_back if snapshot.recommender else 0
        held_back = random.randrange(100) < share
        token = queries.start_session(
            snapshot.host.pk, path, shown, now, hold_back=share, held_back=held_back
        )
        return PageView(token, trail, chosen, held_back)
    step = "" if reloaded else f" {path}"
    if not queries.extend_session(session, step, shown, now) and chosen:
        queries.refund_exposure(chosen)
        queries.extend_session(session, step, "", now)
        chosen = None
    return PageView(session.token, trail, chosen, session.held_back)


def rank_banners(
    snapshot: HostSnapshot, trail: Sequence[str], seen: Sequence[int], now: datetime
) -> list[int]:
    here = {loose(trail[-1]), loose(trail[-1].partition("?")[0])}
    if trail[-1] in snapshot.titles:
        here = {loose(trail[-1])}  # its query makes it a page of its own
    running = eligible(snapshot.contracts, seen, snapshot.host.banner_memory, now)
    contracts = [contract for contract in running if contract.target not in here]
    if not contracts:
        return []
    recommender = snapshot.recommender
    fits = recommender.banner_fits(trail, (c.id for c in contracts)) if recommender else {}
    return rank(contracts, queries.exposures_so_far(snapshot.host.pk), fits, now)
