import base64
import io
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.request import Request

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from PIL import Image

from personalization.frame.banners import save_banner
from personalization.frame.hosts import update_host
from personalization.frame.models import Banner
from personalization.frame.serving import queries
from personalization.frame.serving.banner_choice import Contract, Fit, rank
from personalization.frame.serving.snapshots import snapshot_of
from personalization.frame.serving.visits import record_view
from personalization.frame.tasks import consider_update
from tests.support.hosts import NOON, PAGES
from tests.support.serving import fetch
from tests.support.website import html

DAY = timedelta(days=1)


def shown_along(frame, paths):
    session, shown = None, []
    for path in paths:
        answer = frame.visit(path, session=session)
        session = answer["session"]
        shown.append(answer["banner"] and answer["banner"]["id"])
    return shown


def png():
    file = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(file, "PNG")
    return file.getvalue()


def test_lag_outweighs_a_small_lead_in_similarity_and_a_met_contract_is_out():
    contracts = [Contract(n, 100, NOON - 5 * DAY, NOON + 5 * DAY) for n in (1, 2, 3)]
    fits = {1: Fit(0.6, 0), 2: Fit(0.3, 0), 3: Fit(1, 0)}
    assert rank(contracts, {1: 50, 2: 50, 3: 100}, fits, NOON) == [1, 2]
    assert rank(contracts, {1: 50, 2: 10, 3: 100}, fits, NOON) == [2, 1]


@pytest.mark.parametrize(("shown", "worst"), [(90, 0), (50, 0), (40, -1 / 6), (0, -0.5)], ids=str)
def test_fit_is_relaxed_as_far_as_the_contract_lags(shown, worst):
    halfway = [Contract(1, 100, NOON - 5 * DAY, NOON + 5 * DAY)]
    assert rank(halfway, {1: shown}, {1: Fit(0, worst + 0.01)}, NOON) == [1]
    assert rank(halfway, {1: shown}, {1: Fit(0, worst - 0.01)}, NOON) == []


def test_a_lone_banner_waits_for_a_page_that_fits(frame):
    frame.update()
    banner = frame.banner("/stars/moon")
    assert shown_along(frame, ["/garden/pea", "/about", "/stars/mars"]) == [None, None, banner.pk]
    assert frame.visit("/stars/mars", "/garden/pea", banner="seen")["banner"] is None
    now = timezone.now()
    save_banner(banner, starts_at=now - 30 * DAY, ends_at=now + DAY)
    assert shown_along(frame, ["/garden/pea"]) == [banner.pk]


@pytest.mark.parametrize("target", ["/about", "/about/#team", "/about?offer=1&utm_source=x"])
def test_the_page_that_the_visitor_is_on_is_never_advertised(new_frame, target):
    new_frame.crawl()
    banner = new_frame.banner(target)
    visit = ["/about", "/about?from=mail", "/about/index.html", "/"]
    assert shown_along(new_frame, visit) == [None, None, None, banner.pk]


def test_a_banner_shows_the_line_of_its_page_unless_that_is_not_on_offer(new_frame):
    new_frame.website["/stars/moon"] = html("<p>A telescope shows its craters from any garden.</p>")
    new_frame.crawl()
    new_frame.banner("/stars/moon?offer=1", title="Moon week")
    card = new_frame.visit("/")["banner"]["card"]
    assert (card["title"], card["url"]) == ("Moon week", new_frame.website.url("/stars/moon"))
    assert "craters" in card["text"]
    update_host(new_frame.host, excluded=["/stars/moon"])
    assert new_frame.visit("/")["banner"]["card"] == {"title": "Moon week", "image": None}


def test_a_new_banner_is_learned_outside_the_quiet_hours(frame, make_website):
    frame.update()
    update_host(frame.host, quiet_hour=(timezone.now().hour + 12) % 24)
    consider_update(frame.host.pk)
    updates = frame.host.updates.count()
    frame.banner(make_website().url())
    consider_update(frame.host.pk)
    assert frame.host.updates.count() == updates + 1
    assert frame.host.updates.latest("pk").triggers == ["banners"]


def test_a_banner_fits_the_visit_by_its_target_page(frame, make_website):
    shop = make_website()
    shop["/"] = html("<p>A telescope for every astronomer.</p>")
    garden, stars = frame.banner("/garden/kale"), frame.banner(shop.url())
    assert shown_along(frame, ["/garden/pea"]) == [garden.pk]
    frame.update()
    assert shown_along(frame, ["/stars/mars"]) == [stars.pk]
    assert shown_along(frame, ["/garden/pea"]) == [garden.pk]


def test_the_last_two_banners_are_not_repeated(new_frame):
    first, second = new_frame.banner(), new_frame.banner()
    assert shown_along(new_frame, PAGES[:4]) == [first.pk, second.pk, None, None]
    new_frame.banner()
    shown = shown_along(new_frame, PAGES[:6])
    assert len(set(shown[:3])) == 3
    assert shown[3:] == shown[:3]


def test_gap_between_repeats_is_a_setting(new_frame):
    banner = new_frame.banner()
    update_host(new_frame.host, banner_memory=0)
    assert shown_along(new_frame, PAGES[:2]) == [banner.pk] * 2


def test_two_tabs_at_once_do_not_both_get_the_banner(new_frame):
    token, banner, now = new_frame.visit("/")["session"], new_frame.banner(), timezone.now()
    version, session = queries.look_up(new_frame.host.key, token, now)
    snapshot = snapshot_of(new_frame.host.key, version)
    views = [record_view(snapshot, session, path, now) for path in PAGES[:2]]
    assert [view.banner_id for view in views] == [banner.pk, None]
    assert Banner.objects.get().shown == 1
    assert new_frame.host.visits.get().paths == ["/", *PAGES[:2]]


def test_none_is_shown_outside_its_lifetime_or_in_a_closed_frame(new_frame):
    now = timezone.now()
    new_frame.banner(starts_at=now + DAY), new_frame.banner(ends_at=now - DAY)
    assert shown_along(new_frame, ["/"]) == [None]
    new_frame.banner(starts_at=now - DAY, ends_at=now + DAY)
    assert new_frame.visit("/", banner=False)["banner"] is None
    assert new_frame.visit("/")["banner"]


def test_a_click_counts_once_and_leads_only_to_the_stored_target(new_frame):
    target = "https://shop.example/offer?utm_source=frame#top"
    new_frame.banner(target)
    link = new_frame.visit("/")["banner"]["url"]
    for address in (f"{link}&url=https://elsewhere.example/", link, f"{link}x"):
        assert new_frame.client.get(address)["Location"] == target
    assert Banner.objects.values_list("shown", "clicks").get() == (1, 1)


def test_300_visitors_50_at_a_time_meet_a_contract_of_100_exactly(aigents, start, website):
    key = aigents.json("host", "add", website.url())[0]["key"]
    token = {"Authorization": f"Token {aigents('token').stdout.strip()}"}
    server = start("web", "--port", "0", "--processes", "2").url

    def post(path, body, headers):
        headers = {"Content-Type": "application/json", **headers}
        with fetch(Request(server + path, json.dumps(body).encode(), headers)) as response:
            return json.load(response)

    def visit(_):
        return post(f"/frame/{key}/visit", {"url": website.url(), "session": None}, {})["banner"]

    contract = {"host": key, "title": "Offer", "target_url": website.url("/a"), "exposures": 100}
    assert visit(0) is None
    post("/api/v1/banners/", contract, token)
    with ThreadPoolExecutor(50) as pool:
        assert sum(map(bool, pool.map(visit, range(300)))) == 100


@pytest.fixture
def offer(new_frame):
    return {"host": new_frame.host.key, "title": "Offer", "target_url": "/about", "exposures": 5}


def test_the_api_makes_changes_and_deletes_a_banner(new_frame, api, offer):
    made = api.post("/api/v1/banners/", offer).json()
    address = f"/api/v1/banners/{made['id']}/"
    assert (made["target_url"], made["image"]) == (new_frame.website.url("/about"), None)
    new_frame.visit("/")
    assert api.put(address, made | {"title": "Better"}).json()["shown"] == 1
    assert new_frame.visit("/")["banner"]["title"] == "Better"
    assert api.delete(address).status_code == 204
    assert new_frame.visit("/")["banner"] is None


def test_a_picture_is_encoded_anew_and_served_by_us(new_frame, api, offer):
    inline = "data:image/png;base64," + base64.b64encode(png()).decode()
    upload = SimpleUploadedFile("a.png", png())
    for image, kind in ((inline, "json"), (upload, "multipart")):
        made = api.post("/api/v1/banners/", offer | {"image": image}, format=kind).json()
        assert api.put(f"/api/v1/banners/{made['id']}/", made).json() == made
        assert new_frame.client.get(made["image"])["Content-Type"] == "image/jpeg"


def test_a_bad_banner_is_refused(api, offer):
    for wrong in (
        {"target_url": "javascript:alert(1)"},
        {"exposures": 0},
        {"image": "data:image/svg+xml;base64," + base64.b64encode(b"<svg/>").decode()},
        {"starts_at": "2030-01-02T00:00Z", "ends_at": "2030-01-01T00:00Z"},
        {"host": "none"},
    ):
        assert api.post("/api/v1/banners/", offer | wrong).status_code == 400, wrong
    assert not Banner.objects.exists()


def test_one_user_never_sees_anothers_banners(new_frame, api_as, other_user, offer):
    banner, stranger = new_frame.banner(), api_as(other_user)
    assert stranger.get("/api/v1/banners/").json()["results"] == []
    assert stranger.delete(f"/api/v1/banners/{banner.pk}/").status_code == 404
    assert stranger.post("/api/v1/banners/", offer).status_code == 400
