"""Tags on sites, and the topics that follow them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from aigents_lib.batches import batches
from aigents_lib.errors import BadInputError
from aigents_lib.locks import wait_for_turn
from aigents_lib.users import User
from search.models import Subscription, Tag, Topic
from search.news.backfill import catch_up, mark_behind

LONGEST_NAME = 100
_Tagging, _Reach, _ByTag = Tag.sites.through, Topic.subscriptions.through, Topic.tagged.through


def split_names(text: str) -> list[str]:
    """The tags in what a person typed, with commas between them."""
    return [_checked(name) for name in text.split(",") if name.strip()]


def as_name(text: str) -> str:
    """The nearest name to that of a folder or a label elsewhere. It may be empty."""
    kept = (letter if _is_allowed(letter) else " " for letter in text[: 10 * LONGEST_NAME])
    return " ".join("".join(kept).split())[:LONGEST_NAME].strip()


def tags_named(user: User, names: Iterable[str]) -> list[Tag]:
    """Those that the user lacks are made. Case does not tell tags apart."""
    wanted: dict[str, Tag] = {}
    for name in map(_checked, names):
        wanted.setdefault(name.casefold(), Tag(user=user, name=name, folded=name.casefold()))
    Tag.objects.bulk_create(wanted.values(), ignore_conflicts=True)
    return [tag for some in batches(wanted) for tag in user.tags.filter(folded__in=some)]


def tag_sites(user: User, site_ids: Collection[int], names: Iterable[str]) -> None:
    with _retagging(user, site_ids) as own:
        add_taggings((tag.pk, site) for tag in tags_named(user, names) for site in own)


def untag_sites(user: User, site_ids: Collection[int], names: Iterable[str]) -> None:
    with _retagging(user, site_ids) as own:
        tags = user.tags.filter(folded__in=[_checked(name).casefold() for name in names])
        for some in batches(own):
            _Tagging.objects.filter(tag__in=tags, subscription__in=some).delete()


def set_tags(site: Subscription, names: Iterable[str]) -> None:
    with _retagging(site.user, [site.pk]):
        site.tags.set(tags_named(site.user, names))


def add_taggings(pairs: Iterable[tuple[int, int]]) -> None:
    """Each is the ids of a tag and a site. Call `follow_tags` in the same transaction."""
    rows = [_Tagging(tag_id=tag, subscription_id=site) for tag, site in pairs]
    _Tagging.objects.bulk_create(rows, ignore_conflicts=True, batch_size=500)


@transaction.atomic
def rename_tag(tag: Tag, name: str) -> Tag:
    name = _checked(name)
    lock_tags(tag.user)
    if tag.user.tags.filter(folded=name.casefold()).exclude(pk=tag.pk).exists():
        raise BadInputError(f'You already have a tag named "{name}".')
    tag.name, tag.folded = name, name.casefold()
    tag.save()
    return tag


def delete_tag(tag: Tag) -> None:
    """Its sites and their findings stay. Its feed and its alert rule go with it."""
    with _retagging(tag.user, list(tag.sites.values_list("pk", flat=True))):
        tag.delete()


def chosen_sites(topic: Topic) -> list[Subscription] | None:
    """The sites that were chosen for it one by one, not by a tag. None stands for all."""
    if topic.everywhere:
        return None
    tagged = {site.pk for site in topic.tagged.all()}
    return [site for site in topic.subscriptions.all() if site.pk not in tagged]


def sites_tagged(tags: Iterable[Tag]) -> QuerySet[Subscription]:
    tagged = _Tagging.objects.filter(tag__in=tags).values("subscription")
    return Subscription.objects.filter(pk__in=tagged)


def lock_tags(user: User) -> None:
    """Until the transaction ends, so that a topic and a site that get a tag at once both see it."""
    wait_for_turn(f"tags {user.pk}")


def follow_tags(user: User, site_ids: Iterable[int]) -> list[int]:
    """Give these sites the topics of their tags, and take away those of tags that they lost.

    Returns the sites whose topics changed, for `mark_behind`. The caller holds the transaction.
    """
    lock_tags(user)
    changed: set[int] = set()
    for some in batches(site_ids):
        marks = _ByTag.objects.filter(subscription__in=some)
        had = set(marks.values_list("subscription", "topic"))
        wanted = _topics_by_tag(user, some, had)
        lost = defaultdict(list)
        for site, topic in had - wanted:
            lost[topic].append(site)
        tables: tuple[Any, ...] = (_Reach, _ByTag)
        for links in tables:
            for topic, sites in lost.items():
                links.objects.filter(topic=topic, subscription__in=sites).delete()
            new = [links(subscription_id=site, topic_id=topic) for site, topic in wanted - had]
            links.objects.bulk_create(new, ignore_conflicts=True, batch_size=500)
        changed.update(site for site, _ in had ^ wanted)
    return sorted(changed)


def _topics_by_tag(user: User, sites: list[int], had: set[tuple[int, int]]) -> set[tuple[int, int]]:
    """Pairs of a site and a topic. Of equal topics a site gets one, or it would tell all twice."""
    tagged = user.topics.filter(everywhere=False, tags__sites__in=sites)
    if not (offers := list(tagged.values_list("tags__sites", "pk", "meaning"))):
        return set()
    everywhere = set(user.topics.filter(everywhere=True).values_list("meaning", flat=True))
    links = _Reach.objects.filter(subscription__in=sites)
    taken = {
        (site, meaning)
        for site, topic, meaning in links.values_list("subscription", "topic", "topic__meaning")
        if (site, topic) not in had
    }
    wanted = set()
    for site, topic, meaning in sorted(offers, key=lambda each: (each[:2] not in had, each[1])):
        if meaning not in everywhere and (site, meaning) not in taken:
            taken.add((site, meaning))
            wanted.add((site, topic))
    return wanted


@contextmanager
def _retagging(user: User, site_ids: Collection[int]) -> Iterator[list[int]]:
    """Gives those of the sites that are the user's, and afterwards has their topics follow."""
    with transaction.atomic():
        lock_tags(user)
        sites = user.subscriptions.filter(reports_news=True).values_list("pk", flat=True)
        own = [pk for some in batches(site_ids) for pk in sites.filter(pk__in=some)]
        yield own
        changed = follow_tags(user, own)
        for some in batches(changed):
            mark_behind(Subscription.objects.filter(pk__in=some))
    catch_up(changed)


def _checked(name: str) -> str:
    name = " ".join(name.split())
    if not 1 <= len(name) <= LONGEST_NAME:
        raise BadInputError(f"A tag needs a name of 1 to {LONGEST_NAME} characters.")
    if not all(map(_is_allowed, name)):
        raise BadInputError("A tag's name cannot hold a comma or a control character.")
    return name


def _is_allowed(letter: str) -> bool:
    # The joiners are part of emoji and of Persian words.
    return letter != "," and (letter.isprintable() or letter in "\u200c\u200d")
