"""Which leads a crawl follows, and what it types into a site's search box for each topic."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from aigents_lib.hashing import hash_of
from aigents_lib.prepared import fetch
from crawling.download.scope import Scope
from crawling.leads.form_scan import ScannedForm
from crawling.leads.models import FoundForm, Lead, LeadRequest
from search.models import Source
from search.news.subscribers import Subscribers
from search.patterns import Pattern
from search.text.folding import fold
from search.text.words import is_stop_word

MOST_FORMS = 3
MOST_SEARCHES = 60
MOST_ALTERNATIVES = 12
_MOST_RUNGS = 4
_FORMS = FoundForm.objects.order_by("furniture", "pk")
_WORD = re.compile(r"(?<![$\w])\w+")


@dataclass
class LeadPlan:
    """A lead as a crawl follows it. Saved as JSON between slices."""

    method: str
    url: str
    parameters: str
    form_page: str = ""
    # The queries for {topic}, of which the first that brings results is used.
    words: Sequence[str] = ("",)
    # A user made or approved it. Otherwise its form must still be a search when it is opened.
    approved: bool = False
    depth: int = 0
    sites: list[int] = field(default_factory=list)  # of the users whose words these are

    @property
    def key(self) -> int:
        return hash_of(self.method, self.url, self.parameters, self.form_page, *self.words)


@dataclass
class LeadPosition:
    """How far a plan has got. Saved as JSON between slices."""

    rung: int = 0  # which of the plan's queries is in use
    combination: int = 0
    page: int = 0  # within the combination, from 0
    onward: Sequence[Any] | None = None  # the Submission that brings it
    guessed: bool = False  # no link or button offered it
    has_pager: bool = False  # one did offer an earlier page of the combination
    barren: int = 0  # pages in a row that were empty or seen before
    seen: list[int] = field(default_factory=list)
    announced: int = 0  # results, by the list that is being read
    read: int = 0
    shortfall: str = ""  # of the first list that ended before its announced results did
    fruitful: bool = False
    done: bool = False


def queries_for(pattern: Pattern, *, blank: bool) -> list[tuple[str, ...]]:
    """For each alternative, queries from narrow to wide. The first that brings results is used.

    Every match holds one of the pattern's required phrases, so those come first. A site may search
    only titles, or no phrases, so single words follow. Beside a variable, words are often labels
    that no search knows, as in "price $money": `blank` allows the empty query then.
    """
    spelling = {fold(word): word for word in _WORD.findall(pattern.source)}
    phrases = [each.replace("*", "") for each in pattern.required or pattern.terms]
    last = [""] if blank and (pattern.variables or not phrases) else []
    ladders = []
    for phrase in phrases[:MOST_ALTERNATIVES]:
        others = [term for term in pattern.terms if term not in phrases]
        words = [word for term in (phrase, *others) for word in term.split()]
        rungs = dict.fromkeys([phrase, *(word for word in words if not is_stop_word(word))])
        ladders.append((*[_spelled(rung, spelling) for rung in rungs][:_MOST_RUNGS], *last))
    return ladders or [("",)] * len(last)


def _spelled(folded: str, spelling: Mapping[str, str]) -> str:
    """As the user wrote it: a site may not take "cafe" for "Café"."""
    return _WORD.sub(lambda word: spelling.get(word[0], word[0]), folded)


def own_plans(source: Source, subscribers: Subscribers) -> list[LeadPlan]:
    if source.owner_id is None:
        return []
    return _merged(
        plan
        for lead in Lead.objects.filter(site__source=source, enabled=True).order_by("pk")
        for plan in plans_for(lead, patterns_of(subscribers, lead.site_id), approved=True)
    )


def automatic_plans(
    source: Source,
    subscribers: Subscribers,
    scope: Scope,
    depth_of: Callable[[str], int],
    *,
    whole_site: bool,
) -> list[LeadPlan]:
    """The site's own search forms, filled in with each subscriber's topics."""
    found = fetch(_FORMS, source=source.pk, verdict="search")
    usable = [form for form in found if is_usable(form, scope, whole_site=whole_site)]
    if not usable:
        return []
    own = list(Lead.objects.filter(site__source=source))
    forms: dict[tuple[str, str], FoundForm] = {}
    for form in usable:
        if len(forms) < MOST_FORMS and not any(stands_for(lead, form) for lead in own):
            forms.setdefault(target(form), form)
    plans = []
    for form in forms.values():
        depth = depth_of(form.form_page) + 1
        for site in (reader.subscription for reader in subscribers.members):
            if site.depth is None or depth <= site.depth:
                patterns = patterns_of(subscribers, site.pk)
                plans += plans_for(form, patterns, approved=False, sites=[site.pk], depth=depth)
    return _merged(plans)


def patterns_of(subscribers: Subscribers, site: int) -> list[Pattern]:
    readers = [reader for reader in subscribers.members if reader.subscription.pk == site]
    return [subscribers.patterns[key] for reader in readers for key in reader.topics]


def plans_for(
    lead: LeadRequest | ScannedForm,
    patterns: Iterable[Pattern],
    *,
    approved: bool,
    sites: Sequence[int] = (),
    depth: int = 0,
) -> list[LeadPlan]:
    """One for each alternative of each topic, if the lead takes a topic's words."""
    ladders: Collection[Sequence[str]] = [("",)]
    if "{topic}" in f"{lead.url} {lead.parameters}".lower():
        blank = not getattr(lead, "furniture", False)
        ladders = dict.fromkeys(q for each in patterns for q in queries_for(each, blank=blank))
        # A user who made a keyword lead and has no topic wants to hear of everything.
        ladders = ladders or [("",)] * approved
    where = (lead.method, lead.url, lead.parameters, lead.form_page)
    return [LeadPlan(*where, words, approved, depth, list(sites)) for words in ladders][
        :MOST_SEARCHES
    ]


def is_usable(form: FoundForm | ScannedForm, scope: Scope, *, whole_site: bool) -> bool:
    """A search box in the header covers the whole site, so a watcher of one folder skips it."""
    located = scope.locate(form.url)
    if form.verdict != "search" or not form.parameters or located is None:
        return False
    return whole_site or scope.in_folder(located) or not form.furniture


def target(lead: LeadRequest | ScannedForm) -> tuple[str, str]:
    return lead.method, urlsplit(lead.url).path


def stands_for(lead: LeadRequest, form: LeadRequest) -> bool:
    """Whether the lead fills this form. Forms at one address differ in their parameters."""
    filled = _names(form.parameters)
    sent = _names(lead.parameters) | dict(parse_qsl(urlsplit(lead.url).query, True)).keys()
    return target(lead) == target(form) and bool(filled & sent or not filled)


def _names(parameters: str) -> set[str]:
    return {line.partition("=")[0].strip() for line in parameters.splitlines()}


def _merged(plans: Iterable[LeadPlan]) -> list[LeadPlan]:
    """Equal plans of several users become one."""
    by_key: dict[int, LeadPlan] = {}
    for plan in plans:
        first = by_key.setdefault(plan.key, plan)
        first.sites = sorted({*first.sites, *plan.sites})
    return list(by_key.values())
