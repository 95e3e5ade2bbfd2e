"""What is new on a page that was stored signed in, and can now only be read signed out."""

from dataclasses import replace
from difflib import SequenceMatcher

from crawling.translators.wall_wording import GATES, headline_cause, phrase_cause, words_of
from search.documents import Document


def with_news_marked(document: Document, signed_in: Document) -> Document:
    """Text that came amid what stayed is news. Text in the place of other text may be what guests
    have always seen, and so may a call to sign in."""
    old, new = ([block.text for block in each.blocks] for each in (signed_in, document))
    inserted = (
        text
        for kind, _, _, start, end in SequenceMatcher(None, old, new).get_opcodes()
        if kind == "insert"
        for text in new[start:end]
    )
    return replace(document, always_read=frozenset(filter(_is_no_gate, inserted)))


def _is_no_gate(text: str) -> bool:
    said = [words_of(text)]
    return not (headline_cause(said, GATES) or phrase_cause(said, GATES))
