"""Checking, saving and trying a site's steps: the one way in for the page, the API and imports."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from django.db import transaction

from aigents_lib.crypto import seal, unseal
from aigents_lib.errors import BadInputError, WorkFailedError
from crawling.download.outcomes import LoadFailure
from crawling.leads.access import access_of, credentials_of, origin_for, save_access
from crawling.models import Site
from crawling.net.messages import Credentials, FetchError, Request
from crawling.net.steps import ACTIONS, MOST_LOADS, MOST_STEPS, MOST_WAIT_SECONDS, Step, StepOutcome
from crawling.net.urlnorm import origin_of, resolve
from crawling.sites import make_own, request_crawl
from crawling.steps.models import FormerSteps, StepReport
from search.models import lock_sources

LONGEST_TARGET = 300
LONGEST_VALUE = 1000
TRIAL_SECONDS = 90.0
TRIAL_LOADS = 3

_NUMBERS = {"wait": ("seconds", MOST_WAIT_SECONDS), "more": ("limit", MOST_LOADS)}
_PASSWORD = re.compile(r"passw|passphrase", re.IGNORECASE)


@dataclass
class StepTrial:
    outcome: StepOutcome
    texts: list[str] = field(default_factory=list)  # the first lines that a crawl would read


def steps_of(site: Site) -> list[Step]:
    """With their secrets. One that was sealed with another key is empty."""
    steps = []
    for entry in access_of(site).steps:
        value = entry["value"]
        if sealed := entry.get("sealed"):
            with suppress(WorkFailedError):
                value = unseal(sealed)
        steps.append(Step(entry["action"], entry["target"], value, entry["optional"]))
    return steps


def without_secret(step: Step) -> dict[str, Any]:
    return asdict(replace(step, value="") if step.action == "secret" else step)


def with_stored_secrets(site: Site, steps: Sequence[Step]) -> list[Step]:
    """A secret that is left empty is the stored one with the same target."""
    stored = {each.target: each.value for each in steps_of(site) if each.action == "secret"}
    return [
        replace(step, value=step.value or stored.get(step.target, ""))
        if step.action == "secret"
        else step
        for step in steps
    ]


def checked(site: Site, steps: Sequence[Step], *, needs_secrets: bool = True) -> list[Step]:
    """Each with only what its action uses."""
    if len(steps) > MOST_STEPS:
        raise BadInputError(f"A site may have {MOST_STEPS} steps.")
    tidy, origin = [_tidied(step) for step in steps], origin_for(site)
    for number, step in enumerate(tidy, 1):
        problem = _problem(step, site.url, origin)
        if needs_secrets and step.action == "secret" and not step.value:
            problem = problem or "Enter the password."
        if problem:
            raise BadInputError(f"Step {number}: {problem}")
    return tidy


@transaction.atomic
def set_steps(site: Site, steps: Sequence[Step], *, needs_secrets: bool = True) -> None:
    lock_sources([site.source_id])
    steps = checked(site, steps, needs_secrets=needs_secrets)
    access = access_of(site)
    if steps != (before := steps_of(site)):
        access.steps, origin = [_stored(step) for step in steps], origin_for(site)
        is_failing = site.schedule.failures > 0
        make_own(site, private=any("sealed" in entry for entry in access.steps))
        save_access(access, origin)
        report, former = StepReport.objects.filter(site=site), list(map(without_secret, before))
        if former == list(map(without_secret, steps)):
            report.update(error="", notice="", picture=b"")
        else:
            # A repair must tell all that was missed.
            if not is_failing:
                ends = report.values_list("ends", flat=True).first() or {}
                FormerSteps.objects.create(site=site, steps=former, ends=ends)
            report.delete()
        request_crawl(site, full=True)


def credentials_with(site: Site, steps: Sequence[Step]) -> Credentials | None:
    """The site's own, with other steps."""
    access = access_of(site)
    access.origin, access.steps = origin_for(site), [_stored(step) for step in steps]
    return credentials_of(access, site.source)


def try_steps(site: Site, steps: Sequence[Step]) -> StepTrial:
    """Nothing is stored."""
    from crawling.download.loader import read_document
    from crawling.download.session import DownloadSession

    if not (steps := checked(site, steps)):
        raise BadInputError("Add a step first.")
    with DownloadSession[None, None](credentials_with(site, steps)) as session:
        runner = session.steps
        assert runner
        runner.seconds, runner.most_loads, runner.trial = TRIAL_SECONDS, TRIAL_LOADS, True
        try:
            response = session.wait_for(runner.fetch(Request(site.url)))
        except FetchError as error:
            return StepTrial(runner.outcome or StepOutcome(error=str(error)))
    outcome, page = runner.outcome or StepOutcome(), read_document(response)
    if isinstance(page, LoadFailure):
        return StepTrial(replace(outcome, error=page.why))
    return StepTrial(outcome, [line[:300] for line in page.main_text.splitlines()[:12]])


def _stored(step: Step) -> dict[str, Any]:
    is_secret = step.action == "secret" and step.value
    return without_secret(step) | ({"sealed": seal(step.value)} if is_secret else {})


def _tidied(step: Step) -> Step:
    value = step.value if step.action in ("fill", "secret") else step.value.strip()
    is_unused = step.action in ("click", "scroll", "open")
    return replace(step, target=" ".join(step.target.split()), value="" if is_unused else value)


def _problem(step: Step, url: str, origin: str) -> str:
    action, target, value = step.action, step.target, step.value
    if action not in ACTIONS:
        return f"The action must be one of {', '.join(ACTIONS)}."
    if len(target) > LONGEST_TARGET or len(value) > LONGEST_VALUE:
        return f"A target may have {LONGEST_TARGET} characters, and a value {LONGEST_VALUE:,}."
    if re.search(r"[\x00-\x1f\ud800-\udfff]", target + value):
        return "It must be one line of text."
    if action == "open" and not (target and origin_of(resolve(target, url) or "") == origin):
        return f"Give an address on {origin}."
    if not target and action not in ("wait", "scroll", "more"):
        return "Give its visible text or label, or a CSS selector."
    if action == "fill" and _PASSWORD.search(target):
        return f"Use “{ACTIONS['secret']}” (secret), so that it is stored encrypted."
    if action == "choose" and not value:
        return "Name the option to choose."
    if action == "wait" and not (target or value):
        return "Give a text to wait for, or a number of seconds."
    if action in _NUMBERS and value:
        name, most = _NUMBERS[action]
        if not (re.fullmatch(r"[0-9]{1,9}", value) and 1 <= int(value) <= most):
            return f"The {name} must be a whole number from 1 to {most}."
    return ""
