"""The newsfeed page, its clicks, and the status strip that it polls."""

from dataclasses import replace
from datetime import datetime

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBadRequest
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST, require_safe

from aigents_lib.errors import BadInputError
from aigents_lib.requests import UserRequest
from personalization.feed.activity import activity_of
from personalization.feed.articles import article_of, parts_of
from personalization.feed.cards import cards_of, site_choices, tag_choices, topic_choices
from personalization.feed.forms import ClickForm, FilterForm, MomentField
from personalization.feed.items import load_more
from personalization.feed.newsfeed import feed_page, story_items
from personalization.feed.selection import ORDERS, SHOWS, FeedQuery, newest_ids
from personalization.feed.visibility import visible_findings
from search.models import Finding

# The other matches that unfold in place. The rest are on their story's page.
MORE_IN_A_STORY, MORE_ON_A_PAGE = 15, 60
BLOCKS_PER_PAGE = 500
_ORDER = "feed_order"
_UNDO = "feed_undo"


@require_safe
@cache_control(private=True, no_cache=True)
def index(request: UserRequest) -> HttpResponse:
    user = request.user
    query = _query(request)
    if query.order != request.session.get(_ORDER, FeedQuery.order):
        request.session[_ORDER] = query.order
    cursor = request.GET.get("cursor", "")
    # Not after the page is read, so that a finding stored meanwhile is announced, not lost.
    newest = _newest_time(request, query) if cursor else None
    try:
        page = feed_page(user, replace(query, stories=True), cursor)
    except BadInputError as error:
        messages.warning(request, str(error))
        return redirect(_feed_url(request, keep_cursor=False))
    load_more(user, page.items, MORE_IN_A_STORY, MORE_ON_A_PAGE)
    context = {
        "page": page,
        "cards": cards_of(page.items),
        "token": get_token(request),
        "query": query,
        "orders": ORDERS,
        "shows": SHOWS,
        "sites": site_choices(user),
        "topics": topic_choices(user),
        "tags": tag_choices(user),
        "activity": activity_of(user, replace(query, since=None)),
        "arrivals_from": MomentField.after(newest or page.newest or query.since),
        "empty": "" if page.items else "yes",
        "page_ids": " ".join(item.ids for item in page.items),
        "undo": request.session.pop(_UNDO, ""),
    }
    return render(request, "feed/index.html", context)


@require_safe
def status(request: UserRequest) -> HttpResponse:
    """Here `since` is the time of the newest finding on the page that asks."""
    query = _query(request)
    context = {
        "query": query,
        "activity": activity_of(request.user, query),
        "arrivals_from": request.GET.get("since", ""),
        "empty": request.GET.get("empty", ""),
    }
    return render(request, "feed/_status.html", context)


@require_POST
def act(request: UserRequest) -> HttpResponse:
    """Answer a script with 204, and redirect a plain form to the page in its query string."""
    form = ClickForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest("Send an action and findings' ids.", "text/plain")
    undoing = form.undoing(request.user)
    ids = form.save(request.user)
    if not request.accepts("text/html"):
        return HttpResponse(status=204)
    if form.cleaned_data["action"] == "remove":
        request.session[_UNDO] = {"findings": " ".join(map(str, ids)), "action": undoing}
    is_judged = ids and form.cleaned_data["action"] in ("check", "undo")
    return redirect(_feed_url(request) + (f"#finding-{ids[0]}" if is_judged else ""))


def _feed_url(request: UserRequest, *, keep_cursor: bool = True) -> str:
    query = request.GET.copy()
    if not keep_cursor:
        query.pop("cursor", None)
    return reverse("feed:index", query=query)


def _query(request: UserRequest) -> FeedQuery:
    return FilterForm(request.GET).query(order=request.session.get(_ORDER, FeedQuery.order))


def _newest_time(request: UserRequest, query: FeedQuery) -> datetime | None:
    newest = Finding.objects.filter(pk__in=newest_ids(request.user, query, 1))
    return newest.values_list("found_at", flat=True).first()


@require_safe
def story(request: UserRequest, pk: int) -> HttpResponse:
    finding = get_object_or_404(visible_findings(request.user), pk=pk)
    context = {"finding": finding, "matches": story_items(request.user, finding)}
    return render(request, "feed/story.html", context)


@require_safe
def article(request: UserRequest, pk: int) -> HttpResponse:
    finding = get_object_or_404(request.user.findings.shown(), pk=pk)
    stored = article_of(finding)
    blocks = stored.blocks if stored else []
    page = Paginator(blocks, BLOCKS_PER_PAGE).get_page(request.GET.get("page"))
    matches = [item.finding for item in story_items(request.user, finding)]
    context = {"finding": finding, "article": stored, "page": page}
    return render(request, "feed/article.html", context | {"parts": parts_of(page, matches)})


@require_safe
def whole_text(request: UserRequest, pk: int) -> HttpResponse:
    finding = get_object_or_404(visible_findings(request.user), pk=pk)
    return render(request, "feed/text.html", {"finding": finding})
