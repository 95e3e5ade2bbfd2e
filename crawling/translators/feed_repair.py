"""Mends what servers do to feeds: warnings around the XML, and references that XML lacks."""

import re
from html.entities import html5

_MOST_JUNK = 65536
_LITTLE_JUNK = 200
_ROOT = re.compile(
    rb"<(rss|feed|rdf:RDF)(?:\s[^<>]{0,2000})?>\s*+(?:<!--[^>]{0,500}>\s*+){0,5}<[a-z]"
)
_PROLOG = re.compile(rb"<\?xml\s|<!DOCTYPE\s++(?!html|HTML)")
_WARNING = re.compile(rb"(?:warning|notice|deprecated|error|standards)(?:</b>)?:", re.IGNORECASE)
_QUOTING = (b"script", b"textarea", b"pre", b"code", b"xmp", b"template")
_REFERENCE = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"
    r"|&(?![lg]t;|amp;|quot;|apos;|#\d+;|#[xX][\da-fA-F]+;)(?:(\w{1,40});)?",
    re.DOTALL,
)
_DECLARED = re.compile(r"<!ENTITY\s+(\w+)")


def hides_feed(body: bytes, content_type: str) -> bool:
    """Whether it is a feed after some junk, and not a page or a text that quotes one."""
    is_page = body[:100].lstrip().lower().startswith((b"<!doctype html", b"<html"))
    says_feed = bool(re.search(r"rss|atom|rdf|/xml", content_type))
    if is_page and not says_feed and b"</html>" in body[-200:]:
        return False
    if not (root := _ROOT.search(body, 0, _MOST_JUNK)):
        return False
    junk = body[: _start(body, root)].lower()
    if junk.count(b"```") % 2 or any(
        junk.count(b"<" + t) > junk.count(b"</" + t) for t in _QUOTING
    ):
        return False
    return says_feed or bool(_WARNING.search(junk)) or (len(junk) <= _LITTLE_JUNK and not is_page)


def without_junk(body: bytes) -> bytes:
    if not (root := _ROOT.search(body, 0, _MOST_JUNK)):
        return body
    start, closing = _start(body, root), b"</%s>" % root[1]
    end = body.rfind(closing)
    # A byte order mark names the encoding.
    start = start if body[:start].strip(b"\xef\xbb\xbf \t\r\n") else 0
    return body[start : end + len(closing) if end > root.start() else None]


def with_sound_references(source: str) -> str:
    """A bare "&" is escaped, and an entity of HTML becomes its number."""
    known = set(_DECLARED.findall(source))

    def mended(found: re.Match[str]) -> str:
        if found[0][0] != "&" or found[1] in known:
            return found[0]
        meant = html5.get(found[0][1:], "") if found[1] else ""
        return "".join(f"&#{ord(each)};" for each in meant) or f"&amp;{found[0][1:]}"

    return _REFERENCE.sub(mended, source)


def _start(body: bytes, root: re.Match[bytes]) -> int:
    prolog = _PROLOG.search(body, 0, root.start())
    return (prolog or root).start()
