"""One rendered form that is sent twice."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connections
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect

from aigents_site.accounts import submissions
from aigents_site.accounts.models import ApiToken, Submission
from crawling.models import Schedule, Site
from crawling.sites import add_site
from personalization.frame.dashboard.forms import BannerForm
from personalization.frame.hosts import add_host
from personalization.frame.models import Banner

OFFER = {"title": "Offer", "target_url": "/a", "exposures": 9}


@pytest.fixture
def host(admin_user, website):
    return add_host(admin_user, website.url())


@pytest.fixture
def new_banner(host):
    return f"/hosts/{host.pk}/banners/new/"


@pytest.fixture
def visitor(admin_user):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin_user)
    return client


def rendered(client, path, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(path).text)[1]
    return {"csrfmiddlewaretoken": token, **fields}


@pytest.mark.parametrize("in_admin", [False, True])
def test_only_a_changed_or_newly_rendered_form_is_acted_on_again(
    visitor, host, new_banner, in_admin
):
    path = "/admin/frame/banner/add/" if in_admin else new_banner
    form = rendered(visitor, path, host=host.pk, **OFFER)
    first, second = visitor.post(path, form), visitor.post(path, form)
    assert (first.url, Banner.objects.count()) == (second.url, 1)
    assert visitor.get(second.url).text.count("was added successfully") == in_admin
    visitor.post(path, form | {"title": "Another"})
    visitor.post(path, rendered(visitor, path, host=host.pk, **OFFER))
    assert Banner.objects.count() == 3


@pytest.mark.django_db(transaction=True)
def test_a_post_that_arrives_during_the_first_waits_for_its_answer(
    visitor, new_banner, monkeypatch
):
    form, waiting, store = rendered(visitor, new_banner, **OFFER), Event(), BannerForm.store
    monkeypatch.setattr(submissions, "is_dead", lambda holder: waiting.set())
    monkeypatch.setattr(BannerForm, "store", lambda self: waiting.wait(60) and store(self))

    def post(_):
        client = Client(enforce_csrf_checks=True)
        client.cookies.update(visitor.cookies)
        try:
            return client.post(new_banner, form).status_code
        finally:
            connections.close_all()

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(post, range(3))) == [302] * 3
    assert Banner.objects.count() == 1


def test_the_second_answer_brings_the_message_that_the_browser_dropped(visitor, host):
    path = "/admin/frame/banner/add/"
    form = rendered(visitor, path, host=host.pk, **OFFER)
    visitor.post(path, form)
    del visitor.cookies["messages"]
    Submission.objects.update(sent_at=timezone.now() - timedelta(minutes=1))
    page = visitor.post(path, form, follow=True).text
    assert "Offer</a>” was added successfully" in page
    assert submissions.REPEATED in page


def test_both_answers_show_the_one_new_token_which_is_not_stored(visitor):
    form = rendered(visitor, "/settings/tokens/", name="Script")
    first, second = (visitor.post("/settings/tokens/", form) for _ in range(2))
    hint = ApiToken.objects.get().hint
    assert hint in first.text
    assert first.text == second.text
    assert "no-store" in second["Cache-Control"]
    assert hint not in str(list(Submission.objects.values()))
    Submission.objects.update(sent_at=timezone.now() - submissions.KEPT)
    submissions.forget_submissions()
    assert not Submission.objects.exists()


def test_a_refused_form_can_be_sent_again_and_uploads_arrive_whole(visitor, host):
    path = f"/hosts/{host.pk}/import/"
    form = rendered(visitor, path)
    line = b'192.0.2.1 - - [03/Mar/2025:12:00:00 +0000] "GET /%b HTTP/1.1" 200 5\n'
    for content in (b"nonsense", line % b"a", line % b"b"):
        visitor.post(path, form | {"log": SimpleUploadedFile("log", content)})
        assert Submission.objects.exists() is (content != b"nonsense")
    assert host.visits.count() == 2


def test_a_post_whose_process_died_blocks_nothing(visitor, new_banner, monkeypatch):
    form = rendered(visitor, new_banner, **OFFER)
    visitor.post(new_banner, form)
    Banner.objects.all().delete()
    Submission.objects.update(answer="")
    monkeypatch.setattr(submissions, "WAITING_SECONDS", 0.01)
    assert visitor.post(new_banner, form).status_code == 409
    monkeypatch.undo()
    monkeypatch.setattr(submissions, "is_dead", lambda holder: True)
    assert (visitor.post(new_banner, form).status_code, Banner.objects.count()) == (302, 1)


def test_buttons_that_are_pressed_again_and_again_work_each_time(visitor, admin_user, website):
    root = f"/sites/{add_site(admin_user, website.url()).pk}/"
    form = rendered(visitor, root)
    for fields in ({}, {"resume": ""}, {}):
        visitor.post(f"{root}pause/", form | fields)
        assert Site.objects.get().paused is not bool(fields)
    for _ in range(2):
        Schedule.objects.update(requested=False)
        visitor.post(f"{root}crawl/", form)
        assert Schedule.objects.get().requested


@pytest.mark.parametrize("script", [True, False])
@pytest.mark.parametrize("in_admin", [False, True])
def test_a_double_click_makes_one_banner_and_the_form_works_after_back(
    make_page, live_server, sign_in, admin_user, host, new_banner, script, in_admin, monkeypatch
):
    page = make_page(java_script_enabled=script)
    sign_in(page, live_server, admin_user)
    page.goto(live_server.url + ("/admin/frame/banner/add/" if in_admin else new_banner))
    arrived, clicked, store = Event(), Event(), BannerForm.store
    monkeypatch.setattr(BannerForm, "store", lambda f: (arrived.set(), clicked.wait(60), store(f)))

    def fill(title):
        if in_admin:
            page.locator("#id_host").select_option(index=1)
        for name, value in (OFFER | {"title": title}).items():
            page.locator(f"#id_{name}").fill(str(value))
        return page.get_by_role("button", name="Save", exact=True)

    (save := fill("First")).scroll_into_view_if_needed()
    box = save.bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    assert arrived.wait(60)
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    clicked.set()
    expect(page.get_by_role("link", name="First").first).to_be_visible()
    assert Banner.objects.count() == 1
    page.go_back()
    fill("Second").click()
    expect(page.get_by_role("link", name="Second").first).to_be_visible()
    assert Banner.objects.count() == 2
