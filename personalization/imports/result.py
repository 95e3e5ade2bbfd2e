"""What a file reader returns, without private pages, and the report of the import."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, NamedTuple

from aigents_lib.errors import BadInputError
from crawling.net.urlnorm import host_of, normalise, origin_of, resolve
from crawling.profiles import watched_url
from crawling.translators.cleanup import clean
from search.tags import as_name

_PRIVATE_HOST = re.compile(
    r"""[^.]+ | [\d.]+ | .*:.*
      | .+\.(?:local|localhost|localdomain|lan|home|corp|internal|intranet|onion|arpa|ts\.net)
      | (?:.+\.)? (?: (?:web)?mail | outlook | inbox | accounts? | log[io]n | signin | auth | sso
                    | id | my | myaccount | secure | admin | intranet | vpn | portal
                    | dashboard | console | app | calendar | drive | meet
                    | pay | billing | checkout | patients?
                  ) \.(?!com?\.)[^.]+\..+
      | .*(?:bank|paypal|porn|xxx).*
      | (?:.+\.)? (?: slack\.com | discord\.com | notion\.so | zoom\.us | dropbox\.com | claude\.ai
                    | sharepoint\.com | atlassian\.net | office\.com | live\.com | icloud\.com
                    | docs\.google\.com | messenger\.com | whatsapp\.com | telegram\.org
                    | chatgpt\.com | 1password\.com )""",
    re.VERBOSE,
)
_PRIVATE_PATH = re.compile(
    r"""/(?: log-?(?:in|out) | sign[-_]?(?:in|out|up) | o?auth2? | sso | (?:my-?)?accounts?
           | (?:wp-)?admin | password\w* | reset[-\w]* | checkout | cart | basket | orders?
           | billing | invoices? | inbox | messages | dashboard | unsubscribe | settings | search
         ) (?:[/.]|$)""",
    re.IGNORECASE | re.VERBOSE,
)
_PRIVATE_QUERY = re.compile(
    r"(?:^|&)(?:q|s|query|wd|search\w*|\w*token|\w*key|code|auth|sig\w*|password|e?mail)=",
    re.IGNORECASE,
)
_CREDENTIALS = re.compile(r"\w+://[^/?#]*@")
_ADDRESS = re.compile(r"://|@|^www\.|\d{6}|\?\w+=")
_LONGEST_TEXT = 1000
MOST_SITES = 20_000
MOST_EXAMPLES = 5
MOST_NAMED = 1000


def public_address(url: str) -> str:
    """The page's address without its query, or nothing if it looks private or is a search."""
    if _CREDENTIALS.match(url) or not (normal := normalise(url)):
        return ""
    address, _, query = normal.partition("?")
    is_private = (
        _PRIVATE_HOST.fullmatch(host_of(address))
        or _PRIVATE_PATH.search(address.removeprefix(origin_of(address)))
        or _PRIVATE_QUERY.search(query)
    )
    return "" if is_private else address


def public_words(text: str) -> str:
    """Without web and mail addresses, handles and long numbers."""
    parts = clean(text[:_LONGEST_TEXT]).split()
    return " ".join(part for part in parts if not _ADDRESS.search(part))


LOST_SELECTOR = "a selector, so the site is paused until you have picked its region"


@dataclass
class Watch:
    """How another page monitor watched an address."""

    interval: timedelta | None = None
    hours: str = ""
    zone: str = ""  # of its hours
    paused: bool = False
    lacks_selector: bool = False  # one of what to watch cannot be used
    browser: bool = False
    only: list[str] = field(default_factory=list)  # the paths of regions, as is the next
    ignored: list[str] = field(default_factory=list)


class SiteRow(NamedTuple):
    url: str
    name: str = ""
    depth: int | None = None
    topic: str = ""
    place: str = ""  # where in the file it stands
    is_feed: bool = False  # the file says so
    tags: tuple[str, ...] = ()
    watch: Watch | None = None


class InterestRecord(NamedTuple):
    """A visited or bookmarked page, or a post. It is mined for interests and not stored."""

    url: str
    text: str
    weight: int = 1


@dataclass
class Skips:
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add_older(self, total: int, most: int) -> None:
        if total > most:
            self.counts[f"older than the latest {most:,}"] += total - most

    def add(self, reason: str, example: str = "") -> None:
        self.counts[reason] += 1
        if example and len(self.examples[reason]) < MOST_EXAMPLES:
            self.examples[reason].append(clean(example)[:300])

    def name(self, what: str, where: str) -> None:
        """A setting that is not carried over. Each site is named, so that it can be seen to."""
        self.counts[what] += 1
        if len(self.examples[what]) < MOST_NAMED:
            self.examples[what].append(clean(where)[:300])


@dataclass
class FileContents:
    sites: list[SiteRow] = field(default_factory=list)
    records: list[InterestRecord] = field(default_factory=list)
    export: dict[str, Any] | None = None
    skips: Skips = field(default_factory=Skips)

    def add_site(self, row: SiteRow) -> None:
        """`row.url` is as typed."""
        if len(self.sites) >= MOST_SITES:
            raise BadInputError(f"It has more than {MOST_SITES:,} sites. Split it.")
        try:
            tags = tuple(filter(None, map(as_name, row.tags)))
            self.sites.append(
                row._replace(url=watched_url(row.url), name=clean(row.name)[:300], tags=tags)
            )
        except BadInputError as error:
            self.skips.add("not a web address", f"{row.place}: {error}")

    def add_page(self, url: object, title: object, weight: int = 1) -> None:
        """Skipped pages are only counted, never quoted, since they may be private."""
        if not isinstance(url, str) or not resolve(url):
            self.skips.add("not a web page")
        elif not (address := public_address(url)):
            self.skips.add("looks private, or is a search")
        else:
            words = public_words(title) if isinstance(title, str) else ""
            self.records.append(InterestRecord(address, words, weight))


@dataclass
class ImportReport:
    format: str
    added: Counter[str] = field(default_factory=Counter)  # by a noun in the plural
    already_had: Counter[str] = field(default_factory=Counter)
    skips: Skips = field(default_factory=Skips)

    def count(self, things: str, *, is_new: bool) -> None:
        (self.added if is_new else self.already_had)[things] += 1

    @property
    def has_suggestions(self) -> bool:
        return any(each.startswith("suggested") for each in self.added + self.already_had)

    def record(self) -> dict[str, Any]:
        return {
            "format": self.format,
            "added": dict(+self.added),
            "already_had": dict(+self.already_had),
            "skipped": [
                {"reason": reason, "count": count, "examples": self.skips.examples[reason]}
                for reason, count in self.skips.counts.most_common()
            ],
        }

    def totals(self) -> dict[str, str]:
        return {"Added": _listed(self.added), "Already had": _listed(self.already_had)}


def _listed(counts: Counter[str]) -> str:
    parts = [
        f"{count:,} {things.removesuffix('s') if count == 1 else things}"
        for things, count in (+counts).items()
    ]
    return ", ".join(parts) or "nothing"
