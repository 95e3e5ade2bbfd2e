"""An update that was asked for is done only once the site's pages have been checked."""

from argparse import ArgumentParser

import pytest

from aigents_site.commands import host as command
from crawling.crawler.runner import run_due
from crawling.models import Crawl, Schedule
from crawling.sites import update_site
from personalization.frame import freshness
from personalization.frame.tasks import request_update
from tests.support.hosts import PAGES
from tests.support.website import Reply

BEAN = "/garden/bean"


@pytest.fixture
def serve(work_off):
    def serve():
        work_off(), run_due(), work_off()

    return serve


def latest(client, frame):
    """The heading of the update that the Updates tab shows."""
    return client.get(f"/hosts/{frame.host.pk}/updates/").text.split("<h2>")[1].split("</h2>")[0]


def delete_bean(frame):
    assert BEAN in frame.links("/garden/leek", "/garden/pea")
    del frame.website[BEAN]
    frame.website["/"] = frame.website["/"].replace(BEAN, "/about")


@pytest.mark.parametrize("way", ["page", "api", "admin"])
def test_a_deleted_page_is_gone_when_the_update_is_done(
    frame, signed_in, api, admin_client, serve, work_off, way
):
    delete_bean(frame)
    if way == "page":
        signed_in.post(f"/hosts/{frame.host.pk}/updates/")
    elif way == "api":
        assert api.post(f"/api/v1/hosts/{frame.host.key}/updates/").json()["update_wanted"]
    else:
        action = {"action": "update_now", "_selected_action": frame.host.pk}
        admin_client.post("/admin/frame/host/", action)
    work_off()
    assert "Waiting" in latest(signed_in, frame)
    serve()
    assert "Done" in latest(signed_in, frame)
    assert BEAN not in frame.links("/garden/leek", "/garden/pea")


def test_the_command_goes_by_no_sample(frame, monkeypatch, capsys):
    monkeypatch.setattr(freshness, "SAMPLE_SIZE", 0)
    del frame.website[BEAN]
    command.configure(parser := ArgumentParser())
    update = ["update", frame.host.key, "--user", "ada"]
    command.run(parser.parse_args(update))
    assert BEAN not in frame.links("/garden/leek", "/garden/pea")
    assert frame.host.last_update.notice == ""
    command.run(parser.parse_args([*update, "--no-crawl"]))
    assert "was not crawled" in capsys.readouterr().err


def test_a_crawl_that_began_before_the_request_does_not_count(frame, serve):
    earlier = Crawl.objects.create(source=frame.host.site.source, full=True)
    Schedule.objects.update(crawl=earlier)
    request_update(frame.host)
    serve()
    assert frame.host.updates.count() == 1
    serve()
    assert frame.host.updates.count() == 2


@pytest.mark.parametrize("trouble", ["down", "failing page", "limit", "not asked"])
def test_an_update_says_when_pages_went_unchecked(frame, signed_in, api, serve, trouble):
    if trouble == "limit":
        update_site(frame.host.site, max_pages=3)
    elif trouble != "not asked":
        for path in ["/", *PAGES] if trouble == "down" else [BEAN]:
            frame.website[path] = Reply("Down", status=500)
    signed_in.post(
        f"/hosts/{frame.host.pk}/updates/", {"stored": ""} if trouble == "not asked" else {}
    )
    serve()
    assert "Pages unchecked" in latest(signed_in, frame)
    updates = api.get(f"/api/v1/hosts/{frame.host.key}/updates/").json()["results"]
    assert "offered" in max(updates, key=lambda update: update["id"])["notice"]


def test_an_update_of_a_site_without_pages_fails_and_does_not_wait_for_ever(new_frame, serve):
    del new_frame.website["/"]
    request_update(new_frame.host)
    serve()
    assert "No page of" in new_frame.host.last_update.error
