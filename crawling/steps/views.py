"""A site's Steps tab, and the picture of the page on which a step failed."""

from base64 import b64encode
from itertools import zip_longest
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_lib.requests import UserRequest
from crawling.leads.access import origin_for
from crawling.net.chromium import what_is_missing
from crawling.net.steps import ACTIONS, DEFAULT_LOADS, Step
from crawling.sites import sites_of
from crawling.steps import edits, forms
from crawling.steps.models import StepReport


@sensitive_post_parameters()
@never_cache
def site_steps(request: UserRequest, pk: int) -> HttpResponse:
    site, data = get_object_or_404(sites_of(request.user), pk=pk), request.POST
    steps = stored = edits.steps_of(site)
    context: dict[str, Any] = {}
    if request.method == "POST":
        steps = forms.rearranged(forms.posted_steps(site, data), data)
        try:
            if "save" in data:
                edits.set_steps(site, steps)
                messages.success(request, "The steps are saved.")
                return redirect("steps:site", pk)
            if "try" in data:
                context = _tried(steps, edits.try_steps(site, steps))
        except (BadInputError, WorkFailedError) as error:
            context = {"error": str(error)}
    context |= {
        "site": site,
        "rows": forms.rows_of(site, steps),
        "unsaved": steps != stored,
        "actions": ACTIONS,
        "presets": {name: label for name, (label, _) in forms.PRESETS.items()},
        "default_loads": DEFAULT_LOADS,
        "origin": origin_for(site),
        "missing": what_is_missing(),
    }
    return render(request, "steps/site.html", context)


@never_cache
def failure_picture(request: UserRequest, pk: int) -> HttpResponse:
    pictured = StepReport.objects.filter(site__user=request.user).exclude(picture=b"")
    report = get_object_or_404(pictured, site=pk)
    return HttpResponse(bytes(report.picture), content_type="image/jpeg")


def _tried(steps: list[Step], trial: edits.StepTrial) -> dict[str, Any]:
    outcome = trial.outcome
    return {
        "trial": trial,
        "results": list(zip_longest(steps, outcome.results)),
        "picture": b64encode(outcome.picture).decode(),
        "trial_loads": edits.TRIAL_LOADS,
    }
