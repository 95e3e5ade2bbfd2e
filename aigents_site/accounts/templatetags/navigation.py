"""The menus and tabs of the pages."""

from dataclasses import dataclass, replace

from django import template
from django.http import HttpRequest
from django.urls import reverse

register = template.Library()


@dataclass(frozen=True)
class MenuEntry:
    name: str
    label: str
    icon: str = ""
    key: str = ""
    staff_only: bool = False
    url: str = ""
    current: bool = False


MENUS = {
    "sections": [
        MenuEntry("feed:index", "News", key="g n"),
        MenuEntry("things:index", "Things"),
        MenuEntry("crawling:sites", "Sites", key="g s"),
        MenuEntry("search:topics", "Topics", key="g t"),
    ],
    "more": [
        MenuEntry("suggestions:index", "Suggestions", "spark"),
        MenuEntry("feed:people", "People", "people"),
        MenuEntry("chat:index", "Chat", "chat"),
        MenuEntry("graph:index", "Graph", "graph"),
        MenuEntry("frame:hosts", "Frame for your site", "frame"),
    ],
    "site": [
        MenuEntry("crawling:site", "Overview"),
        MenuEntry("crawling:site-pages", "Pages"),
        MenuEntry("paths:site", "Paths"),
        MenuEntry("leads:site", "Leads"),
        MenuEntry("regions:site", "Regions"),
        MenuEntry("leads:access", "Access"),
        MenuEntry("steps:site", "Steps"),
        MenuEntry("crawling:site-settings", "Settings"),
    ],
    "topic": [
        MenuEntry("search:topic", "Pattern"),
        MenuEntry("search:values", "Values"),
        MenuEntry("alerts:topic", "Alerts"),
        MenuEntry("syndication:publishing", "Publishing"),
    ],
    "tag": [MenuEntry("crawling:tag", "Overview"), MenuEntry("alerts:tag", "Alerts")],
    "host": [
        MenuEntry("frame:host", "Visits"),
        MenuEntry("frame:gain", "Gain"),
        MenuEntry("frame:searches", "Searches"),
        MenuEntry("frame:knowledge", "Knowledge"),
        MenuEntry("frame:banners", "Banners"),
        MenuEntry("frame:updates", "Updates"),
        MenuEntry("frame:setup", "Tag and settings"),
    ],
    "settings": [
        MenuEntry("accounts:settings", "Account"),
        MenuEntry("alerts:channels", "Alerts"),
        MenuEntry("syndication:feeds", "Feeds"),
        MenuEntry("imports:index", "Import and export"),
        MenuEntry("chat:links", "Chat apps"),
        MenuEntry("feed:app", "Phone and browser"),
        MenuEntry("terms:index", "Terms"),
        MenuEntry("storage:index", "Storage", staff_only=True),
        MenuEntry("accounts:tokens", "API tokens"),
        MenuEntry("accounts:users", "Users", staff_only=True),
        MenuEntry("scaling:operations", "Operations", staff_only=True),
    ],
}


@register.simple_tag
def menu(request: HttpRequest, name: str, *args: int) -> list[MenuEntry]:
    """The entries of a menu. The current one has the longest address that the page lies under."""
    entries = [
        replace(entry, url=reverse(entry.name, args=args))
        for entry in MENUS[name]
        if request.user.is_staff or not entry.staff_only
    ]
    above = [entry.url for entry in entries if _lies_under(request.path, entry.url)]
    current = max(above, key=len, default="")
    return [replace(entry, current=entry.url == current) for entry in entries]


def _lies_under(path: str, url: str) -> bool:
    return path == url or (url != "/" and path.startswith(url))
