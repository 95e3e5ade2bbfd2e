import json
from concurrent.futures import ThreadPoolExecutor
from urllib.request import Request

import pytest
from django.utils import timezone

from personalization.frame.hosts import add_host
from personalization.frame.models import Banner, ExposureHold
from tests.support.serving import fetch


def offered(frame, path="/", session=None):
    return frame.visit(path, session=session, banner="seen")


def tell(frame, answer, seen):
    body = {"session": answer["session"], "banner": answer["banner"]["id"], "seen": seen}
    return frame.post("exposure", **body).json()["allowed"]


def test_a_banner_is_offered_until_it_is_seen_and_then_counts_once(new_frame):
    new_frame.banner()
    first = offered(new_frame)
    second = offered(new_frame, "/garden/pea", first["session"])
    assert not tell(new_frame, second, True)
    assert Banner.objects.get().shown == 0
    assert [tell(new_frame, second, seen) for seen in (False, True, True)] == [True, True, False]
    assert not tell(new_frame, first, False)
    assert offered(new_frame, "/garden/kale", first["session"])["banner"] is None
    assert Banner.objects.get().shown == 1


def test_the_last_exposure_is_held_for_one_visitor_for_a_while(new_frame):
    new_frame.banner(exposures=1)
    one, other = offered(new_frame), offered(new_frame)
    assert [tell(new_frame, each, False) for each in (one, other)] == [True, False]
    assert new_frame.visit("/")["banner"] is None
    ExposureHold.objects.update(until=timezone.now())
    assert tell(new_frame, other, False)
    assert [tell(new_frame, each, True) for each in (one, other)] == [False, True]
    assert Banner.objects.get().shown == 1


@pytest.mark.parametrize("is_held", [False, True])
def test_a_click_in_the_first_second_is_an_exposure_too(new_frame, is_held):
    new_frame.banner()
    answer = offered(new_frame)
    assert not is_held or tell(new_frame, answer, False)
    new_frame.client.get(answer["banner"]["url"])
    assert not tell(new_frame, answer, True)
    assert Banner.objects.values_list("shown", "clicks").get() == (1, 1)


def test_only_the_hosts_own_banners_are_counted(new_frame, other_user):
    theirs = add_host(other_user, "https://other.example/").banners.create(exposures=5)
    answer = offered(new_frame) | {"banner": {"id": theirs.pk}}
    assert not tell(new_frame, answer, False)
    assert new_frame.post("exposure", session=answer["session"], banner="1").status_code == 400


def test_sixty_visitors_at_once_see_a_banner_twenty_times(aigents, start, website):
    key = aigents.json("host", "add", website.url())[0]["key"]
    token = {"Authorization": f"Token {aigents('token').stdout.strip()}"}
    server = start("web", "--port", "0", "--processes", "2").url

    def post(path, headers=(), **body):
        headers = {"Content-Type": "application/json", **dict(headers)}
        with fetch(Request(server + path, json.dumps(body).encode(), headers)) as response:
            return json.load(response)

    def see(session):
        steps = ({"session": session, "banner": made["id"], "seen": seen} for seen in (False, True))
        return all(post(f"/frame/{key}/exposure", **step)["allowed"] for step in steps)

    made = post("/api/v1/banners/", token, host=key, title="A", target_url="/a", exposures=20)
    visits = [post(f"/frame/{key}/visit", url=website.url(), banner="seen") for _ in range(60)]
    with ThreadPoolExecutor(30) as pool:
        assert sum(pool.map(see, (visit["session"] for visit in visits))) == 20
