"""Every route, walked by one user with another's objects."""

import itertools
import re
from copy import deepcopy

import pytest
from django.test import Client
from django.urls import resolve

from aigents_site.accounts.tokens import new_token
from tests.support.belongings import COMMON_SITE, belongings
from tests.support.routes import (
    API_WITH_IDS,
    EXPORTS,
    FOR_THE_OPERATOR,
    FRAME,
    PAGES_WITH_IDS,
    READER,
    WITHOUT_THE_SECRET,
    plain_paths,
    routes,
    rows,
    under,
    undone,
)
from tests.support.stored import stored_site

THEIR_WORD = "zanzibar"
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]


OPEN_TO_STRANGERS = {
    *under("/", "sign-in/ reset-password/ health health/ api/v1/schema/ api/v1/docs/"),
    *under("/", "manifest.webmanifest service-worker.js"),
}
OTHER_REFUSALS = {
    **dict.fromkeys(FOR_THE_OPERATOR, 403),
    "/set-password/{user}/wrong/": 410,
    # Either side may have ended it already, so an unknown link is no error.
    "/people/{trust}/end/": 302,
}
# Ids that travel in a query or a body.
FILTERS = "site={site}&topic={topic}&host={key}&seed=topic:{topic}&s=feed/{topic}&i={finding}"
FILTERS += "&tag={tag}"


def kinds_in(template):
    return re.findall(r"{(\w+)}", template)


def body(template, ids):
    return {"topic": ids["fingerprint"]} if template.endswith("paths/forget/") else None


class Visitor:
    """Signed in to the pages, the API and the reader API at once, or to none."""

    def __init__(self, user=None):
        self.client = Client(raise_request_exception=False)
        self.key = user and new_token(user, "Walk")
        if user:
            self.client.force_login(user)

    def __call__(self, method, path, fields=None):
        scheme = "GoogleLogin auth=" if "/reader/" in path else "Token "
        headers = {"Authorization": scheme + self.key} if self.key else {}
        if method == "POST" and not path.startswith("/api/v1/"):
            response = self.client.post(path, fields or {}, headers=headers)
        else:
            send = getattr(self.client, method.lower())
            json = {} if method == "GET" else {"content_type": "application/json"}
            response = send(path, fields or {}, headers=headers, **json)
        text = response.getvalue().decode(errors="replace") + response.get("Location", "")
        return response.status_code, text.lower()


@pytest.fixture
def theirs(user, other_user, no_network):
    """Their ids. None of their rows may have changed when the test ends."""
    stored_site(user, "Everybody watches this.", url=COMMON_SITE)
    not_theirs = rows()
    ids = belongings(other_user, THEIR_WORD)
    # The source that both watch belongs to neither.
    before = {row for row in rows() - not_theirs if COMMON_SITE not in row[1]}
    yield ids
    assert before - rows() == set()


@pytest.fixture
def mine(user, theirs):
    return belongings(user, "kettle")


def test_every_route_with_an_id_is_in_a_table():
    tables = [PAGES_WITH_IDS, API_WITH_IDS, FOR_THE_OPERATOR, WITHOUT_THE_SECRET, FRAME, EXPORTS]
    paths = (re.sub(r"{\w+}", "1", path) for path in itertools.chain(*tables, READER))
    known = {resolve(path).route for path in paths}
    assert {route for route in routes() if "<" in route} - known == set()


def test_owner_reaches_each_route_so_that_a_404_means_something(user, mine):
    visit, wrong = Visitor(user), {}
    for template in PAGES_WITH_IDS + API_WITH_IDS:
        statuses = set()
        for method in METHODS if template in API_WITH_IDS else ["GET", "POST"]:
            with undone():
                statuses.add(visit(method, template.format(**mine), body(template, mine))[0])
        if statuses <= {403, 404, 405} or max(statuses) >= 500:
            wrong[template] = statuses
    assert not wrong, str(wrong)


def test_no_route_reads_or_changes_anothers_object(user, mine, theirs):
    visit, wrong = Visitor(user), []
    for template in PAGES_WITH_IDS + API_WITH_IDS + FOR_THE_OPERATOR + WITHOUT_THE_SECRET:
        kinds = kinds_in(template)
        # Their lead under my site too, and my lead under theirs.
        for owners in itertools.product([theirs, mine], repeat=len(kinds)):
            if kinds and theirs not in owners:
                continue
            path = template.format(**{k: ids[k] for k, ids in zip(kinds, owners, strict=True)})
            refusals = {404, 405, OTHER_REFUSALS.get(template)}
            for method in METHODS if template in API_WITH_IDS else ["GET", "POST"]:
                status, text = visit(method, path, body(template, theirs))
                if status not in refusals or THEIR_WORD in text:
                    wrong.append((method, template, status))
    assert not wrong, str(wrong)


def test_no_list_shows_anothers_object_even_after_naming_it(user, mine, theirs):
    visit, wrong = Visitor(user), []
    site, topic, finding = theirs["site"], theirs["topic"], theirs["finding"]
    banner = {"title": "Mine", "target_url": "https://kettle.example/", "exposures": 5}
    refused = [
        ("POST", "topics/", {"pattern": "costs", "sites": [site]}),
        ("POST", "topics/preview/", {"pattern": "costs", "sites": [site]}),
        ("PATCH", "topics/{topic}/", {"sites": [site]}),
        ("POST", "regions/", {"site": site, "role": "watch", "path": "p"}),
        ("POST", "regions/preview/", {"site": site, "path": "p"}),
        ("POST", "feeds/", {"site": site}),
        ("POST", "feeds/", {"topic": topic}),
        ("POST", "banners/", {"host": theirs["key"], **banner}),
        ("POST", "channels/{channel}/test/", {"topic": topic}),
    ]
    for method, path, fields in refused:
        status, text = visit(method, "/api/v1/" + path.format(**mine), fields)
        if status not in (400, 404) or THEIR_WORD in text:
            wrong.append((method, path, status))
    without_effect = [
        ("PATCH", "/api/v1/regions/{region}/", {"site": site}),
        ("PATCH", "/api/v1/banners/{banner}/", {"host": theirs["key"]}),
        ("POST", "/topics/new/", {"pattern": "costs", "sites": [site]}),
        ("POST", "/settings/feeds/", {"of": f"topic-{topic}"}),
        ("POST", "/news/act/", {"action": "remove", "findings": finding}),
        ("POST", "/reader/api/0/edit-tag", {"i": finding, "r": "user/-/state/com.google/starred"}),
        ("POST", "/reader/api/0/mark-all-as-read", {"s": f"feed/{topic}"}),
        ("POST", "/reader/api/0/subscription/edit", {"ac": "unsubscribe", "s": f"feed/{topic}"}),
        *(
            ("POST", "/api/v1/chat/", {"text": text})
            for text in (f"forget topic #{topic}", "yes", f"forget site #{site}", "yes")
        ),
    ]
    for method, path, fields in without_effect:
        status, text = visit(method, path.format(**mine), fields)
        if status >= 500 or THEIR_WORD in text:
            wrong.append((method, path, status))
    shown = set()
    for path in [*plain_paths(), *EXPORTS, *(path.format(**theirs) for path in READER)]:
        for query in ("q=costs", "q=costs&show=checked&" + FILTERS.format(**theirs)):
            status, text = visit("GET", f"{path}?{query}")
            if status >= 500 or THEIR_WORD in text:
                wrong.append(("GET", path, status))
            if "kettle" in text:
                shown.add(path)
    assert not wrong, str(wrong)
    assert {"/", "/search/", "/api/v1/findings/", "/reader/api/0/stream/contents"} <= shown


def test_every_plain_route_answers_an_empty_request(user, django_user_model, no_network):
    operator = django_user_model.objects.create_superuser("operator")
    wrong = []
    for who in (user, operator):
        visit = Visitor(who)
        cookies = visit.client.cookies
        for path, method in itertools.product(plain_paths(), ["GET", "POST"]):
            # One of these signs out.
            visit.client.cookies = deepcopy(cookies)
            with undone():
                if (status := visit(method, path)[0]) >= 500:
                    wrong.append((who, method, path, status))
    assert not wrong, str(wrong)


def test_stranger_gets_only_what_is_meant_to_be_public(theirs):
    visit, answered = Visitor(), set()
    templates = PAGES_WITH_IDS + API_WITH_IDS + FOR_THE_OPERATOR + EXPORTS + READER
    for path in [*plain_paths(), *(each.format(**theirs) for each in templates)]:
        for method in ("GET", "POST"):
            status, text = visit(method, path)
            assert status < 500, path
            assert THEIR_WORD not in text, path
            if status < 300 or (status < 400 and "/sign-in/" not in text):
                answered.add(path)
    assert answered == OPEN_TO_STRANGERS
