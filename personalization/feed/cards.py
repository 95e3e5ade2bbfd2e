"""What the newsfeed's page shows, worked out here because templates are slow at it."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.text import Truncator

from aigents_lib.prepared import prepared
from aigents_lib.users import User
from crawling.images.links import finding_image_path
from personalization.feed.articles import may_have_article
from personalization.feed.items import FeedItem
from personalization.feed.relevance.evidence import UNLIKE_ANY
from personalization.feed.stories import and_more
from search.patterns.wording import in_words
from search.templatetags.marks import marked
from search.templatetags.ui import ago, short_url, web_url
from search.untitled import untitled

_LONGEST_NAME, _LONGEST_CHOICE = 40, 50


def cards_of(items: Sequence[FeedItem]) -> list[dict[str, Any]]:
    return [_card(item) for item in items]


def _card(item: FeedItem) -> dict[str, Any]:
    finding = item.finding
    title = finding.title or short_url(finding.url)
    topic = finding.topic if item.own else None
    return {
        "finding": finding,
        "id": str(finding.pk),
        "ids": item.ids,
        "url": web_url(finding.url),
        "title": marked(title, untitled(finding).title_marks),
        "image": finding.image_url and finding_image_path(finding),
        "site": _brief(item.site_name),
        "site_id": str((item.own and finding.subscription_id) or ""),
        "topic": _brief(str(topic or "")),
        "topic_id": str(finding.topic_id),
        "ago": ago(finding.found_at),
        "private": finding.private,
        "checked_by": ", ".join(item.checked_by),
        "feedback": str(item.feedback),
        "is_checked": item.feedback > 0,
        "read": item.read,
        "personal": f"{item.personal:.2f}",
        "social": f"{item.social:.2f}",
        "why": " ".join(each for each in item.reasons if each != UNLIKE_ANY),
        "also": [(web_url(each.finding.url), _brief(each.site_name)) for each in item.also],
        "and_more": item.more_ids and and_more(len(item.more_ids)),
        "more": item.more,
        "is_cut": len(item.more) < len(item.more_ids),
        "own": item.own,
        "has_article": item.own and may_have_article(finding),
        "has_values": bool(topic and finding.vars and not finding.gone),
    }


def site_choices(user: User) -> list[tuple[int, str]]:
    return _choices(_site_names(user))


def topic_choices(user: User) -> list[tuple[int, str]]:
    return _choices(
        [
            (pk, name or in_words(pattern, word_forms=forms, tells_gone=gone))
            for pk, name, pattern, forms, gone in _topic_names(user)
        ]
    )


def tag_choices(user: User) -> list[tuple[int, str]]:
    return _choices(_tag_names(user))


def _choices(rows: list[tuple[Any, ...]]) -> list[tuple[int, str]]:
    """Each is called by the first of its names that is not empty."""
    named = [(pk, _brief(next(filter(None, names), ""), _LONGEST_CHOICE)) for pk, *names in rows]
    return sorted(named, key=lambda choice: choice[1].casefold())


@prepared
def _site_names(user: User) -> QuerySet[Any, Any]:
    sites = user.subscriptions.filter(reports_news=True)
    return sites.values_list("pk", "name", "source__title", "source__url")


@prepared
def _topic_names(user: User) -> QuerySet[Any, Any]:
    return user.topics.values_list("pk", "name", "pattern", "word_forms", "tells_gone")


@prepared
def _tag_names(user: User) -> QuerySet[Any, Any]:
    return user.tags.values_list("pk", "name")


def _brief(name: str, length: int = _LONGEST_NAME) -> str:
    return name if len(name) <= length else Truncator(name).chars(length)
