"""How much of a site is read: its start page, that page's list or folder, or the whole host."""

from typing import Any

from crawling.models import Site
from crawling.regions.edits import remove_region, save_region
from crawling.regions.models import Role

LIST_PAGES = 10
# From the narrowest to the widest.
REACHES: dict[str, dict[str, Any]] = {
    "page": {"depth": 0, "whole_site": False},
    "list": {"depth": LIST_PAGES - 1, "whole_site": True},
    "folder": {"depth": None, "whole_site": False},
    "host": {"depth": None, "whole_site": True},
}


def reach_of(site: Site) -> str:
    if site.depth == 0:
        return "page"
    if site.regions.filter(role=Role.PAGER).exists():
        return "list"
    return "host" if site.whole_site else "folder"


def widens(site: Site, reach: str) -> bool:
    """Only a page or a list is widened. Any other limit is one that the user has set."""
    order, own = list(REACHES), reach_of(site)
    return own in ("page", "list") and order.index(own) < order.index(reach)


def keep_to_list(site: Site, *, on: bool) -> None:
    for region in site.regions.filter(role=Role.PAGER):
        remove_region(region)
    if on:
        save_region(site, role=Role.PAGER, name="The list's further pages", path="body")
