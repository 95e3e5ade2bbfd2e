"""Saving, deleting and previewing topics: the one way in for pages, the API, chat and commands."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from aigents_lib.batches import batches
from aigents_lib.errors import BadInputError
from aigents_lib.users import User
from search.deletion import discard
from search.documents import Document
from search.meanings import (
    compile_for,
    dependants_of,
    meaning_of,
    meanings_of,
    refers_to_topics,
    topics_meaning,
)
from search.models import Finding, Page, Source, Subscription, Tag, Topic
from search.news.backfill import catch_up, mark_behind
from search.news.matching import matches_in
from search.news.page_diff import PageDiff
from search.news.subscribers import Subscriber, Subscribers, named_patterns
from search.patterns import Matcher, Pattern, PatternError, compile_pattern
from search.patterns.compiler import NamedTopics
from search.publication import publish, publishable_sites, unpublish
from search.signals import keep_checked_of_topic
from search.tags import chosen_sites, follow_tags, lock_tags, sites_tagged

PREVIEW_SECONDS = 1.5
_NAME = re.compile(r"(?=.{,100}$)\w+(?:[-.]\w+)*")
_PLAIN_WORD = re.compile(r"\w+(?:[-'’]\w+)*")


@dataclass(frozen=True)
class Preview:
    findings: list[Finding]  # unsaved
    complete: bool  # every stored page was tried


def is_plain_words(pattern: str) -> bool:
    """Whether it uses none of the syntax of patterns."""
    return all(map(_PLAIN_WORD.fullmatch, pattern.replace(",", " ").split()))


def same_topic(
    user: User,
    pattern: str,
    domains: Mapping[str, str] | None = None,
    sites: Iterable[Subscription] | None = None,
    besides: Topic | None = None,
) -> Topic | None:
    """The user's topic that already looks for this on one of these sites. No `sites` means all."""
    return next(iter(same_topics(user, [pattern], domains, sites, besides)), None)


def same_topics(
    user: User,
    patterns: Iterable[str],
    domains: Mapping[str, str] | None = None,
    sites: Iterable[Subscription] | None = None,
    besides: Topic | None = None,
) -> list[Topic]:
    """The `same_topic` of each pattern that has one."""
    ids = None if sites is None else {site.pk for site in sites}
    meanings = meanings_of(user, patterns, domains)
    equal = topics_meaning(user, meanings)
    own_sites = _sites_of([topic for topics in equal.values() for topic in topics])

    def overlaps(topic: Topic) -> bool:
        own = None if topic.everywhere else own_sites[topic.pk]
        is_apart = set() in (ids, own) or (ids and own and ids.isdisjoint(own))
        return topic != besides and not is_apart

    firsts = (next(filter(overlaps, equal.get(meaning, ())), None) for meaning in meanings)
    return list(filter(None, firsts))


def scope(
    sites: Iterable[Subscription] | None, tags: Sequence[Tag] | None
) -> Iterable[Subscription] | None:
    """The sites that a topic with these sites and tags applies to now. None stands for all."""
    return [*(sites or ()), *sites_tagged(tags)] if tags else sites


def already_had(topic: Topic) -> str:
    return f'You already have the topic "{topic}", so no second one was made.'


def save_topic(
    user: User,
    pattern: str,
    *,
    domains: Mapping[str, str] | None = None,
    name: str = "",
    public: bool = False,
    word_forms: bool | None = None,
    surroundings: bool | None = None,
    tells_gone: bool | None = None,
    sites: Iterable[Subscription] | None = None,
    tags: Sequence[Tag] | None = None,
    topic: Topic | None = None,
) -> Topic:
    """Add a topic or change `topic`, and try it on the stored pages. No `sites` means all.

    With `tags`, it applies to `sites` and to whichever sites have one of the tags, now or later.
    A switch that is None stays as it is, and is off in a new topic. If the user has
    the `same_topic`, that one gains what is asked for, since a second would tell everything twice.
    """
    chosen = None if sites is None and not tags else list(sites or ())
    if any(site.user_id != user.pk for site in chosen or ()):
        raise BadInputError("A topic can be limited only to your own sites.")
    if any(tag.user_id != user.pk for tag in tags or ()):
        raise BadInputError("A topic can be limited only to your own tags.")
    draft = Topic(user=user, name=name.strip().removeprefix("@"), pattern=pattern.strip())
    draft.domains, draft.public = dict(domains or {}), public
    switches = {"word_forms": word_forms, "surroundings": surroundings, "tells_gone": tells_gone}
    given = {switch: value for switch, value in switches.items() if value is not None}
    if topic is None and (had := same_topic(user, draft.pattern, domains, scope(chosen, tags))):
        return _extend(had, draft, chosen, given, tags or [])
    if topic and _may_change_matches(topic, draft, given):
        _note_mentions(topic)
    catch_up(_store(topic, draft, chosen, given, tags))
    return topic or draft


def _note_mentions(topic: Topic) -> None:
    from search.topic_edits import note_mentions

    for each in (topic, *dependants_of(topic)):
        note_mentions(each, _compiled(each), _reach(each).select_related("source"))


@transaction.atomic
def _store(
    topic: Topic | None,
    draft: Topic,
    sites: list[Subscription] | None,
    switches: Mapping[str, bool],
    tags: Sequence[Tag] | None = None,
) -> list[int]:
    """Save the draft, or change `topic` to it. Returns the sites that have to catch up."""
    from search.topic_edits import refit_findings

    lock_tags(draft.user)
    dependants = dependants_of(topic) if topic else []
    _check(draft, topic, dependants)
    if topic:
        _refuse_a_double(topic, draft, sites)
    affected = [topic, *dependants] if topic else []
    reached = [site for each in affected for site in _reach(each)]
    before = [(_compiled(each).fingerprint, each.surroundings) for each in affected]
    topic = topic or draft
    topic.name, topic.pattern, topic.domains = draft.name, draft.pattern, draft.domains
    for switch, value in switches.items():
        setattr(topic, switch, value)
    was_public = Topic.objects.filter(pk=topic.pk, public=True).exists()
    topic.public, topic.everywhere, topic.meaning = draft.public, sites is None, draft.meaning
    topic.save()
    topic.subscriptions.set([site.pk for site in sites or ()])
    topic.tagged.clear()
    if tags is not None or sites is None:
        topic.tags.set(tags or ())
    reached += _follow_tags(topic.user)
    if topic.public != was_public:
        (publish if topic.public else unpublish)(topic)
    for each in dependants:
        each.meaning = compile_for(topic.user, each.pattern, each.domains).fingerprint
    Topic.objects.bulk_update(dependants, ["meaning"], batch_size=200)
    behind = mark_behind([*reached, *_reach(topic)])
    for each, (fingerprint, had_surroundings) in zip(affected, before, strict=True):
        now = _compiled(each)
        if (now.fingerprint, each.surroundings) != (fingerprint, had_surroundings):
            refit_findings(each, now, lost_surroundings=had_surroundings)
    return behind


def change_topic(topic: Topic, **changes: Any) -> Topic:
    """What is not given stays as it is."""
    kept = {name: getattr(topic, name) for name in ("pattern", "domains", "name", "public")}
    return save_topic(topic.user, topic=topic, **{**kept, "sites": chosen_sites(topic), **changes})


def watch_for(
    user: User,
    site: Subscription,
    pattern: str,
    domains: Mapping[str, str] | None = None,
    **switches: bool | None,
) -> Topic:
    return watch_for_all(user, site, [pattern], domains, **switches)[0]


def watch_for_all(
    user: User,
    site: Subscription,
    patterns: Sequence[str],
    domains: Mapping[str, str] | None = None,
    **switches: bool | None,
) -> list[Topic]:
    """Have a site watched for each pattern, by the topic that the user has for it or by a new one.

    A switch that is given is set on that topic, since a second one would tell everything twice.
    """
    if site.user_id != user.pk:
        raise BadInputError("A topic can be limited only to your own sites.")
    given = {switch: value for switch, value in switches.items() if value is not None}
    meanings = meanings_of(user, patterns, domains)
    with transaction.atomic():
        equal = topics_meaning(user, meanings)
        own_sites = _sites_of([topic for topics in equal.values() for topic in topics])

        def reaches(topic: Topic) -> bool:
            return site.reports_news if topic.everywhere else site.pk in own_sites[topic.pk]

        had = [next(filter(reaches, topics), topics[0]) for topics in equal.values()]
        fields = {"user": user, "domains": dict(domains or {}), "everywhere": False, **given}
        new = Topic.objects.bulk_create(
            Topic(pattern=pattern.strip(), meaning=meaning, **fields)
            for meaning, pattern in meanings.items()
            if meaning not in equal
        )
        joining = [*new, *(topic for topic in had if not reaches(topic))]
        switched = [topic for topic in had if _may_change_matches(topic, topic, given)]
        for topic in switched:
            _note_mentions(topic)
        site.topics.add(*joining)
        site.topics_by_tag.remove(*had)
        behind = set(mark_behind([site]) if joining else ())
        for topic in switched:
            behind.update(_store(topic, copy(topic), chosen_sites(topic), given))
    catch_up(sorted(behind))
    return [*had, *new]


@transaction.atomic
def watch_alike(user: User, site: Subscription, pattern: str, **switches: bool) -> Topic:
    """Have a site watched for a pattern with these switches, and change nothing on other sites."""
    [meaning] = meanings_of(user, [pattern], None)
    equal = topics_meaning(user, [meaning]).get(meaning, [])
    own_sites = _sites_of(equal)
    turned_on = {switch: True for switch, value in switches.items() if value}
    if had := next((t for t in equal if t.everywhere or site.pk in own_sites[t.pk]), None):
        site.topics_by_tag.remove(had)
        if all(getattr(had, switch) for switch in turned_on):
            return had
        # Beside one that applies everywhere, a second topic would tell everything twice.
        if had.everywhere or own_sites[had.pk] == {site.pk}:
            return change_topic(had, **turned_on)
        site.topics.remove(had)
    wanted = {"word_forms": False, "surroundings": False, "tells_gone": False} | switches
    alike = (t for t in equal if all(getattr(t, name) == on for name, on in wanted.items()))
    topic = next(alike, None) or Topic.objects.create(
        user=user, pattern=pattern, meaning=meaning, everywhere=False, **wanted
    )
    site.topics.add(topic)
    catch_up(mark_behind([site]))
    return topic


def set_aside_notice(topic: Topic) -> str:
    count = topic.set_aside.count()
    return f"Findings set aside, since they no longer match: {count:,}." if count else ""


def delete_topic(topic: Topic, *, checked_too: bool = False) -> None:
    """Also deletes its findings, except the checked ones."""
    with transaction.atomic():
        lock_tags(topic.user)
        if dependants := dependants_of(topic):
            others = topic.user.topics.exclude(name="").exclude(pk=topic.pk)
            _check_dependants(dependants, named_patterns(others))
        behind = mark_behind(_reach(topic))
        if not checked_too:
            keep_checked_of_topic(topic)
        discard(Topic.with_deleted.filter(pk=topic.pk), name="", public=False)
        behind += mark_behind(_follow_tags(topic.user))
    catch_up(behind)


def preview(
    user: User,
    pattern: str,
    domains: Mapping[str, str] | None = None,
    sites: Iterable[Subscription] | None = None,
    limit: int = 20,
    *,
    word_forms: bool = False,
    surroundings: bool = False,
) -> Preview:
    """What the pattern would find on the stored pages, within a time limit."""
    from search.value_search import candidate_pages

    compiled = compile_for(user, pattern, domains, word_forms)
    matcher = Matcher({"": compiled})
    own = user.subscriptions.filter(reports_news=True).select_related("source")
    if sites is not None:
        own = own.filter(pk__in=[site.pk for site in sites])
    readers = {each.source_id: Subscriber(each, {}) for each in own}
    nobody, deadline = Subscribers([]), time.monotonic() + PREVIEW_SECONDS
    found: dict[tuple[int, int], Finding] = {}
    for page in _newest_first(candidate_pages(readers, compiled)):
        if len(found) >= limit or time.monotonic() > deadline:
            return Preview(list(found.values())[:limit], complete=False)
        reader, document = readers[page.source_id], page.document
        matches = matches_in(matcher, document, surroundings=[""] if surroundings else []).get("")
        if matches and reader.covers(page):
            diff = PageDiff(nobody, page, document, {"": matches})
            for statement in diff.differences[""].added[:limit]:
                finding = diff.finding_of(reader.subscription, statement)
                found.setdefault((page.source_id, statement.key), finding)
    return Preview(list(found.values())[:limit], complete=len(found) <= limit)


def preview_on(
    user: User, pattern: str, document: Document, url: str, *, word_forms: bool = False
) -> list[Finding]:
    """What the pattern would find on a page that is not stored."""
    matcher = Matcher({"": compile_for(user, pattern, None, word_forms)})
    diff = PageDiff(Subscribers([]), Page(url=url), document, matches_in(matcher, document))
    reader = Subscription(user=user, source=Source(url=url))
    added = (each for difference in diff.differences.values() for each in difference.added)
    return [diff.finding_of(reader, statement) for statement in added]


def _newest_first(page_ids: list[int]) -> Iterator[Page]:
    for end in range(len(page_ids), 0, -100):
        yield from Page.objects.filter(pk__in=page_ids[max(end - 100, 0) : end]).order_by("-pk")


def _reach(topic: Topic) -> QuerySet[Subscription]:
    everywhere = Subscription.objects.filter(user=topic.user_id, reports_news=True)
    return everywhere if topic.everywhere else topic.subscriptions.all()


def _follow_tags(user: User) -> list[Subscription]:
    """After a change to one topic, since an equal one may gain or lose tagged sites by it."""
    followed = user.tags.filter(topics__isnull=False)
    sites = {site.pk: site for site in sites_tagged(followed)}
    return [sites[pk] for pk in follow_tags(user, sites)] if sites else []


def _sites_of(topics: list[Topic]) -> dict[int, set[int]]:
    """The ids of each topic's chosen sites."""
    chosen = defaultdict(set)
    for some in batches(topic.pk for topic in topics if not topic.everywhere):
        links = Topic.subscriptions.through.objects.filter(topic__in=some)
        for topic_id, site_id in links.values_list("topic", "subscription"):
            chosen[topic_id].add(site_id)
    return chosen


def _check(draft: Topic, topic: Topic | None, dependants: list[Topic]) -> None:
    """Also gives the draft its meaning."""
    if draft.name and not _NAME.fullmatch(draft.name):
        raise BadInputError(
            f'The name "{draft.name[:100]}" cannot follow an @: '
            "use up to 100 letters, digits, hyphens and underscores."
        )
    others = draft.user.topics.exclude(name="").exclude(pk__in=[topic.pk] if topic else [])
    names = others.values_list("name", flat=True)
    if draft.name and draft.name.casefold() in map(str.casefold, names):
        raise BadInputError(f'You already have a topic named "{draft.name}".')
    is_renamed = topic is None or topic.name.casefold() != draft.name.casefold()
    if draft.name.casefold() == "item" and is_renamed and _uses_item(draft.user):
        raise BadInputError("Your topics use the built-in @item, so choose another name.")
    is_needed = dependants or refers_to_topics([draft.pattern, *draft.domains.values()])
    named = named_patterns([*others, draft] if is_needed else [])
    draft.meaning = meaning_of(draft, named)
    _check_dependants(dependants, named)


def _uses_item(user: User) -> bool:
    return user.topics.filter(pattern__iregex=r"@item([^-.a-z0-9_]|$)").exists()


def _check_dependants(dependants: list[Topic], named: NamedTopics) -> None:
    for other in dependants:
        try:
            compile_pattern(other.pattern, other.domains, named)
        except PatternError as error:
            raise BadInputError(f'This would break your topic "{other}". {error}') from None


def _compiled(topic: Topic) -> Pattern:
    return compile_for(topic.user, topic.pattern, topic.domains, topic.word_forms)


def _may_change_matches(topic: Topic, draft: Topic, switches: Mapping[str, bool]) -> bool:
    is_switched = any(getattr(topic, switch) != value for switch, value in switches.items())
    return is_switched or (topic.pattern, topic.domains) != (draft.pattern, draft.domains)


@transaction.atomic
def _extend(
    had: Topic,
    draft: Topic,
    sites: list[Subscription] | None,
    switches: Mapping[str, bool],
    tags: Sequence[Tag],
) -> Topic:
    """It loses no site and no switch, and publishes only the sites that were asked for."""
    if had.name and draft.name and had.name.casefold() != draft.name.casefold():
        raise BadInputError(f'You already have this topic, named "{had.name}". Change that one.')
    both = None if had.everywhere or sites is None else [*(chosen_sites(had) or ()), *sites]
    all_tags = [] if both is None else [*had.tags.all(), *tags]
    turned_on = {switch: True for switch, value in switches.items() if value}
    change_topic(had, name=had.name or draft.name, sites=both, tags=all_tags, **turned_on)
    if draft.public:
        asked = scope(sites, tags)
        wanted = {
            site.pk
            for site in (*had.published.all(), *(asked if asked is not None else _reach(had)))
        }
        publish(had, [site for site in publishable_sites(had) if site.pk in wanted])
    return had


def _refuse_a_double(topic: Topic, draft: Topic, sites: list[Subscription] | None) -> None:
    """Two that were equal before may stay so."""
    twin = same_topic(topic.user, draft.pattern, draft.domains, sites, besides=topic)
    own = None if topic.everywhere else topic.subscriptions.all()
    if twin and not same_topic(topic.user, topic.pattern, topic.domains, own, besides=topic):
        raise BadInputError(f'You already have the topic "{twin}", which looks for the same.')
