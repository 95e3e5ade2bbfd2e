"""A finding as one reader sees it: with their marks, its relevance and who checked it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from django.db.models import Exists, F, OuterRef, Subquery, Value
from django.db.models.functions import Coalesce

from aigents_lib.users import User
from personalization.feed.models import CHECKED, Feedback, ReadMark
from personalization.feed.relevance.scores import assess
from personalization.feed.visibility import shared_feedback
from search.models import Finding
from search.secret_urls import names_secret
from search.untitled import untitled

if TYPE_CHECKING:
    from personalization.feed.relevance.scorer import RelevanceScorer


@dataclass
class FeedItem:
    finding: Finding
    own: bool
    feedback: int
    read: bool
    personal: float
    social: float
    reasons: list[str]
    checked_by: list[str]  # people whom the reader trusts
    also: list["FeedItem"]  # the same story on other sites
    more_ids: list[int] = field(default_factory=list)  # the other matches of its article
    more: list["FeedItem"] = field(default_factory=list)  # those of them that are loaded

    def for_others(self) -> "FeedItem":
        if names_secret(self.finding.image_url):
            self.finding.image_url = ""
        return replace(self, own=False)

    @property
    def site_name(self) -> str:
        """The name that another user gave their site is private, and is not shown."""
        subscription = self.finding.subscription
        if subscription is None:
            return urlsplit(self.finding.url).netloc or "A folder"
        name = (self.own and subscription.name) or subscription.source.title
        return name or urlsplit(subscription.source.url).netloc or subscription.source.url

    @property
    def ids(self) -> str:
        """The ids of all findings in the story, as the click form sends them."""
        others = (item.finding.pk for item in self.also)
        return " ".join(map(str, (self.finding.pk, *self.more_ids, *others)))

    @property
    def why(self) -> str:
        credit = [f"Checked by {', '.join(self.checked_by)}."] if self.checked_by else []
        return " ".join(self.reasons + credit) or "Nothing checked so far bears on it."

    @property
    def summary(self) -> str | None:
        """A feed item's text without the title that it opens with. None for other findings."""
        finding = self.finding
        is_new = not (finding.topic_id or finding.marks or finding.previous_text or finding.removed)
        rest = untitled(finding).text if is_new else finding.text
        return None if rest == finding.text else rest


def load_items(
    user: User, scorer: "RelevanceScorer | None", ids: Sequence[int]
) -> dict[int, FeedItem]:
    """The caller has made sure that the user may see these. Deleted ones are left out."""
    mine = {"user": user, "finding": OuterRef("pk")}
    findings = list(
        Finding.objects.shown()
        .filter(pk__in=ids)
        .select_related("subscription__source", "topic")
        .annotate(
            judged=Coalesce(Subquery(Feedback.objects.filter(**mine).values("value")), 0),
            is_read=Exists(ReadMark.objects.filter(**mine)),
            language=Coalesce(F("page__language"), Value("")),
        )
    )
    checkers = _checkers(user, findings) if scorer and scorer.friends else {}
    items = {}
    for finding, relevance in zip(findings, assess(scorer, findings), strict=True):
        item = FeedItem(
            finding,
            own=True,
            feedback=finding.judged,
            read=finding.is_read,
            personal=relevance.personal,
            social=relevance.social,
            reasons=list(relevance.reasons),
            checked_by=sorted(checkers.get((finding.url, finding.text, finding.gone), ())),
            also=[],
        )
        items[finding.pk] = item if finding.user_id == user.pk else item.for_others()
    return items


def load_more(
    user: User, items: Sequence[FeedItem], each: int | None = None, total: int | None = None
) -> None:
    """Load the other matches of these stories, in order, as far as the two limits allow."""
    ids = [pk for item in items for pk in item.more_ids[:each]][:total]
    loaded = load_items(user, None, ids) if ids else {}
    for item in items:
        item.more = [loaded[pk] for pk in item.more_ids if pk in loaded]


def _checkers(user: User, findings: Sequence[Finding]) -> dict[tuple[str, str, bool], set[str]]:
    """Who checked each statement, whether in their own copy of it or in the reader's."""
    checks = shared_feedback(user).filter(
        value=CHECKED, finding__url__in={finding.url for finding in findings}
    )
    names = defaultdict(set)
    columns = ("finding__url", "finding__text", "finding__gone", "user__username")
    for url, text, gone, name in checks.values_list(*columns):
        names[url, text, gone].add(name)
    return names
