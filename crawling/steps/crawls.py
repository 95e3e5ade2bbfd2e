"""What a crawl keeps of its steps: the session between slices, how they went, and former ones."""

from collections.abc import Generator
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet

from aigents_lib.crypto import seal, unseal
from aigents_lib.errors import WorkFailedError
from crawling.download.session import DownloadSession
from crawling.models import Crawl, Site
from crawling.net.messages import Credentials
from crawling.net.step_runner import StepRunner
from crawling.net.steps import ListEnd, Step
from crawling.steps.edits import with_stored_secrets
from crawling.steps.models import FormerSteps, StepReport


def sealed_session(runner: StepRunner | None) -> str:
    session = runner.dump() if runner else None
    return seal(session) if session else ""


def resume_session(session: DownloadSession[Any, Any], sealed: str) -> Generator[None, None, None]:
    """Without one that opens, the steps are taken again."""
    if session.steps and sealed:
        with suppress(WorkFailedError):
            yield from session.result_of(session.steps.restore(unseal(sealed)))


def recall_ends(runner: StepRunner | None, source_id: int, former: FormerSteps | None) -> None:
    if runner and (report := former or StepReport.objects.filter(site__source=source_id).first()):
        runner.ends = {int(at): ListEnd(**end) for at, end in report.ends.items()}


def edits_before(crawl: Crawl) -> QuerySet[FormerSteps]:
    """The first has the steps that gave the stored start page."""
    edits = FormerSteps.objects.filter(site__source=crawl.source_id)
    return edits.filter(edited_at__lte=crawl.started_at).order_by("pk")


def steps_before(edit: FormerSteps) -> list[Step] | None:
    """None if they need a password that the user has taken away."""
    steps = with_stored_secrets(edit.site, [Step(**fields) for fields in edit.steps])
    return steps if all(step.value for step in steps if step.action == "secret") else None


def save_outcome(runner: StepRunner | None, source_id: int) -> None:
    if runner and (outcome := runner.outcome):
        runner.outcome = None
        report: dict[str, Any] = {
            "error": outcome.error,
            "notice": outcome.notice,
            "picture": outcome.picture,
        }
        report["ends"] = {at: asdict(end) for at, end in runner.ends.items()}
        for site in Site.objects.filter(source=source_id):
            StepReport.objects.update_or_create(site=site, defaults=report)


def limit_reached(credentials: Credentials | None, source_id: int) -> str:
    if not (credentials and credentials.steps):
        return ""
    return "".join(
        StepReport.objects.filter(site__source=source_id).values_list("notice", flat=True)
    )
