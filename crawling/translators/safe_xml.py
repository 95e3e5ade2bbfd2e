"""XML that is safe to parse."""

import re

from crawling.translators import limits
from crawling.translators.errors import UnreadableError

_PROLOG = re.compile(
    r"""(?: [^<]++ | <!--.*?(?:-->|\Z) | <\?.*?(?:\?>|\Z)
          | <!(?:[^<>"']++|"[^"]*+"?|'[^']*+'?)*+ )*+""",
    re.DOTALL | re.VERBOSE,
)
# Old feeds declare a character or a namespace this way. Nothing in it can expand again.
_UNSAFE_ENTITY = re.compile(
    r"""<!ENTITY(?!\s+\w+\s+(["'])(?:[^"'&%<]|&\#(?!0*3[78];|x0*2[56];)\w+;)"""
    rf"{{0,{limits.ENTITY_CHARS}}}\1\s*>)"
)
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_REFERENCE = re.compile(r"&#(?:[xX]([0-9a-fA-F]{1,20})|([0-9]{1,20}));")


def defused(source: str) -> bytes:
    """The document in UTF-8, unless it declares entities that nest, are long, or name a file."""
    source = _DECLARATION.sub("", _ILLEGAL.sub("", _REFERENCE.sub(_mended, source))).lstrip()
    prolog = _PROLOG.match(source)
    if prolog and _UNSAFE_ENTITY.search(prolog[0]):
        raise UnreadableError("it declares XML entities that could expand without bound")
    if source.isascii():
        return source.encode()
    # Through UTF-16, so that an emoji written as two surrogates becomes one character.
    return source.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore").encode()


def _mended(reference: re.Match[str]) -> str:
    """A reference to a character that XML forbids would stop the parser."""
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    if code > 0x10FFFF:
        return ""
    return chr(code) if code < 0x20 or 0xD800 <= code <= 0xDFFF else reference[0]
