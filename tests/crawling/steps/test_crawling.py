import json
import zlib
from dataclasses import replace

import pytest
from django.urls import reverse

from crawling.crawler.runner import run_slice
from crawling.leads.access import set_credentials
from crawling.models import Crawl
from crawling.net import step_actions
from crawling.net.steps import ListEnd, Step
from crawling.steps.edits import set_steps, try_steps
from search.topics import save_topic
from tests.support.members import STEPS, Members
from tests.support.programs import require
from tests.support.routes import rows
from tests.support.watching import links, rss
from tests.support.website import Reply, html

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(autouse=True)
def _chromium():
    require("chromium", "chromium")


@pytest.fixture
def members(website):
    return Members(website)


@pytest.fixture
def club(watch, members):
    watched = watch("kettle costs $money", path="/club/")
    set_steps(watched.site, STEPS)
    return watched


def test_site_behind_consent_sign_in_and_load_more_is_read_whole(club, members, website):
    others = ["The loan kettle costs $1.", "The Oslo kettle costs $2."]
    assert (sorted(club.texts()), club.last.error) == (sorted(members.offers + others), "")
    assert (club.site.status, club.site.source.private, members.sign_ins) == ("ok", True, 1)

    members.offers[-1] = "The green kettle costs $7."
    assert club.texts() == ["The green kettle costs $7."]
    assert (club.texts(), club.last.error) == ([], "")
    assert "hush" not in str(rows())


def test_session_carries_across_slices_and_is_sealed(club, members):
    run_slice(club.site.source_id, 0)
    crawl = Crawl.objects.get()
    assert (crawl.finished_at, members.sign_ins) == (None, 1)
    assert b"key1" not in zlib.decompress(crawl.state)

    while not Crawl.objects.get().finished_at:
        run_slice(club.site.source_id, 60)
    assert (len(club.news()), members.sign_ins) == (5, 1)


def test_failed_step_fails_the_check_with_a_picture_and_is_no_news(
    club, members, signed_in, other_user
):
    club.crawl()
    members.part_status = 403
    assert club.texts() == []
    assert club.site.status == "failing"
    assert club.last.error.startswith("Step 5 (load more with “Load more”) failed.")
    assert "answered 403" in club.last.error

    picture = reverse("steps:picture", args=[club.site.pk])
    assert picture in signed_in.get(reverse("crawling:site", args=[club.site.pk])).text
    assert signed_in.get(picture).content.startswith(b"\xff\xd8")
    signed_in.force_login(other_user)
    assert signed_in.get(picture).status_code == 404


def test_limit_of_loads_is_told(club):
    set_steps(club.site, [*STEPS[:-1], replace(STEPS[-1], value="1")])
    assert len(club.crawl()) == 4
    assert club.site.status == "partial"
    assert "stopped at its limit of 1," in club.site.notice


def test_what_new_steps_bring_to_light_is_no_news(watch, members):
    club = watch(path="/club/", depth=0)
    set_steps(club.site, STEPS[:-1])
    club.crawl()
    set_steps(club.site, STEPS)
    assert ([each.text for each in club.crawl() if not each.initial], club.last.error) == ([], "")


MORE = Step("more", "More")


def tenders(shown, *parts, at_the_end="this.remove()"):
    """A page whose button adds one part with each click."""
    script = f"""parts = {json.dumps(parts)}; more.onclick = function () {{
      list.innerHTML += parts.shift() ?? ""; if (!parts.length) {{ {at_the_end} }} }}"""
    button = "<button id=more>More</button>"
    return html(f"<main><div id=list>{shown}</div>{button}</main><script>{script}</script>")


def tender(name):
    return f"<p>The town wants a tender for the {name} this year.</p>"


def told(watched):
    return [(each.gone, each.text) for each in watched.crawl() if not each.initial]


@pytest.mark.parametrize("former", [[], [Step("scroll")]])
def test_news_of_the_check_after_an_edit_is_told(watch, website, former):
    town = watch()
    for name in ("dam", "pier"):
        website[f"/{name}"] = html(f"<h1>Plans</h1><p>The {name} is to be built of stone.</p>")
    website["/"] = tenders(tender("road") + tender("school"), tender("pier") + links("pier"))
    set_steps(town.site, former)
    town.crawl()

    set_steps(town.site, [Step("click", "More")])
    set_steps(town.site, [MORE])
    first = tender("bridge") + tender("road") + links("dam")
    website["/"] = tenders(first, tender("pier") + links("pier"))
    news = " ".join(f"{each.added} {each.removed}" for each in town.crawl())
    assert [word in news for word in ("bridge", "school", "dam", "pier")] == [1, 1, 1, 0]
    assert town.site.source.pages.readable().count() == 3
    assert (town.crawl(), town.last.error) == ([], "")


@pytest.mark.parametrize("topics", [(), ("tender",)])
def test_first_steps_lose_no_news_of_a_shared_page(watch, website, other_user, topics):
    town, _ = watch(*topics, depth=0), watch(depth=0, who=other_user)
    website["/"] = tenders(tender("road"), tender("pier"))
    town.crawl()
    set_steps(town.site, [MORE])
    assert town.news() == []
    website["/"] = tenders(tender("bridge") + tender("road"), tender("pier"))
    assert told(town) == [(False, tender("bridge")[3:-4])]


def test_cookies_with_first_steps_make_no_news_of_a_shared_page(watch, website, other_user):
    town, _ = watch(depth=0), watch(depth=0, who=other_user)
    website["/"] = lambda hit, _: html(tender("road") + tender("vault") * ("Cookie" in hit.headers))
    town.crawl()
    set_credentials(town.site, cookies="member=1")
    set_steps(town.site, [Step("scroll")])
    assert (told(town), town.last.error) == ([], "")
    assert "vault" in town.site.source.pages.get().document.text


def test_news_is_told_once_though_the_new_steps_fail_at_first(watch, website, monkeypatch):
    monkeypatch.setattr(step_actions, "FIND_SECONDS", 1)
    town = watch("tender", depth=0)
    website["/"] = tenders(tender("road"), tender("pier"))
    town.crawl()
    set_steps(town.site, [Step("more", "Mroe")])
    assert (told(town), town.site.status) == ([], "failing")
    set_steps(town.site, [MORE])
    website["/"] = tenders(tender("bridge") + tender("road"), tender("pier"))
    assert told(town) == [(False, tender("bridge")[3:-4])]


def test_removed_password_is_not_typed_again(club, members, website):
    club.crawl()
    set_steps(club.site, STEPS[:1])
    club.crawl()
    assert members.sign_ins == 1


def test_removing_a_password_loses_no_text_that_came_among_the_old(watch, website):
    names = ["road", "school"]

    def start(hit, _):
        form = "<form method=post><input name=p placeholder=Key><button>Go</button></form>"
        is_member = hit.method == "POST"
        rows = "".join(map(tender, [*names, "vault" if is_member else "lobby"]))
        website["/dam"] = html("<h1>Plans</h1><p>The dam is to be built of stone.</p>")
        rows = links("/dam") * ("bridge" in names) + rows
        guests = "" if is_member else "<p>Please sign in to see all that the town wants.</p>"
        return html(f"<main>{guests}<h1>Tenders</h1>{rows}</main>{form * (not is_member)}")

    town, website["/"] = watch(), start
    set_steps(town.site, [Step("secret", "Key", "hush"), Step("click", "Go")])
    assert (told(town), town.last.error) == ([], "")
    set_steps(town.site, [])
    names.insert(0, "bridge")
    news = " ".join(text for _, text in told(town))
    assert [news.count(word) for word in ("bridge", "stone", "lobby", "sign in")] == [1, 1, 0, 0]


@pytest.mark.parametrize("at_the_end", ["this.remove()", ""])
def test_button_that_stalls_makes_no_row_gone(user, watch, website, monkeypatch, at_the_end):
    monkeypatch.setattr(step_actions, "FIND_SECONDS", 1)
    town = watch(depth=0, all_news=False)
    save_topic(user, "tender", tells_gone=True)
    set_steps(town.site, [MORE])
    whole = tenders(tender("road"), tender("pier"), tender("dam"), at_the_end=at_the_end)
    website["/"] = whole
    assert len(town.crawl()) == 3

    website["/"] = tenders(tender("road"), tender("pier"), at_the_end="")
    assert told(town) == []
    assert "Nothing more came" in town.last.error
    website["/"] = whole
    assert (told(town), town.last.error) == ([], "")

    website["/"] = tenders(tender("road"), tender("pier"), at_the_end=at_the_end)
    assert told(town) + told(town) == [(True, tender("dam")[3:-4])]
    assert town.last.error == ""


def test_button_that_has_begun_to_stay_is_believed_at_the_fifth_check():
    end, doubts = ListEnd(3, 40, stalled=False), []
    for _ in range(6):
        end = end.after(ListEnd(3, 40, stalled=True))
        doubts.append(end.doubts)
    assert doubts == [1, 2, 3, 4, 0, 0]


def test_feed_behind_a_sign_in_is_read_as_a_feed(watch, members):
    members.guard("/feed", lambda _: rss("/club/rules"))
    feed = watch(path="/feed")
    set_steps(feed.site, [*STEPS[:-1], Step("open", "/feed")])
    feed.crawl()
    assert feed.last.error == ""
    assert feed.site.source.pages.get(url=feed.site.url).kind == "feed"


def test_wrong_password_is_named(club):
    wrong = [*STEPS[:2], replace(STEPS[2], value="hush"), STEPS[3]]
    error = try_steps(club.site, wrong).outcome.error
    assert error.startswith("Step 3 (fill in “Password”) failed. The page still asks")


def test_secret_stays_on_the_sites_origin(watch, website, make_website):
    elsewhere = make_website()
    form = "<form method=post action={}><input name=p placeholder=Key><button>Go</button></form>"
    steps = [Step("secret", "Key", "hush"), Step("click", "Go")]
    site = watch().site
    elsewhere["/"] = html(form.format("/in"))
    website["/"] = Reply(status=302, headers={"Location": elsewhere.url()})
    assert f"typed only into {website.origin}" in try_steps(site, steps).outcome.error

    website["/"] = html(form.format(elsewhere.url("/in")))
    assert "leads off the site" in try_steps(site, steps).outcome.error
    assert "/in" not in elsewhere.take_paths()

    website["/"] = html(form.format("/missing").replace("post", "get"))
    error = try_steps(site, steps).outcome.error
    assert "put the secret into an address" in error
    assert "hush" not in error + str(website.take_paths())


def test_load_more_waits_for_late_rows_and_sees_rows_that_are_replaced(watch, website, monkeypatch):
    rows = "".join(f"<p>Tender {n}</p>" for n in range(10, 16))
    page = f"<div id=list>{rows}</div><button onclick='%s'>More</button>"
    site, steps = watch().site, [Step("more", "More")]
    late = 'setTimeout(() => { list.innerHTML += "<p>Tender 16</p>"; this.remove() }, 3100)'
    website["/"] = html(page % late)
    assert "Tender 16" in try_steps(site, steps).texts

    monkeypatch.setattr(step_actions, "FIND_SECONDS", 1)
    website["/"] = html(page % 'list.innerHTML = list.innerHTML.replaceAll(" 1", " 2")')
    assert "replaces the list" in try_steps(site, steps).outcome.error


def test_opening_choosing_waiting_and_scrolling(watch, website, monkeypatch):
    monkeypatch.setattr(step_actions, "FIND_SECONDS", 1)
    website["/towns"] = html("""<select id=town onchange="shown.append(`Chosen: ${value}.`)">
      <option>Rome<option value=osl>Oslo</select><p id=shown></p><div style="height: 3000px"></div>
      <script>let left = 2; onscroll = () => left-- > 0 && document.body.insertAdjacentHTML(
        "beforeend", `<p style="height: 3000px">There are ${left} parts left to read.</p>`)
      </script>""")
    steps = [
        Step("open", "/towns"),
        Step("click", "Accept", optional=True),
        Step("choose", "#town", "oslo"),
        Step("wait", "Chosen"),
        Step("scroll"),
        Step("more"),
    ]
    site = watch().site
    trial = try_steps(site, steps)
    assert trial.outcome.error == ""
    assert trial.outcome.results[1].startswith("Skipped")
    assert {"Chosen: osl.", "There are 0 parts left to read."} <= set(trial.texts)
    error = try_steps(site, [steps[0], Step("click", "It's (not) here")]).outcome.error
    assert error.startswith("Step 2 (click “It's (not) here”) failed. Nothing on the page")
