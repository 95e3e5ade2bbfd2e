"""The calls that mark items as read, and that star them: a star is a checkmark."""

from django.db import transaction

from personalization.feed.feedback import give_feedback, mark_read
from personalization.feed.models import CHECKED, UNJUDGED
from personalization.feed.syndication.greader.calls import Call
from personalization.feed.syndication.greader.reading import MOST_BY_ID, asked_ids
from personalization.feed.syndication.greader.streams import (
    READ,
    STARRED,
    UNREAD,
    Streams,
    canonical,
)
from personalization.feed.visibility import visible_findings
from search.errors import BadInputError


@transaction.atomic
def edit_tag(call: Call) -> str:
    """Other tags, and items that have since been deleted, are passed over."""
    ids, user = asked_ids(call), call.user
    added, removed = (set(map(canonical, call.all(name))) for name in ("a", "r"))
    if READ in removed or added.intersection(UNREAD):
        mark_read(user, ids, read=False)
    elif READ in added or removed.intersection(UNREAD):
        mark_read(user, ids)
    findings = visible_findings(user).filter(pk__in=ids).only("pk")
    checked = user.feedback.filter(value=CHECKED).values("finding")
    if STARRED in added:
        for finding in findings.exclude(pk__in=checked):
            give_feedback(user, finding, CHECKED)
    elif STARRED in removed:
        for finding in findings.filter(pk__in=checked):
            give_feedback(user, finding, UNJUDGED)
    return "OK"


def mark_all_as_read(call: Call) -> str:
    if not call.one("s"):
        raise BadInputError("s must name a stream.")
    own = Streams(call.user)
    unread = own.findings(call.one("s")).filter(own.test(UNREAD[0]))
    if until := call.moment("ts"):
        unread = unread.filter(found_at__lte=until)
    ids = list(unread.values_list("pk", flat=True))
    for start in range(0, len(ids), MOST_BY_ID):
        mark_read(call.user, ids[start : start + MOST_BY_ID])
    return "OK"
