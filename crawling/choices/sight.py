"""Looking at an address: the one way in for the page, the API, chat and assistants."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from aigents_lib.errors import BadInputError
from aigents_lib.users import User
from crawling.choices.kinds import PageKind, feed_of, gate_on, kind_of, listed, noun_for
from crawling.choices.obstacles import Obstacle, obstacle_of
from crawling.choices.offers import GENERAL, Choice, Wanted, choices_for, wanted_by
from crawling.choices.reading import Entry, PageReader, is_correction
from crawling.download.outcomes import LoadFailure
from crawling.profiles import watched_url
from search.documents import Document, Item
from search.item_details import details_line

if TYPE_CHECKING:
    from crawling.regions.picks import Pick


@dataclass(frozen=True)
class Wish:
    """What a user asks for. Without a `choice`, it is the fitting one."""

    url: str
    choice: str = ""
    words: str = ""
    below: str = ""
    reach: str = ""  # "page", "folder" or "host", instead of the choice's own
    pick: str = ""  # the id of the right price or list
    entry: Entry = field(default_factory=Entry)


@dataclass(frozen=True)
class Sight:
    """What Aigents sees at an address, and what it offers to watch there."""

    reader: PageReader
    document: Document = field(default_factory=Document)
    kind: PageKind = "site"
    own: tuple[Choice, ...] = GENERAL  # the fitting one first
    others: tuple[Choice, ...] = ()
    obstacle: Obstacle | None = None
    pick: "Pick | None" = None

    @property
    def url(self) -> str:
        return self.reader.url

    @property
    def choices(self) -> tuple[Choice, ...]:
        return self.own + self.others

    @property
    def product(self) -> Item | None:
        return self.document.main_item if self.kind == "product" else None

    @property
    def title(self) -> str:
        return self.product.name if self.product else self.document.title or self.url

    @property
    def summary(self) -> str:
        """Such as "A list of 24 products"."""
        items = listed(self.document)
        if self.kind == "list":
            return f"A list of {counted(len(items), noun_for(items))}"
        if self.kind == "document":
            return f"A document of {counted(len(self.document.main_text.split()), 'word')}"
        if self.document.kind == "feed":
            return f"A feed with {counted(len(items), 'entry', 'entries')}"
        return {"product": "A product", "feed": "A site with a feed", "site": "A site"}[self.kind]

    @property
    def description(self) -> str:
        details = details_line(self.product.fields) if self.product else ""
        return f"{self.summary}: {self.title}" + f" ({details})" * bool(details)

    def picks(self) -> "list[Pick]":
        """The prices and lists that could be meant instead."""
        is_html = self.document.kind == "html" and not self.obstacle
        return self.reader.picks(self.document.language) if is_html else []

    def chosen(self, wish: Wish) -> Choice:
        asks = "below" if wish.below else "words" if wish.words else ""
        for choice in self.choices:
            if choice.name == wish.choice or (not wish.choice and asks in ("", choice.asks)):
                return choice
        names = ", ".join(choice.name for choice in self.choices)
        raise BadInputError(
            f'{self.description}. It does not offer "{(wish.choice or asks)[:40]}", only: {names}.'
        )

    def wanted(self, wish: Wish) -> Wanted:
        wanted = wanted_by(self.chosen(wish).name, wish.words, wish.below, self.document, self.kind)
        own = self.reader.user.topics.filter(name__iexact="item")
        if wanted.pattern.startswith("@item") and own.exists():
            raise BadInputError('Rename your topic "item" first: it hides the built-in @item.')
        return wanted


def look(user: User, wish: Wish, *, fresh: bool = True) -> Sight:
    """Stores nothing. Unless `fresh`, the page may be the one that the user has just looked at."""
    reader = PageReader(user, watched_url(wish.url), wish.entry)
    if fresh:
        reader.forget()
    page, pick = reader.page(), None
    if isinstance(page, Document) and (gate := gate_on(page, reader.url)):
        page = LoadFailure(gate)
    if isinstance(page, Document) and wish.pick:
        pick = next((each for each in Sight(reader, page).picks() if each["id"] == wish.pick), None)
        if pick is None:
            raise BadInputError("The page no longer has that price or list. Pick it again.")
        page = reader.corrected(pick)
    if isinstance(page, LoadFailure):
        return Sight(reader, obstacle=obstacle_of(page, reader.url))
    kind = "list" if _has_picked_list(reader, pick) and listed(page) else kind_of(page, reader.url)
    if kind == "feed" and page.kind != "feed" and not _has_entries(reader, page):
        kind = "list" if listed(page) else "site"
    own, others = choices_for(page, kind)
    return Sight(reader, page, kind, tuple(own), tuple(others), pick=pick)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _has_picked_list(reader: PageReader, pick: "Pick | None") -> bool:
    if pick or reader.site is None:
        return bool(pick and pick["role"] == "records")
    return any(map(is_correction, reader.site.regions.filter(role="records")))


def _has_entries(reader: PageReader, page: Document) -> bool:
    """Many sites announce a feed that is dead or has never been used."""
    feed = reader.feed(feed_of(page))
    return isinstance(feed, Document) and bool(feed.items)
