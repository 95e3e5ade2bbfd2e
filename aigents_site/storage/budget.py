"""Sets the storage budget, and runs an eviction when the store exceeds it."""

from datetime import timedelta
from typing import Any

from django.db import DatabaseError
from django.utils import timezone

from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_lib.leases import Lease
from aigents_site.storage.disk import disk
from aigents_site.storage.models import Budget
from aigents_site.storage.sizes import format_size, parse_size
from aigents_site.storage.usage import usage
from personalization.graph.link_history import recall_links

SMALLEST = 10**6
LARGEST = 10**15
LEASE = timedelta(minutes=15)
# After a run that could not get under the budget, unless the store grows by this share.
RETRY_AFTER = timedelta(hours=6)
GROWTH = 0.05
# After a run that was stopped, since what stopped it may have passed.
RESUME_AFTER = timedelta(minutes=15)
_STOPPED = "Forgetting stopped"

FORGOTTEN = {
    "versions": "page version",
    "findings": "unchecked finding",
    "ended links": "old link",
    "images": "cached image",
    "models": "stored relevance model",
    "gone pages": "gone page",
    "links": "current link",
    "texts": "page text",
}


class BusyError(WorkFailedError):
    pass


def current_budget() -> Budget:
    return Budget.objects.filter(pk=1).first() or Budget(pk=1)


def parse_budget(text: str) -> int | None:
    size = None if text.strip().lower() in ("", "none", "off") else parse_size(text)
    _check(size)
    return size


def set_budget(size: int | None) -> None:
    _check(size)
    before = current_budget().size
    if size != before:
        Budget.objects.update_or_create(pk=1, defaults={"size": size, "problem": ""})
    if before and (size is None or size > before):
        recall_links()


def is_due() -> bool:
    budget = current_budget()
    if budget.size is None or (size := disk().on_disk()) <= budget.size:
        return False
    pause = RESUME_AFTER if budget.problem.startswith(_STOPPED) else RETRY_AFTER
    tried = budget.problem and budget.ran_at and timezone.now() < budget.ran_at + pause
    return not tried or min(size, disk().in_use()) > (1 + GROWTH) * budget.size_after


def keep_budget() -> Budget:
    """Forget what has to go, give the space back to the disk, and note how it went."""
    from aigents_site.storage.eviction import Eviction

    Budget.objects.get_or_create(pk=1)
    lease = Lease.claim(Budget.objects.all(), 1, LEASE, queued_until=None)
    if lease is None:
        raise BusyError("Another process is already making room. Try again when it is done.")
    budget = current_budget()
    store = disk()

    def beat() -> None:
        if not lease.renew(size=budget.size):
            raise BusyError("The budget was changed while it was being applied.")

    before, problem = store.on_disk(), ""
    eviction = Eviction(budget.size or LARGEST, beat)
    try:
        if not eviction.run():
            problem = _too_small(store.in_use(), budget.size or LARGEST)
    except BusyError:
        pass  # The new budget is applied by a run of its own.
    except (WorkFailedError, DatabaseError) as error:
        problem = f"{_STOPPED}: {error}"
    finally:
        lease.release(
            ran_at=timezone.now(),
            size_before=before,
            size_after=store.in_use(),
            forgotten=dict(+eviction.forgotten),
            problem=problem,
        )
    store.checkpoint()
    return current_budget()


def storage_record() -> dict[str, Any]:
    budget, used = current_budget(), usage()
    return {
        "size": used.size,
        "budget": budget.size,
        "busy": budget.busy,
        "parts": [part._asdict() for part in used.parts],
        "ran_at": budget.ran_at and budget.ran_at.isoformat(),
        "forgotten": budget.forgotten,
        "problem": budget.problem,
    }


def summary(budget: Budget) -> str:
    """The last run, in a sentence."""
    counts = [
        f"{count:,} {noun}{'s' * (count != 1)}"
        for kind, noun in FORGOTTEN.items()
        if (count := budget.forgotten.get(kind))
    ]
    what = f"Forgot {', '.join(counts)}." if counts else "Nothing was forgotten."
    before, after = format_size(budget.size_before), format_size(budget.size_after)
    return what if before == after else f"{what} The store went from {before} to {after}."


def _check(size: int | None) -> None:
    if size is not None and not SMALLEST <= size <= LARGEST:
        limits = f"{format_size(SMALLEST)} and {format_size(LARGEST)}"
        raise BadInputError(f"A budget lies between {limits}, so not at {format_size(size)}.")


def _too_small(size: int, budget: int) -> str:
    used = usage()
    kept = "Long-term storage alone" if used.size_of("long") > budget else "What must be kept"
    parts = sorted((each for each in used.parts if each.term != "free"), key=lambda e: -e.size)
    named = "; ".join(f"{each.label.lower()}, {format_size(each.size)}" for each in parts[:3])
    largest = f" The largest parts: {named}." if named else ""
    return (
        f"{kept} exceeds the budget of {format_size(budget)}. All that may go is forgotten, and "
        f"{format_size(size)} is left.{largest} Raise the budget, or remove sites."
    )
