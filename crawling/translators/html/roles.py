"""What an HTML element is to a reader, going by its tag and its attributes."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice
from typing import Literal

from selectolax.lexbor import LexborNode

from search.text.folding import word_set

Attributes = Mapping[str, str | None]

# "banner" is a header or footer: chrome on the page, but content inside an article.
# "ad" is an advert, unless the page is one of small ads.
Role = Literal["", "hidden", "struck", "advert", "ad", "chrome", "banner", "main", "article"]

HEADINGS = word_set("h1 h2 h3 h4 h5 h6")
PREFORMATTED = word_set("pre listing plaintext xmp")
BLOCKS = (HEADINGS | PREFORMATTED) | word_set(
    "address article aside blockquote caption center dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form header hgroup hr legend li main menu nav ol optgroup option p "
    "search section summary table td th tr ul"
)
NOT_TEXT = word_set(
    "-comment annotation annotation-xml audio canvas datalist frame iframe noembed noframes "
    "noscript rp rt script style svg template textarea title video"
)
STRUCK = word_set("del s strike")
# The value of `hidden` on what a site's regions leave out, which nothing reveals.
LEFT_OUT = "left-out"
TAG_ROLES: dict[str, Role] = {
    "nav": "chrome",
    "aside": "chrome",
    "header": "banner",
    "footer": "banner",
    "main": "main",
    "article": "article",
}
_ARIA_ROLES: dict[str, Role] = {
    **dict.fromkeys(
        word_set("navigation banner contentinfo complementary search menubar"), "chrome"
    ),
    "main": "main",
    "article": "article",
}
# Whole class names and ids, without "-" and "_".
_NAMES: dict[str, Role] = {
    **dict.fromkeys(
        word_set(
            "adsbygoogle advert advertisement adbanner bannerad adslot adunit adcontainer "
            "adwrapper adbox adsense googlead googleads dfpad gptad carbonads outbrain taboola "
            "ezoicad adthrivead sponsoredlinks ads"
        ),
        "advert",
    ),
    **dict.fromkeys(
        word_set(
            "nav navbar navigation navheader navfooter navmenu mainnav sitenav topnav sidenav "
            "globalnav mainnavigation sitenavigation mainmenu topmenu topbar menubar sidebar "
            "sphinxsidebar breadcrumb breadcrumbs siteheader sitefooter globalheader globalfooter "
            "masthead colophon pagination pager skiplink cookiebanner cookienotice cookieconsent"
        ),
        "chrome",
    ),
    **dict.fromkeys(word_set("ad sponsored"), "ad"),
    **dict.fromkeys(
        word_set("linethrough textdecorationlinethrough strike strikethrough strikeout"), "struck"
    ),
    **dict.fromkeys(word_set("header footer pagefooter"), "banner"),
    **dict.fromkeys(word_set("article post hentry entry story card product"), "article"),
}
_ADVERT_PREFIXES = ("divgptad", "googleadsiframe", "taboola")
_ADVERT_PREFIX = re.compile("|".join(_ADVERT_PREFIXES))
_ADVERT_SLOTS = word_set("data-ad-slot data-ad-client data-ad-unit data-google-query-id")
_TELLING = _ADVERT_SLOTS | word_set("hidden style role")
_FOLD = re.compile(
    r"accordion|collaps|tab-?(?:pane|content)|tabs?[_-]+(?:panel|content)|faq|answer"
)
_NO_FOLD = re.compile(r"nav|menu|modal|dialog|popup|cookie|consent|filter|facet|error|success")
_NOTE = re.compile(
    r"(?<![a-z])(?:(?:foot)?note|warning|caution|danger|admonition|callout)(?![a-z])"
)
_NO_LETTERS = re.compile(r"[^a-z]+")
_HIDING = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse))", re.I)


def role_of(attributes: Attributes) -> Role:
    if not _TELLING.isdisjoint(attributes) and (role := _stated_role(attributes)):
        return role
    if "class" in attributes and (role := class_role(attributes["class"])):
        return role
    identifier = attributes.get("id")
    # Most ids are numbered, and of those only an advert's says anything.
    if not identifier or (identifier[-1].isdigit() and identifier[0] not in "dgt"):
        return ""
    return _named_role(identifier)


def _stated_role(attributes: Attributes) -> Role:
    if not _ADVERT_SLOTS.isdisjoint(attributes):
        return "advert"
    # "until-found" is a folded section, which a browser's own search looks into.
    if attributes.get("hidden", "until-found") != "until-found":
        return "hidden"
    if style := attributes.get("style"):
        if _HIDING.search(style):
            return "hidden"
        if "line-through" in style:
            return "struck"
    return _ARIA_ROLES.get((attributes.get("role") or "").lower(), "")


def is_anchor(node: LexborNode, tag: str, attributes: Attributes) -> bool:
    """Whether only an id that repeats a heading gives it a role: a manual's "Pagination"."""
    identifier = attributes["id"]
    if not _named_role(identifier) or role_of({**attributes, "id": None}):
        return False
    if tag in HEADINGS:
        return True
    if tag != "section" and attributes.get("class") != "section":
        return False
    heading = next((each for each in islice(node.iter(), 3) if each.tag in HEADINGS), None)
    title = _NO_LETTERS.sub("", heading.text().lower()) if heading else ""
    # Some generators put a letter in front: "s-select-related".
    return title == _NO_LETTERS.sub("", re.sub("^[a-z]-", "", (identifier or "").lower()))


def is_note(attributes: Attributes) -> bool:
    """Whether an `aside` is part of the text: a warning in a manual, or a footnote."""
    return bool(_NOTE.search(f"{attributes.get('class') or ''} {attributes.get('role') or ''}"))


def is_folded(attributes: Attributes) -> bool:
    """Whether a hidden element opens in place: a tab, a section of an accordion, an answer."""
    if attributes.get("hidden") == LEFT_OUT:
        return False
    # React streams parts of a page in such elements, and a script moves them into place.
    if (attributes.get("id") or "").startswith("S:"):
        return True
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}".lower()
    opens = attributes.get("role") in ("tabpanel", "region") or _FOLD.search(names)
    return bool(opens) and not is_overlay(attributes)


def is_overlay(attributes: Attributes) -> bool:
    names = (attributes.get(name) or "" for name in ("class", "id", "role"))
    return bool(_NO_FOLD.search(" ".join(names).lower()))


def _named_role(names: str | None) -> Role:
    squashed = (names or "").lower().replace("-", "").replace("_", "")
    words = squashed.split()
    if _NAMES.keys().isdisjoint(words) and not _ADVERT_PREFIX.search(squashed):
        return ""
    for name in words:
        if name in _NAMES:
            return _NAMES[name]
        if name.startswith(_ADVERT_PREFIXES):
            return "advert"
    return ""


# Classes repeat, where ids would only push them out.
class_role = lru_cache(maxsize=8192)(_named_role)
