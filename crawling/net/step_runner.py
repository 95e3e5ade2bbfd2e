"""Takes a site's steps once for a fetcher, which then has the session that they made."""

import asyncio
import html
import re
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, quote_plus

from crawling.net.browser import Renderer, as_drawn, is_html, serialise
from crawling.net.chromium import RenderingUnavailableError, what_is_missing
from crawling.net.fetcher import Fetcher
from crawling.net.messages import Credentials, FetchError, Request, Response
from crawling.net.step_actions import FIND_SECONDS, StepActions, StepFailedError
from crawling.net.step_relay import StepRelay
from crawling.net.steps import MOST_LOADS, ListEnd, StepOutcome
from crawling.net.urlnorm import normalise, origin_of, resolve

if TYPE_CHECKING:
    from playwright.async_api import Page

MAX_SECONDS = 600.0
_PICTURE_SECONDS = 20.0
_MOST_STORED = 2**20

_STORAGE = """limit => {
  const kept = {localStorage: {...localStorage}, sessionStorage: {...sessionStorage}};
  return JSON.stringify(kept).length > limit ? {} : kept;
}"""
# The page is stored under the site's address, wherever the steps have led.
_SET_BASE = """() => {
  const base = document.createElement("base");
  base.href = document.baseURI.split(/[?#]/)[0];
  document.head?.prepend(base);
}"""
_BLANK = """(fields, places) => places.forEach(at => {
  fields[at].defaultValue = fields[at].value = "••••••••";
})"""
_QUERY = re.compile(r"(https?://[^\s?]+)\?\S*?(?=[.,:]?(?:\s|$))")


class StepRunner:
    """A `trial` always takes a picture."""

    def __init__(self, fetcher: Fetcher, renderer: Renderer, credentials: Credentials) -> None:
        self.outcome: StepOutcome | None = None
        self.ends: dict[int, ListEnd] = {}  # by the place of each step that loads more
        self.seconds, self.most_loads, self.trial = MAX_SECONDS, MOST_LOADS, False
        self._fetcher, self._renderer, self._credentials = fetcher, renderer, credentials
        self._steps = credentials.steps
        self._secrets = [s.value for s in self._steps if s.action == "secret" and s.value]
        self._turn = asyncio.Lock()
        self._result: Response | FetchError | None = None
        self._origin = ""  # of the session, once there is one

    async def fetch(self, request: Request) -> Response:
        """The start page is as the steps leave it. Any other is fetched after them."""
        is_start = request.url in self._credentials.entrances
        async with self._turn:
            if is_start and isinstance(self._result, FetchError) and self._result.kind != "step":
                self._result = None  # the other entrance may answer
            if self._result is None and (is_start or not self._origin):
                try:
                    url = request.url if is_start else self._credentials.entrances[0]
                    self._result = await self._run(url)
                except FetchError as error:
                    self._result = error
        if isinstance(self._result, FetchError):
            raise self._result
        return self._result if is_start and self._result else await self._fetcher.fetch(request)

    def dump(self) -> dict[str, Any] | None:
        """The session as it is now. It is a secret."""
        if not self._origin:
            return None
        cookies = self._fetcher.cookie_lines(self._origin)
        return {"origin": self._origin, "cookies": cookies, "storage": self._renderer.storage}

    async def restore(self, session: dict[str, Any]) -> None:
        self._origin, self._renderer.storage = session["origin"], session["storage"]
        self._fetcher.set_cookies(self._origin, session["cookies"])

    async def _run(self, url: str) -> Response:
        from_elsewhere = self._steps[0].action == "open"
        if missing := what_is_missing():
            raise FetchError(f"The site's steps need a browser. {missing}", "step", url)
        from playwright.async_api import Error

        asked = (resolve(self._steps[0].target, url) or url) if from_elsewhere else url
        first = await self._fetcher.fetch(Request(asked))
        relay = StepRelay(self._fetcher, first, self._renderer.parts)
        outcome = StepOutcome(["Done"] if from_elsewhere else [])
        try:
            async with self._renderer.tab(relay) as page:
                drawn = await self._attempt(page, relay, outcome)
                if self.trial or outcome.error:
                    outcome.picture = await self._picture(page)
        except RenderingUnavailableError as error:
            outcome.error = str(error)
        except (Error, TimeoutError):
            outcome.error = outcome.error or "The browser failed on the site's steps."
        self.outcome = outcome
        if outcome.error or drawn is None:
            # Raised out here, without a cause: Playwright's errors quote what was typed.
            raise FetchError(outcome.error, "step", url)
        self._origin = origin_of(first.url)
        if from_elsewhere:
            return replace(drawn, url=url, borrowed_by="")
        if relay.document.url == first.url:
            return replace(drawn, url=first.url, borrowed_by=first.borrowed_by)
        # The redirect was to a gate, which the steps have passed.
        home = url if self._origin == origin_of(url) else url.replace(origin_of(url), self._origin)
        return replace(drawn, url=normalise(home) or url, borrowed_by="")

    async def _attempt(
        self, page: "Page", relay: StepRelay, outcome: StepOutcome
    ) -> Response | None:
        from playwright.async_api import Error
        from playwright.async_api import TimeoutError as NoReactionError

        page.set_default_timeout(FIND_SECONDS * 2000)
        try:
            async with asyncio.timeout(self.seconds):
                await self._take_all(page, relay, outcome)
                return await self._read(page, relay)
        except (StepFailedError, FetchError) as error:
            cause = str(error)
        except TimeoutError:
            cause = f"The steps took more than {self.seconds:g} s."
        except NoReactionError:
            cause = "It is on the page, but is covered or switched off."
        except Error:
            cause = "The browser could not do that with it."
        at = min(len(outcome.results), len(self._steps) - 1)
        del outcome.results[at:]
        outcome.error = f"Step {at + 1} ({self._steps[at]}) failed. {self._discreet(cause)}"
        return None

    async def _take_all(self, page: "Page", relay: StepRelay, outcome: StepOutcome) -> None:
        actions = StepActions(page, relay, self._credentials.origin, self.most_loads, self.ends)
        await actions.rest()
        for step in self._steps[len(outcome.results) :]:
            outcome.results.append(await actions.take(step, len(outcome.results)))
            if actions.cut_at:
                outcome.notice = (
                    f"Step {len(outcome.results)} ({step}) stopped at its limit of "
                    f"{actions.cut_at}, so the list may go on."
                )
        for at, step in enumerate(self._steps):
            if step.action == "secret" and await actions.still_asks(step):
                del outcome.results[at:]
                raise StepFailedError(
                    "The page still asks for it after the last step. Is it right?"
                )

    async def _read(self, page: "Page", relay: StepRelay) -> Response:
        await relay.take_cookies()
        stored = await page.evaluate(_STORAGE, _MOST_STORED)
        self._renderer.storage = {origin_of(relay.document.url): stored}
        if not is_html(relay.document):
            return replace(relay.document, etag="", last_modified="")
        await self._hide_secrets(page)
        await page.evaluate(_SET_BASE)
        return replace(as_drawn(relay.document, await serialise(page, relay)), after_steps=True)

    async def _picture(self, page: "Page") -> bytes:
        from playwright.async_api import Error

        with suppress(Error, TimeoutError):
            async with asyncio.timeout(_PICTURE_SECONDS):
                await self._hide_secrets(page)
                echoes = [page.get_by_text(secret) for secret in self._hidden_on(page)]
                return await page.screenshot(type="jpeg", quality=70, mask=echoes)
        return b""

    def _hidden_on(self, page: "Page") -> list[str]:
        return self._secrets if origin_of(page.url) == self._credentials.origin else []

    async def _hide_secrets(self, page: "Page") -> None:
        if secrets := self._hidden_on(page):
            fields = page.locator("input, textarea")
            values = await fields.evaluate_all("fields => fields.map(field => field.value)")
            await fields.evaluate_all(_BLANK, [at for at, v in enumerate(values) if v in secrets])

    def _discreet(self, text: str) -> str:
        """A form may put what was typed into an address."""
        text = _QUERY.sub(r"\1", text)
        for secret in self._secrets:
            for spelling in (secret, quote(secret), quote_plus(secret), html.escape(secret)):
                text = text.replace(spelling, "…")
        return text
