"""Markup on which the HTML standard's tree building takes quadratic time or memory."""

import re
from collections import Counter

from crawling.translators import limits
from crawling.translators.errors import UnreadableError
from crawling.translators.html.raw_text import WithoutRawText

_MANY_TAGS = 25_000
# Tags times bytes, below which even the worst markup takes about 400 MB for a second.
_HARMLESS = 25_000_000
_HARMLESS_BYTES = 128 * 1024
# What the parser allocates, about, and how much of it may be copies.
_ELEMENT_BYTES = 200
_ATTRIBUTE_BYTES = 150
_MANY_COPIED_BYTES = 400 * limits.MB

# Compiled on first use: an ordinary page needs none of them.
# As in the standard, a quote opens a value only after "=".
_ATTRIBUTE = rb"""[^\t\n\f\r />][^\t\n\f\r />=]*+
    (?:[\t\n\f\r ]*+=[\t\n\f\r ]*+(?:"[^"]*+"?|'[^']*+'?|[^\t\n\f\r >]*+))?+"""
_GAP = rb"[\t\n\f\r /]*+"
# Most attributes take the first, quick loop.
_FORMATTING = rb"""(?x) <(?=[abcefinstuABCEFINSTU])
    (?i:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\s/])
    (?:[ ][a-z-]++="[^"]*+")*+ (?:%b%b)*+""" % (_GAP, _ATTRIBUTE)
# Gives the letter that follows a tag's 4,000th attribute. Most tags take the first, quick branch.
_CROWDED_TAG = rb"""(?x) <[a-zA-Z][^\t\n\f\r />]*+
    (?: (?:[ ][a-zA-Z-]++="[^"]*+"){0,20}+> | (?:%b%b){0,4000}+%b([^>]?) )""" % (
    _GAP,
    _ATTRIBUTE,
    _GAP,
)
# Elements that must be closed, and at whose start the parser searches all open ones.
_NESTING = r"""(?ix) <(/?)( div | section | article | blockquote | center | ul | ol | dl | table
    | span | nav | aside | main | header | footer | fieldset | details | summary | figure
    | figcaption | address | dialog | dir | menu | hgroup | search | pre | listing )[\s/>]"""


def is_risky(body: bytes) -> bool:
    """Could it take more than a few seconds, or a few hundred megabytes?"""
    if not _looks_risky(body):
        return False
    if b"\0" in body or b"\x1b" in body:  # in UTF-16 and ISO-2022-JP, bytes are not what they seem
        return True
    bare = WithoutRawText(body.decode("utf-8-sig", "replace"))
    return _looks_risky(bare.markup.encode()) or not bare.is_faithful()


def _looks_risky(body: bytes) -> bool:
    """The same, if every `<` opened a tag.

    Each tag may search all open elements, and may copy each distinct open formatting element.
    Each attribute is compared with the others of its tag.
    """
    tags = body.count(b"<")
    if tags > _MANY_TAGS:
        return True
    if len(body) <= _HARMLESS_BYTES and tags * len(body) <= _HARMLESS:
        return False
    body = body.replace(b"\0", b"")  # UTF-16 too
    if len(body) > _HARMLESS_BYTES and any(re.findall(_CROWDED_TAG, body)):
        return True
    return tags * _copy_size(set(re.findall(_FORMATTING, body))) > _MANY_COPIED_BYTES


def _copy_size(formats: set[bytes]) -> int:
    """If all were left open. A link closes the one before it, so only the longest counts."""
    links = {tag for tag in formats if tag[1] in b"aA"}
    kept = [*formats - links, max(links, key=len, default=b"")]
    attributes = sum(len(re.findall(b"(?x)" + _ATTRIBUTE, tag)[1:]) for tag in kept)
    return sum(map(len, kept)) + len(kept) * _ELEMENT_BYTES + attributes * _ATTRIBUTE_BYTES


def refuse_excess(markup: str) -> None:
    """Refuse too many tags or too deep nesting. The child process's limits stop other hazards."""
    if excess := _excess(markup):
        bare = WithoutRawText(markup)
        if _excess(bare.markup) or not bare.is_faithful():
            raise UnreadableError(excess)


def _excess(markup: str) -> str:
    tags = markup.count("<")
    if tags > limits.TAGS:
        return f"it has more than {limits.TAGS:,} tags"
    if _may_nest_deeply(markup, tags) and _depth(markup) > limits.NESTING:
        return f"its elements are nested more than {limits.NESTING:,} deep"
    return ""


def _may_nest_deeply(markup: str, tags: int) -> bool:
    """Counting the tags that open nothing to search is far quicker than following the others."""
    # A span that follows another, as in highlighted code, only takes its place.
    for harmless in ("</", "<a ", "<li>", "<li ", "<img ", "</span><span", "</span> <span"):
        if tags <= limits.NESTING:
            return False
        tags -= markup.count(harmless)
    return tags > limits.NESTING


def _depth(markup: str) -> int:
    """An end tag closes whatever was left open inside its element, and nothing if it is stray."""
    stack: list[str] = []
    open_now: Counter[str] = Counter()
    for closing, written in re.findall(_NESTING, markup):
        name = written.lower()
        if not closing:
            stack.append(name)
            open_now[name] += 1
            if len(stack) > limits.NESTING:
                break
        elif open_now[name]:
            while (closed := stack.pop()) != name:
                open_now[closed] -= 1
            open_now[name] -= 1
    return len(stack)
