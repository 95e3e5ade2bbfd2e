"""The views that need no sign-in: secret feeds, and a public topic's page and feeds."""

import uuid
from datetime import datetime

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.cache import get_conditional_response
from django.utils.crypto import constant_time_compare
from django.utils.http import http_date
from django.views.decorators.http import require_safe

from aigents_lib.hashing import hash_of
from aigents_lib.users import User
from personalization.syndication import feeds
from personalization.syndication.formats import (
    CONTENT_TYPES,
    FeedHeader,
    entry_of,
    stories_of,
    write_feed,
)
from personalization.syndication.models import SecretFeed
from search.models import Finding

USUAL_ENTRIES = 100
MOST_ENTRIES = 1000
ON_THE_PAGE = 50
# How far past the limit the other matches of the last stories are looked for.
_REST_OF_STORIES = 500


@login_not_required
@require_safe
def secret_feed(request: HttpRequest, pk: int, secret: str, kind: str) -> HttpResponse:
    active = SecretFeed.objects.filter(user__is_active=True)
    feed = active.select_related("user", "topic", "site__source").filter(pk=pk).first()
    if feed is None or not constant_time_compare(secret, feed.secret):
        raise Http404
    ids = feeds.secret_ids(feed, _limit(request) + _REST_OF_STORIES)
    narrowed = {"topic": feed.topic_id, "site": feed.site_id, "tag": feed.tag_id}
    page = reverse("feed:index", query={name: pk for name, pk in narrowed.items() if pk})
    header = _header(request, feed.title, page, feed.created_at, ids)
    response = _answer(request, kind, header, feed.user, ids, public=False)
    response["Cache-Control"] = "private, no-cache"
    response["X-Robots-Tag"] = "noindex"
    return response


@login_not_required
@require_safe
def public_feed(request: HttpRequest, pk: int, kind: str) -> HttpResponse:
    topic = get_object_or_404(feeds.public_topics(), pk=pk)
    ids = feeds.public_ids(topic, _limit(request) + _REST_OF_STORIES)
    page = reverse("syndication:public", args=[pk])
    header = _header(request, str(topic), page, topic.created_at, ids)
    response = _answer(request, kind, header, topic.user, ids, public=True)
    response["Cache-Control"] = "no-cache"
    return response


@login_not_required
@require_safe
def public_page(request: HttpRequest, pk: int) -> HttpResponse:
    topic = get_object_or_404(feeds.public_topics(), pk=pk)
    ids = feeds.public_ids(topic, ON_THE_PAGE + _REST_OF_STORIES)
    context = {
        "topic": topic,
        "items": stories_of(topic.user, ids, ON_THE_PAGE, public=True),
        "rss": request.build_absolute_uri(reverse("syndication:public-rss", args=[pk])),
        "atom": request.build_absolute_uri(reverse("syndication:public-atom", args=[pk])),
    }
    return render(request, "syndication/public.html", context)


def origin_of(request: HttpRequest) -> str:
    return request.build_absolute_uri("/").removesuffix("/")


def _limit(request: HttpRequest) -> int:
    typed = request.GET.get("limit", "")
    asked = int(typed) if typed.isdecimal() and len(typed) < 10 else 0
    return min(asked or USUAL_ENTRIES, MOST_ENTRIES)


def _header(
    request: HttpRequest, title: str, page: str, created_at: datetime, ids: list[int]
) -> FeedHeader:
    newest = Finding.objects.filter(pk__in=ids[:1]).values_list("found_at", flat=True).first()
    return FeedHeader(
        id=uuid.uuid5(uuid.NAMESPACE_URL, f"aigents:{page}:{created_at.isoformat()}").urn,
        title=title,
        url=request.build_absolute_uri(request.path),
        page_url=request.build_absolute_uri(page),
        updated=newest or created_at,
    )


def _answer(
    request: HttpRequest,
    kind: str,
    header: FeedHeader,
    user: User,
    ids: list[int],
    *,
    public: bool,
) -> HttpResponse:
    """Findings never change, so their ids decide a conditional request before any rendering."""
    etag = f'W/"{hash_of(header, _limit(request), *ids) % 2**64:x}"'
    content = hash_of(header.title, *ids)
    modified = feeds.changed_at(user, f"{header.id} {_limit(request)}", content)
    response = get_conditional_response(request, etag, modified)
    if response is None:
        origin = origin_of(request)
        stories = stories_of(user, ids, _limit(request), public=public)
        entries = [entry_of(item, origin) for item in stories]
        response = HttpResponse(write_feed(kind, header, entries), CONTENT_TYPES[kind])
    response["ETag"], response["Last-Modified"] = etag, http_date(modified)
    return response
