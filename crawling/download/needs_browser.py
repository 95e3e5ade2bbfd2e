"""Falling back on a browser when a site's settings ask for one, or scripts must fill a page in."""

import asyncio
from functools import cached_property

from crawling.net.browser import TABS, Renderer
from crawling.net.chromium import Chromium, what_is_missing
from crawling.net.fetcher import Fetcher
from crawling.net.messages import Response


class BrowserFallback:
    """Starts Chromium for the first page that needs it."""

    def __init__(self, fetcher: Fetcher, chromium: Chromium) -> None:
        self.renderer = Renderer(fetcher, chromium)
        # Pages that only may need drawing wait here, and so learn from those before them.
        self.turn = asyncio.Semaphore(TABS)

    @cached_property
    def missing(self) -> str:
        return what_is_missing()

    async def draw(self, response: Response) -> Response:
        return await self.renderer.render(response)

    async def close(self) -> None:
        await self.renderer.__aexit__()
