"""Which findings a user may see: their own, and those that people they trust have checked."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from aigents_lib.prepared import prepared
from aigents_lib.users import User
from personalization.feed.models import CHECKED, Feedback, TrustLink
from search.models import Finding


def accepted_links(user: User) -> QuerySet[TrustLink]:
    """The links through which other people's checkmarks reach this user."""
    return TrustLink.objects.filter(
        truster=user, accepted_at__isnull=False, trusted__is_active=True
    )


@prepared
def trusted_people(user: User) -> QuerySet[TrustLink, tuple[int, str]]:
    """Their ids and names."""
    return accepted_links(user).values_list("trusted", "trusted__username")


def shared_feedback(user: User) -> QuerySet[Feedback]:
    """Trusted people's judgements, except on private pages and on a third person's findings.

    A page that was public when the finding was made may since have been read with credentials.
    """
    return Feedback.objects.filter(
        Q(finding__user=F("user")) | Q(finding__user=user),
        user__in=accepted_links(user).values("trusted"),
        finding__private=False,
    ).exclude(finding__subscription__source__private=True)


def visible_findings(user: User) -> QuerySet[Finding]:
    """For looking findings up by id. `newsfeed.feed_page` lists them without reading all."""
    shared = shared_feedback(user).filter(value=CHECKED, finding=OuterRef("pk"))
    return Finding.objects.shown().filter(Q(user=user) | Exists(shared))
