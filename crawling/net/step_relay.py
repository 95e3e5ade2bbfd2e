"""The relay of a tab in which steps are taken: forms are sent, and scripts share the cookies."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlsplit

from crawling.net.fetcher import Fetcher
from crawling.net.messages import FetchError, Response
from crawling.net.relay import PartCache, Relay
from crawling.net.urlnorm import normalise, origin_of

if TYPE_CHECKING:
    from playwright.async_api import Request as BrowserRequest
    from playwright.async_api import Route


class StepRelay(Relay):
    """The tab never leaves the origin of its first page."""

    def __init__(self, fetcher: Fetcher, document: Response, parts: PartCache) -> None:
        super().__init__(fetcher, document, parts)
        self.needs_all_data = False  # a refused request would leave a list cut short
        self.secrets: set[str] = set()  # those typed so far
        self._redirected: Response | None = None
        self._seen = fetcher.cookies(document.url)
        self._given = dict(self._seen)

    @property
    def busy(self) -> bool:
        return super().busy or self._redirected is not None

    @property
    def fault(self) -> FetchError | None:
        return self._fault

    def expect_data(self) -> None:
        """What the next step asks for is worth waiting for, though other data has come."""
        self._has_data = False

    async def take_cookies(self) -> None:
        """Give the fetcher those that scripts have set or removed."""
        url = self.document.url
        cookies = {each["name"]: each["value"] for each in await self._page.context.cookies(url)}
        lines = [f"{n}={v}; Path=/" for n, v in cookies.items() if self._seen.get(n) != v]
        lines += [f"{name}=; Path=/; Max-Age=0" for name in self._seen.keys() - cookies.keys()]
        self._seen = cookies
        self._fetcher.set_cookies(url, lines)
        self._given = self._fetcher.cookies(url) if lines else self._given

    async def _give_cookies(self, url: str) -> None:
        from playwright.async_api import Error

        for name, value in self._fetcher.cookies(url).items():
            if self._given.get(name) != value:
                cookie = {"name": name, "value": value, "url": f"{self._origin}/"}
                with suppress(Error):
                    await self._page.context.add_cookies([cookie])  # type: ignore[list-item]
                    self._given[name] = self._seen[name] = value

    def _wanted(self, asked: "BrowserRequest") -> bool:
        if asked.frame != self._page.main_frame or asked.resource_type != "document":
            return super()._wanted(asked)
        if (origin := origin_of(asked.url)) != self._origin:
            why = f"It leads off the site, to {origin or 'no web address'}."
            self._fault = self._fault or FetchError(why, "off-site")
        if any(value in self.secrets for _, value in parse_qsl(urlsplit(asked.url).query)):
            # The page's links may repeat its address, and links are stored.
            why = "It would put the secret into an address. Sign in with cookies instead."
            self._fault = self._fault or FetchError(why)
            return False
        return origin == self._origin and self._may_reach(asked.url)

    async def _fetch(self, asked: "BrowserRequest") -> Response:
        is_document = asked.resource_type == "document"
        if is_document and (ready := self._redirected):
            self._redirected = None
            if normalise(asked.url) == ready.url:
                self.requests += 1
                return ready
        if origin_of(asked.url) != self._origin:
            return await super()._fetch(asked)
        await self.take_cookies()
        response = await super()._fetch(asked)
        await self._give_cookies(response.url if is_document else self.document.url)
        return response

    def _spoils_page(self, asked: "BrowserRequest", error: FetchError) -> bool:
        is_data = asked.resource_type in ("xhr", "fetch") and origin_of(asked.url) == self._origin
        # Some lists end with a 404.
        if self.needs_all_data and is_data and error.status not in (404, 410):
            return True
        return super()._spoils_page(asked, error)

    async def _fulfil(self, route: "Route", response: Response) -> None:
        asked = route.request
        if asked.resource_type != "document" or normalise(asked.url) == response.url:
            await super()._fulfil(route, response)
            return
        # The fetcher followed a redirect. The tab must follow too, or relative links would break.
        self._redirected = response
        address = json.dumps(response.url).replace("<", "\\u003c")
        body = f"<script>location.replace({address})</script>"
        await route.fulfill(content_type="text/html", body=body)
