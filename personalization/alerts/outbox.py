"""Which waiting findings are ready, and packing them into messages.

Readiness is read from the state of their crawl, so that no lost signal can strand a finding.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from aigents_lib.batches import batches
from aigents_lib.users import User
from personalization.alerts.amounts import is_wanted
from personalization.alerts.models import Alert, Channel, Pending, Rule
from personalization.alerts.rules import UserRules
from personalization.feed.models import CHECKED, REMOVED, Feedback
from personalization.feed.relevance.scores import assess, learn_scorer
from personalization.feed.stories import STORY_FIELDS, story_key
from search.models import Finding, Subscription

MOST_LISTED = 50  # stories
MOST_FINDINGS = 500
KEPT_FOR = timedelta(days=90)
# How long a finding may wait for the end of its crawl, of its site's first crawl, and of the first
# crawls of the user's other sites.
CRAWL_WAIT = timedelta(minutes=1)
FIRST_CRAWL_WAIT = timedelta(days=1)
OTHER_SITES_WAIT = timedelta(minutes=10)


def ready(now: datetime) -> QuerySet[Pending]:
    crawling = Q(source__schedule__crawl__isnull=False)
    untried = Q(source__schedule__failures=0) | Q(source__schedule=None)
    unread = Q(baselined=False) & untried
    its_site = Subscription.objects.filter(pk=OuterRef("finding__subscription"))
    other_sites = Subscription.objects.filter(user=OuterRef("finding__user"), reports_news=True)
    looking = other_sites.filter(unread | Q(catch_up_from__isnull=False))

    def waits(longest: timedelta, sites: QuerySet[Subscription]) -> Q:
        return Q(Exists(sites), finding__found_at__gt=now - longest)

    first_look = waits(FIRST_CRAWL_WAIT, its_site.filter(crawling | unread))
    first_look |= waits(OTHER_SITES_WAIT, looking)
    held = waits(CRAWL_WAIT, its_site.filter(crawling)) | (Q(finding__initial=True) & first_look)
    return Pending.objects.filter(~held, due_at__lte=now)


def pack(channel: Channel) -> None:
    """Make at most three messages of what is ready: news, a first look and a digest."""
    rules, now = UserRules(channel.user), timezone.now()
    mine = ready(now).filter(channel=channel)
    if (unmatched := mine.exclude(finding__former_topic=None)).exists():
        unmatched.delete()
    shown = Finding.objects.shown().filter(pk=OuterRef("finding"))
    rows = (
        mine.filter(Exists(shown))
        .order_by("finding")
        .values_list("finding", "finding__topic", "finding__subscription", "finding__initial")
    )
    topics: dict[int, int | None] = {}
    kinds: dict[str, list[int]] = defaultdict(list)
    applied: dict[int, Rule] = {}
    quiet: dict[datetime, list[int]] = defaultdict(list)
    for finding_id, topic_id, site_id, initial in rows:
        subject = rules.subject(topic_id, site_id)
        if (opens_at := rules.after_quiet(subject, now)) > now:
            quiet[opens_at].append(finding_id)
            continue
        topics[finding_id], applied[finding_id] = topic_id, rules.rule(subject)
        if rules.rule(subject).mode != Rule.Mode.AT_ONCE:
            kinds[Alert.Kind.DIGEST].append(finding_id)
        else:
            kinds[Alert.Kind.FIRST if initial else Alert.Kind.NEWS].append(finding_id)
    for opens_at, held in quiet.items():
        for some in batches(held):
            channel.pending.filter(finding__in=some).update(due_at=opens_at)
    for kind, ids in kinds.items():
        # Scoring can take seconds, so it stays outside the transaction.
        wanted = _wanted(channel.user, {pk: applied[pk] for pk in ids})
        alert = Alert(channel=channel, kind=kind, finding_ids=_listed(wanted), due_at=now)
        alert.unlisted = len(wanted) - len(alert.finding_ids)
        _replace_pending(alert, ids, {topics[pk] for pk in wanted})


def forget_old() -> None:
    Alert.objects.filter(due_at=None, created_at__lt=timezone.now() - KEPT_FOR).delete()


@transaction.atomic
def _replace_pending(alert: Alert, ids: Sequence[int], topic_ids: set[int | None]) -> None:
    from personalization.alerts.stories import subject_of

    pending = Pending.objects.filter(channel=alert.channel)
    taken = sum(pending.filter(finding__in=batch).delete()[0] for batch in batches(ids))
    if taken != len(ids):
        # Another process changed these rows. The next round packs what is left.
        transaction.set_rollback(True)
    elif findings := alert.findings():
        topic = findings[0].topic if len(topic_ids) == 1 else None
        alert.subject = subject_of(alert.kind, findings, alert.unlisted, str(topic or ""))
        alert.path = reverse("feed:index", query={"topic": topic.pk} if topic else None)
        alert.save()


def _listed(ids: Sequence[int]) -> list[int]:
    """The findings of the first stories. A very long story crowds out no other."""
    keys: dict[int, Hashable] = {}
    for batch in batches(ids):
        rows = Finding.objects.filter(pk__in=batch).values("pk", *STORY_FIELDS)
        keys |= {row["pk"]: story_key(row) for row in rows}
    stories: dict[Hashable, list[int]] = defaultdict(list)
    for pk in filter(keys.__contains__, ids):
        stories[keys[pk]].append(pk)
    first = list(stories.values())[:MOST_LISTED]
    by_place = sorted((place, pk) for story in first for place, pk in enumerate(story))
    kept = {pk for _, pk in by_place[:MOST_FINDINGS]}
    return [pk for story in first for pk in story if pk in kept]


def _wanted(user: User, rules: dict[int, Rule]) -> list[int]:
    """The findings that are not removed and that their rules ask for, best first if scored."""
    least = {pk: rule.least_relevance for pk, rule in rules.items()}
    for batch in batches([pk for pk, rule in rules.items() if rule.filters_amounts]):
        for finding in Finding.objects.filter(pk__in=batch):
            if not is_wanted(rules[finding.pk], finding):
                del least[finding.pk]
    judged = Feedback.objects.filter(user=user)
    removed = set(judged.filter(value=REMOVED).values_list("finding", flat=True))
    ids = [pk for pk in least if pk not in removed]
    matters = any(least.values()) or len(ids) > MOST_LISTED
    # With nothing liked yet, all would score 0, and no alert would ever come to be checked.
    if not (
        matters and (judged.filter(value=CHECKED).exists() or user.starting_interests.exists())
    ):
        return ids
    scorer, scores = learn_scorer(user), {}
    for batch in batches(ids):
        findings = list(Finding.objects.filter(pk__in=batch).order_by("pk"))
        for finding, relevance in zip(findings, assess(scorer, findings), strict=True):
            scores[finding.pk] = 1 - (1 - relevance.personal) * (1 - relevance.social)
    return sorted((pk for pk in scores if scores[pk] >= least[pk]), key=lambda pk: -scores[pk])
