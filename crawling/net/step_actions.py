"""Takes one step on a page: finds its target as a person would name it, and acts on it."""

import asyncio
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from crawling.net.browser import settle
from crawling.net.step_relay import StepRelay
from crawling.net.steps import DEFAULT_LOADS, MOST_WAIT_SECONDS, ListEnd, Step
from crawling.net.urlnorm import origin_of, resolve

if TYPE_CHECKING:
    from playwright.async_api import Locator, Page

FIND_SECONDS = 10.0
_OPTIONAL_SECONDS = 1.0
_RETURN_SECONDS = 2.0  # for a "load more" button that hides while it works
_POLL_SECONDS = 0.25
# Less is a counter or a clock.
_LEAST_GROWTH = 20

_FIELDS = "input, textarea, select, [contenteditable]"
_TEXT = "document.body?.innerText ?? ''"
_TO_THE_END = """() => {
  for (const box of [...document.querySelectorAll("body *"), document.scrollingElement])
    if (box && box.scrollHeight > box.clientHeight + 50) box.scrollTop = box.scrollHeight;
}"""


class StepFailedError(Exception):
    """Its text is the cause, as a sentence."""


class StepActions:
    """Secrets are typed only into `origin`. `ends` are the last check's, and are updated."""

    def __init__(
        self, page: "Page", relay: StepRelay, origin: str, most_loads: int, ends: dict[int, ListEnd]
    ) -> None:
        self._ends = ends
        self.cut_at = 0  # the loads after which the last step stopped, if there was more
        self._page, self._relay, self._origin, self._most_loads = page, relay, origin, most_loads

    async def take(self, step: Step, at: int) -> str:
        """A few words on how it went."""
        self.cut_at = 0
        self._relay.expect_data()
        target = None
        if step.target and step.action != "open":
            target = await self._find(step)
            if target is None and step.optional:
                return "Skipped: it is not on the page"
            if target is None:
                raise StepFailedError("Nothing on the page has that text, label or selector.")
        if step.action == "more":
            return await self._load_all(target, int(step.value or DEFAULT_LOADS), at)
        await (self._act_on(target, step) if target else self._act(step))
        await self.rest()
        return "Done"

    async def rest(self) -> None:
        await settle(self._page, self._relay)
        if fault := self._relay.fault:
            raise StepFailedError(str(fault))

    async def still_asks(self, step: Step) -> bool:
        """Whether the password field of a step is still shown."""
        passwords = self._page.locator("input[type=password]")
        shown = await _first_shown([each.and_(passwords) for each in self._candidates(step)])
        return shown is not None

    async def _act(self, step: Step) -> None:
        if step.action == "wait":
            await asyncio.sleep(float(step.value))
        elif step.action == "scroll":
            await self._page.evaluate(_TO_THE_END)
        else:
            url = resolve(step.target, self._page.url)
            await self._page.evaluate("url => { location.href = url }", url)

    async def _act_on(self, target: "Locator", step: Step) -> None:
        if step.action == "click":
            await target.click(no_wait_after=True)
        elif step.action == "scroll":
            await target.scroll_into_view_if_needed()
        elif step.action == "choose":
            await _choose(target, step.value)
        elif step.action == "secret":
            await self._type_secret(target, step.value)
        elif step.action == "fill":
            if (await target.get_attribute("type") or "").lower() == "password":
                raise StepFailedError("It is a password field. Use “Fill in a password”.")
            await target.fill(step.value)

    async def _type_secret(self, target: "Locator", secret: str) -> None:
        if not secret:
            raise StepFailedError("Its password is not stored. Enter it on the Steps tab.")
        self._relay.secrets.add(secret)
        # A handle dies with its document, so the field cannot change after this check.
        field = await target.element_handle()
        frame = await field.owner_frame()
        if (origin := origin_of(frame.url) if frame else "") != self._origin:
            raise StepFailedError(
                f"The field is on {origin or 'another site'}, "
                f"and a password is typed only into {self._origin}."
            )
        await field.fill(secret)

    async def _load_all(self, button: "Locator | None", limit: int, at: int) -> str:
        limit, loads, stalled = min(limit, self._most_loads), 0, False
        expected = self._ends[at].loads if at in self._ends else 0
        self._relay.needs_all_data = True
        text = await self._page.evaluate(_TEXT)
        while button is None or await _is_offered(button, patiently=loads < expected):
            if loads == limit:
                self.cut_at = limit
                break
            self._relay.expect_data()
            await (button.click(no_wait_after=True) if button else self._page.evaluate(_TO_THE_END))
            await self.rest()
            before, text = text, await self._page.evaluate(_TEXT)
            # A button promises more, which a timer may bring late.
            for _ in range(int(FIND_SECONDS / _POLL_SECONDS) if button or loads < expected else 0):
                if _has_grown(before, text):
                    break
                await asyncio.sleep(_POLL_SECONDS)
                text = await self._page.evaluate(_TEXT)
            if _is_replaced(before, text) or (button and _is_renumbered(before, text)):
                raise StepFailedError(
                    "It replaces the list instead of adding to it. "
                    "Links to further pages are followed without a step."
                )
            if not _has_grown(before, text):
                stalled = button is None or await _is_offered(button, patiently=False)
                break
            loads += 1
        self._relay.needs_all_data = False
        self._note_end(at, ListEnd(loads, text.count("\n"), stalled))
        times = "once" if loads == 1 else f"{loads} times"
        return f"Loaded more {times}, {'and stopped there' if self.cut_at else 'to the end'}"

    def _note_end(self, at: int, end: ListEnd) -> None:
        """A list that is cut short must not replace the last good copy."""
        self._ends[at] = self._ends[at].after(end) if at in self._ends else end
        if self._ends[at].doubts:
            raise StepFailedError(
                "Nothing more came, though the list did not end like this before. "
                "If further checks stop at the same place, that is taken as its end."
            )

    async def _find(self, step: Step) -> "Locator | None":
        seconds = _OPTIONAL_SECONDS if step.optional else FIND_SECONDS
        if step.action == "wait":
            seconds = float(step.value or MOST_WAIT_SECONDS)
        # Polls are counted, since the crawler stops the loop while it parses and writes.
        for _ in range(int(seconds / _POLL_SECONDS) + 1):
            if found := await _first_shown(self._candidates(step)):
                return found
            await asyncio.sleep(_POLL_SECONDS)
        return None

    def _candidates(self, step: Step) -> list["Locator"]:
        """The closest reading first. A selector is last, as "Menu" and "Search" are also tags."""
        page, name = self._page, step.target
        if step.action in ("fill", "secret", "choose"):
            named = [
                find(name, exact=exact).and_(page.locator(_FIELDS))
                for exact in (True, False)
                for find in (page.get_by_label, page.get_by_placeholder)
            ]
        elif step.action in ("click", "more"):
            whole = re.compile(rf"^\s*{re.escape(name)}\s*$", re.IGNORECASE)
            named = [
                page.get_by_role("button", name=name, exact=True),
                page.get_by_role("link", name=name, exact=True),
                page.get_by_label(name, exact=True),
                page.get_by_role("button", name=name),
                page.get_by_text(whole),
            ]
        else:
            named = [page.get_by_text(name), page.get_by_label(name)]
        return [*named, page.locator(f"css={name}")]


async def _first_shown(candidates: list["Locator"]) -> "Locator | None":
    from playwright.async_api import Error

    for candidate in candidates:
        shown = candidate.locator("visible=true")
        # Most texts are no valid selector, and the page may be between two documents.
        with suppress(Error):
            if await shown.count():
                return shown.first
    return None


async def _is_offered(button: "Locator", *, patiently: bool) -> bool:
    for _ in range(int((FIND_SECONDS if patiently else _RETURN_SECONDS) / _POLL_SECONDS)):
        if await button.count() and await button.is_enabled():
            return True
        await asyncio.sleep(_POLL_SECONDS)
    return False


async def _choose(field: "Locator", wanted: str) -> None:
    options = await field.evaluate("list => [...list.options ?? []].map(o => [o.label, o.value])")
    if not options:
        raise StepFailedError("It is no plain list. Open it with one click, and pick with another.")
    for part in (0, 1):
        for index, option in enumerate(options):
            if option[part].strip().casefold() == wanted.casefold():
                await field.select_option(index=index)
                return
    offered = ", ".join(f"“{label[:40]}”" for label, _ in options[:8] if label.isprintable())
    raise StepFailedError(f"It has no such option. Its first are {offered}.")


def _has_grown(before: str, after: str) -> bool:
    return after.count("\n") > before.count("\n") or len(after) >= len(before) + _LEAST_GROWTH


def _is_renumbered(before: str, after: str) -> bool:
    """Rows that differ only in their numbers have taken the place of others."""
    lost = set(before.splitlines()).difference(after.splitlines())
    return len(lost) > 3 and not _has_grown(before, after)


def _is_replaced(before: str, after: str) -> bool:
    old, new = (set(re.sub(r"\d", "", text).splitlines()) for text in (before, after))
    return len(old - new) > max(3, len(new - old) // 2)
