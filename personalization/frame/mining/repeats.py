"""What a site repeats from page to page: its name in titles, its slogan, its logo."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

_SEPARATOR = re.compile(r"( [-–—·•»«/:] | ?[|｜] ?| :: |: )")
_MOST_NAME_PARTS = 3
_TITLES_SAMPLED = 1000


def is_site_wide(pages_with_it: int, pages: int) -> bool:
    return pages_with_it >= 4 and pages_with_it > 0.6 * pages


def short_titles(titles: Sequence[tuple[str, str]]) -> list[str]:
    """Drop the site's name, which most titles repeat before or after a separator.

    Each title comes with its written form, if the translator has shortened it already.
    """
    sample = titles[:: 1 + len(titles) // _TITLES_SAMPLED]
    written = [_SEPARATOR.split(whole or title) for title, whole in sample]
    endings = _common_parts([parts[::-2] for parts in written])
    openings = _common_parts([parts[::2] for parts in written])

    def shorten(title: str) -> str:
        if not (title.endswith(endings) or title.startswith(openings)):
            return title
        parts = _SEPARATOR.split(title)
        while len(parts) > 1 and parts[-1] in endings:
            del parts[-2:]
        while len(parts) > 1 and parts[0] in openings:
            del parts[:2]
        return "".join(parts) or title

    # Where a site heads each page with its name, the translator may have kept only that.
    names = endings + openings
    return [shorten(whole if whole and title in names else title) for title, whole in titles]


def _common_parts(titles: list[list[str]]) -> tuple[str, ...]:
    """The first parts that most titles have, such as "Acme" and then "Docs"."""
    common: tuple[str, ...] = ()
    for at in range(_MOST_NAME_PARTS):
        counts = Counter(parts[at] for parts in titles if len(parts) > at)
        part, count = max(counts.items(), key=lambda counted: counted[1], default=("", 0))
        if not (is_site_wide(count, len(titles)) or count == len(titles) > 1):
            break
        common += (part,)
    return common


def repeated(titles: Sequence[str], pages: Sequence[Sequence[str]], fewest: int) -> set[str]:
    """Of the things on each page, those on `fewest` pages or on most.

    Pages with one title count once, as they may be one page at several addresses.
    """
    counts = Counter(chain.from_iterable(pages))
    titles_with: dict[str, set[str]] = {thing: set() for thing, n in counts.items() if n > 1}
    for title, things in zip(titles, pages, strict=True) if titles_with else ():
        for thing in things:
            if thing in titles_with:
                titles_with[thing].add(title)
    enough = min(fewest, max(2, len(set(titles)) // 2 + 1))
    return {
        thing
        for thing, found in titles_with.items()
        if len(found) >= enough or is_site_wide(counts[thing], len(pages))
    }
