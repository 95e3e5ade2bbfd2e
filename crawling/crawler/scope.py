"""Which addresses belong to a site: its host, with or without www and TLS, and its folder."""

import re
from dataclasses import dataclass

from crawling.net.locators import origin_of

_SIGN_OUT = r"/(?:log|sign)[-_]?(?:out|off)(?:\.\w+)?(?:[/?]|$)|[?&]add[-_]to[-_]cart="
_SIGNED_IN_ACTIONS = r"(?:/|=)(?:log-?out|delete|remove|destroy|unsubscribe)(?:\.\w+)?(?:[/?&]|$)"
_ACTION = re.compile(_SIGN_OUT, re.IGNORECASE)
_ANY_ACTION = re.compile(f"{_SIGN_OUT}|{_SIGNED_IN_ACTIONS}", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Scope:
    origin: str
    folder: str  # a whole address that ends in a slash

    @classmethod
    def of(cls, asked: str, reached: str) -> "Scope":
        """From the start URL and where its redirects ended."""
        origin = origin_of(reached)
        folder = _folder(reached)
        asked_path = asked.partition("?")[0].removeprefix(origin_of(asked))
        # "/" that leads to "/en/home" still means the whole site; "/docs" to "/docs/" does not.
        if asked_path.endswith("/") and folder.startswith(origin + asked_path):
            folder = origin + asked_path
        return cls(origin, folder)

    def locate(self, url: str) -> str | None:
        """The address as this site's pages are stored, or None if it is another site's."""
        if url.startswith(self.folder):
            return url
        origin = origin_of(url)
        same = _bare(origin) == _bare(self.origin)
        return self.origin + url.removeprefix(origin) if same else None

    def in_folder(self, url: str) -> bool:
        return url.startswith(self.folder) or f"{url.partition('?')[0]}/" == self.folder


def is_action(url: str, *, signed_in: bool) -> bool:
    """A link that does something when it is followed."""
    return bool((_ANY_ACTION if signed_in else _ACTION).search(url))


def _folder(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0] + "/"


def _bare(origin: str) -> str:
    return origin.partition("//")[2].removeprefix("www.")
