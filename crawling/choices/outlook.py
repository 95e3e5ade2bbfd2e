"""What a choice would tell today, what it tells later, and how many pages it has read."""

from dataclasses import dataclass, field

from django.utils.text import Truncator

from aigents_lib.errors import WorkFailedError
from crawling.choices.kinds import feed_of, has_next_page, listed, noun_for, pages_linked
from crawling.choices.obstacles import obstacle_of
from crawling.choices.offers import Choice, Wanted
from crawling.choices.reach import LIST_PAGES, reach_of, widens
from crawling.choices.sight import Sight, Wish, counted
from crawling.download.outcomes import LoadFailure
from crawling.download.scope import Scope
from crawling.models import DEFAULT_MAX_PAGES
from search.documents import Document, Item
from search.models import Finding
from search.topics import preview_on

_EXCERPT = 220  # characters
_LATER = {
    "price": "each new price, with the old one",
    "below": "when a price falls below that, and of each change while it is below",
    "stock": "each time it is back after being sold out",
    "items": "each {thing} that is added",
    "words": "each new {thing} with those words",
    "gone": "each {thing} that is added, and each that is taken off",
    "text": "the words that are added or removed. Menus, adverts and counters do not count",
    "entries": "each new entry",
    "subject": "each new sentence or item about it",
    "anything": "new pages, new items and changed text",
}


@dataclass(frozen=True)
class Outlook:
    choice: Choice
    wanted: Wanted
    today: str
    later: str
    pages: int  # the least that are read
    reading: str
    findings: list[Finding] = field(default_factory=list)  # unsaved
    excerpt: str = ""


def outlook_of(sight: Sight, wish: Wish) -> Outlook:
    choice, wanted, document = sight.chosen(wish), sight.wanted(wish), sight.document
    reach = wish.reach or choice.reach
    findings, excerpt = [], ""
    if wanted.pattern:
        findings = preview_on(
            sight.reader.user, wanted.pattern, document, sight.url, word_forms=wanted.word_forms
        )
        today = _today(sight, choice, len(findings), reach)
    elif choice.name == "entries":
        findings = [_entry(item) for item in _feed(sight).items]
        today = f"It has {counted(len(findings), 'entry', 'entries')}."
    else:
        today = "Nothing. What it says now is noted, to compare with."
        excerpt = Truncator(" ".join(document.main_text[: 2 * _EXCERPT].split())).chars(_EXCERPT)
    name = "anything" if choice.name == "subject" and not wanted.pattern else choice.name
    later = f"You are told {_LATER[name].format(thing=_thing(sight, choice))}."
    pages, reading = _reading(sight, choice, reach)
    return Outlook(choice, wanted, today, later, pages, reading, findings, excerpt)


def _today(sight: Sight, choice: Choice, count: int, reach: str) -> str:
    if product := sight.product if choice in sight.own else None:
        if choice.name == "stock":
            is_out = product.availability == "out_of_stock"
            return "It is in stock." if count else f"Nothing{': it is sold out' * is_out}."
        return "Its price." if count else f"Nothing: it costs {product.price_text or 'more'}."
    if choice.name == "subject" or _thing(sight, choice) == "sentence":
        found = counted(count, "match", "matches") if count else "No match"
        return f"{found} on this page." + " The others are still to be read." * (reach != "page")
    total = len(listed(sight.document))
    things = counted(total, thing := _thing(sight, choice), "entries" * (thing == "entry"))
    part = "The" if count == total else f"{count or 'None'} of the"
    return f"{part} {things} {'in the feed' if thing == 'entry' else 'on this page'}."


def _thing(sight: Sight, choice: Choice) -> str:
    if sight.document.kind == "feed":
        return "entry"
    is_text = sight.kind == "document" and choice.name == "words"
    return "sentence" if is_text else noun_for(listed(sight.document))


def _feed(sight: Sight) -> Document:
    if sight.document.kind == "feed":
        return sight.document
    feed = sight.reader.feed(url := feed_of(sight.document))
    if isinstance(feed, LoadFailure):
        raise WorkFailedError(obstacle_of(feed, url).why)
    return feed


def _entry(item: Item) -> Finding:
    about = {"kind": item.kind, **item.fields}
    return Finding(title=item.name, text=item.name, url=item.url, item=about, image_url=item.image)


def _reading(sight: Sight, choice: Choice, reach: str) -> tuple[int, str]:
    site, most = sight.reader.site, DEFAULT_MAX_PAGES
    if choice.name == "entries":
        return 1, "1 page: the feed."
    if site and not widens(site, reach):
        reach, most = reach_of(site), site.max_pages
    if reach == "page":
        is_paged = sight.kind == "list" and has_next_page(sight.document)
        note = " The list goes on, and its further pages are not read." * is_paged
        return 1, f"1 page: this one alone.{note}"
    if reach == "list" and not has_next_page(sight.document):
        return 1, "1 page, and further ones if the list gets any."
    if reach == "list":
        most = (site.depth + 1) if site and site.depth else LIST_PAGES
        return 2, f"2 to {most:,} pages: this one and the list's further pages."
    scope, whole_site = Scope.of(sight.url, sight.url), reach == "host"
    mapped = filter(None, map(scope.locate, sight.reader.sitemap()))
    known = {sight.url, *(each for each in mapped if whole_site or scope.in_folder(each))}
    count = min(len(known | pages_linked(sight.document, sight.url, whole_site=whole_site)), most)
    where = (scope.origin if whole_site else scope.folder).partition("//")[2]
    if site and site.depth:
        return 1, f"The pages of {where} within {counted(site.depth, 'link')} of this one."
    return (
        count,
        f"Everything under {where} ({counted(count, 'page')} known so far, {most:,} at most).",
    )
