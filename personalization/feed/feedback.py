"""Checkmarks, removals and read marks. Each call sets a state, so repeating it is harmless."""

from collections.abc import Iterable
from datetime import datetime

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from aigents_lib.errors import BadInputError
from aigents_lib.users import User
from personalization.feed.models import CHECKED, REMOVED, UNJUDGED, Feedback, ReadMark
from personalization.feed.visibility import visible_findings
from search.models import Finding


def give_feedback(user: User, finding: Finding, value: int, *, at: datetime | None = None) -> None:
    """Check a finding (1), remove it (-1), or take either back (0)."""
    if not judge_all(user, [finding.pk], value, at=at):
        raise BadInputError(f"There is no finding {finding.pk} in your newsfeed.")


@transaction.atomic
def judge_all(
    user: User, finding_ids: Iterable[int], value: int, *, at: datetime | None = None
) -> list[int]:
    """One click on several findings. Returns those that the user can see; others are ignored."""
    if value not in (CHECKED, REMOVED, UNJUDGED):
        raise BadInputError(f"Feedback is 1 (check), -1 (remove) or 0 (undo), not {value!r}.")
    ids = list(visible_findings(user).filter(pk__in=list(finding_ids)).values_list("pk", flat=True))
    if value == UNJUDGED:
        Feedback.objects.filter(user=user, finding__in=ids).delete()
        return ids
    given_at = at or timezone.now()
    Feedback.objects.bulk_create(
        [Feedback(user=user, finding_id=pk, value=value, given_at=given_at) for pk in sorted(ids)],
        update_conflicts=True,
        unique_fields=["user", "finding"],
        update_fields=["value", "given_at"],
    )
    return ids


@transaction.atomic
def mark_read(user: User, finding_ids: Iterable[int], *, read: bool = True) -> None:
    """Ids of findings that the user cannot see are ignored."""
    visible = visible_findings(user).filter(pk__in=list(finding_ids)).values_list("pk", flat=True)
    if read:
        marks = [ReadMark(user=user, finding_id=pk) for pk in visible]
        ReadMark.objects.bulk_create(marks, ignore_conflicts=True)
    else:
        ReadMark.objects.filter(user=user, finding__in=visible).delete()


def save_checked(findings: QuerySet[Finding], changes: dict[str, object], **_: object) -> None:
    """Keep checked findings when their topic or site is deleted."""
    findings.filter(feedback__user=F("user"), feedback__value=CHECKED).update(**changes)
