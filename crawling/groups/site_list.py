"""The list of a user's sites, and what its buttons do to the selected ones."""

import re

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Coalesce, Lower, NullIf, StrIndex, Substr
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from aigents_lib.batches import batches
from aigents_lib.errors import BadInputError
from aigents_lib.requests import UserRequest
from aigents_lib.responses import confirmation, errors_as_messages
from crawling import activity
from crawling.groups.actions import ACTIONS, act_on
from crawling.models import Site
from crawling.sites import silent_sites, sites_of
from search.forms import typed
from search.models import Finding
from search.tags import split_names

PER_PAGE = 50
NAMED = 5
UNTAGGED = "none"
SHOWN_TITLE = Lower(
    Coalesce(
        NullIf("name", Value("")),
        NullIf("source__title", Value("")),
        Substr("source__url", StrIndex("source__url", Value("//")) + 2),
    )
)
_ID = re.compile("[0-9]{1,18}")


def site_list(request: UserRequest) -> HttpResponse:
    sites = _fitting(request)
    counts, status = activity.count_statuses(sites), typed(request, "status")
    sites = _in_status(request, sites).select_related("user").prefetch_related("notices", "tags")
    page = Paginator(sites.order_by(SHOWN_TITLE, "pk"), PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "query": typed(request, "q"),
        "tag": typed(request, "tag"),
        "tags": list(request.user.tags.all()),
        "status": status,
        "total": sum(counts.values()),
        "statuses": [
            (name, label, counts.get(name, 0))
            for name, label in activity.STATUSES.items()
            if name in counts or name == status
        ],
        "silent": set(silent_sites(request.user).values_list("pk", flat=True)),
        "busy": any(activity.is_busy(site) for site in page),
    }
    return render(request, "crawling/sites.html", context)


@require_POST
def act_on_selection(request: UserRequest) -> HttpResponse:
    """The query string is that of the list, whose filters say what "all" means."""
    back, posted = reverse("crawling:sites", query=request.GET), request.POST
    sites = sites_of(request.user)
    if "all" in posted:
        sites = _in_status(request, _fitting(request))
    ids = list(sites.order_by(SHOWN_TITLE, "pk").values_list("pk", flat=True))
    if "all" not in posted:
        ticked = set(" ".join(posted.getlist("sites")).split())
        ids = [pk for pk in ids if str(pk) in ticked]
    with errors_as_messages(request):
        if not ids or (action := posted.get("action", "")) not in ACTIONS:
            raise BadInputError("Tick some sites first, then choose what to do with them.")
        if action == "remove" and "confirmed" not in posted:
            return _confirm_removal(request, ids, back)
        tags = split_names(posted.get("tags", "")) if action in ("tag", "untag") else []
        count = act_on(request.user, ids, action, tags, checked_too="checked_too" in posted)
        messages.success(request, f"{ACTIONS[action]} {_sites(count)}.")
    return redirect(back)


def _confirm_removal(request: UserRequest, ids: list[int], back: str) -> HttpResponse:
    """The page carries the ids, so that a site which fits the filter only later is not removed."""
    first = sites_of(request.user).filter(pk__in=ids[:NAMED]).order_by(SHOWN_TITLE, "pk")
    named = ", ".join(site.title[:80] for site in first)
    more = f" and {len(ids) - NAMED:,} more" if len(ids) > NAMED else ""
    findings = sum(Finding.objects.filter(subscription__in=some).count() for some in batches(ids))
    effect = (
        f"This removes {named}{more}. Findings ({findings:,}) and settings are deleted for good, "
        "except findings that you checked. Your topics and tags stay."
    )
    carried = {"action": "remove", "confirmed": "yes", "sites": " ".join(map(str, ids))}
    action = f"Remove {_sites(len(ids))}"
    return confirmation(
        request, f"{action}?", effect, action, back, keeps_checked=True, carried=carried
    )


def _fitting(request: UserRequest) -> QuerySet[Site]:
    sites = sites_of(request.user).defer(*activity.BULKY)
    if query := typed(request, "q"):
        sites = sites.filter(
            Q(name__icontains=query)
            | Q(source__title__icontains=query)
            | Q(source__url__icontains=query)
        )
    if (tag := typed(request, "tag")) == UNTAGGED:
        return sites.filter(tags=None)
    if tag:
        return sites.filter(tags=int(tag)) if _ID.fullmatch(tag) else sites.none()
    return sites


def _in_status(request: UserRequest, sites: QuerySet[Site]) -> QuerySet[Site]:
    status = typed(request, "status")
    return activity.in_status(sites, status) if status in activity.STATUSES else sites


def _sites(count: int) -> str:
    return f"{count:,} site{pluralize(count)}"
