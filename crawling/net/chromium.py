"""Finds the system's Chromium and starts it with no network access of its own."""

import asyncio
import logging
import os
import shutil
from contextlib import AsyncExitStack
from importlib.util import find_spec
from typing import TYPE_CHECKING

from django.conf import settings

from aigents_lib.errors import WorkFailedError

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright

logger = logging.getLogger(__name__)

TABS = 4  # twice what one site may use
HEAP_BYTES = 512 * 2**20

_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
FLAGS = (
    # What is not intercepted goes to a proxy that does not exist, and no name resolves.
    "--proxy-server=http://closed.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    # UDP would pass a proxy by. Headless and full builds spell the switch differently.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-pings",
    f"--js-flags=--max-old-space-size={HEAP_BYTES >> 20}",
)


class RenderingUnavailableError(WorkFailedError):
    """The fault is this machine's, not a site's."""


def what_is_missing() -> str:
    """What to install before pages can be rendered; empty if nothing."""
    steps = []
    if find_spec("playwright") is None:
        steps.append(
            "install the browser extra (in the checkout: .venv/bin/pip install '.[browser]')"
        )
    if _program() is None:
        steps.append(
            f"correct AIGENTS_CHROMIUM, since {settings.CHROMIUM} is no program"
            if settings.CHROMIUM
            else "install Chromium (apt-get install chromium) or name it in AIGENTS_CHROMIUM"
        )
    return f"To read pages that scripts draw, {' and '.join(steps)}." if steps else ""


class Chromium:
    """One browser for a loop's renderers. It runs from the first that joins until all have left."""

    def __init__(self) -> None:
        self.tabs = asyncio.Semaphore(TABS)
        self._users: set[object] = set()
        self._changing = asyncio.Lock()
        self._running = AsyncExitStack()
        self._browser: Browser | None = None

    async def join(self, user: object) -> "Browser":
        from playwright.async_api import async_playwright

        self._users.add(user)
        async with self._changing:
            if self._browser is None or not self._browser.is_connected():
                await self._running.aclose()
                playwright = await self._running.enter_async_context(async_playwright())
                self._browser = await self._running.enter_async_context(await launch(playwright))
            return self._browser

    async def leave(self, user: object) -> None:
        if user in self._users:
            self._users.remove(user)
            async with self._changing:
                if not self._users:
                    self._browser = None
                    await self._running.aclose()


async def launch(playwright: "Playwright") -> "Browser":
    from playwright.async_api import Error

    async def start(*, sandbox: bool) -> "Browser":
        return await playwright.chromium.launch(
            executable_path=_program(), args=FLAGS, chromium_sandbox=sandbox, timeout=60_000
        )

    try:
        try:
            return await start(sandbox=os.geteuid() != 0)
        except Error as error:
            if "sandbox" not in error.message.lower():
                raise
            logger.warning("Chromium's sandbox does not work on this machine; running without it.")
            return await start(sandbox=False)
    except Error as error:
        cause = error.message.partition("\n")[0]
        raise RenderingUnavailableError(f"{_program()} did not start: {cause}") from error


def _program() -> str | None:
    names = [settings.CHROMIUM] if settings.CHROMIUM else _PROGRAMS
    return next(filter(None, map(shutil.which, names)), None)
