"""What loading an address can give, and the stored page that it is compared with."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from aigents_lib.hashing import hash_bytes
from crawling.net.messages import Response
from crawling.translators.gates import Suspect
from crawling.translators.walls import says_noindex
from search.documents import Document


class StoredPage(NamedTuple):
    """What a crawl needs of a stored page. The names are those of its columns."""

    etag: str
    last_modified: str
    body_hash: int
    text_hash: int
    depth: int
    stamp: str
    gone: bool
    error: str
    checked_at: datetime | None
    noindex: bool
    listed: bool
    kind: str

    @property
    def readable(self) -> bool:
        return bool(self.text_hash) and not self.gone

    def is_same_as(self, response: Response) -> bool:
        """A noindex header can come or go while the body stays. A 304 need not repeat it."""
        if response.status == 304:
            return is_unlisted(response) <= self.noindex
        return (hash_bytes(response.body), is_unlisted(response)) == (self.body_hash, self.noindex)


@dataclass(frozen=True, slots=True)
class LoadedPage:
    url: str  # where the redirects ended
    document: Document | None  # None if it is the same as the stored copy, or is deferred
    body_hash: int  # 0 for a page that was drawn
    etag: str
    last_modified: str
    deferred: Response | None = None  # too heavy to translate during the crawl
    suspect: Suspect | None = None  # the stored copy will tell whether it is a wall
    borrowed_by: str = ""  # the address that redirected here only for now


@dataclass(frozen=True, slots=True)
class LoadFailure:
    why: str
    gone: bool = False  # there is no such page, as opposed to a page that fails
    sitewide: bool = False  # other pages will probably fail alike
    retry_after: float | None = None
    empty: bool = False  # it answered 200, with nothing or with "not found"
    shell: bool = False
    refused: bool = False  # it may exist, but is not for everybody
    forbidden: bool = False  # by robots.txt
    for_members: bool = False  # it has never shown more than a sign-in or a paywall


def is_unlisted(response: Response) -> bool:
    return says_noindex(response.headers.get("x-robots-tag", ""))
