from datetime import timedelta

import pytest
from django.db.models import F

from aigents_lib.errors import BadInputError
from personalization.frame.hosts import add_host, update_host
from personalization.frame.models import SiteQuery, VisitorSession
from personalization.frame.paths import PathIndex, exclusion
from personalization.frame.serving.calls import RateLimit
from tests.support.hosts import PAGES, log_of
from tests.support.website import Reply, html


def subjects(paths):
    return {path.split("/")[1] for path in paths}


def test_without_history_links_are_related_by_their_text(frame):
    assert subjects(frame.links("/garden/pea")) == {"garden"}
    assert frame.visit("/garden/pea")["links"][0]["title"] in [
        "Tomato",
        "Bean",
        "Onion",
        "Leek",
        "Kale",
    ]


def test_visitors_on_different_subjects_get_different_links_on_one_page(frame):
    assert subjects(frame.links("/garden/pea", "/garden/leek", "/")[:4]) == {"garden"}
    assert subjects(frame.links("/stars/mars", "/stars/moon", "/")[:4]) == {"stars"}


def test_where_past_visitors_went_is_offered(frame):
    frame.load(log_of([["/garden/pea", "/stars/moon"]] * 20))
    frame.update()
    assert frame.links("/garden/pea")[0] == "/stars/moon"


def test_no_page_of_the_visit_is_offered_however_it_was_spelled(frame):
    spelled = ["/index.html", "/about/", f"{PAGES[0]}?from=mail#top", *PAGES[1:-2]]
    assert sorted(frame.links(*spelled)) == sorted(PAGES[-2:])


def test_a_dead_page_is_withdrawn_as_soon_as_a_crawl_sees_it(frame):
    dead = frame.links("/garden/pea")[0]
    del frame.website[dead]
    frame.crawl()
    assert dead not in frame.links("/garden/pea")


def test_a_page_that_is_newer_than_the_generation_gets_links(frame):
    assert len(frame.links("/brand-new")) == 5
    assert subjects(frame.links("/stars/mars", "/brand-new")) == {"stars"}


def test_before_the_first_generation_the_topmost_pages_are_offered(new_frame):
    assert new_frame.links("/about") == ["/"]
    new_frame.crawl()
    links = new_frame.links("/about")
    assert (links[0], len(links), "/about" in links) == ("/", 5, False)


def test_pinned_pages_come_first_and_excluded_ones_never(frame):
    update_host(frame.host, pinned=[frame.website.url("/stars/moon")], excluded=["/garden/*"])
    links = frame.links("/garden/pea")
    assert (links[0], len(set(links))) == ("/stars/moon", 5)
    assert "garden" not in subjects(links)
    assert "/stars/moon" not in frame.links("/stars/moon", "/stars/mars")
    assert frame.post("search", q="compost").json()["results"] == []
    with pytest.raises(BadInputError, match="not a page of"):
        update_host(frame.host, pinned=["https://elsewhere.example/"])


def test_a_visit_is_one_row_without_cookies_and_lapses_when_idle(new_frame):
    session = new_frame.visit("/", "/about", "/about")["session"]
    assert VisitorSession.objects.get().paths == ["/", "/about"]
    assert not new_frame.client.cookies
    VisitorSession.objects.update(last_seen_at=F("last_seen_at") - timedelta(minutes=29))
    assert new_frame.visit("/", session=session)["session"] == session
    VisitorSession.objects.update(last_seen_at=F("last_seen_at") - timedelta(minutes=31))
    assert new_frame.visit("/", session=session)["session"] not in (session, None)


def test_a_session_of_another_host_or_of_a_log_is_not_continued(new_frame, other_user):
    session = new_frame.visit("/")["session"]
    new_frame.load(log_of([["/about"]]))
    new_frame.host = add_host(other_user, new_frame.website.url())
    assert new_frame.visit("/", session=session)["session"] != session
    assert new_frame.visit("/", session="")["session"]


def test_private_visitors_and_robots_get_links_and_leave_no_trace(frame):
    banner = frame.banner()
    for headers in ({"Sec-GPC": "1"}, {"DNT": "1"}, {"User-Agent": "Mozilla/5.0 bingbot/2.0"}):
        answer = frame.visit("/garden/pea", headers=headers)
        assert (answer["session"], answer["banner"], len(answer["links"])) == (None, None, 5)
        assert frame.post("search", headers, q="compost").json()["results"]
    banner.refresh_from_db()
    assert (VisitorSession.objects.count(), SiteQuery.objects.count(), banner.shown) == (0, 0, 0)


def test_a_library_that_asks_for_a_visitor_is_counted(new_frame):
    assert new_frame.visit("/", headers={"User-Agent": "python-httpx/0.28"})["session"]


def test_only_the_hosts_own_origins_may_embed_it(new_frame):
    def ask(origin):
        response = new_frame.post("visit", {"Origin": origin}, url=new_frame.website.url())
        return response.status_code, response.get("Access-Control-Allow-Origin")

    assert ask(new_frame.website.origin) == (200, new_frame.website.origin)
    assert ask("https://staging.example") == ask("null") == ask("http://testserver") == (403, None)
    update_host(new_frame.host, origins=["staging.example/any/page"])
    assert ask("https://staging.example") == (200, "https://staging.example")
    preflight = new_frame.client.options(
        f"/frame/{new_frame.host.key}/visit", headers={"Origin": "https://staging.example"}
    )
    assert preflight["Access-Control-Allow-Headers"] == "Content-Type"


def test_a_foreign_url_or_a_bad_body_is_refused(new_frame):
    origin, address = new_frame.website.origin, f"/frame/{new_frame.host.key}/visit"
    for url in ("https://elsewhere.example/", f"{origin}@elsewhere.example/", "/about", None, 7):
        assert new_frame.post("visit", url=url).status_code == 400
    for body in ("", "[]", "{", "[" * 20_000, b"\xff"):
        assert new_frame.client.post(address, body, "text/plain").status_code == 400
    assert new_frame.post("visit", url="x" * 50_000).status_code == 413
    assert new_frame.client.get(address).status_code == 405
    assert new_frame.client.post("/frame/none/visit", "{}", "text/plain").status_code == 404
    assert not VisitorSession.objects.exists()
    assert new_frame.visit("/a b\ud800\0", session="\0\ud800")["session"]


def test_visits_are_rate_limited(new_frame, settings, monkeypatch):
    settings.RATE_LIMITS = True
    monkeypatch.setattr("personalization.frame.serving.calls.BY_ADDRESS", RateLimit(2, 0))
    statuses = [new_frame.post("visit", url=new_frame.website.url()).status_code for _ in range(3)]
    assert (statuses, VisitorSession.objects.count()) == ([200, 200, 429], 2)


def test_a_rate_limit_refills_and_keeps_callers_apart():
    limit = RateLimit(burst=1, per_second=0.5)
    calls = [("a", 0), ("a", 1), ("b", 1), ("a", 2), ("a", 100), ("a", 100)]
    assert [limit.admit(*call) for call in calls] == [True, False, True, True, True, False]


def test_a_visit_request_takes_two_statements(frame, django_assert_num_queries):
    session = frame.visit("/")["session"]
    with django_assert_num_queries(2):
        frame.visit("/about", session=session)


def test_search_records_queries_clicks_and_what_found_nothing(frame):
    answer = frame.post("search", q=" Telescope  -mars -moon -venus -comet -nebula").json()
    assert [result["url"] for result in answer["results"]] == [frame.website.url("/stars/saturn")]
    frame.post("click", url=answer["results"][0]["url"], query=answer["query"])
    frame.post("search", q="Submarine")
    assert list(SiteQuery.objects.order_by("pk").values_list("text", "results", "clicked")) == [
        ("telescope -mars -moon -venus -comet -nebula", 1, "/stars/saturn"),
        ("submarine", 0, ""),
    ]
    assert frame.post("click", url=frame.website.url(), query="2").status_code == 400
    assert frame.post("search", q="x" * 201).status_code == 400


def test_search_sees_nothing_of_the_owners_other_sites(frame, make_website, user):
    other = make_website()
    other["/"] = html("<p>A submarine.</p>")
    type(frame)(user, other, frame.client).crawl()
    assert frame.post("search", q="submarine").json()["results"] == []


def test_clicks_on_links_cannot_outnumber_the_frames_shown(new_frame):
    session = new_frame.visit("/")["session"]
    for _ in range(2):
        new_frame.post("click", url=new_frame.website.url("/about"), session=session)
    assert VisitorSession.objects.get().link_clicks == 1


def test_a_query_names_a_page_of_its_own_where_the_site_has_one():
    index = PathIndex(["/", "/?p=1", "/a%28b%29/"])
    asked = ["/?p=1", "/index.php?p=1", "/?p=2", "/a(b)", "/b", ""]
    assert list(map(index.find, asked)) == [1, 1, 0, 2, None, None]


def test_exclusions_take_only_the_star_as_a_wildcard():
    is_excluded = exclusion(["/drafts/*", "*.pdf", "/a[1]"], "/")
    assert all(map(is_excluded, ["/drafts/", "/drafts/x/y", "/b.pdf?v=2", "/a%5B1%5D"]))
    assert not any(map(is_excluded, ["/draftsman", "/a1", "/"]))


def test_a_page_marked_noindex_gets_links_and_is_offered_only_if_pinned(frame):
    text = "<p>Rhubarb: soil compost seedlings watering harvest.</p>"
    hidden = {
        "/garden/bean": html(text, head='<meta name="ROBOTS" content="follow, NoIndex">'),
        "/garden/leek": html(text, head="<meta name=robots><meta name=robots content=none>"),
        "/garden/kale": Reply(html(text), headers={"X-Robots-Tag": "noindex"}),
    }
    listed = {
        "/garden/pea": html(text, head='<meta name=robots content="max-image-preview: none">'),
        "/garden/onion": Reply(html(text), headers={"X-Robots-Tag": "otherbot: noindex"}),
    }

    def found():
        results = frame.post("search", q="rhubarb").json()["results"]
        return {result["url"].removeprefix(frame.website.origin) for result in results}

    for path, page in (hidden | listed).items():
        frame.website[path] = page
    frame.update()
    assert found() == listed.keys()
    links = frame.links("/garden/bean")
    assert links[0].startswith("/garden/")
    assert hidden.keys().isdisjoint(links)
    update_host(frame.host, pinned=["/garden/kale"])
    assert frame.links("/")[0] == "/garden/kale"
    frame.website["/garden/bean"] = html(text)
    frame.crawl()
    assert found() == {*listed, "/garden/kale", "/garden/bean"}
