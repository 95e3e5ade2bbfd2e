"""Streams a user's data as JSON, which an import restores, as CSV or as OPML."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
from xml.sax.saxutils import quoteattr

from django.db.models import QuerySet

from aigents_lib.csvfiles import BYTE_ORDER_MARK, csv_lines
from aigents_lib.users import User
from crawling.folders.collections import collections_of
from crawling.sites import sites_of
from crawling.translators.cleanup import clean
from personalization.feed.models import ReadMark
from personalization.feed.records import finding_record
from personalization.imports import schema, setups
from personalization.imports.readers.export import EXPORT_MARK
from personalization.suggestions.models import Suggestion
from personalization.things.models import PriceHistory
from search.models import Fact, Finding, Page, SpecialistTerm
from search.tags import chosen_sites

_FACTS_AN_ENTRY = 1000
_COLUMNS = (
    *("kind", "url", "name", "depth", "topic", "text", "values", "found_at", "feedback"),
    *("image", "item", "added", "removed", "gone", "tags"),
)


def as_json(user: User) -> Iterator[str]:
    """One entry per line, so that `readers.export` can read a file of any size."""
    sections: dict[str, Iterable[object]] = {
        "sites": schema.SiteEntry(sites_of(user).prefetch_related("tags"), many=True).data,
        "topics": _topics(user),
        "folders": schema.FolderEntry(collections_of(user), many=True).data,
        # Facts before findings, or a crawl in between could export a fact without its finding.
        "facts": _facts(user),
        "findings": _finding_entries(user),
        "prices": _prices(user),
        "suggestions": schema.AnswerEntry(
            user.suggestions.exclude(state=Suggestion.State.OPEN).order_by("pk"), many=True
        ).data,
        "open_suggestions": schema.OfferEntry(
            user.suggestions.filter(state=Suggestion.State.OPEN).order_by("pk"), many=True
        ).data,
        "interests": user.starting_interests.order_by("pk").values("text", "weight"),
        "terms": SpecialistTerm.objects.filter(user=user).order_by("text").values("text"),
        **setups.exported(user),
    }
    yield f'{{"{EXPORT_MARK}": {schema.VERSION}'
    for name, section in sections.items():
        yield f',\n"{name}": ['
        for at, entry in enumerate(section):
            yield (",\n" if at else "\n") + json.dumps(entry, ensure_ascii=False)
        yield "\n]"
    yield "}\n"


def as_csv(user: User) -> Iterator[str]:
    return csv_lines(_COLUMNS, ([row.get(name, "") for name in _COLUMNS] for row in _rows(user)))


def as_opml(user: User) -> Iterator[str]:
    """Other readers look for a feed at an `xmlUrl` that is a page."""
    start_pages = Page.objects.filter(source__subscriptions__user=user, depth=0, kind="feed")
    feeds = set(start_pages.values_list("source", flat=True))
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<opml version="2.0">\n'
    yield "  <head><title>Aigents sites</title></head>\n  <body>\n"
    folders = defaultdict(list)
    for site in sites_of(user).prefetch_related("tags"):
        title, url = quoteattr(clean(site.title)), quoteattr(site.url)
        page = "" if site.source_id in feeds else f" htmlUrl={url}"
        outline = f'<outline type="rss" text={title} title={title} xmlUrl={url}{page}/>\n'
        for tag in site.tags.all():
            folders[tag.name].append(outline)
        if not site.tags.all():
            yield f"    {outline}"
    for name in sorted(folders, key=str.casefold):
        title = quoteattr(clean(name))
        yield f"    <outline text={title} title={title}>\n"
        yield from (f"      {outline}" for outline in folders[name])
        yield "    </outline>\n"
    yield "  </body>\n</opml>\n"


class Format(NamedTuple):
    write: Callable[[User], Iterator[str]]
    content_type: str


FORMATS = {
    "json": Format(as_json, "application/json"),
    "csv": Format(as_csv, "text/csv"),
    "opml": Format(as_opml, "text/x-opml"),
}


def as_file(user: User, extension: str) -> Iterator[str]:
    """A CSV file starts with a byte-order mark, which Excel needs to read it as UTF-8."""
    if extension == "csv":
        yield BYTE_ORDER_MARK
    yield from FORMATS[extension].write(user)


def _topics(user: User) -> Iterator[dict[str, Any]]:
    for topic in user.topics.prefetch_related(
        "subscriptions", "published", "tags", "tagged"
    ).order_by("created_at", "pk"):
        sites = sorted(site.pk for site in chosen_sites(topic) or ())
        shown = sorted(site.pk for site in topic.published.all())
        yield {**schema.TopicEntry(topic).data, "sites": sites, "published_sites": shown}


def _prices(user: User) -> Iterator[object]:
    histories = PriceHistory.objects.filter(subscription__in=user.subscriptions.all())
    return map(schema.PricesEntry().to_representation, histories.order_by("pk").iterator())


def _findings(user: User) -> QuerySet[Finding]:
    return user.findings.shown().select_related("topic").order_by("pk")


def _finding_entries(user: User) -> Iterator[dict[str, Any]]:
    feedback = {each.finding_id: each for each in user.feedback.all()}
    read = dict(ReadMark.objects.filter(user=user).values_list("finding", "read_at"))
    for finding in _findings(user).iterator():
        given = feedback.get(finding.pk)
        yield {
            **finding_record(finding),
            "marks": finding.marks,
            "topic_id": finding.topic_id or finding.former_topic_id,
            "set_aside": bool(finding.former_topic_id),
            "fact": str(finding.fact),
            "series": str(finding.series),
            "initial": finding.initial,
            "private": finding.private,
            "feedback": given.value if given else 0,
            "feedback_at": given.given_at.isoformat() if given else None,
            "read_at": read[finding.pk].isoformat() if finding.pk in read else None,
        }


def _facts(user: User) -> Iterator[dict[str, Any]]:
    own = Fact.objects.filter(subscription__user=user, subscription__reports_news=True)
    rows = own.order_by("subscription", "key").values_list("subscription", "key", "replaced_by")
    entry: dict[str, Any] = {}
    for site, key, later in rows.iterator():
        if not entry or entry["site_id"] != site or len(entry["keys"]) >= _FACTS_AN_ENTRY:
            if entry:
                yield entry
            entry = {"site_id": site, "keys": [], "replaced": []}
        entry["keys"].append(str(key))
        if later is not None:
            entry["replaced"].append([str(key), str(later)])
    if entry:
        yield entry


def _rows(user: User) -> Iterator[dict[str, object]]:
    for site in sites_of(user).prefetch_related("topics", "tags"):
        depth = "" if site.depth is None else site.depth
        patterns = [each.pattern for each in site.topics.all()]
        # A row without a topic stands for whatever is new.
        for topic in [*patterns, ""] if site.all_news or not patterns else patterns:
            yield {
                "kind": "site",
                "url": site.url,
                "name": site.name,
                "depth": depth,
                "topic": topic,
                "tags": ", ".join(tag.name for tag in site.tags.all()),
            }
    for each in user.topics.order_by("pk"):
        yield {"kind": "topic", "name": each.name, "topic": each.pattern}
    feedback = dict(user.feedback.values_list("finding", "value"))
    for finding in _findings(user).iterator():
        yield {
            "kind": "finding",
            "url": finding.url,
            "name": finding.title,
            "topic": finding.topic.pattern if finding.topic else "",
            "text": finding.text,
            "values": "; ".join(f"{name}: {value}" for name, value in finding.vars.items()),
            "found_at": finding.found_at.isoformat(timespec="seconds"),
            "feedback": feedback.get(finding.pk, 0),
            "image": finding.image_url,
            "item": "; ".join(f"{name}: {value}" for name, value in finding.item.items()),
            "added": finding.added,
            "removed": finding.removed,
            "gone": int(finding.gone),
        }
