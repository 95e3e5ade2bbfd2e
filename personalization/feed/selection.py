"""Which findings a newsfeed holds, newest first, read from an index however many there are."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from aigents_lib.errors import BadInputError
from aigents_lib.prepared import prepared
from aigents_lib.users import User
from personalization.feed.models import CHECKED, REMOVED, Feedback, ReadMark
from personalization.feed.visibility import shared_feedback, trusted_people, visible_findings
from search.models import Finding, Subscription, Tag, Topic

ORDERS = {"relevance": "Most relevant", "newest": "Newest"}
SHOWS = {
    "news": "All news",
    "unread": "Unread",
    "checked": "Checked",
    "shared": "From people",
    "removed": "Removed",
    "all": "News and removed",
}
NEWEST_FIRST = ("-found_at", "-pk")


@dataclass(frozen=True)
class FeedQuery:
    order: str = "relevance"
    show: str = "news"
    site: int | None = None
    topic: int | None = None
    tag: int | None = None
    since: datetime | None = None
    size: int = 30
    fold: bool = True  # near-duplicates from different sites
    stories: bool = False  # the matches of one article are one item

    def __post_init__(self) -> None:
        for name, choices in (("order", ORDERS), ("show", SHOWS)):
            if getattr(self, name) not in choices:
                raise BadInputError(f"{name} must be one of: {', '.join(choices)}.")


def newest_ids(
    user: User, query: FeedQuery, limit: int, start: tuple[datetime, int] | None = None
) -> list[int]:
    """The newest findings that fit the query, from `start` (a time and an id) back."""
    for model, pk in ((Subscription, query.site), (Topic, query.topic), (Tag, query.tag)):
        if pk is not None and not model.objects.filter(user=user, pk=pk).exists():
            return []
    is_whole = query.site is None and query.topic is None and query.tag is None
    with_shared = is_whole and bool(trusted_people(user))
    if query.show == "shared" and not with_shared:
        return []
    return [pk for (pk,) in _newest(user, query, limit, start, with_shared)]


@prepared
def _newest(
    user: User, query: FeedQuery, limit: int, start: tuple[datetime, int] | None, with_shared: bool
) -> QuerySet[Finding, int]:
    wanted = _wanted(user, query)
    if start:
        wanted &= Q(found_at__lte=start[0]) & (Q(found_at__lt=start[0]) | Q(pk__lte=start[1]))
    parts = [
        source.filter(wanted).order_by(*NEWEST_FIRST).values_list("pk", flat=True)[:limit]
        for source in _sources(user, query, with_shared)
    ]
    if len(parts) < 2:
        return parts[0]
    both = Finding.objects.filter(Q(pk__in=parts[0]) | Q(pk__in=parts[1]))
    return both.order_by(*NEWEST_FIRST).values_list("pk", flat=True)[:limit]


def _sources(user: User, query: FeedQuery, with_shared: bool) -> list[QuerySet[Finding]]:
    """The querysets to merge. Each filters one indexed column, or SQLite may pick badly."""
    narrowed = {"subscription": query.site, "topic": query.topic}
    narrowed = {field: pk for field, pk in narrowed.items() if pk is not None}
    if query.show in ("checked", "removed"):
        value = CHECKED if query.show == "checked" else REMOVED
        judged = Feedback.objects.filter(
            user=user, value=value, **{f"finding__{field}": pk for field, pk in narrowed.items()}
        )
        return [visible_findings(user).filter(pk__in=judged.values("finding"))]
    shown: QuerySet[Finding] = Finding.objects.shown()
    mine = shown.filter(**narrowed) if narrowed else shown.filter(user=user)
    own = [] if query.show == "shared" else [mine]
    if not with_shared:
        return own
    checks = shared_feedback(user).filter(value=CHECKED, finding__user=F("user"))
    shared = shown.filter(pk__in=checks.values("finding"))
    if not own:
        return [shared]
    own_copy = shown.filter(
        user=user, url=OuterRef("url"), text=OuterRef("text"), gone=OuterRef("gone")
    )
    return [*own, shared.exclude(Exists(own_copy))]


def _wanted(user: User, query: FeedQuery) -> Q:
    wanted = Q(found_at__gte=query.since) if query.since else Q()
    if query.tag is not None:
        # Not a join or an IN, which would make SQLite sort all the findings of its sites.
        tagged = Tag.sites.through.objects.filter(tag=query.tag)
        wanted &= Q(Exists(tagged.filter(subscription=OuterRef("subscription"))))
    judged = Feedback.objects.filter(user=user, finding=OuterRef("pk"))
    if query.show == "unread":
        read = ReadMark.objects.filter(user=user, finding=OuterRef("pk"))
        return Q(wanted, ~Exists(judged), ~Exists(read), former_topic=None)
    if query.show in ("news", "shared"):
        stays = Q(former_topic=None) | Exists(judged) | ~Q(user=user)
        return Q(wanted, ~Exists(judged.filter(value=REMOVED)), stays)
    return wanted
