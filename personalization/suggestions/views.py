"""The page of suggestions, its answers, and “More like this”."""

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from aigents_lib.requests import UserRequest
from aigents_lib.responses import errors_as_messages
from personalization.feed.visibility import visible_findings
from personalization.suggestions import offers
from personalization.suggestions.learner import refresh_suggestions
from personalization.suggestions.models import Suggestion
from personalization.suggestions.offers import Kind, State
from personalization.suggestions.preview import previews_of
from personalization.suggestions.similar import more_like
from search.views import edit_topic


def index(request: UserRequest) -> HttpResponse:
    user = request.user
    refresh_suggestions(user)
    offered = offers.open_suggestions(user)
    context = {
        "previews": previews_of(user, [each for each in offered if each.kind == Kind.TOPIC]),
        "sites": [each for each in offered if each.kind == Kind.SITE],
    }
    return render(request, "suggestions/index.html", context)


@require_POST
def accept(request: UserRequest, pk: int) -> HttpResponse:
    suggestion = get_object_or_404(Suggestion, user=request.user, pk=pk)
    with errors_as_messages(request):
        offers.accept(suggestion, request.POST.get("value", "").strip())
        messages.success(request, f"{suggestion.get_kind_display()} added.")
    return redirect("suggestions:index")


@require_POST
def dismiss(request: UserRequest, pk: int) -> HttpResponse:
    offers.settle(get_object_or_404(Suggestion, user=request.user, pk=pk), State.DISMISSED)
    messages.success(request, "Dismissed. It will not be suggested again.")
    return redirect("suggestions:index")


def edit(request: UserRequest, pk: int) -> HttpResponse:
    """The topic editor. Saving there answers the suggestion, whatever the pattern has become."""
    suggestion = get_object_or_404(Suggestion, user=request.user, pk=pk, kind=Kind.TOPIC)
    if request.method == "GET" and "pattern" not in request.GET:
        return redirect(reverse("suggestions:edit", args=[pk], query={"pattern": suggestion.value}))
    response = edit_topic(request)
    if not isinstance(response, HttpResponseRedirect):
        return response
    offers.settle(suggestion, State.ACCEPTED)
    return redirect("suggestions:index")


def more_like_this(request: UserRequest, pk: int) -> HttpResponse:
    finding = get_object_or_404(visible_findings(request.user), pk=pk)
    with errors_as_messages(request):
        pattern = more_like(request.user, finding)
        return redirect(reverse("search:new-topic", query={"pattern": pattern}))
    return redirect("feed:index")
