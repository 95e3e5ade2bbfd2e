"""Which leads a crawl follows: those of its users, and the site's searches with their topics."""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlsplit

from crawling.crawler.scope import Scope
from crawling.leads.keywords import queries_for
from crawling.leads.models import Entrance, FoundForm, Lead
from crawling.leads.plans import Plan, merged
from crawling.leads.spotting import Sighting
from search.models import Source
from search.news.audience import Audience
from search.patterns import Pattern

if TYPE_CHECKING:
    from crawling.crawler.itinerary import Itinerary

MOST_FORMS = 3
MOST_SEARCHES = 60


def own_plans(source: Source, audience: Audience) -> list[Plan]:
    if source.owner_id is None:
        return []
    return merged(
        plan
        for lead in Lead.objects.filter(site__source=source, enabled=True).order_by("pk")
        for plan in plans_for(lead, patterns_of(audience, lead.site_id), approved=True)
    )


def automatic_plans(source: Source, audience: Audience, itinerary: "Itinerary") -> list[Plan]:
    brief, scope = itinerary.brief, itinerary.reach.scope
    found = FoundForm.objects.filter(source=source, verdict="search").order_by("furniture", "pk")
    usable = [form for form in found if is_usable(form, scope, whole_site=brief.whole_site)]
    if not usable:
        return []
    own = list(Lead.objects.filter(site__source=source))
    forms: dict[tuple[str, str], FoundForm] = {}
    for form in usable:
        if len(forms) < MOST_FORMS and not any(stands_for(lead, form) for lead in own):
            forms.setdefault(target(form), form)
    plans = []
    for form in forms.values():
        page = itinerary.frontier.visits.get(form.form_page) or brief.known.get(form.form_page)
        depth = (page.depth if page else 0) + 1
        for site in (reader.subscription for reader in audience.readers):
            if site.depth is None or depth <= site.depth:
                patterns = patterns_of(audience, site.pk)
                plans += plans_for(form, patterns, approved=False, sites=[site.pk], depth=depth)
    return merged(plans)


def patterns_of(audience: Audience, site: int) -> list[Pattern]:
    readers = [reader for reader in audience.readers if reader.subscription.pk == site]
    return [audience.patterns[key] for reader in readers for key in reader.topics]


def plans_for(
    lead: Entrance | Sighting,
    patterns: Iterable[Pattern],
    *,
    approved: bool,
    sites: Sequence[int] = (),
    depth: int = 0,
) -> list[Plan]:
    """One for each alternative of each topic, if the lead takes a topic's words."""
    ladders: Collection[Sequence[str]] = [("",)]
    if "{topic}" in f"{lead.url} {lead.parameters}".lower():
        blank = not getattr(lead, "furniture", False)
        ladders = dict.fromkeys(q for each in patterns for q in queries_for(each, blank=blank))
        # A user who made a keyword lead and has no topic wants to hear of everything.
        ladders = ladders or [("",)] * approved
    where = (lead.method, lead.url, lead.parameters, lead.form_page)
    return [Plan(*where, words, approved, depth, list(sites)) for words in ladders][:MOST_SEARCHES]


def is_usable(form: FoundForm | Sighting, scope: Scope, *, whole_site: bool) -> bool:
    """The box in a site's header searches all of it: more than one folder's watcher asks."""
    located = scope.locate(form.url)
    if form.verdict != "search" or not form.parameters or located is None:
        return False
    return whole_site or scope.in_folder(located) or not form.furniture


def target(lead: Entrance | Sighting) -> tuple[str, str]:
    return lead.method, urlsplit(lead.url).path


def stands_for(lead: Entrance, form: Entrance) -> bool:
    """One address often serves several forms and lists, which their parameters tell apart."""
    filled = _names(form.parameters)
    sent = _names(lead.parameters) | dict(parse_qsl(urlsplit(lead.url).query, True)).keys()
    return target(lead) == target(form) and bool(filled & sent or not filled)


def _names(parameters: str) -> set[str]:
    return {line.partition("=")[0].strip() for line in parameters.splitlines()}
