"""A page's title without the site's name, the block that states it, and the page's date."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from math import sqrt

from crawling.net.urlnorm import host_of
from crawling.translators.cleanup import label
from crawling.translators.fields import day_of
from crawling.translators.html.walk import PageWalk
from search.documents import Block
from search.text.tokens import WORD_BYTES

_SEPARATOR = re.compile(r"( [-–—·•»«/] | ?[|｜] ?| :: )")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_]+")
_DATE_NAMES = (
    *("article:published_time", "og:published_time", "datepublished", "date", "pubdate"),
    *("publishdate", "publish-date", "publish_date", "dc.date", "dc.date.issued", "dcterms.date"),
    *("dcterms.created", "citation_publication_date", "parsely-pub-date", "sailthru.date"),
)
_DATE_IN_PATH = re.compile(r"/(20\d\d)/([01]\d)/([0-3]\d)/")
_BYLINE = re.compile(r"(?:.{0,60}(?:posted|published|by |\||·|•).{0,40}|(?:\w+,? )?)$", re.I)
_YEAR = re.compile(r"(?:19|20)\d\d")
_BYLINE_BLOCKS = 8


def words_of(text: str) -> set[str]:
    if text.isascii():
        return set(text.encode().translate(WORD_BYTES).decode().split())
    return set(_WORD.findall(text.lower()))


def likeness(first: set[str], second: set[str]) -> float:
    """The share of the shorter that the other has, lowered where that is a word or two."""
    return len(first & second) / (
        min(len(first), len(second)) + 0.1 * max(len(first), len(second)) + 0.1
    )


def title_block(walk: PageWalk, titles: Sequence[str]) -> int:
    """The heading that says what the page is about; -1 if there is none."""
    blocks, table = walk.flow.blocks, walk.elements
    named = [words for title in titles if (words := words_of(title))]
    tops = {held.start for held in map(table.blocks, islice(table.tagged("h1"), 200)) if held}
    candidates = [at for at, block in enumerate(blocks) if block.kind == "heading"][:200]

    def fit(at: int) -> float:
        words = words_of(blocks[at].text[:300])
        alike = max((likeness(words, title) for title in named), default=0) * min(len(words), 3) / 3
        return (
            alike
            + 0.6 * (at in tops) / sqrt(len(tops) or 1)
            - 0.3 * blocks[at].chrome
            - 0.2 * at / len(blocks)
        )

    # Where one h1 repeats the title's site and a later one its subject, the first is a masthead.
    parts = set(map(_squashed, _SEPARATOR.split(titles[0])[::2])) - {""}
    echoes: dict[str, int] = {}
    for at in sorted(tops) if len(parts) > 1 and len(tops) > 1 else ():
        if (said := _squashed(blocks[at].text[:300])) in parts:
            echoes.setdefault(said, at)
    if len(echoes) == 2 and not blocks[last := max(echoes.values())].chrome:
        return last
    if len(tops) == 1 and fit(min(tops)) > 1.2:
        return min(tops)
    best = max(candidates, key=fit, default=-1)
    if best >= 0 and fit(best) > 0.3:
        return best
    opening = _SEPARATOR.split(titles[0])[0].lower()
    alike = (at for at, b in enumerate(blocks) if not b.chrome and b.text.lower() == opening)
    return next(alike, -1)


def page_title(written: str, heading: str, metas: Mapping[str, str], url: str) -> str:
    title = label(written) or label(metas.get("og:title", "")) or label(heading)
    parts = _SEPARATOR.split(title)
    host = host_of(url).removeprefix("www.")
    names = (metas.get("og:site_name", ""), metas.get("application-name", ""), host)
    sites = {_squashed(name) for name in (*names, *host.split(".")[:-1])} - {""}
    for start, end in ((0, len(parts) - 2), (2, len(parts))) if len(parts) > 1 else ():
        rest, left_out = "".join(parts[start:end]), _squashed(parts[0 if start else -1])
        if any(_is_site_name(left_out, site) for site in sites) and rest.strip():
            return _as_headed(_SEPARATOR.split(rest), heading, sites)
    return _as_headed(parts, heading, sites)


def _is_site_name(part: str, site: str) -> bool:
    """It may add a little, as "The Daily Blog" does to daily.example."""
    short, long = sorted((part, site), key=len)
    return part == site or (len(short) > 3 and short in long and len(long) - len(short) < 12)


def _as_headed(parts: list[str], heading: str, sites: set[str]) -> str:
    """The parts that the page's own heading repeats; failing that, all."""
    wanted = _squashed(heading)
    if wanted and wanted not in sites:
        for count in range(1, min(len(parts), 9), 2):
            for run in (parts[:count], parts[-count:]):
                text = "".join(run)
                # Some sites head every page with their name, which their titles end with.
                is_subject = run[0] is parts[0] or 2 * len(text) > len("".join(parts))
                if is_subject and _squashed(text) == wanted:
                    return text
    return "".join(parts)


def _squashed(text: str) -> str:
    return "".join(_WORD.findall(text.lower()))


def page_date(
    walk: PageWalk, heading: int, metas: Mapping[str, str], url: str, language: str
) -> str:
    """From a `meta` element, the line under the heading, or the address."""
    for name in _DATE_NAMES:
        if len(day := day_of(metas.get(name, ""), language)) == 10:
            return day
    if heading >= 0 and (day := _byline_date(walk, heading, language)):
        return day
    return "-".join(found.groups()) if (found := _DATE_IN_PATH.search(url)) else ""


def _byline_date(walk: PageWalk, heading: int, language: str) -> str:
    flow, table = walk.flow, walk.elements
    near = range(max(heading - 2, 0), min(heading + _BYLINE_BLOCKS, len(flow.blocks)))
    for at in table.tagged("time"):
        if flow.block_at(table.starts[at]) in near:
            stated = table.attributes[at].get("datetime") or table.text(at)
            if len(day := day_of(stated, language)) == 10:
                return day
    days = [day for at in near if at != heading and (day := _dateline(flow.blocks[at], language))]
    # Several dates under a heading are a list of them.
    return days[0] if len(days) == 1 else ""


def _dateline(block: Block, language: str) -> str:
    text = block.text
    if block.chrome or len(text) > 100 or not (year := _YEAR.search(text)):
        return ""
    if len(text) > 30 and not _BYLINE.match(text[: max(year.start() - 12, 0)]):
        return ""
    return day if len(day := day_of(text, language)) == 10 else ""
