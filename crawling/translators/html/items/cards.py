"""Repeated elements as cards: the name and the link of each, and how good a list they make."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from math import sqrt
from typing import NamedTuple

import numpy as np

from crawling.translators.html.items.context import PageContext
from crawling.translators.html.items.repeats import RepeatRun, make
from crawling.translators.html.metadata import words_of
from crawling.translators.html.roles import HEADINGS
from search.documents import CELL_EDGE

_MOST_GROUPS = 6
_SAMPLE, _VOTERS = 4, 5
_MOST = 0.7  # of the cards
_MOST_INNER = 300
_LONGEST_NAME = 250
_TITLE_NAME = re.compile(r"title|name|headline|heading|address")
_NO_TITLE_NAME = re.compile(
    r"sub-?_?title|brand|vendor|author|categor|badge|price|colou?r|label|user"
)
_ASIDE_NAME = re.compile(
    r"relat|recomm|similar|also|upsell|cross-?sell|recently|viewed|popular|trending|sponsor"
    r"|menu|footer|comment|review|testimonial|faq|drawer"
)
_SLIDER_NAME = re.compile(r"carousel|slider|swiper|slick|splide")
_LETTERS = re.compile(r"[^\W\d_]")
_NO_NAME = re.compile(
    r"out of 5|\bstars?\b.{0,12}$|\breviews?\W*$|^(?:read|learn|view|see|shop) ", re.I
)
DATED = re.compile(r"\b(?:19|20)\d\d\b|\d\d?[/.]\d\d?[/.]\d|\bago\b|\b[A-Z][a-z]{2,8}\.? \d\d?\b")


class _Name(NamedTuple):
    score: float
    text: str
    element: int


class Card(NamedTuple):
    name: str
    url: str
    blocks: range
    element: int  # for a line that is no element, its link


@dataclass
class CardGroup:
    members: list[int]
    cards: list[Card]
    worth: float  # of one card: how much it looks like a thing
    place: float  # how much the cards stand where a main list would
    is_aside: bool  # their box is named as recommendations, comments or a menu

    @property
    def score(self) -> float:
        return float(self.worth**2 * self.place * len(self.members) ** 0.7)

    @property
    def merit(self) -> float:
        """The log odds that a list gains from having many cards with much content."""
        return self.worth - 3 + (len(self.members) > 5) - 2 * self.is_aside

    def share(self, context: PageContext) -> float:
        """How much of the page's own text the cards have."""
        layout = context.layout
        held = (
            layout.totals[layout.lasts[self.members]] - layout.totals[layout.firsts[self.members]]
        )
        return float(held.sum() / (context.walk.size + 1))


def card_groups(context: PageContext, runs: Sequence[RepeatRun]) -> list[CardGroup]:
    """The likeliest lists, the best first. Each has only a sample of its cards."""
    groups, table = [], context.walk.elements
    for run in runs[:_MOST_GROUPS]:
        if run.score < runs[0].score / 8:
            break
        sample = run.members[:: max(len(run.members) // _SAMPLE, 1)][:_SAMPLE]
        if len(cards := read_cards(context, sample)) > 1:
            worth = _worth(context, cards) * len(cards) / len(sample)
            groups.append(CardGroup(run.members, cards, worth, *_place(context, sample)))
    # The parts of the same cards stand in the same place, and the whole card has the most to show.
    for group, part in product(groups, groups):
        is_part = table.holds(group.members[0], part.members[0])
        if is_part and len(part.members) == len(group.members):
            group.place = max(group.place, part.place)
    return sorted(groups, key=lambda group: -group.score)


def read_cards(context: PageContext, members: list[int]) -> list[Card]:
    """The members that have a name, as cards. Texts and links that most share are passed over."""
    table = context.walk.elements

    def make_at(at: int) -> str:
        return make(table.tags[at], table.attributes[at].get("class"))

    # The same place on each card names it, so a sample of the cards votes on which.
    sample = members[:: max(len(members) // _VOTERS, 1)]
    offers = {member: list(_names(context, member)) for member in sample}
    texts = Counter(text for offer in offers.values() for text in {each.text for each in offer})
    usual = {text for text, count in texts.items() if count > max(_MOST * len(sample), 1)}
    votes: Counter[str] = Counter()

    def weight(name: _Name) -> float:
        return (
            name.score - 6 * (name.text in usual) + 2 * votes[make_at(name.element)] / len(sample)
        )

    winners = [max(offer, key=weight).element for offer in offers.values() if offer]
    votes.update(map(make_at, winners))
    agreed = [each for each, count in votes.items() if count > _MOST * len(sample)]

    def name_of(member: int) -> _Name | None:
        if agreed and member not in offers:
            tag, inner = agreed[0].partition(" ")[0], range(member, table.afters[member])
            like = [at for at in inner if table.tags[at] == tag and make_at(at) == agreed[0]]
            if len(like) == 1 and len(table.blocks(like[0])) == 1 and (text := table.text(like[0])):
                return _Name(0, text[:_LONGEST_NAME], like[0])
        best = max(offers.get(member) or _names(context, member), key=weight, default=None)
        return best if best and weight(best) > -2 else None

    targets = [
        [context.links[at] for at in context.inside(context.link_elements, m)] for m in members
    ]
    uses = Counter(url for urls in targets for url in set(urls))
    common = max(_MOST * len(members), 1)
    cards = []
    for member, urls in zip(members, targets, strict=True):
        if name := name_of(member):
            own = [url for url in urls if uses[url] <= common and url != context.url]
            cards.append(
                Card(name.text, _link(context, name.element, own), table.blocks(member), member)
            )
    return cards


def _link(context: PageContext, name: int, own: list[str]) -> str:
    """The link of the name, or else the commonest among those that other cards lack."""
    if len(set(own)) == 1:
        return own[0]
    around = [*context.walk.elements.lineage(name), *context.inside(context.link_elements, name)]
    url = next((context.links[at] for at in around if at in context.links), "")
    if url in own or (not own and url != context.url):
        return url
    return Counter(own).most_common(1)[0][0] if own else ""


def _names(context: PageContext, member: int) -> Iterator[_Name]:
    """What may be the card's name."""
    table, flow = context.walk.elements, context.walk.flow
    blocks = table.blocks(member)
    links = context.inside(context.link_elements, member)
    counts = Counter(context.links[at] for at in links)
    pictures = context.inside(context.image_elements, member)[:2]
    hints = [words_of(table.attributes[at].get("alt") or "") for at in pictures]
    hints += [
        words_of(url.partition("//")[2].partition("/")[2]) for url, _ in counts.most_common(2)
    ]
    found = {flow.owners[flow.positions[at]]: 0.0 for at in blocks[:8]}
    tags, starts, ends = table.tags, table.starts, table.ends
    for at in range(member, min(table.afters[member], member + _MOST_INNER)):
        if ends[at] > starts[at]:
            score = 3.0 if tags[at] in HEADINGS else 0.0
            if classes := table.attributes[at].get("class"):
                score += _named(classes)
            if at in context.links:
                score += 1.5 if counts[context.links[at]] > 1 else 1.0
            if score > 0 or (tags[at] in ("td", "th") and len(found) < 4):
                found[at] = score
    # Beside a heading or a title, plain lines have no chance.
    least = max(found.values(), default=0) - 2.9
    priced = bool(context.amounts.blocks)
    for at, score in found.items():
        if score < least:
            continue
        own = table.blocks(at)
        # A wrapper may hold a subtitle too.
        text = flow.blocks[own.start].text if len(own) > 1 else table.text(at)
        if len(own) > 2 or CELL_EDGE in text or not _LETTERS.search(text):
            continue
        words = words_of(text[:_LONGEST_NAME])
        block = own.start
        score += 3 * max([_overlap(words, hint) for hint in hints] or [0])
        score += min(len(words), 5) * 0.3 - 0.15 * max(block - blocks.start, 0)
        score -= 3 * (len(text) > _LONGEST_NAME) + 3 * bool(_NO_NAME.search(text))
        score -= 2 * (len(own) > 1)
        if (
            priced
            and len(words) < 7
            and any(each.text in text for each in context.amounts.within(range(block, block + 1)))
        ):
            score -= 4
        if len(words) < 5 and DATED.search(text):
            score -= 1.5
        yield _Name(score, text[:_LONGEST_NAME], at)


def _overlap(first: set[str], second: set[str]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared + 1)


@lru_cache(maxsize=4096)
def _named(classes: str) -> float:
    names = classes.lower()
    return 0.0 if not _TITLE_NAME.search(names) else 0.1 if _NO_TITLE_NAME.search(names) else 2.0


def _worth(context: PageContext, cards: list[Card]) -> float:
    blocks, table, total = context.walk.flow.blocks, context.walk.elements, 0.0
    for card in cards:
        texts = [blocks[at].text for at in card.blocks]
        prices = context.amounts.within(card.blocks)
        titles = {
            text
            for at, text in zip(card.blocks, texts, strict=True)
            if blocks[at].kind == "heading"
        }
        links = {context.links[at] for at in context.inside(context.link_elements, card.element)}
        worth = (
            bool(card.url)
            + 0.7 * bool(context.inside(context.image_elements, card.element))
            + 1.5 * bool(prices)
            + 0.5 * bool(titles)
            + 0.7 * any(DATED.search(text) for text in texts if len(text) < 100)
            + 0.4 * (len(texts) > 1 or table.tags[card.element] == "tr")
            + 0.2 * min(card.name.count(" "), 6)
        )
        # An element that holds several cards is not itself a card.
        crowded = len(links) > 2 and (len(titles) > 2 or len({each.block for each in prices}) > 5)
        total += worth * (0.5 if crowded else 1)
    return total / len(cards) * sqrt(len({(card.name, card.url) for card in cards}) / len(cards))


def _place(context: PageContext, members: list[int]) -> tuple[float, bool]:
    table, layout = context.walk.elements, context.layout
    first, last = layout.firsts[members[0]], layout.lasts[members[-1]]
    likely = np.mean(
        [context.likelihood[layout.firsts[at] : layout.lasts[at]].max() for at in members]
    )
    names = " ".join(map(table.names, context.apart(members[0], context.heading)[1:7]))
    aside = 0.5 if _ASIDE_NAME.search(names) else 0.7 if _SLIDER_NAME.search(names) else 1
    before_heading = 0.5 if first < last <= context.heading else 1
    return float(0.25 + likely) * aside * before_heading, aside == 0.5
