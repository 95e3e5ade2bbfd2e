"""The Steps tab's form. Until it is saved, the page itself carries the list."""

from contextlib import suppress
from typing import Any

from django.http import QueryDict

from aigents_lib.crypto import seal, unseal
from aigents_lib.errors import WorkFailedError
from crawling.models import Site
from crawling.net.steps import ACTIONS, MOST_STEPS, Step
from crawling.steps.edits import without_secret

PRESETS = {
    "consent": ("Accept cookies", [Step("click", "Accept", optional=True)]),
    "sign-in": (
        "Sign in",
        [Step("fill", "Email"), Step("secret", "Password"), Step("click", "Sign in")],
    ),
    "more": ("Load more", [Step("more", "Load more")]),
    "step": ("Another step", [Step("click")]),
}


def posted_steps(site: Site, data: QueryDict) -> list[Step]:
    steps = []
    for at in range(MOST_STEPS):
        if (action := data.get(f"action-{at}", "")) in ACTIONS:
            value = data.get(f"value-{at}", "")
            if action == "secret":
                value = data.get(f"secret-{at}") or _opened(site, data.get(f"sealed-{at}", ""))
            steps.append(
                Step(action, data.get(f"target-{at}", ""), value, f"optional-{at}" in data)
            )
    return steps


def rearranged(steps: list[Step], data: QueryDict) -> list[Step]:
    """After a button that adds, removes or moves a step."""
    steps, places = list(steps), {str(at): at for at in range(len(steps))}
    if preset := PRESETS.get(data.get("add", "")):
        steps += preset[1]
    elif (at := places.get(data.get("remove", ""))) is not None:
        del steps[at]
    elif at := places.get(data.get("up", "")):
        steps[at - 1], steps[at] = steps[at], steps[at - 1]
    return steps[:MOST_STEPS]


def rows_of(site: Site, steps: list[Step]) -> list[dict[str, Any]]:
    """A secret travels sealed, and opens only for this site."""
    return [
        without_secret(step)
        | {"sealed": seal(["step", site.pk, step.value]) if _has_secret(step) else ""}
        for step in steps
    ]


def _has_secret(step: Step) -> bool:
    return step.action == "secret" and bool(step.value)


def _opened(site: Site, sealed: str) -> str:
    with suppress(WorkFailedError, ValueError):
        match unseal(sealed):
            case ["step", site.pk, str(secret)]:
                return secret
    return ""
