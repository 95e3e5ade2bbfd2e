"""Walks an update through the graph, one step a call, in a worker or in place.

Each write is conditional on the update still running, so a step that outlives its cancellation
changes nothing. Visitors see none of it until one transaction moves the host's pointer.
"""

import hashlib
import logging
import time
from collections.abc import Callable, Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from aigents_lib.errors import AigentsError, WorkFailedError
from aigents_lib.leases import holder, is_dead
from personalization.frame.hosts import pages_of
from personalization.frame.models import Generation, GenerationPart, Host, Update, UpdateMessage
from personalization.frame.updates import graph
from personalization.frame.updates.graph import STEPS
from personalization.frame.updates.triggers import TRIGGERS

COORDINATOR = "coordinator"
KEPT_UPDATES = 30
# Celery ends a task after an hour, so a holder that is this late is gone, wherever it ran.
_LONGEST_OVERRUN = timedelta(hours=1)
_TIMED_OUT = "It ran past its time limit."

Kind, State = UpdateMessage.Kind, Update.State
logger = logging.getLogger(__name__)


def begin(host: Host, triggers: Collection[str], notice: str = "") -> Update | None:
    """None while another update of this host is under way."""
    for other in host.updates.filter(state=State.RUNNING) | host.updates.exclude(holder=""):
        if is_under_way(other):
            return None
    marks = {name: TRIGGERS[name].mark(host) for name in triggers}
    size = pages_of(host).count() + host.visits.count()
    with transaction.atomic():
        host = Host.objects.select_for_update(no_key=True).get(pk=host.pk)
        if host.updates.filter(state=State.RUNNING).exists():
            return None
        update = Update(
            host=host, triggers=list(triggers), marks=marks, parts=host.parts, size=size
        )
        update.notice = notice
        past = list(host.updates.order_by("-pk").values_list("seconds", "size"))
        for name in graph.affected(_starts(update)):
            runs = [(seconds[name], then) for seconds, then in past if name in seconds]
            update.estimates[name] = graph.estimate(name, runs[:5], size)
        update.deadline = timezone.now() + timedelta(seconds=graph.time_limit(update.estimates))
        update.save()
        return update


def is_under_way(update: Update) -> bool:
    """Cancels it first if it is out of time or its process has died."""
    now = timezone.now()
    if update.holder and (is_dead(update.holder) or now > update.deadline + _LONGEST_OVERRUN):
        with transaction.atomic():
            # The row may be stale: its holder may have ended its step before it went.
            if Update.objects.filter(pk=update.pk, holder=update.holder).update(holder=""):
                cancel(update, "Its process was stopped.")
    elif update.state == State.RUNNING and now > update.deadline:
        cancel(update, _TIMED_OUT)
    update.refresh_from_db()
    return update.state == State.RUNNING or bool(update.holder)


def advance(update_id: int, *, log_faults: bool = True) -> bool:
    """Run the next step, or publish after the last. False if there was nothing to take."""
    me = holder()
    if not _running(update_id).filter(holder="").update(holder=me):
        return False
    update = Update.objects.select_related("host").get(pk=update_id)
    try:
        if name := next_step(update):
            _take_step(update, name)
        else:
            _publish(update)
    except AigentsError as error:
        cancel(update, str(error))
    except Exception as error:
        if log_faults:
            logger.exception("A step of %s failed.", update)
        cancel(update, f"{type(error).__name__}: {error}")
    finally:
        Update.objects.filter(pk=update_id, holder=me).update(holder="", nudged_at=timezone.now())
    return True


def update_now(host: Host, progress: Callable[[str, int, int], None], notice: str = "") -> Update:
    """Update in this process, with all triggers. A running update is finished first."""
    while (update := begin(host, TRIGGERS, notice)) is None:
        for other in host.updates.filter(state=State.RUNNING):
            _follow(other, progress)
        time.sleep(0.1)
    try:
        _follow(update, progress)
    except KeyboardInterrupt:
        cancel(update, "It was interrupted.", mail=False)
        raise
    return update


def next_step(update: Update) -> str:
    return next((name for name in STEPS if name not in update.outcomes), "")


@transaction.atomic
def cancel(update: Update, why: str, *, mail: bool = True) -> None:
    now = timezone.now()
    ended = {"state": State.CANCELLED, "finished_at": now, "mail_due_at": now if mail else None}
    if not _running(update.pk).update(error=why, **ended):
        return
    update.refresh_from_db()
    if failed := next_step(update):
        _say(update, Kind.FAILURE, failed, COORDINATOR, why)
    for name in STEPS:
        if name in update.estimates and name not in update.outcomes and name != failed:
            _say(update, Kind.CANCEL, COORDINATOR, name, f"Not run, because {failed} failed.")
    _say(update, Kind.FAILURE, COORDINATOR, "owner", "Cancelled. Visitors see no change.")
    recent = update.host.updates.filter(state=State.CANCELLED, finished_at__gt=now - timedelta(1))
    retry_at = now + timedelta(minutes=4 ** min(recent.count() - 1, 4))
    Host.objects.filter(pk=update.host_id).update(triggers_due_at=retry_at)
    _tidy(update.host_id)


def _follow(update: Update, progress: Callable[[str, int, int], None]) -> None:
    while is_under_way(update) and update.state == State.RUNNING:
        progress(next_step(update) or "swap", len(update.outcomes), len(STEPS))
        if not advance(update.pk, log_faults=False):
            time.sleep(0.1)
        update.refresh_from_db()


def _take_step(update: Update, name: str) -> None:
    if not graph.must_run(name, _starts(update), update.outcomes):
        _record(update, name, None)
        return
    from personalization.frame.knowledge import Knowledge
    from personalization.frame.updates import steps

    def check() -> None:
        if not _running(update.pk).filter(deadline__gt=timezone.now()).exists():
            raise WorkFailedError(_TIMED_OUT)

    _say(update, Kind.REQUEST, COORDINATOR, name, f"{STEPS[name].summary.capitalize()}.")
    began = time.monotonic()
    check()
    made = getattr(steps, name)(steps.StepContext(update.host, Knowledge(update.parts), check))
    check()
    update.seconds[name] = round(time.monotonic() - began, 2)
    _record(update, name, made.pack())


@transaction.atomic
def _record(update: Update, name: str, data: bytes | None) -> None:
    if not _running(update.pk).select_for_update():
        return
    digest = hashlib.sha256(data or b"").hexdigest()
    if data is None:
        outcome, news = "skipped", "Skipped: nothing that it needs has changed."
    elif GenerationPart.objects.filter(pk=update.parts.get(name, 0), digest=digest).exists():
        outcome, news = "unchanged", "Nothing changed."
    else:
        update.parts[name] = GenerationPart.objects.create(
            host=update.host, digest=digest, data=data
        ).pk
        outcome, news = "changed", f"Rebuilt: {len(data) / 1000:,.1f} kB."
    update.outcomes[name] = outcome
    update.save(update_fields=["parts", "outcomes", "seconds"])
    _say(update, Kind.INFORM, name, COORDINATOR, news)


@transaction.atomic
def _publish(update: Update) -> None:
    if not _running(update.pk).update(state=State.DONE, finished_at=timezone.now()):
        return
    host, news = update.host, "Nothing changed."
    Host.objects.filter(pk=host.pk).update(marks=host.marks | update.marks)
    if "changed" in update.outcomes.values():
        host.revise(generation=Generation.objects.create(host=host, parts=update.parts))
        news = "A new generation is serving."
    _say(update, Kind.INFORM, COORDINATOR, "owner", news)
    _tidy(host.pk)


def _tidy(host_id: int) -> None:
    """Delete old rows. The previous generation stays, as a process may still be loading it."""
    generations = Generation.objects.filter(host=host_id).order_by("-pk")
    kept = list(generations[:2])
    generations.exclude(pk__in=[generation.pk for generation in kept]).delete()
    in_use = [part for generation in kept for part in generation.parts.values()]
    GenerationPart.objects.filter(host=host_id).exclude(pk__in=in_use).delete()
    old = Update.objects.filter(host=host_id).order_by("-pk").values_list("pk", flat=True)
    Update.objects.filter(pk__in=list(old[KEPT_UPDATES:])).delete()


def _starts(update: Update) -> set[str]:
    return {TRIGGERS[name].step for name in update.triggers} | (set(STEPS) - set(update.parts))


def _running(update_id: int) -> QuerySet[Update]:
    return Update.objects.filter(pk=update_id, state=State.RUNNING)


def _say(update: Update, kind: str, sender: str, receiver: str, content: str) -> None:
    update.messages.create(kind=kind, sender=sender, receiver=receiver, content=content)
