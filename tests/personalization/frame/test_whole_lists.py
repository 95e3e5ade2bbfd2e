import pytest

from personalization.frame.dashboard.reports import REPORTS
from tests.support.browser import in_a_thread
from tests.support.hosts import PAGES, log_of

CUT_OFF = """() => [document.documentElement, ...document.querySelectorAll("main *")]
  .filter((box) => !box.closest("thead, .visually-hidden, pre, textarea, input, select, svg"))
  .filter((box) => box.checkVisibility())
  .filter((box) => box.getBoundingClientRect().right > innerWidth
    || (box.clientWidth && box.scrollWidth > box.clientWidth + 1))
  .map((box) => box.outerHTML.slice(0, 100))"""


def ask(frame, count):
    for number in range(count):
        frame.host.queries.create(text=f"query {number:03}", results=0)


def test_a_cut_list_says_how_long_it_is_and_leads_to_the_rest(new_frame, signed_in):
    root = f"/hosts/{new_frame.host.pk}"
    ask(new_frame, 10)
    assert "Show all" not in signed_in.get(f"{root}/searches/").text
    ask(new_frame, 113)
    page = signed_in.get(f"{root}/searches/?days=7").text
    assert page.count("The first 10 of 113.") == 2
    assert f'href="{root}/searches/reports/queries/?days=7"' in page
    page = signed_in.get(f"{root}/searches/reports/queries/?days=7&page=2").text
    assert "101 to 113 of 113." in page
    assert "query 112" in page
    assert {signed_in.get(f"{root}/reports/{name}/").status_code for name in REPORTS} == {200}
    assert signed_in.get(f"{root}/reports/none/").status_code == 404


@pytest.fixture
def busy(transactional_db, new_frame):
    new_frame.load(log_of([PAGES[at : at + 3] for at in range(12)] * 3))
    new_frame.banner(title="Unbroken" * 20, exposures=2_000_000_000)
    new_frame.host.revise(pinned=["/long" * 30], excluded=["/" + "x" * 99])
    new_frame.host.queries.create(text="w" * 200, results=0)
    in_a_thread(new_frame.update)
    return new_frame


def test_every_tab_is_whole_on_a_phone(busy, make_page, live_server, sign_in, user):
    page = make_page(viewport={"width": 390, "height": 800})
    sign_in(page, live_server, user)
    tabs = ["", "searches/", "knowledge/", "banners/", "banners/new/", "updates/", "setup/"]
    for tab in [*tabs, "import/", "gain/", *(f"reports/{name}/" for name in REPORTS)]:
        page.goto(f"{live_server.url}/hosts/{busy.host.pk}/{tab}")
        assert (tab, page.evaluate(CUT_OFF)) == (tab, [])
