"""The choices that each kind of page offers, and the topic that each choice stands for."""

import re
from typing import Literal, NamedTuple

from aigents_lib.errors import BadInputError
from crawling.choices.kinds import PageKind, feed_of, has_next_page, listed, noun_for
from crawling.translators.fields import amount_of, first_value
from search.documents import Document, Item
from search.patterns import quote
from search.text.words import is_stop_word

Reach = Literal["page", "list", "folder", "host"]
CHOICES = (
    *("price", "below", "stock", "items", "words", "gone"),
    *("text", "entries", "subject", "anything"),
)
LONGEST_WORDS = 2000

_SYNTAX = re.compile(r"""[{}\[\]()"“”*]|(?:^|\s)[@/]|\$[^\W\d]""")
_ALTERNATIVES = re.compile(r"[,;，、]|\bor\b", re.IGNORECASE)
_AMOUNT = re.compile(r"[^\d\s.,-]{0,4} ?\d[\d.,' ]*(?: ?[^\d\s.,-]{1,10}\.?)?")


class Choice(NamedTuple):
    name: str
    label: str
    asks: Literal["", "below", "words"] = ""  # what the user has to add
    reach: Reach = "page"


class Wanted(NamedTuple):
    """What a choice saves. Without a pattern, the site tells whatever is new."""

    pattern: str = ""
    word_forms: bool = False
    tells_gone: bool = False


TEXT = Choice("text", "Any change of its text")
ENTRIES = Choice("entries", "Each new entry of its feed")
SUBJECT = Choice("subject", "A subject, anywhere on the site", "words", "folder")
ANYTHING = Choice("anything", "Whatever is new on the site", reach="folder")
# These need nothing of the page, so they hold for one that cannot be read yet.
GENERAL = (TEXT, SUBJECT, ANYTHING)


def choices_for(document: Document, kind: PageKind) -> tuple[list[Choice], list[Choice]]:
    """Those of its kind, the fitting one first, and the others that are possible."""
    if document.kind == "feed":
        only = Choice("words", "Only entries with these words", "words")
        return [ENTRIES._replace(label="Each new entry"), only], []
    if kind == "product" and document.main_item:
        own = _of_a_product(document.main_item)
    elif kind == "list":
        own = _of_a_list(document)
    elif kind == "document":
        own = [TEXT, Choice("words", "Only sentences with these words", "words")]
    else:
        own = [*[ENTRIES] * (kind == "feed"), SUBJECT, ANYTHING]
    own += [ENTRIES] if kind == "list" and feed_of(document) else []
    others = [
        *_of_a_list(document)[: bool(listed(document))],
        *[ENTRIES] * bool(feed_of(document)),
        *GENERAL,
    ]
    return own, [each for each in others if each not in own]


def _of_a_product(product: Item) -> list[Choice]:
    price = Choice("price", "Any change of price")
    below, stock = Choice("below", "A price below", "below"), Choice("stock", "Back in stock")
    if product.availability == "out_of_stock":
        return [stock, price, below]
    return [TEXT, stock] if product.price is None else [price, below, stock]


def _of_a_list(document: Document) -> list[Choice]:
    items = listed(document)
    things = f"{noun_for(items)}s"
    is_priced = any(item.price is not None for item in items)
    # An item that moves to the next page must not count as gone.
    whole: Reach = "list" if has_next_page(document) else "page"
    # News comes at the top, but a product or a job on any page.
    reach = whole if things in ("products", "jobs", "events") else "page"
    return [
        Choice("items", f"New {things}", "", reach),
        Choice("words", f"Only {things} with these words", "words", reach),
        *[Choice("below", f"Only {things} below", "below", whole)] * is_priced,
        *[Choice("price", f"New {things}, and any change of price", "", whole)] * is_priced,
        Choice("gone", f"New {things}, and those that go", "", whole),
    ]


def wanted_by(name: str, words: str, below: str, document: Document, kind: PageKind) -> Wanted:
    match name:
        case "price":
            return Wanted("@item price $money")
        case "below":
            return Wanted(f"@item price $money<{_limit(below, document)}")
        case "stock":
            return Wanted('@item "in stock"')
        case "items" | "gone":
            return Wanted("@item", tells_gone=name == "gone")
        case "words" if kind == "document":
            return from_words(words)
        case "words":
            wanted = from_words(words)
            return wanted._replace(pattern=f"@item {wanted.pattern}")
        case "subject" if words.strip():
            return from_words(words)
    return Wanted()


def from_words(words: str) -> Wanted:
    """All the words in any order, or any of those between commas. A pattern stays as it is."""
    words = " ".join(words.split())
    if len(words) > LONGEST_WORDS:
        raise BadInputError(f"The words can have at most {LONGEST_WORDS:,} characters.")
    if _SYNTAX.search(words):
        return Wanted(words)
    unwanted = re.findall(r"(?<!\S)-([^\W\d][^\s,;]*)", words)
    groups = []
    for part in _ALTERNATIVES.split(re.sub(r"(?<!\S)-[^\W\d][^\s,;]*", "", words)):
        terms = [term for each in part.split() if re.search(r"\w", term := each.rstrip(".!?"))]
        # "IT" is a trade, and "it" a stop word.
        telling = [each for each in terms if each.isupper() or not is_stop_word(each.lower())]
        groups += [_grouped("()", [quote(each) for each in telling or terms])] if terms else []
    if not groups:
        raise BadInputError("Type the words to look for.")
    pattern = " ".join([_grouped("{}", groups), *(f"-{quote(each)}" for each in unwanted)])
    return Wanted(pattern, word_forms=True)


def _grouped(brackets: str, members: list[str]) -> str:
    members = list(dict.fromkeys(members))
    return members[0] if len(members) == 1 else f"{brackets[0]}{' '.join(members)}{brackets[1]}"


def _limit(typed: str, document: Document) -> str:
    """The amount as a condition has it. Nothing is converted, so another currency is refused."""
    typed = typed.strip()[:40]
    money = first_value(typed, "money")
    number = money or first_value(typed, "number")
    amount = number.parsed["value"] if number else amount_of(typed)
    is_whole = number is None or number.end - number.start >= len(typed) - 1
    if not (amount and is_whole and _AMOUNT.fullmatch(typed)):
        raise BadInputError("Type the amount, such as 40 or 39.99.")
    priced = [item for item in document.items if item.currency]
    if money and priced:
        sign = re.sub(r"[\d\s.,]", "", typed)
        if not any(i.currency == money.parsed["currency"] or sign in i.price_text for i in priced):
            raise BadInputError(
                f"The page's prices are in {priced[0].currency}, and nothing is converted. "
                "Give the amount in that currency."
            )
    return f"{amount:.2f}".removesuffix(".00")
