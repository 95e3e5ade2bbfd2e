"""Finding e-mail addresses and URLs in a levelled text."""

from collections.abc import Iterator

from search.text.lazy import lazy_regex
from search.text.value import LETTER, Value

_LABEL = rf"[{LETTER}\d][{LETTER}\d-]{{0,62}}+"
_EMAIL = lazy_regex(
    rf"(?<![{LETTER}\d_+%-])[{LETTER}\d_][{LETTER}\d_.+%'-]{{0,63}}+@(?:{_LABEL}\.){{1,8}}[{LETTER}]{{2,24}}"
)
# A bare host counts only under these: "node.js" and "setup.py" are no sites.
_DOMAINS = (
    "com|org|net|edu|gov|info|io|dev|app|ai|co|eu|uk|de|fr|nl|ch|ru|cn|jp|br|au|ca|es|example"
)
_REST = '[^\\s<>"，；、。\u3040-\u9fff]'
_URL = lazy_regex(
    rf"(?<![a-z\d@./-])(?:(?:https?://|ftp://|www\.){_REST}+"
    rf"|(?:{_LABEL}\.){{1,8}}(?:{_DOMAINS})(?!\.?[a-z\d@_-])(?::\d+)?(?:/{_REST}*)?)"
)


def find_addresses(text: str, levelled: str) -> Iterator[Value]:
    if "@" in levelled:
        for found in _EMAIL.finditer(levelled):
            address = text[found.start() : found.end()]
            yield Value("email", found.start(), found.end(), {"kind": "email", "value": address})
    for found in _URL.finditer(levelled):
        end = found.start() + _length_without_trailing_marks(found[0])
        if levelled[found.start() : end].rstrip("/") not in {"www", "http:", "https:", "ftp:"}:
            yield Value(
                "url", found.start(), end, {"kind": "url", "value": text[found.start() : end]}
            )


def _length_without_trailing_marks(url: str) -> int:
    """The sentence's own punctuation is no part of a URL, but a bracket that it opened is."""
    length = len(url.rstrip(".,;:!?')]}…"))
    for opener, closer in ("()", "[]"):
        if url[length : length + 1] == closer and url.count(opener) > url.count(closer, 0, length):
            length += 1
    return length
