"""What a pasted address is taken for, and what it offers."""

import pytest

from aigents_lib.errors import BadInputError
from crawling.choices.offers import from_words
from crawling.choices.outlook import outlook_of
from crawling.choices.sight import Wish, look
from crawling.models import Site
from search.patterns import compile_pattern
from tests.support import shop
from tests.support.watching import links, rss, teasers
from tests.support.website import Reply, html

FEED = '<link rel="alternate" type="application/rss+xml" href="/feed">'
HOME = "<h1>Harbour trust</h1><p>We look after the harbour.</p>" + links("/a", "/b", "/c")
JOBS = ("Welder", "Senior welder", "Rigger", "Senior crane driver")
KETTLES = [
    shop.card(f"Kettle {name}", f"${9 * len(name)}") for name in ("Al", "Bea", "Cleo", "Doris")
]


@pytest.mark.parametrize(
    ("path", "page", "kind", "offered"),
    [
        ("/p/1", shop.kettle(), "product", "price below stock"),
        ("/", shop.kettle(stock="Sold out"), "product", "stock price below"),
        ("/kettles", shop.category(*KETTLES), "list", "items words below price gone"),
        ("/jobs/", shop.jobs(*JOBS), "list", "items words gone"),
        (
            "/",
            shop.page(teasers("/a", "/b", "/c", "/d"), head=FEED),
            "list",
            "items words gone entries",
        ),
        ("/dp/B01", shop.category(*KETTLES), "document", "text words"),
        ("/terms", shop.terms(), "document", "text words"),
        ("/news/1", shop.article(FEED), "document", "text words"),
        ("/a.txt", Reply("Open on Mondays.", content_type="text/plain"), "document", "text words"),
        (
            "/a.csv",
            Reply("name,price\nA,1\nB,2", content_type="text/csv"),
            "list",
            "items words below price gone",
        ),
        ("/rss", rss("/a"), "feed", "entries words"),
        ("/", html(HOME, head=FEED), "feed", "entries subject anything"),
        ("/", html(HOME, head=FEED.replace("/feed", "/dead")), "site", "subject anything"),
        ("/", html(HOME), "site", "subject anything"),
        (
            "/docs/",
            html(links(*(f"/docs/chapter-{n}" for n in range(12)))),
            "site",
            "subject anything",
        ),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_each_kind_of_page_has_its_choices_with_the_fitting_one_first(
    user, website, path, page, kind, offered
):
    website[path], website["/feed"] = page, rss(website.url("/a"))
    sight = look(user, Wish(website.url(path)))
    assert (sight.kind, [choice.name for choice in sight.own]) == (kind, offered.split())
    for choice in sight.own:
        outlook = outlook_of(sight, Wish(sight.url, choice.name, words="kettle", below="40"))
        assert all([outlook.today, outlook.later, outlook.reading])
    assert not Site.objects.exists()


def test_a_site_s_pages_are_counted_from_its_links_and_its_sitemap(user, website):
    website["/docs/"] = html(HOME + links("/docs/a", "/docs/b"))
    mapped = "".join(
        f"<url><loc>{website.url(p)}</loc></url>" for p in ("/docs/a", "/docs/z", "/z")
    )
    website["/sitemap.xml"] = Reply(f"<urlset>{mapped}</urlset>", content_type="text/xml")
    sight = look(user, Wish(website.url("/docs/")))
    counts = [outlook_of(sight, Wish("", "anything", reach=r)).pages for r in ("page", "", "host")]
    assert counts == [1, 4, 8]


@pytest.mark.parametrize(
    ("reply", "why", "remedy"),
    [
        (Reply("", 403), "403", "browser"),
        (Reply("", 401), "401", "sign-in"),
        (Reply("", 404), "404", ""),
        (html("<h1>Just a moment...</h1>", "Just a moment..."), "bot check", "browser"),
        (Reply("", 302, headers={"Location": "/login?next=/page"}), "sign in", "sign-in"),
        (
            html("<h1>Sign in</h1><form><input type=password></form>", "Sign in"),
            "sign in",
            "sign-in",
        ),
    ],
    ids=range(6),
)
def test_a_wall_or_a_refusal_is_explained_with_the_next_step(user, website, reply, why, remedy):
    website["/page"] = reply
    website["/login"] = html("<h1>Sign in</h1><form><input type=password></form>", "Sign in")
    obstacle = look(user, Wish(website.url("/page"))).obstacle
    assert why in obstacle.why
    assert obstacle.step
    assert obstacle.remedy == remedy
    assert "Access tab" not in str(obstacle)


def test_a_shell_says_what_to_install(user, website, settings):
    settings.CHROMIUM = "/no/such/chromium"
    website["/"] = html('<div id="root"></div><script src="/app.js"></script>')
    assert "AIGENTS_CHROMIUM" in look(user, Wish(website.url())).obstacle.why


def test_a_page_that_robots_txt_forbids_is_not_fetched(user, website):
    website["/robots.txt"] = Reply("User-agent: *\nDisallow: /", content_type="text/plain")
    assert look(user, Wish(website.url("/feed"))).obstacle.remedy == "feed-reader"
    assert website.take_paths() == ["/robots.txt"]


@pytest.mark.parametrize(
    ("words", "pattern"),
    [
        ("welder", "welder"),
        ("the price of cargo bikes?", "(price cargo bikes)"),
        ("senior welder, rigger or IT", "{(senior welder) rigger IT}"),
        ("c++, node.js -intern", '{"c++" "node.js"} -intern'),
        ("The Who", "(The Who)"),
        ("release date $date", "release date $date"),
    ],
)
def test_plain_words_become_a_pattern(words, pattern):
    assert from_words(words).pattern == pattern
    compile_pattern(pattern)


@pytest.mark.parametrize(
    ("typed", "limit"),
    [
        *[("40", "40"), ("$39.50", "39.50"), ("39,50", "39.50"), ("1,200", "1200")],
        *[("40 dollars", "40"), ("€40", None), ("-5", None), ("0", None), ("cheap", None)],
        *[("", None), ("40 or 50", None)],
    ],
)
def test_an_amount_is_read_as_people_type_it(user, website, typed, limit):
    website["/"] = shop.kettle()
    wish = Wish(website.url(), "below", below=typed)
    if limit:
        assert look(user, wish).wanted(wish).pattern == f"@item price $money<{limit}"
    else:
        with pytest.raises(BadInputError, match="amount"):
            look(user, wish).wanted(wish)
