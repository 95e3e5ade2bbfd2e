"""What the readers of other page monitors share."""

import re
from collections.abc import Iterable, Sequence

from aigents_lib.errors import BadInputError
from crawling.regions.edits import MOST_REGIONS
from personalization.imports.result import LOST_SELECTOR, FileContents, SiteRow, Watch

JSON_PATHS = ("json:", "jq:", "jqraw:")
_PASSWORD = re.compile(r"(?<=://)[^/?#]*@")


class WatchReader:
    """Gathers one watch, and names what is not carried over. Its values may be secrets."""

    def __init__(self, contents: FileContents, url: str, place: str) -> None:
        self._contents, self._place = contents, place
        self.url, self.watch = _PASSWORD.sub("", url.strip(), count=1), Watch()
        if self.url != url.strip():
            self.pause_for("a password in the address")

    def drop(self, what: str, detail: str = "") -> None:
        self._contents.skips.name(what, f"{self.url}: {detail}" if detail else self.url)

    def pause_for(self, what: str) -> None:
        """Without it another page would be read, or the site would see who asks."""
        self.watch.paused = True
        self.drop(f"{what}, so the site is paused")

    def lose_selector(self, detail: str) -> None:
        self.watch.lacks_selector = True
        self.drop(LOST_SELECTOR, detail)

    def select(self, only: Sequence[str], ignored: Sequence[str]) -> None:
        self.watch.only = self._usable(only, LOST_SELECTOR)
        self.watch.lacks_selector |= len(self.watch.only) < len(only)
        self.watch.ignored = self._usable(ignored, "a selector of what to ignore")

    def add(self, name: str, tags: Iterable[str], topics: Sequence[str] = ()) -> None:
        row = SiteRow(self.url, name, 0, place=self._place, tags=tuple(tags), watch=self.watch)
        for topic in topics or [""]:
            self._contents.add_site(row._replace(topic=topic))

    def _usable(self, paths: Sequence[str], what: str) -> list[str]:
        from crawling.regions.paths import compile_path

        if len(paths) > MOST_REGIONS // 2:
            self.drop(what, f"it has more than {MOST_REGIONS // 2}")
            return []
        usable = []
        for path in paths:
            try:
                if path.startswith(JSON_PATHS):
                    raise BadInputError("regions do not apply to JSON.")
                compile_path(path)
                usable.append(path)
            except BadInputError as error:
                self.drop(what, f"{path[:80]}: {error}")
        return usable


def text_of(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def texts_in(value: object) -> list[str]:
    listed = value if isinstance(value, list | dict) else [value]
    return list(dict.fromkeys(filter(None, map(text_of, listed))))
