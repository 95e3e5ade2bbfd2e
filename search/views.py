"""The list of a user's topics, and the topic editor with its preview."""

from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Min, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from aigents_lib.errors import BadInputError
from aigents_lib.requests import UserRequest
from aigents_lib.responses import confirmation, errors_as_messages
from search.forms import TopicForm, errors_shown_on, typed
from search.models import Finding, Topic
from search.patterns import PatternError
from search.publication import publication_notice
from search.topics import Preview, already_had, delete_topic, preview, set_aside_notice

PER_PAGE = 50
POINTER_CONTEXT = 60


@dataclass(frozen=True)
class PreviewResult:
    """A preview, or why there is none. `pointer` is the pattern before, at and after its fault."""

    preview: Preview | None = None
    error: str = ""
    pointer: tuple[str, str, str] | None = None


def topic_list(request: UserRequest) -> HttpResponse:
    topics = Topic.objects.filter(user=request.user).annotate(
        site_count=Count("subscriptions"), first_site=Min("subscriptions__source__url")
    )
    if query := typed(request, "q"):
        unnamed = request.user.topics.filter(name="")
        shown = [each.pk for each in unnamed if query.casefold() in str(each).casefold()]
        topics = topics.filter(
            Q(name__icontains=query) | Q(pattern__icontains=query) | Q(pk__in=shown)
        )
    topics = topics.prefetch_related("tags")
    page = Paginator(topics.order_by("-pk"), PER_PAGE).get_page(request.GET.get("page"))
    findings = Finding.objects.filter(topic__in=[topic.pk for topic in page])
    found = dict(findings.order_by().values_list("topic").annotate(Count("pk")))
    counted = [(topic, found.get(topic.pk, 0)) for topic in page]
    return render(request, "search/topics.html", {"page": page, "topics": counted, "query": query})


def edit_topic(request: UserRequest, pk: int | None = None) -> HttpResponse:
    """Saves; or, asked for a preview, answers with the whole page or with that fragment alone."""
    topic = None if pk is None else get_object_or_404(Topic, user=request.user, pk=pk)
    initial = TopicForm.values_of(topic) if topic else _prefilled(request)
    form = TopicForm(request.user, request.POST or None, initial=initial)
    if form.is_valid() and "preview" not in request.POST:
        with errors_shown_on(form):
            had, saved = not topic and form.same_topic(), form.save(topic)
            if had:
                messages.info(request, _with_notices(already_had(saved), saved))
                return redirect("search:topic", saved.pk)
            messages.success(request, _saved_message(saved))
            return redirect("search:topics")
    trial = _try(request, form)
    if request.POST.get("preview") == "fragment":
        return render(request, "search/_preview.html", {"trial": trial})
    template = "search/topic.html" if topic else "search/new_topic.html"
    return render(request, template, {"topic": topic, "form": form, "trial": trial})


def confirm_deletion(request: UserRequest, pk: int) -> HttpResponse:
    topic = get_object_or_404(Topic, user=request.user, pk=pk)
    if request.method == "POST":
        with errors_as_messages(request):
            delete_topic(topic, checked_too="checked_too" in request.POST)
            messages.success(request, "Topic deleted.")
            return redirect("search:topics")
        return redirect("search:topic", pk)
    question = "Delete this topic?"
    effect = (
        f"“{topic}” and its findings ({topic.findings.count():,}) are deleted for "
        "good, except findings that you checked."
    )
    back = reverse("search:topic", args=[pk])
    return confirmation(request, question, effect, "Delete the topic", back, keeps_checked=True)


def _prefilled(request: UserRequest) -> dict[str, Any]:
    sites, tags = request.GET.getlist("site"), request.GET.getlist("tag")
    pattern = request.GET.get("pattern", "")
    return {
        "pattern": pattern,
        "sites": sites,
        "tags": tags,
        "scope": "some" if sites or tags else "all",
    }


def _try(request: UserRequest, form: TopicForm) -> PreviewResult:
    if not form.is_bound:
        shown = {**form.initial, "domains": form["domains"].value()}
        form = TopicForm(request.user, shown)
    if not (form["pattern"].value() or "").strip():
        return PreviewResult()
    names = ("pattern", "domains", "sites", "word_forms", "surroundings")
    for name in (*names, "tags"):
        if name in form.errors:
            return PreviewResult(error=f"{form[name].label}: {form.errors[name][0]}")
    pattern = form.cleaned_data["pattern"]
    try:
        asked = {name: form.cleaned_data[name] for name in names}
        asked["sites"] = form.reach()
        return PreviewResult(preview(request.user, **asked))
    except PatternError as error:
        at = error.column - 1
        before = pattern[max(0, at - POINTER_CONTEXT) : at]
        after = pattern[at + 1 : at + POINTER_CONTEXT]
        return PreviewResult(error=str(error), pointer=(before, pattern[at : at + 1] or " ", after))
    except BadInputError as error:
        return PreviewResult(error=str(error))


def _saved_message(topic: Topic) -> str:
    count = topic.findings.count()
    saved = f"Topic saved, with {count:,} finding{'' if count == 1 else 's'} so far."
    return _with_notices(saved, topic)


def _with_notices(message: str, topic: Topic) -> str:
    published = publication_notice(topic) if topic.public else ""
    return " ".join(filter(None, [message, set_aside_notice(topic), published]))
