"""What the start page's answer means: the site is here, has moved, or is away for a while."""

from dataclasses import replace

from crawling.crawler.config import CrawlConfig
from crawling.crawler.moves import relinked
from crawling.download.outcomes import LoadedPage, LoadFailure
from crawling.download.scope import Scope, folder_of
from crawling.net.failures import shortened
from search.documents import Document

_KEPT_SHARE = 1 / 3
# Less than this may be a notice that the site is closed.
_FULL_PAGE, _FULL_LIST = 1000, 3


def start_page(
    config: CrawlConfig, loaded: LoadedPage, document: Document, before: Document
) -> LoadedPage | LoadFailure:
    """The answer as it is to be stored. `before` is the start page's last good copy."""
    place = config.reached
    if loaded.url == place or not before.blocks:
        return loaded
    asked, there = shortened(config.start), shortened(loaded.url)
    if before.kind == "feed" and document.kind != "feed":
        return LoadFailure(f"{asked} now leads to {there}, which is no feed.", refused=True)
    home = config.moved_to or config.start
    if loaded.borrowed_by not in (home, place):
        return loaded  # it has moved for good
    on_site = Scope.of(config.start, place).locate(loaded.url) is not None
    is_full = len(document.main_text) >= _FULL_PAGE or len(document.items) >= _FULL_LIST
    # An address like /latest has no page of its own, and stands for whichever it points at.
    is_pointer = loaded.borrowed_by != place and before.kind != "feed"
    if is_pointer and on_site and (is_full or loaded.url.count("/") == place.count("/")):
        return loaded
    if before.kind == "feed" or (on_site and is_full) or _resembles(before, document):
        document = relinked(document, folder_of(loaded.url), folder_of(place), before)
        # The other address's validators say nothing about this one.
        return replace(loaded, url=place, document=document, etag="", last_modified="")
    return LoadFailure(
        f"{asked} leads for now to another page, {there}. "
        "If the site has moved there, add that address as a site.",
        refused=True,
    )


def _resembles(before: Document, document: Document) -> bool:
    present, lines = set(document.main_text.splitlines()), before.main_text.splitlines()
    return sum(len(line) for line in lines if line in present) > _KEPT_SHARE * sum(map(len, lines))
