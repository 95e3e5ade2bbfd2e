"""Keeping count of the crawling time that each user got."""

from collections.abc import Collection

from django.db import transaction
from django.utils import timezone

from crawling.models import Quota
from crawling.timing import Account, faded
from search.locks import wait_for_turn


def accounts_of(user_ids: Collection[int]) -> dict[int, Account]:
    now = timezone.now()
    return {
        quota.user_id: Account(quota.weight, faded(quota.spent, now - quota.spent_at))
        for quota in Quota.objects.in_bulk(list(user_ids)).values()
    }


@transaction.atomic
def charge(user_ids: Collection[int], seconds: float) -> None:
    """Those who watch one site split its cost."""
    for user in sorted(user_ids):
        wait_for_turn(f"quota {user}")
    now, accounts = timezone.now(), accounts_of(user_ids)
    quotas = [
        Quota(
            user_id=user,
            spent=accounts.get(user, Account()).spent + seconds / len(user_ids),
            spent_at=now,
        )
        for user in sorted(user_ids)
    ]
    Quota.objects.bulk_create(
        quotas, update_conflicts=True, unique_fields=["user"], update_fields=["spent", "spent_at"]
    )
