"""Chromium, driven by Playwright. A script error or a CSP violation fails the test."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.db import connections
from django.test import Client

from tests.support.programs import require

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def in_a_thread(work):
    """The crawler needs an event loop of its own, and Playwright's runs in this thread."""
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(work).result()
        finally:
            thread.submit(connections.close_all).result()


def sign_in(page, live_server, user):
    client = Client()
    client.force_login(user)
    name = settings.SESSION_COOKIE_NAME
    cookie = {"name": name, "value": client.cookies[name].value, "url": live_server.url}
    page.context.add_cookies([cookie])


@pytest.fixture(name="sign_in")
def sign_in_fixture():
    return sign_in


@pytest.fixture(scope="module")
def scrollbars():
    """Whether they take room, as on most desktops. Playwright hides them."""
    return False


# Not for the session: Playwright's event loop would stay running under other modules' tests.
@pytest.fixture(scope="module")
def browser(django_db_setup, scrollbars):
    program = require("chromium", "chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Django takes that loop for a sign that it is called from asynchronous code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        chromium = playwright.chromium.launch(
            executable_path=program,
            args=FLAGS,
            ignore_default_args=["--hide-scrollbars"] if scrollbars else [],
        )
        yield chromium
        chromium.close()


@pytest.fixture
def make_page(browser):
    """Takes the options of a browser context. A test that expects errors clears `page.errors`."""
    pages = []

    def make(**options):
        page = browser.new_context(**options).new_page()
        page.errors = errors = []

        def note(message):
            if message.type == "error":
                errors.append(f"{message.text} at {message.location['url']}")

        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(str(error)))
        pages.append(page)
        return page

    yield make
    errors = [error for page in pages for error in page.errors if "/favicon.ico" not in error]
    for page in pages:
        page.context.close()
    assert not errors


@pytest.fixture
def page(make_page):
    return make_page()
