"""Loading one address: a conditional request, a browser if it needs one, then its translation."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from aigents_lib.hashing import hash_bytes
from crawling.download.outcomes import LoadedPage, LoadFailure, StoredPage, is_unlisted
from crawling.download.page_kinds import DrawingMemory, PageKind, gains, unfinished_kind
from crawling.download.session import DownloadSession
from crawling.download.translator_pool import TranslatorLostError
from crawling.net.chromium import RenderingUnavailableError
from crawling.net.messages import Credentials, FetchError, Request, Response
from crawling.translators import TranslationError, is_heavy, sniff, translate
from crawling.translators.gates import changed_kind, detour, suspect
from crawling.translators.wall_wording import DENIED, MISSING, PAYWALL, SIGN_IN
from crawling.translators.walls import EMPTY_SHELL, wall
from search.documents import Document
from search.pages import RESTATED

_DEAD = (404, 410)
# The link is at fault, unless it once gave a page.
_MALFORMED = (400, 405, 414)
_DENIED = (401, 402, 403, 451)
_SITE_TROUBLE = ("address", "dns", "connect", "tls", "timeout", "busy", "step")
_NO_BROWSER = "Drawing it in a browser is switched off."


class Answer(NamedTuple):
    request: Request
    result: Response | FetchError


@dataclass(frozen=True)
class LoadOptions:
    """How one site's pages are read. The callables run on the event loop, away from the ORM."""

    known: Callable[[str], StoredPage | None] = lambda url: None
    render: bool = False
    # Whether a page lacks what is looked for, so that a script may still have to write it.
    lacks_matches: Callable[[Document], bool] = lambda document: False
    on_form: Callable[[Response], None] = lambda response: None
    refine: Callable[[Response, Document], Document] | None = None  # by the site's regions
    browser: bool = True  # whether one may be started at all
    drawing: DrawingMemory = field(default_factory=DrawingMemory)


class PageLoader:
    def __init__(self, session: DownloadSession[Any, Any], options: LoadOptions) -> None:
        self.fetcher = session.fetcher
        self._options = options
        self._session, self._browser = session, session.browser
        self.ahead: Answer | None = None  # it is used instead of asking again

    async def read(
        self,
        url: str,
        may_redirect: Callable[[str], bool] | None,
        *,
        defer: bool = False,
        as_feed_reader: bool = False,
    ) -> LoadedPage | LoadFailure:
        stored = self._readable(url)
        request = page_request(url, stored, as_feed_reader=as_feed_reader)
        request = replace(request, may_redirect=may_redirect)
        if self._options.render:
            request = replace(request, etag="", last_modified="")
        try:
            response = await self._fetch(request)
            if response.status == 304 and stored and not stored.is_same_as(response):
                response = await self.fetcher.fetch(replace(request, etag="", last_modified=""))
        except FetchError as error:
            # Sign-in and consent pages are often on another host, or closed to robots.
            if error.kind in ("off-site", "robots") and (why := detour(url, error.url or url)):
                return wall_failure(url, why, was_good=stored is not None)
            return _failure(error, was_good=stored is not None)
        if response.forbidden and response.status != 304:
            page = await self._translated(response)
            if isinstance(page, LoadFailure) or page.kind != "feed":
                why = f"The site's robots.txt forbids {url}, and it is no feed."
                return LoadFailure(why, refused=True)
        loaded = await self._understand(url, response, defer)
        if isinstance(loaded, LoadedPage) and response.borrowed_by:
            return replace(loaded, borrowed_by=response.borrowed_by)
        return loaded

    async def read_whole(
        self, response: Response, kind: str = ""
    ) -> tuple[Response, Document | LoadFailure]:
        """The page before its regions are applied, with the browser's response if it was drawn."""
        if self._options.render and "html" in response.content_type.lower():
            response, page = await self._drawn(response)
        elif isinstance(page := await self._translated(response, kind), LoadFailure):
            if page.shell:
                response, page = await self._drawn(response)
        elif unfinished := self._unfinished(response, page):
            async with self._browser.turn:
                if self._is_worth_drawing(response.url, unfinished):
                    response, page = await self._drawn_if_better(response, page, unfinished)
        return response, page

    async def _understand(
        self, url: str, response: Response, defer: bool
    ) -> LoadedPage | LoadFailure:
        stored, body = self._readable(response.url), response.body
        body_hash = stored.body_hash if stored and response.status == 304 else hash_bytes(body)
        loaded = LoadedPage(response.url, None, body_hash, response.etag, response.last_modified)
        is_html = "html" in response.content_type.lower()
        unlisted = is_unlisted(response)
        afresh = self._options.render and is_html
        asked = self._readable(url)
        # A redirect may end at a sign-in page that is stored as a page of its own.
        is_diverted = response.url != url and (
            asked not in (None, stored) or detour(url, response.url)
        )
        afresh = afresh or (bool(is_diverted) and response.status != 304)
        if stored and not afresh and (response.status == 304 or stored.is_same_as(response)):
            return loaded
        kind = sniff(body, response.url, response.content_type)
        if why := changed_kind(asked.kind if asked else "", kind):
            return wall_failure(url, why)
        needs_crawl = is_html and (self._options.render or self._options.refine)
        # A deferred document keeps no headers, so it would lose its noindex.
        if defer and not (needs_crawl or unlisted) and is_heavy(kind, body):
            return replace(loaded, deferred=response)
        translated, page = await self.read_whole(response, kind)
        if isinstance(page, LoadFailure):
            return page
        doubt = suspect(page, translated.body)
        if doubt and (why := doubt.after_redirect(url, response.url)):
            return wall_failure(url, why, was_good=asked is not None)
        if page.has_form:
            self._options.on_form(translated)
        if page.kind == "html" and (refine := self._options.refine):
            try:
                page = await self._session.on_thread(refine, translated, page)
            except TranslationError as error:
                return LoadFailure(str(error))
        if unlisted:
            page = replace(page, noindex=True)
        # What a page draws can change while its HTML does not.
        if translated is not response:
            return LoadedPage(response.url, page, 0, "", "", suspect=doubt)
        return replace(loaded, document=page, suspect=doubt)

    def _unfinished(self, response: Response, page: Document) -> PageKind | None:
        if not self._options.browser or self._browser.missing:
            return None
        kind = unfinished_kind(page, response.body, response.url)
        is_due = kind and self._is_worth_drawing(response.url, kind)
        return kind if is_due and self._options.lacks_matches(page) else None

    def _is_worth_drawing(self, url: str, kind: PageKind) -> bool:
        stored = self._readable(url)
        was_drawn = stored is not None and stored.body_hash in (0, RESTATED)
        return was_drawn or self._options.drawing.is_worth_drawing(kind)

    async def _drawn(self, response: Response) -> tuple[Response, Document | LoadFailure]:
        if missing := self._browser.missing if self._options.browser else _NO_BROWSER:
            what = "is to be drawn" if self._options.render else "is an empty shell, filled in"
            return response, LoadFailure(
                f"{response.url}: The page {what} by its scripts. {missing}"
            )
        try:
            drawn = await self._browser.draw(response)
        except FetchError as error:
            return response, replace(_failure(error, was_good=True), gone=False)
        except RenderingUnavailableError as error:
            return response, LoadFailure(str(error), sitewide=True)
        page = await self._translated(drawn)
        if isinstance(page, LoadFailure) and page.shell:
            page = LoadFailure(
                f"{response.url}: The page stayed empty even after its scripts had run."
            )
        return drawn, page

    async def _drawn_if_better(
        self, plain: Response, page: Document, kind: PageKind
    ) -> tuple[Response, Document]:
        drawn, better = await self._drawn(plain)
        if isinstance(better, LoadFailure):
            return replace(plain), page  # a copy counts as drawn, so the next crawl tries again
        gained = gains(page, better) or not self._options.lacks_matches(better)
        self._options.drawing.note(kind, plain.url, gained=gained)
        return (drawn, better) if gained else (plain, page)

    async def _fetch(self, request: Request) -> Response:
        ahead, self.ahead = self.ahead, None
        if ahead is None or ahead.request != request:
            return await self._session.fetch(request)
        if isinstance(ahead.result, FetchError):
            raise ahead.result
        return ahead.result

    async def _translated(self, response: Response, kind: str = "") -> Document | LoadFailure:
        kind = kind or sniff(response.body, response.url, response.content_type)
        if not is_heavy(kind, response.body):
            with suppress(TranslatorLostError):
                pool = self._session.network.translators
                return await pool.call(read_document, response, kind, False)
        return await self._session.on_thread(read_document, response, kind, True)

    def _readable(self, url: str) -> StoredPage | None:
        page = self._options.known(url)
        return page if page and page.readable else None


def page_request(url: str, stored: StoredPage | None, *, as_feed_reader: bool) -> Request:
    """The request for a page, if it has changed since its readable copy."""
    return Request(
        url,
        etag=stored.etag if stored else "",
        last_modified=stored.last_modified if stored else "",
        as_feed_reader=as_feed_reader and (stored is None or stored.kind == "feed"),
        waits_for_room=True,
    )


def is_refusal(error: FetchError) -> bool:
    """Whether the site will not give the page to just anyone, or no longer has it."""
    return error.kind == "robots" or error.status in (*_DEAD, *_DENIED)


def read_document(
    response: Response, kind: str = "", capped: bool | None = None
) -> Document | LoadFailure:
    """A bot check, a sign-in wall or an empty shell counts as a failure."""
    try:
        document = translate(
            response.body, response.url, response.content_type, kind=kind, capped=capped
        )
    except TranslationError as error:
        return LoadFailure(str(error))
    if why := wall(document, response.body):
        failure = wall_failure(response.url, why)
        return failure if document.blocks else replace(failure, empty=True)
    return document


def wall_failure(url: str, why: str, *, was_good: bool = True) -> LoadFailure:
    is_closed = why in (SIGN_IN, PAYWALL)
    return LoadFailure(
        f"{url}: {why}",
        for_members=is_closed and not was_good,
        empty=why == MISSING,
        shell=why == EMPTY_SHELL,
        refused=is_closed or why in (DENIED, MISSING),
    )


def fetch_page(url: str, credentials: Credentials | None, options: LoadOptions) -> Response:
    """The page as a crawl would see it: drawn, if that is asked for or it is an empty shell."""
    with DownloadSession[None, None](credentials) as session:
        fetched = session.wait_for(session.fetch(Request(url)))
        loader = PageLoader(session, options)
        return session.wait_for(loader.read_whole(fetched))[0]


def _failure(error: FetchError, *, was_good: bool) -> LoadFailure:
    status = error.status or 0
    malformed = status in _MALFORMED and not was_good
    return LoadFailure(
        str(error),
        gone=error.kind in ("robots", "off-site") or status in _DEAD or malformed,
        sitewide=error.kind in _SITE_TROUBLE or status >= 500,
        retry_after=error.retry_after if error.kind == "busy" else None,
        refused=is_refusal(error),
        forbidden=error.kind == "robots",
        for_members=status == 401 and not was_good,
    )
