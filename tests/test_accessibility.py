"""axe-core on every page: light, dark and narrow. A script error or CSP violation fails it too."""

from importlib.resources import files

import pytest
from django.template.loader import render_to_string
from django.test import Client

from personalization.frame.models import SiteQuery
from tests.support.browser import in_a_thread
from tests.support.serving import eventually
from tests.support.showcase import every_path, furnish

pytestmark = pytest.mark.once
AXE = files("axe_playwright_python").joinpath("axe.min.js")
# In the dark only colours differ. On a phone, boxes scroll and labels may be hidden.
VIEWS = {
    "light": (1280, "light", None),
    "dark": (1280, "dark", ["color-contrast", "link-in-text-block"]),
    "narrow": (390, "light", ["scrollable-region-focusable", "button-name", "link-name", "label"]),
}
RUN = """async (only) => {
  await new Promise(requestAnimationFrame);
  const grave = (rule) => ["serious", "critical"].includes(rule.impact);
  const all = axe._audit.rules.filter((rule) => rule.enabled && grave(rule));
  const usual = all.filter((rule) => !rule.tags.some((tag) => /experimental|deprecated/.test(tag)));
  const runOnly = only ?? usual.map((rule) => rule.id);
  const options = { runOnly, resultTypes: ["violations"], iframes: false, preload: false };
  const { violations } = await axe.run(document, options);
  return violations.map(({ id, nodes }) => [id, nodes[0].html, nodes[0].failureSummary].join(" "));
}"""


def pages_of(user, ids):
    """A path for each template and query, and for the list and the form of each admin model."""
    client, chosen = Client(), {}
    client.force_login(user)
    for path in every_path(user, ids):
        answer = None if path.startswith("/api/v1/") and "docs" not in path else client.get(path)
        if answer and answer.templates and b"</html>" in answer.content:
            name = answer.templates[0].name
            varies = name in ("admin/change_form.html", "admin/change_list.html")
            own = varies and not path.endswith("/add/")
            chosen.setdefault((name, path if own else path.partition("?")[2]), path)
    # A copy of another's page, in which no script can run.
    del chosen["regions/preview.html", ""]
    return list(chosen.values())


def findings_on(page):
    found = []
    for view, (width, scheme, rules) in VIEWS.items():
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        if page.locator("#api-docs").count():
            # A script sets Swagger UI's colours, and may hear of the change some frames later.
            dark = page.locator("html.dark-mode")
            dark.wait_for(state="attached" if scheme == "dark" else "detached")
        if page.locator("script[data-preview]").count():
            # The frame reads the page's colours, and may take a second to follow a change.
            page.reload()
            page.locator("aigents-frame aside").wait_for()
        found += [f"{page.url} {view} {each}" for each in page.evaluate(RUN, rules)]
    return found


@pytest.mark.timeout(900)
def test_no_page_has_a_serious_finding(
    make_page, live_server, sign_in, admin_user, website, settings
):
    settings.PUBLIC_URL, settings.EMAIL_URL = live_server.url, "smtp://127.0.0.1"
    page, found = make_page(reduced_motion="reduce", service_workers="block"), []
    page.set_default_timeout(120_000)
    page.add_init_script(AXE.read_text("utf-8"))

    def visit(url):
        page.goto(url)
        if url.endswith("/api/v1/docs/"):
            page.get_by_text("Delete a channel").wait_for()
        found.extend(findings_on(page))

    website["/faulty"] = '<html lang="en"><title>Faults</title><p style="color: #ccc">Pale<input>'
    visit(website.url("/faulty"))
    assert {each.split()[2] for each in found} == {"color-contrast", "label"}
    found.clear()

    ids = in_a_thread(lambda: furnish(admin_user, website))
    for path in ("/sign-in/", "/reset-password/"):
        visit(live_server.url + path)
    sign_in(page, live_server, admin_user)
    admin_user.refresh_from_db()
    paths = in_a_thread(lambda: pages_of(admin_user, ids))
    assert len(paths) > 70
    for path in paths:
        visit(live_server.url + path)
    for name in ("400", "403", "403_csrf", "500"):
        shown = {"body": render_to_string(f"{name}.html"), "content_type": "text/html"}
        page.route(f"**/{name}", lambda route, _, shown=shown: route.fulfill(**shown))
        visit(f"{live_server.url}/{name}")

    tag = admin_user.hosts.get(pk=ids["host"]).tag
    website["/kettle"] = f'<!doctype html><html lang="en"><title>Kettle</title><h1>Kettle</h1>{tag}'
    for width, scheme, _ in VIEWS.values():
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.goto(website.url("/kettle"))
        page.locator("aigents-frame aside").wait_for()
        found += page.evaluate(RUN, None)
        page.get_by_role("button", name="Search this site").click()
        page.get_by_role("combobox").fill("steel")
        page.get_by_role("status").get_by_text("page").wait_for()
        found += page.evaluate(RUN, None)
        page.keyboard.press("Escape")
    asked = SiteQuery.objects.filter(text="steel", token__gt="")
    eventually(lambda: page.evaluate("1") and asked.count() == len(VIEWS))
    assert not found, "\n".join(found)
    page.errors[:] = [each for each in page.errors if "responded with a status of 4" not in each]
