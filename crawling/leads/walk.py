"""Following one lead, a page at a time: open its form, fill it in, and turn the pages."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote_plus, urlencode, urlsplit

from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_lib.hashing import hash_of
from crawling.download.loader import PageLoader
from crawling.download.outcomes import LoadFailure
from crawling.download.scope import Scope
from crawling.leads.counts import announcement_of, records_on
from crawling.leads.html_forms import Form, Submission, forms_in, path_of
from crawling.leads.pagination import guessed_next, is_token, offered_next
from crawling.leads.planner import LeadPlan, LeadPosition
from crawling.leads.results import is_view, records_of
from crawling.leads.safety import judge, refuse_danger, search_button
from crawling.leads.wildcards import parse
from crawling.net.messages import FetchError, Response
from crawling.net.urlnorm import MAX_LENGTH, normalise
from search.documents import Document, Link
from search.news.noise import steady

MOST_PAGES = 1000  # of one combination
BARREN_RUN = 2
# How sites refuse the number of a page past the last.
_OUT_OF_RANGE = (400, 416, 422)


class FormGoneError(WorkFailedError):
    pass


class ResultPage(NamedTuple):
    # The same for all pages of one list. It opens in a browser, and its fragment keeps it apart
    # from the site's ordinary pages.
    address: str
    document: Document


class _Answer(NamedTuple):
    sent: Submission
    body: bytes = b""
    page: Document = Document()
    forms: tuple[Form, ...] = ()
    url: str = ""


class LeadWalk:
    """`place` changes only as a step returns, so it can be saved whenever the loop is paused."""

    def __init__(
        self,
        plan: LeadPlan,
        place: LeadPosition,
        loader: PageLoader,
        scope: Scope,
        *,
        entries: bool = True,
        matches: Callable[[Document], object] = lambda document: document.blocks,
    ) -> None:
        self.plan, self.place = plan, place
        self._loader, self._scope, self._entries, self._matches = loader, scope, entries, matches
        self._template = parse(plan.url, plan.parameters)
        self._form: Form | None = None
        self._form_page = Document()
        self._first: Submission | None = None

    @property
    def _words(self) -> str:
        return self.plan.words[self.place.rung]

    async def step(self) -> ResultPage | LoadFailure | None:
        """None for a page that is empty or seen before. After a failure the walk is over."""
        try:
            answer = await self._ask()
            return self._take(answer)
        except (WorkFailedError, BadInputError) as error:
            self.place.done = True
            wait = error.retry_after if isinstance(error, FetchError) else None
            return LoadFailure(str(error), isinstance(error, FormGoneError), retry_after=wait)

    async def _ask(self) -> _Answer:
        onward = self.place.onward and Submission(*self.place.onward)
        if onward and self._first:
            return await self._send(onward)
        # A token may be good for one use.
        if self.plan.form_page and (self._form is None or self._tokens(self._form)):
            await self._open()
        self._first = self._filled()
        answer = await self._send(self._first)
        if not onward:
            return answer
        # A new slice has a new session, which has now been told the query and given new tokens.
        forms = [*([self._form] if self._form else []), *answer.forms]
        fresh = {name: value for form in forms for name, value in self._tokens(form).items()}
        kept = [
            (f[0], fresh[f[0]]) for f in onward.fields if f[0] in fresh and "cursor" not in f[0]
        ]
        return await self._send(onward.with_values(kept))

    async def _open(self) -> None:
        answer = await self._send(Submission("GET", self.plan.form_page))
        url, fields = self._template.fill(words=self._words)
        names, path = {name for name, _ in fields}, path_of(normalise(url) or url)

        def fit(form: Form) -> tuple[int, bool, bool]:
            shared = names.intersection(control.name for control in form.controls)
            kind = judge(form, search_button(form)).kind
            return len(shared), kind == "search", kind != "forbidden"

        forms = [f for f in answer.forms if _target(f) == (self.plan.method, path)]
        if not forms:
            raise FormGoneError(f"{self.plan.form_page} has no form that leads to {path}.")
        self._form, self._form_page = max(forms, key=fit), answer.page
        verdict = judge(self._form, search_button(self._form))
        if verdict.kind == "forbidden" or not (verdict.kind == "search" or self.plan.approved):
            raise FormGoneError(f"The form was not submitted. {verdict.why}")

    def _filled(self) -> Submission:
        form, place = self._form, self.place
        choices = form.choices if form else {}
        url, fields = self._template.fill(place.combination, place.page, self._words, choices)
        # Judged without the topic's words, which may well include "delete" or "order".
        wordless = self._template.fill(place.combination, place.page, "", choices)
        refuse_danger(self.plan.method, *wordless, searches=self._template.has("topic"))
        return self._submission(url, fields)

    def _submission(self, url: str, fields: list[tuple[str, str]]) -> Submission:
        form = self._form
        if form is None:
            return Submission(self.plan.method, url, fields)
        submission = form.submitted_by(search_button(form)).with_values(fields)
        # The form's own address may hold a session's id.
        return submission if submission.method == "POST" else submission._replace(url=url)

    async def _send(self, sent: Submission) -> _Answer:
        if self._scope.locate(sent.url) is None:
            raise WorkFailedError(f"{sent.url} is on another site.")
        request = replace(sent.request(), may_redirect=lambda url: bool(self._scope.locate(url)))
        try:
            response = await self._loader.fetcher.fetch(request)
        except FetchError as error:
            if self._says_no_more(error.status):
                return _Answer(sent)
            raise
        response, page = await self._loader.read_whole(response)
        if isinstance(page, LoadFailure):
            if page.empty and not self._is_lone_request:
                return _Answer(sent)
            raise WorkFailedError(page.why)
        return _Answer(sent, response.body, page, _forms(response, page), response.url)

    def _says_no_more(self, status: int | None) -> bool:
        if status in _OUT_OF_RANGE:
            counted = self._template.has("open") and self.place.page > 0
            return self.place.guessed or counted
        return status in (404, 410) and not self._is_lone_request

    @property
    def _is_lone_request(self) -> bool:
        """For any other lead, "not found" only means that there are no more results."""
        return not (self._template.wildcards or self.place.page or self.plan.form_page)

    def _take(self, answer: _Answer) -> ResultPage | None:
        place, page, words = self.place, answer.page, self._words
        assert self._first is not None
        here = {path_of(url) for url in (answer.url, answer.sent.url, self._first.url)}
        names = {field[0] for field in self._first.fields} | _query(self._first.url).keys()
        views = [link for link in page.links if is_view(link, here, names, words)]
        document = records_of(
            page, self._form_page, set(views), words, link=self._link(answer.sent)
        )
        count = records_on(page, document, answer.forms)
        if not (self._entries or page.entries):
            # As the cards of a list, so that a new record and its page are told as one.
            cards = (each._replace(guid="") for each in document.items if each.guid == each.url)
            document = replace(document, items=tuple(cards))
        texts = sorted({steady(block.text) for block in document.blocks})
        signature = hash_of(*texts, *sorted({link.url for link in document.links}))
        repeated, empty = signature in place.seen, not (document.blocks or document.links)
        results = None if repeated or empty else ResultPage(self._address(), document)
        onward = None if repeated else self._onward(answer, views, empty=empty)
        if results:
            self._count(page, count)
        place.seen.append(signature)
        place.fruitful |= bool(document.links or self._matches(document))
        place.barren = 0 if results else place.barren + 1
        self._advance(onward)
        return results

    def _count(self, page: Document, records: int) -> None:
        place, (total, on_page) = self.place, announcement_of(page, self._form_page)
        place.read += on_page or records
        # The list may grow or shrink while it is read.
        place.announced = min(filter(None, (place.announced, total)), default=0)

    def _close_count(self) -> None:
        place = self.place
        if place.read < place.announced and not place.shortfall:
            place.shortfall = f"Only {place.read:,} of its {place.announced:,} results were read."
        place.read = place.announced = 0

    def _onward(self, answer: _Answer, views: list[Link], *, empty: bool) -> Submission | None:
        if self._template.has("range", "open"):
            return None
        number, sent = self.place.page + 1, answer.sent
        local = [link for link in views if self._scope.locate(link.url)]
        offered = offered_next(sent, number, local, answer.forms, answer.body)
        self.place.guessed = offered is None
        self.place.has_pager |= offered is not None
        # After a link or a button that paged, their absence means the end.
        if self.place.has_pager or empty or not sent.fields:
            return offered
        return guessed_next(sent, number, answer.page, answer.forms)

    def _advance(self, onward: Submission | None) -> None:
        place, template = self.place, self._template
        counting = template.has("open") and place.barren < BARREN_RUN
        if (onward or counting) and place.page + 1 < MOST_PAGES:
            place.page, place.onward = place.page + 1, onward
            return
        place.page, place.onward, place.barren = 0, None, 0
        place.guessed = place.has_pager = False
        place.combination += 1
        if template.has("open") or not template.has("range"):
            place.seen.clear()
        more = place.combination < template.combinations(self._form.choices if self._form else {})
        # The numbers of a range may be the pages of one list.
        if not (more and template.has("range")):
            self._close_count()
        if more:
            return
        place.done = place.fruitful or place.rung + 1 == len(self.plan.words)
        if not place.done:
            place.rung, place.combination = place.rung + 1, 0

    def _address(self) -> str:
        """The address of this list of results if a browser can open it, or else the form's."""
        place, choices = self.place, self._form.choices if self._form else {}
        at = (0, 0) if self._template.pages else (place.combination, place.page)
        combination, page = at if self._template.has("range", "open") else (place.combination, 0)
        url, fields = self._template.fill(combination, page, self._words, choices)
        if link := self._link(self._submission(url, fields)):
            return f"{link[: MAX_LENGTH - 10]}#results"
        home = self.plan.form_page or self._scope.folder
        label = f"{urlencode(fields)[:200]}~{hash_of(url, fields) % 16**6:06x}"
        return f"{home[: MAX_LENGTH - 220]}#{label}"

    def _link(self, sent: Submission) -> str:
        """The request as a link, or empty if it works only in our session."""
        link = normalise(sent.address) or ""
        query = _query(link)
        told = not self._words or self._words in unquote_plus(link, sent.charset)
        shareable = told and not any(is_token(name, query) for name in query)
        return link if shareable and self.plan.method == sent.method == "GET" else ""

    @staticmethod
    def _tokens(form: Form) -> dict[str, str]:
        hidden = form.hidden
        return {name: value for name, value in hidden.items() if is_token(name, hidden)}


def _target(form: Form) -> tuple[str, str]:
    submission = form.submitted_by(search_button(form))
    return submission.method, path_of(normalise(submission.url) or submission.url)


def _forms(response: Response, page: Document) -> tuple[Form, ...]:
    return tuple(forms_in(response)) if page.has_form else ()


def _query(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))
