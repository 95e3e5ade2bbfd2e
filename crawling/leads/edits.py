"""Making, changing and trying leads: the one way in for the site's page and the API."""

import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin, urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction

from aigents_lib.errors import BadInputError
from crawling.leads.access import credentials_for, may_draw, renders, scope_of
from crawling.leads.models import FoundForm, Lead, LeadRequest
from crawling.leads.planner import LeadPosition, patterns_of, plans_for, stands_for, target
from crawling.leads.wildcards import parse
from crawling.models import Site
from crawling.net.messages import Request
from crawling.net.urlnorm import normalise
from crawling.sites import make_own, request_crawl
from search.models import lock_sources
from search.news.subscribers import Subscribers

MOST_LEADS = 200
TRIED_PAGES = 3
TRIAL_SECONDS = 20
FIELDS = ("method", "url", "parameters", "form_page")

_SHOWN = 8


@dataclass
class TriedPage:
    address: str
    texts: list[str]
    matches: list[str]
    records: int


@dataclass
class LeadTrial:
    words: str = ""
    pages: list[TriedPage] = field(default_factory=list)
    more: bool = False
    error: str = ""


@transaction.atomic
def save_lead(lead: Lead) -> Lead:
    """The site stops sharing its pages: nobody else should see where this user's leads go."""
    site = lead.site
    check(lead, site)
    if lead.pk is None and site.leads.count() >= MOST_LEADS:
        raise BadInputError(f"A site can have {MOST_LEADS} leads. Wild-cards let one do for many.")
    lock_sources([site.source_id])
    if site.source.owner_id is None:
        make_own(site)
    lead.save()
    if lead.enabled:
        request_crawl(site)
    return lead


def decide(site: Site, form: FoundForm, *, use: bool) -> Lead:
    """Approve a form that is not known to be a search, or switch off one that is."""
    if form.verdict == "forbidden":
        raise BadInputError(f"That form is never submitted. {form.why}")
    made = (lead for lead in site.leads.all() if stands_for(lead, form))
    lead = next(made, None) or Lead(site=site, **fields_of(form))
    lead.enabled = use
    return save_lead(lead)


def fields_of(lead: LeadRequest) -> dict[str, Any]:
    return {name: getattr(lead, name) for name in FIELDS}


def check(lead: LeadRequest, site: Site) -> None:
    """Refuse a bad lead, and complete its addresses if they are relative to the site's."""
    from crawling.leads.safety import refuse_danger

    scope = scope_of(site.source)
    try:
        lead.clean_fields(exclude=["site", "source"])
        lead.url = urljoin(site.url, lead.url.strip()).partition("#")[0]
        page = lead.form_page.strip() and urljoin(site.url, lead.form_page.strip())
        host = urlsplit(lead.url).netloc
        lead.clean_fields(exclude=["site", "source"])
    except ValidationError as error:
        name, messages = next(iter(error.message_dict.items()))
        raise BadInputError(f"{name.replace('_', ' ').capitalize()}: {messages[0]}") from None
    except ValueError:
        raise BadInputError("That is not a web address.") from None
    if len(lead.parameters) > 4000 or "\0" in lead.url + lead.parameters:
        raise BadInputError("The parameters must be text of at most 4,000 characters.")
    template = parse(lead.url, lead.parameters)
    for address in filter(None, [template.fill()[0], page]):
        if "{" in host or not scope.locate(normalise(address) or ""):
            raise BadInputError(f"A lead must stay on {scope.origin}.")
    lead.form_page = (page and normalise(page)) or ""
    if template.has("options") and not lead.form_page:
        raise BadInputError("{options} needs the page with the form, which lists them.")
    one_each = {wildcard.name: [""] for wildcard in template.wildcards}
    for combination in range(min(template.combinations(one_each), 100)):
        refuse_danger(lead.method, *template.fill(combination), searches=template.has("topic"))
    _refuse_forbidden_form(lead, site)


def _refuse_forbidden_form(lead: LeadRequest, site: Site) -> None:
    found = FoundForm.objects.filter(source=site.source_id)
    forms = [form for form in found if target(form) == target(lead)]
    if any(form.verdict != "forbidden" for form in forms):
        return
    for form in forms:
        # A form without an address, such as a script's sign-in box, does not forbid its own page.
        if target(form) != ("GET", urlsplit(form.form_page).path):
            raise BadInputError(f"That form is never submitted. {form.why}")


def try_lead(lead: Lead, words: str = "") -> LeadTrial:
    """Fetch its first pages, with these words or the first topic's. Nothing is stored."""
    from crawling.download.loader import LoadOptions, PageLoader
    from crawling.download.outcomes import LoadFailure
    from crawling.download.session import DownloadSession
    from crawling.leads.walk import LeadWalk, ResultPage

    site, deadline = lead.site, time.monotonic() + TRIAL_SECONDS
    check(lead, site)
    subscribers, scope = Subscribers([site]), scope_of(site.source)
    plan = plans_for(lead, patterns_of(subscribers, site.pk), approved=True)[0]
    plan.words = [words] if words else plan.words
    trial, options = (
        LeadTrial(),
        LoadOptions(render=renders(site.source), browser=may_draw(site.source)),
    )
    with DownloadSession[None, ResultPage | LoadFailure | None](
        credentials_for(site.source)
    ) as session:
        if session.steps:
            session.wait_for(session.fetch(Request(site.url)))
        walk = LeadWalk(plan, LeadPosition(), PageLoader(session, options), scope)
        while not walk.place.done and len(trial.pages) < TRIED_PAGES:
            trial.words = plan.words[walk.place.rung]
            session.send(None, walk.step())
            arrived = session.collect(max(deadline - time.monotonic(), 0))
            if not arrived:
                trial.error = f"The trial was stopped after {TRIAL_SECONDS} seconds."
                break
            if isinstance(result := arrived[0][1], LoadFailure):
                trial.error = result.why
            elif result:
                address, document = result
                found = [m.sentence for each in subscribers.match(document).values() for m in each]
                texts = [block.text[:300] for block in document.blocks[:_SHOWN]]
                records = len({link.url for link in document.links})
                trial.pages.append(TriedPage(address, texts, list(dict.fromkeys(found)), records))
    trial.more = not walk.place.done
    return trial
