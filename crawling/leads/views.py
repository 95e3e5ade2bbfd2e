"""A site's Leads and Access tabs."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.text import Truncator
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_lib.requests import UserRequest
from aigents_lib.responses import confirmation
from crawling.leads import access, edits
from crawling.leads.forms import CredentialsForm, LeadForm, ThresholdForm
from crawling.leads.models import FoundForm, Lead
from crawling.leads.order import set_threshold
from crawling.leads.overview import coverage_of, rows_of
from crawling.models import Site
from crawling.net.chromium import what_is_missing
from crawling.sites import sites_of

LEADS_PER_PAGE = 50

_RENDERINGS: dict[str, access.Rendering] = {"on": "always", "off": "auto", "never": "never"}


def site_leads(request: UserRequest, pk: int) -> HttpResponse:
    site = _site(request, pk)
    coverage = coverage_of(site)
    form = ThresholdForm(request.POST or None, initial={"threshold": coverage.threshold})
    if form.is_valid():
        set_threshold(site, form.cleaned_data["threshold"])
        return redirect("leads:site", pk)
    own, found = rows_of(site)
    page = Paginator(coverage.leads, LEADS_PER_PAGE).get_page(request.GET.get("page"))
    start = (page.number - 1) * LEADS_PER_PAGE
    ranked = coverage.ranked(site, start, start + LEADS_PER_PAGE)
    context = {"own": own, "found": found, "coverage": coverage, "ranked": ranked, "page": page}
    return render(request, "leads/site.html", {"site": site, "form": form, **context})


def edit_lead(request: UserRequest, pk: int, lead_id: int | None = None) -> HttpResponse:
    site = _site(request, pk)
    lead = Lead(site=site) if lead_id is None else get_object_or_404(site.leads, pk=lead_id)
    return _editor(request, lead)


def lead_from_form(request: UserRequest, pk: int, form_id: int) -> HttpResponse:
    site = _site(request, pk)
    return _editor(request, Lead(site=site, **edits.fields_of(_found(site, form_id))))


def delete_lead(request: UserRequest, pk: int, lead_id: int) -> HttpResponse:
    lead = get_object_or_404(_site(request, pk).leads, pk=lead_id)
    if request.method == "POST":
        lead.delete()
        messages.success(request, "The lead is deleted. Its findings stay.")
        return redirect("leads:site", pk)
    question = f"Delete the lead {Truncator(lead).chars(80)}?"
    effect = "Crawls no longer follow it. Its findings stay."
    return confirmation(
        request, question, effect, "Delete the lead", reverse("leads:site", args=[pk])
    )


@require_POST
def decide_form(request: UserRequest, pk: int, form_id: int) -> HttpResponse:
    site, use = _site(request, pk), "use" in request.POST
    try:
        edits.decide(site, _found(site, form_id), use=use)
    except BadInputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"The form will {'' if use else 'no longer '}be submitted.")
    return redirect("leads:site", pk)


@sensitive_post_parameters()
@never_cache
def site_access(request: UserRequest, pk: int) -> HttpResponse:
    site = _site(request, pk)
    form = CredentialsForm(request.POST or None)
    if form.is_valid():
        try:
            if rendering := _RENDERINGS.get(request.POST.get("render", "")):
                access.set_rendering(site, rendering)
            access.set_credentials(site, **form.changes())
        except BadInputError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "Saved.")
            return redirect("leads:access", pk)
    stored = access.access_of(site)
    labels = {"basic": "User name and password", "cookies": "Cookies", "headers": "Headers"}
    context = {
        "stored": {name: label for name, label in labels.items() if getattr(stored, name)},
        "has_proxy": bool(stored.proxy),
        "origin": access.origin_for(site),
        "rendering": access.rendering_of(site),
        "missing": what_is_missing(),
    }
    return render(request, "leads/access.html", {"site": site, "form": form, **context})


def _editor(request: UserRequest, lead: Lead) -> HttpResponse:
    form, trial = LeadForm(request.POST or None, instance=lead), None
    if form.is_valid():
        try:
            if "try" not in request.POST:
                edits.save_lead(lead)
                messages.success(request, "The lead is saved.")
                return redirect("leads:site", lead.site_id)
            trial = edits.try_lead(lead, form.cleaned_data["words"])
        except (BadInputError, WorkFailedError) as error:
            form.add_error(None, str(error))
    context = {"site": lead.site, "lead": lead, "form": form, "trial": trial}
    return render(request, "leads/lead.html", context)


def _site(request: UserRequest, pk: int) -> Site:
    return get_object_or_404(sites_of(request.user), pk=pk)


def _found(site: Site, form_id: int) -> FoundForm:
    return get_object_or_404(FoundForm, source=site.source_id, pk=form_id)
