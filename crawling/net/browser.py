"""Draws a page in Chromium, for sites whose text is written by scripts."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from crawling.net.chromium import Chromium, RenderingUnavailableError, what_is_missing
from crawling.net.client import USER_AGENT
from crawling.net.failures import failure, spelled_size
from crawling.net.fetcher import Fetcher
from crawling.net.messages import MAX_BYTES, Response
from crawling.net.relay import PartCache, Relay
from crawling.net.urlnorm import origin_of

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Page

TABS = 2
MAX_SECONDS = 45.0
# A page that never comes to rest, such as a ticker, is taken as it is after this long.
SETTLE_SECONDS = 10.0
POLL_SECONDS = 0.1
QUIET_POLLS = 4
BLANK_CHARACTERS = 100

_HTML_STARTS = (b"<!doctype html", b"<html")

# Runs before the page's own scripts. Short timers are counted, as a page often waits on one
# before it draws; a timer set by a timer is not, or a clock would never let the page rest.
_PREPARE = """(() => {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"])
    delete window[name];
  const {setTimeout: set, clearTimeout: clear} = window, timers = new Set();
  let inTimer = false;
  window.setTimeout = (run, delay, ...rest) => {
    if (inTimer || typeof run !== "function" || delay > 3000) return set(run, delay, ...rest);
    const id = set(() => {
      timers.delete(id);
      inTimer = true;
      try { run.apply(window, rest); } finally { inTimer = false; }
    }, delay);
    timers.add(id);
    return id;
  };
  window.clearTimeout = id => { timers.delete(id); clear(id); };
  Object.defineProperty(window, "aigentsTimers", {get: () => timers.size});
})()"""
_RESTORE = """(origin, stored) => {
  if (location.origin !== origin) return;
  for (const [kind, entries] of Object.entries(stored))
    for (const [key, value] of Object.entries(entries))
      if (window[kind].getItem(key) === null) window[kind].setItem(key, value);
}"""
# Digits are left out of the measure, so that a counter or a clock is not taken for drawing.
_STATE = """() => document.readyState === "complete" && !window.aigentsTimers
  ? (document.documentElement?.textContent ?? "").replace(/\\d/g, "").length : null"""
# What web components show is in shadow trees, which outerHTML leaves out.
_SERIALISE = """limit => {
  const inert = document.implementation.createHTMLDocument();
  const copy = node => {
    if (node.localName === "noscript") return inert.createTextNode("");
    const clone = inert.importNode(node, false);
    const slotted = node.assignedNodes?.() ?? [];
    for (const child of slotted.length ? slotted : (node.shadowRoot ?? node).childNodes)
      clone.appendChild(copy(child));
    return clone;
  };
  const html = copy(document.documentElement).outerHTML;
  return html.length > limit ? null : html;
}"""


class Renderer:
    """Draws one fetcher's pages. Each page gets a fresh profile."""

    def __init__(self, fetcher: Fetcher, chromium: Chromium | None = None) -> None:
        self._fetcher = fetcher
        self.parts = PartCache()
        # By origin, the web storage that a site's steps have left, with which each page begins.
        self.storage: dict[str, dict[str, dict[str, str]]] = {}
        self._tabs = asyncio.Semaphore(TABS)
        self._chromium = chromium or Chromium()

    async def __aenter__(self) -> Self:
        if missing := what_is_missing():
            raise RenderingUnavailableError(missing)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._chromium.leave(self)

    async def render(self, response: Response) -> Response:
        """The page as drawn; what is not HTML comes back as it is. Raises FetchError.

        The result has no validators: what a page draws can change while its HTML does not.
        """
        from playwright.async_api import Error

        if response.after_steps or not is_html(response):
            return response
        relay = Relay(self._fetcher, response, self.parts)
        try:
            async with self.tab(relay) as page, asyncio.timeout(MAX_SECONDS):
                await settle(page, relay)
                html = await serialise(page, relay)
        except TimeoutError:
            cause = f"its scripts did not finish drawing it in {MAX_SECONDS:g} s."
            raise failure(response.url, "timeout", cause) from None
        except Error as error:
            raise failure(response.url, "protocol", "the browser failed on it.") from error
        return as_drawn(relay.document, html)

    @asynccontextmanager
    async def tab(self, relay: Relay) -> AsyncIterator["Page"]:
        """One that has begun to load the relay's document."""
        async with self._tabs, self._chromium.tabs:
            browser = await self._chromium.join(self)
            context = await browser.new_context(
                user_agent=USER_AGENT, service_workers="block", accept_downloads=False
            )
            try:
                async with asyncio.timeout(MAX_SECONDS):
                    page = await self._open(context, relay)
                yield page
            finally:
                await relay.close()
                await context.close()

    async def _open(self, context: "BrowserContext", relay: Relay) -> "Page":
        from playwright.async_api import Error

        url = relay.document.url
        origin = origin_of(url)
        for name, value in self._fetcher.cookies(url).items():
            with suppress(Error):
                await context.add_cookies([{"name": name, "value": value, "url": f"{origin}/"}])
        if stored := self.storage.get(origin):
            await context.add_init_script(f"({_RESTORE})(...{json.dumps([origin, stored])})")
        await context.add_init_script(_PREPARE)
        page = await context.new_page()
        await relay.attach(page)
        await page.goto(url, wait_until="commit", timeout=0)
        return page


async def serialise(page: "Page", relay: Relay) -> str:
    """Raises FetchError if the page lacks its data or is too large."""
    shown = await page.evaluate("document.body?.innerText.length ?? 0")
    relay.raise_if_incomplete(blank=shown < BLANK_CHARACTERS)
    html: str | None = await page.evaluate(_SERIALISE, MAX_BYTES)
    if html is None:
        cause = f"it is larger than {spelled_size(MAX_BYTES)} when drawn."
        raise failure(relay.document.url, "too-large", cause)
    return html


def as_drawn(document: Response, html: str) -> Response:
    body, kind = html.encode(errors="replace"), "text/html; charset=utf-8"
    return replace(document, body=body, content_type=kind, etag="", last_modified="")


async def settle(page: "Page", relay: Relay) -> None:
    """Until nothing is being fetched, no short timer is set, and the text has stopped changing."""
    from playwright.async_api import Error

    last, quiet, polls = None, 0, 0
    while quiet < QUIET_POLLS:
        await asyncio.sleep(POLL_SECONDS)
        polls += 1
        try:
            state = await page.evaluate(_STATE)
        except Error as error:
            if "navigat" not in error.message:
                raise
            state = None
        if polls * POLL_SECONDS >= SETTLE_SECONDS and not relay.awaits_essentials:
            return
        resting = state is not None and not relay.busy and (state, relay.requests) == last
        last, quiet = (state, relay.requests), quiet + 1 if resting else 0


def is_html(response: Response) -> bool:
    if response.status == 304 or not response.body:
        return False
    kind = response.content_type.lower()
    return "html" in kind if kind else response.body.lstrip()[:14].lower().startswith(_HTML_STARTS)
