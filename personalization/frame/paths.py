"""A host's page is named by its path and query, whichever of the host's origins serves it."""

import fnmatch
import glob
import re
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from crawling.net.urlnorm import normalise

_INDEX_FILE = re.compile(r"/(?:(?:index|default)\.(?:html?|php|aspx?))?$", re.IGNORECASE)


def path_of(url: str) -> str:
    """The path and query of an absolute, normalised URL."""
    return "/" + "".join(url.split("/", 3)[3:])


def folder_of(url: str) -> str:
    return path_of(url).partition("?")[0].rpartition("/")[0] + "/"


def clean_path(target: str) -> str | None:
    """The path as the crawler would spell it, of a URL or of a path alone."""
    url = normalise(f"http://host.invalid{target}" if target.startswith("/") else target)
    return path_of(url) if url else None


def loose(path: str) -> str:
    """Equal for the spellings that servers take for one page: /a, /a/ and /a/index.html."""
    file, mark, query = path.partition("?")
    return _INDEX_FILE.sub("", unquote(file)) + mark + unquote(query)


class PathIndex:
    """Finds a page by its path, by another spelling of it, or else without its query."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._exact = {path: number for number, path in enumerate(paths)}
        self._loose = {loose(path): number for path, number in self._exact.items()}

    def find(self, path: str) -> int | None:
        found = self._exact.get(path)
        if found is None and path:
            found = self._loose.get(loose(path))
        if found is None and "?" in path:
            found = self._loose.get(loose(path.partition("?")[0]))
        return found


def exclusion(patterns: Iterable[str], home: str) -> Callable[[str], bool]:
    """Whether a path is one of `patterns` or below one. * stands for any text.

    The start page, `home`, and a folder's index file stand for themselves alone.
    """
    globs = []
    for pattern in patterns:
        each = glob.escape(loose(pattern)).replace("[*]", "*")
        # A folder's own page is inside the folder: /a/* also excludes /a/, whose loose form is /a.
        globs += [each, each.removesuffix("/*")]
        is_index = _INDEX_FILE.search(pattern.rstrip("/"))
        if not (is_index or "?" in pattern or loose(pattern) in ("", loose(home))):
            globs.append(f"{each}/*")
    if not globs:
        return lambda path: False
    fits = re.compile("|".join(map(fnmatch.translate, globs))).match
    return lambda path: bool(fits(loose(path)) or fits(loose(path.partition("?")[0])))
