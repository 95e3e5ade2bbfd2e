"""What each choice tells once it is watched: what its preview showed, then each change once."""

import pytest

from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_site.accounts.tokens import new_token
from crawling.choices.outlook import outlook_of
from crawling.choices.sight import Wish, look
from crawling.choices.watching import watch
from crawling.models import Site
from crawling.sites import add_site
from personalization.chat.dialogue import say
from search.topics import change_topic, save_topic
from tests.support import shop
from tests.support.watching import links, rss
from tests.support.website import html

JOBS = ("Welder", "Senior welder", "Rigger", "Crane driver")
SOLD_OUT = shop.kettle(stock="Sold out")


def kettles(*prices):
    return shop.category(*(shop.card(f"Kettle {'ABCDE'[n]}", p) for n, p in enumerate(prices)))


def headlines(findings):
    return [f"{'-' * each.gone}{each.title}: {each.text}" for each in findings]


@pytest.mark.parametrize(
    ("asked", "steps"),
    [
        ({}, [(shop.kettle(), ["price $39"]), (shop.kettle("$31"), ["price $31"])]),
        (
            {"below": "35"},
            [(shop.kettle(), []), (shop.kettle("$36"), []), (shop.kettle("$31"), ["price $31"])],
        ),
        ({}, [(SOLD_OUT, []), (shop.kettle(stock="In stock"), ["in stock"])]),
        # This shop only ever says that a thing is sold out.
        ({}, [(SOLD_OUT, []), (shop.kettle(), ["in stock"]), (shop.kettle("$31"), [])]),
        (
            {"choice": "stock"},
            [(shop.kettle(), ["in stock"]), (SOLD_OUT, []), (shop.kettle(), ["in stock"])],
        ),
        ({}, [(shop.jobs(*JOBS), JOBS), (shop.jobs("Diver", *JOBS[:0:-1]), ["Diver"])]),
        (
            {"words": "welders, diver"},
            [(shop.jobs(*JOBS), JOBS[:2]), (shop.jobs("Cook", "Diver", *JOBS), ["Diver"])],
        ),
        ({"choice": "gone"}, [(shop.jobs(*JOBS), JOBS), (shop.jobs(*JOBS[1:]), ["-Welder"])]),
        (
            {"below": "20"},
            [
                (kettles("$39", "$19", "$25", "$45"), ["Kettle B: price $19"]),
                (kettles("$35", "$19", "$15", "$45", "$50"), ["Kettle C: price $15"]),
            ],
        ),
        ({}, [(shop.terms(), []), (shop.terms(14), ["within 14 days"])]),
        (
            {"words": "return"},
            [(shop.terms(), ["to return", "30 days"]), (shop.terms(14), ["14 days"])],
        ),
        ({}, [(rss("/a"), ["Story a"]), (rss("/b", "/a"), ["Story b"])]),
        ({"words": "b"}, [(rss("/a"), []), (rss("/c", "/b", "/a"), ["Story b"])]),
    ],
    ids=range(13),
)
def test_a_choice_tells_its_preview_and_then_each_change_once(user, website, news, asked, steps):
    wish = Wish(website.url("/page"), **asked)
    website["/page"] = steps[0][0]
    sight = look(user, wish)
    outlook = outlook_of(sight, wish)
    watch(user, wish, sight)
    for turn, (page, expected) in enumerate(steps):
        website["/page"] = page
        told = headlines(news())
        assert len(told) == len(expected), told
        assert all(part in each for part, each in zip(expected, told, strict=True)), told
        assert turn or told == headlines(outlook.findings)
        assert news() == []
        assert Site.objects.get().status == "ok"
    assert set(website.take_paths()) == {"/robots.txt", "/page"}


def test_words_are_found_in_an_item_s_long_text_but_not_around_the_list(user, website, news):
    page = shop.jobs(*JOBS, more="<p>We also train every apprentice ourselves.</p>")
    long = f"<p>{shop.PARAGRAPHS[0]} {shop.PARAGRAPHS[1]} An apprentice helps you.</p>"
    website["/jobs"] = page.replace("Rigger</a></h3>", f"Rigger</a></h3>{long}")
    watch(user, Wish(website.url("/jobs"), words="apprentice"))
    assert [each.title for each in news()] == ["Rigger"]


def test_a_list_is_read_with_its_further_pages_and_nothing_else(user, website, news):
    def paged(*titles):
        pages = [titles[at : at + 4] for at in range(0, len(titles), 4)]
        for number, own in enumerate(pages, 1):
            more = f'<a href="/jobs?page={number + 1}">Next</a>' * (number < len(pages))
            website["/jobs" + f"?page={number}" * (number > 1)] = shop.jobs(*own, more=more)

    titles = [f"Welder {name}" for name in "ABCDEFG"]
    paged(*titles)
    wish = Wish(website.url("/jobs"), "gone")
    assert "2 to 10 pages" in outlook_of(look(user, wish), wish).reading
    watch(user, wish)
    assert len(news()) == 7
    paged("Diver", *titles[:-1], "Cook")
    assert sorted(headlines(news())) == ["-Welder G: Welder G", "Cook: Cook", "Diver: Diver"]
    assert set(website.take_paths()) <= {"/robots.txt", "/sitemap.xml", "/jobs", "/jobs?page=2"}
    assert "read further" in watch(user, Wish(wish.url, "anything")).notice
    assert not Site.objects.get().regions.exists()


def test_a_page_s_feed_is_watched_in_its_place(user, website, news):
    head = '<link rel="alternate" type="application/rss+xml" href="/feed">'
    website["/"], website["/feed"] = html("<p>Hello.</p>", head=head), rss("/a")
    assert watch(user, Wish(website.url())).site.url == website.url("/feed")
    assert [each.title for each in news()] == ["Story a"]


def test_a_subject_in_plain_words_is_looked_for_on_the_whole_site(user, website, news):
    website["/"] = html("<h1>Trust</h1>" + links("/a", "/b", "/c"))
    website["/b"] = html("<p>A bike for cargo is on loan.</p><p>The ferry takes cargo.</p>")
    watch(user, Wish(website.url(), words="cargo bikes"))
    assert [each.text for each in news()] == ["A bike for cargo is on loan."]


def test_a_choice_shares_a_topic_but_changes_nothing_on_other_sites(user, website):
    for path in "abc":
        website[f"/{path}"] = shop.jobs(*JOBS)
    first, second = (watch(user, Wish(website.url(f"/{path}"))) for path in "ab")
    assert first.topic == second.topic
    gone = watch(user, Wish(website.url("/c"), "gone")).topic
    assert watch(user, Wish(website.url("/b"), "gone")).topic == gone != first.topic
    assert [each.tells_gone for each in first.site.topics.all()] == [False]
    assert list(second.site.topics.all()) == [gone]


def test_a_choice_s_topic_can_be_edited_and_keeps_what_still_matches(user, website, news):
    website["/jobs"] = shop.jobs(*JOBS)
    topic = watch(user, Wish(website.url("/jobs"))).topic
    news()
    change_topic(topic, pattern="@item welder")
    assert sorted(each.title for each in topic.findings.all()) == ["Senior welder", "Welder"]
    assert news() == []
    with pytest.raises(BadInputError, match="built-in"):
        save_topic(user, "kettle", name="Item")


def test_a_paused_site_is_resumed_and_says_so(user, website):
    website["/"] = shop.kettle()
    add_site(user, website.url(), paused=True, depth=2)
    watched = watch(user, Wish(website.url()))
    assert (watched.site.paused, watched.site.depth) == (False, 2)
    assert "no longer paused" in watched.notice


def test_a_page_that_cannot_be_read_is_watched_only_by_a_choice_that_needs_none(user, website):
    with pytest.raises(WorkFailedError, match="404"):
        watch(user, Wish(website.url(), "price"))
    assert not Site.objects.exists()
    assert watch(user, Wish(website.url(), "text")).site.all_news


def pick(user, url, label):
    return next(each["id"] for each in look(user, Wish(url)).picks() if label in each["label"])


def test_a_picked_price_is_remembered_for_its_user_alone(user, other_user, website, news):
    def page(own, member):
        website["/"] = shop.kettle(
            own, more=member and f'<p>Members: <b class="club">{member}</b></p>'
        )

    page("$39", "$35<sup>50</sup>")
    theirs = watch(other_user, Wish(website.url())).site
    watch(user, Wish(website.url(), pick=pick(user, website.url(), "$35.50")))
    assert [each.item["price"] for each in news()] == [35.5]
    assert look(user, Wish(website.url())).product.price == 35.5
    assert look(other_user, Wish(website.url())).product.price == 39
    assert not theirs.regions.exists()
    page("$42", "$35<sup>50</sup>")
    assert news() == []
    page("$42", "<s>$35.50</s> $29")
    assert [each.item["price"] for each in news()] == [29]
    page("$42", "")
    assert news() == []
    assert "Price" in user.subscriptions.get().site.notice


def test_correcting_a_watched_price_is_no_change_of_price(user, website, news):
    def page(club):
        return shop.kettle(more=f'<p>Members: <b class="club">{club}</b></p>')

    def told():
        return [(each.item["price"], each.previous_vars, each.initial) for each in news()]

    website["/"] = page("$35")
    watch(user, Wish(website.url()))
    assert told() == [(39, {}, True)]
    watch(user, Wish(website.url(), pick=pick(user, website.url(), "$35")))
    assert told() == [(35, {}, True)]
    website["/"] = page("$33")
    assert told() == [(33, {"money": "$35"}, False)]


def test_a_picked_list_is_remembered_and_replaces_an_earlier_pick(user, website, news):
    def page(*names):
        rows = "".join(f'<li><a href="/t/{name}">Tender for the {name}</a></li>' for name in names)
        website["/"] = shop.jobs(*JOBS, more=f'<aside><ul class="tenders">{rows}</ul></aside>')

    page("quay", "crane", "roof")
    watch(user, Wish(website.url(), pick=pick(user, website.url(), "4 items")))
    site = watch(user, Wish(website.url(), pick=pick(user, website.url(), "3 items"))).site
    assert site.regions.count() == 1
    assert [each.url for each in news()] == [
        website.url(f"/t/{n}") for n in ("quay", "crane", "roof")
    ]
    page("slipway", "quay", "crane", "roof")
    assert [each.title for each in news()] == ["Tender for the slipway"]
    with pytest.raises(BadInputError, match="no longer has"):
        look(user, Wish(website.url(), pick="list-0"))


@pytest.mark.parametrize(
    ("page", "messages", "pattern"),
    [
        (shop.kettle(), ["Tell me when URL is under 40"], "@item price $money<40"),
        (shop.kettle(), ["alert me if URL drops below $35.50, please"], "@item price $money<35.50"),
        (shop.kettle(), ["let me know when the price of URL changes"], "@item price $money"),
        (shop.kettle(), ["tell me when URL has a new price"], "@item price $money"),
        (shop.kettle(), ["tell me when URL is back in stock"], '@item "in stock"'),
        (shop.kettle(), ["URL", "2", "under 30"], "@item price $money<30"),
        (shop.jobs(*JOBS), ["tell me when URL has new senior jobs"], "@item senior"),
        (shop.jobs(*JOBS), ["tell me when URL has new jobs"], "@item"),
        (shop.jobs(*JOBS), ["tell me when URL is under 40", "2 rigger"], "@item rigger"),
        (shop.terms(), ["tell me when URL mentions refunds"], "refunds"),
        (shop.terms(), ["tell me when URL changes"], None),
    ],
    ids=range(11),
)
def test_chat_offers_the_same_choices(user, website, page, messages, pattern):
    website["/page"] = page
    for message in messages:
        assert not Site.objects.exists()
        answer = say(user, message.replace("URL", website.url("/page")))
    assert "Today:" in answer
    site = Site.objects.get()
    assert (site.depth, site.all_news) == (0, pattern is None)
    assert [topic.pattern for topic in site.topics.all()] == [pattern] * bool(pattern)


def test_the_api_offers_the_same_choices(client, user, website):
    def post(route, **body):
        headers = {"Authorization": f"Token {new_token(user, 'Test')}"}
        body = {"url": website.url(), **body}
        return client.post(f"/api/v1/{route}/", body, "application/json", headers=headers)

    assert "404" in post("look").json()["obstacle"]["why"]
    assert post("watch").status_code == 422
    website["/"] = shop.kettle()
    seen = post("look", below=40, picks=True).json()
    assert (seen["kind"], seen["choices"][0]["choice"]) == ("product", "price")
    assert (seen["preview"]["count"], seen["preview"]["pages"]) == (1, 1)
    assert seen["picks"][0]["label"] == "$39"
    assert "only: price, below" in post("watch", choice="gone").json()["detail"]
    assert post("watch", below=40).json()["pattern"] == seen["preview"]["pattern"]
