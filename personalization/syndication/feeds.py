"""Which findings each feed holds, and making the secret ones."""

import time

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.urls import reverse

from aigents_lib.errors import BadInputError
from aigents_lib.users import User
from personalization.feed.models import REMOVED, Feedback
from personalization.feed.selection import NEWEST_FIRST, FeedQuery, newest_ids
from personalization.syndication.models import FeedVersion, SecretFeed
from search.models import Topic


@transaction.atomic
def open_feed(
    user: User, *, topic: int | None = None, site: int | None = None, tag: int | None = None
) -> SecretFeed:
    """The feed of a topic, a site, a tag or all news. It is made if there is none."""
    if (topic, site, tag).count(None) < 2:
        raise BadInputError("A feed is of a topic, a site or a tag, not of several.")
    if tag is not None and not user.tags.filter(pk=tag).exists():
        raise BadInputError(f"You have no tag with the id {tag}.")
    if topic is not None and not user.topics.filter(pk=topic).exists():
        raise BadInputError(f"You have no topic with the id {topic}.")
    if site is not None and not user.subscriptions.filter(pk=site, reports_news=True).exists():
        raise BadInputError(f"You have no site with the id {site}.")
    existing = user.secret_feeds.filter(topic=topic, site=site, tag=tag).first()
    return existing or user.secret_feeds.create(topic_id=topic, site_id=site, tag_id=tag)


def feeds_of(user: User) -> QuerySet[SecretFeed]:
    return user.secret_feeds.select_related("topic", "tag", "site__source").order_by("pk")


def address_of(request: HttpRequest, feed: SecretFeed, kind: str) -> str:
    return request.build_absolute_uri(reverse(f"syndication:{kind}", args=[feed.pk, feed.secret]))


def secret_ids(feed: SecretFeed, limit: int) -> list[int]:
    query = FeedQuery(order="newest", site=feed.site_id, topic=feed.topic_id, tag=feed.tag_id)
    return newest_ids(feed.user, query, limit)


def changed_at(user: User, feed: str, digest: int) -> int:
    """When the feed was first seen with this content. Each change gives a later second."""
    now = int(time.time())
    first = {"user": user, "digest": digest, "changed_at": now}
    version = FeedVersion.objects.get_or_create(feed=feed, defaults=first)[0]
    if version.digest != digest:
        version.digest, version.changed_at = digest, max(now, version.changed_at + 1)
        version.save()
    return version.changed_at


def public_topics() -> QuerySet[Topic]:
    return Topic.objects.filter(public=True, user__is_active=True).select_related("user")


def public_ids(topic: Topic, limit: int) -> list[int]:
    """The findings on its published sites, except removed ones and any that were ever private."""
    removed = Feedback.objects.filter(user=topic.user_id, finding=OuterRef("pk"), value=REMOVED)
    published = topic.published.filter(pk=OuterRef("subscription"))
    shown = topic.findings.filter(
        ~Exists(removed), Exists(published), private=False, subscription__source__private=False
    )
    return list(shown.order_by(*NEWEST_FIRST).values_list("pk", flat=True)[:limit])
