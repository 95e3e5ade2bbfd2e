"""The Feeds tab of the settings, and a topic's Publishing tab."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from aigents_lib.errors import BadInputError
from aigents_lib.requests import UserRequest
from aigents_lib.responses import confirmation, errors_as_messages
from personalization.syndication.feeds import address_of, feeds_of, open_feed
from personalization.syndication.public import origin_of
from search.publication import (
    publication_notice,
    publish,
    publishable_sites,
    sites_of_topic,
    unpublish,
)


class SubjectForm(forms.Form):
    of = forms.RegexField(r"^(all|(topic|site|tag)-[0-9]{1,18})$")

    def subject(self) -> dict[str, int]:
        if not self.is_valid():
            raise BadInputError("Choose what the feed is of.")
        kind, _, pk = self.cleaned_data["of"].partition("-")
        return {kind: int(pk)} if pk else {}


@never_cache
def feeds(request: UserRequest) -> HttpResponse:
    user = request.user
    if request.method == "POST":
        with errors_as_messages(request):
            feed = open_feed(user, **SubjectForm(request.POST).subject())
            return redirect(reverse("syndication:feeds", fragment=f"feed-{feed.pk}"))
        return redirect("syndication:feeds")
    sites = user.subscriptions.filter(reports_news=True).select_related("source")
    topics = sorted(user.topics.all(), key=lambda topic: str(topic).casefold())
    context = {
        "feeds": [
            (feed, address_of(request, feed, "rss"), address_of(request, feed, "atom"))
            for feed in feeds_of(user)
        ],
        "sites": sorted(sites, key=lambda site: site.title.casefold()),
        "topics": topics,
        "tags": user.tags.all(),
        "public_topics": [topic for topic in topics if topic.public],
        "origin": origin_of(request),
    }
    return render(request, "syndication/feeds.html", context)


def revoke(request: UserRequest, pk: int) -> HttpResponse:
    feed = get_object_or_404(feeds_of(request.user), pk=pk)
    if request.method == "POST":
        feed.delete()
        messages.success(request, "The feed was revoked.")
        return redirect("syndication:feeds")
    question = f"Revoke the feed of {feed.title[:80]}?"
    effect = "Its addresses stop working at once. A new feed gets new ones."
    return confirmation(request, question, effect, "Revoke", reverse("syndication:feeds"))


def publishing(request: UserRequest, pk: int) -> HttpResponse:
    topic = get_object_or_404(request.user.topics, pk=pk)
    if request.method == "POST":
        if "stop" in request.POST:
            unpublish(topic)
            messages.success(request, "Only you see its findings now.")
        else:
            ticked = set(request.POST.getlist("sites"))
            publish(topic, [site for site in publishable_sites(topic) if str(site.pk) in ticked])
            messages.success(request, publication_notice(topic))
        return redirect("syndication:publishing", pk)
    sites = sites_of_topic(topic)
    published = set(topic.published.values_list("pk", flat=True))
    context = {
        "topic": topic,
        "choices": [
            (site, site.pk in published or not topic.public)
            for site in sites
            if not site.source.confidential
        ],
        "private": [site for site in sites if site.source.confidential],
    }
    return render(request, "syndication/publishing.html", context)
