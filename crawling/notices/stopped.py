"""The topics, regions and list of a site that have stopped matching."""

from collections.abc import Iterator, Sequence

from django.db.models import Exists, OuterRef, Q
from django.template.defaultfilters import pluralize

from aigents_lib.hashing import hash_of
from aigents_lib.prepared import fetch, has_rows
from crawling.models import Crawl, Schedule, Site
from crawling.notices.models import Notice, key_of, replace_notices
from crawling.regions.stale_paths import RegionStatus, standings
from search.codec import unpack_document
from search.documents import Document, Item
from search.models import Page, PageVersion, Topic
from search.news.matching import matches_in
from search.news.models import Mention
from search.news.outline import Outline
from search.news.subscribers import named_patterns
from search.patterns import Matcher, compile_pattern
from search.versions import read_version

Kind, State = Notice.Kind, Mention.State
_PAGES_TRIED = 20
_LONGEST_NAME = 100
_FEWEST_LISTED = 3  # fewer cards are not always seen as a list
_STARTS = Page.objects.readable().defer("links")


def note_stopped(crawl: Crawl, schedule: Schedule) -> None:
    found = fetch(_STARTS, source=crawl.source_id, url=schedule.notes.get("reached", ""))
    start = found[0] if found else None
    for site in fetch(Site.objects, source=crawl.source_id, reports_news=True):
        old = [each for each in fetch(Notice.objects, site=site.pk) if each.kind != Kind.CAP]
        # Only a source of one's own can have regions.
        regions = standings(site) if schedule.source.owner_id else []
        new = [notice for each in regions for notice in _region_notices(each)]
        if crawl.error or start is None:
            new += [each for each in old if each.region_id is None]
        else:
            new += _topic_notices(site, start) + _list_notices(site, start, crawl, old, regions)
        replace_notices(old, new)


def _topic_notices(site: Site, start: Page) -> list[Notice]:
    if start.kind == "feed" or not has_rows(
        Mention.objects, subscription=site.pk, state__gt=State.PRESENT
    ):
        return []
    mentions = Mention.objects.filter(subscription=site.pk, topic=OuterRef("pk"))
    absent = Topic.objects.filter(
        Q(everywhere=True) | Q(pk__in=site.topics.values("pk")),
        Exists(mentions),
        ~Exists(mentions.filter(state=State.PRESENT)),
        user=site.user_id,
        tells_gone=False,  # it has told of the going, and so is working
    )
    return [
        Notice(
            site=site,
            kind=Kind.TOPIC,
            topic=topic,
            key=key_of(topic),
            text=f'The topic "{str(topic)[:_LONGEST_NAME]}" has matched nothing',
            advice="If the site now words it differently, edit the topic.",
        )
        for topic in absent.order_by("pk")
        if not _is_waiting(site, topic)
    ]


def _is_waiting(site: Site, topic: Topic) -> bool:
    """Whether what it watches is still there, outside its condition, or was in a feed."""
    told = topic.findings.filter(subscription=site.pk).order_by("pk")
    if told.values_list("page__kind", flat=True).last() == "feed":
        return True
    named = named_patterns(Topic.objects.filter(user=site.user_id))
    pattern = compile_pattern(
        topic.pattern, topic.domains, named, word_forms=topic.word_forms, conditions=False
    )
    matcher, surroundings = Matcher({"": pattern}), [""] if topic.surroundings else []
    mentions = Mention.objects.filter(subscription=site.pk, topic=topic)
    refuted = set(mentions.filter(state=State.REFUTED).values_list("page", flat=True))
    pages = Page.objects.readable().filter(pk__in=mentions.values("page")).defer("links")
    for page in pages.order_by("-changed_at")[:_PAGES_TRIED]:
        document = unpack_document(page.content)
        items = document.items if page.pk in refuted else ()
        if any(not pattern.variables or _has_value(item) for item in items):
            return True
        if matches_in(matcher, document, surroundings=surroundings):
            return True
    return False


def _has_value(item: Item) -> bool:
    """A product that is for sale and shows no price is what a redesign leaves of `price $money`."""
    is_sold_out = item.availability == "out_of_stock"
    return is_sold_out or item.price is not None or bool(item.salary or item.date or item.version)


def _list_notices(
    site: Site, start: Page, crawl: Crawl, old: Sequence[Notice], regions: Sequence[RegionStatus]
) -> list[Notice]:
    standing = [each for each in old if each.kind == Kind.LIST]
    if not standing and start.changed_at < crawl.started_at:
        return []
    document = unpack_document(start.content)
    if Outline(document).listed:
        return []
    if standing:
        return standing
    if not has_rows(PageVersion.objects, page=start.pk):
        return []
    version = start.versions.filter(replaced_at__gte=crawl.started_at).order_by("pk").first()
    # Other regions give other items, and a region that is lost has a notice of its own.
    if version is None or any(e.lost or e.region.changed_at > version.seen_at for e in regions):
        return []
    if not _has_lost_list(read_version(start, version.pk), document):
        return []
    return [
        Notice(
            site=site,
            kind=Kind.LIST,
            key=0,
            text="The start page has listed no items",
            advice="If its list has moved, add the new address. If it has a new form, pick it "
            "as a region.",
        )
    ]


def _has_lost_list(before: Document, after: Document) -> bool:
    names, text = [item.name for item in Outline(before).listed], after.text
    left = sum(name in text for name in names)
    has_shrunk = 0 < left < min(len(names), _FEWEST_LISTED)
    return bool(names) and before.reading == after.reading and not has_shrunk


def _region_notices(status: RegionStatus) -> Iterator[Notice]:
    region = status.region
    name = f'The region "{str(region)[:_LONGEST_NAME]}"'
    about = {"site_id": region.site_id, "region": region}
    if status.fault:
        pages = f"{status.lost:,} page{pluralize(status.lost)}"
        yield Notice(
            **about,
            kind=Kind.REGION,
            key=hash_of(region.pk, region.changed_at, status.lost),
            text=f"{name} has been missing from {pages}"
            if status.lost
            else f"{name} has matched on no page",
            advice="Mend its path on the site's Regions tab.",
            since=status.lost_at or region.changed_at,
        )
    if status.cut:
        from crawling.regions.records import MOST_RECORDS  # it loads Beautiful Soup

        yield Notice(
            **about,
            kind=Kind.RECORDS,
            key=hash_of(region.pk, region.changed_at),
            text=f"{name} has had more than {MOST_RECORDS:,} records on a page",
            advice="The rest are left out. Divide them among several regions.",
        )
