import pytest

from aigents_lib.errors import BadInputError
from crawling.download.page_kinds import TRIALS
from crawling.leads.access import set_rendering
from crawling.net.browser import TABS
from tests.support.programs import require
from tests.support.watching import links
from tests.support.website import Reply, html

TOPIC = "costs $price:money"
FILL = "<script>fetch('/price').then(r => r.text()).then(t => %s.textContent = t)</script>"
SHELL = html("<div id=app></div>" + FILL % "app")
GAP = html(
    "<h1>Kettle</h1><p>Made of copper.<p id=out></p>" + FILL % "document.getElementById('out')"
)
HIDDEN = html("<h1>Kettle</h1><p>Made of copper.<p></p><script src=/fill.js></script>")
FILL_JS = Reply(FILL[8:-9] % "document.querySelector('p+p')", content_type="text/javascript")


def price(amount):
    return Reply(f"This kettle costs ${amount} today.", content_type="text/plain")


@pytest.mark.parametrize("page", [SHELL, GAP], ids=["shell", "gap"])
def test_price_that_a_script_draws_is_found_unasked_and_followed(website, watch, page):
    require("chromium", "chromium")
    website["/"], website["/price"] = page, price(10)
    watched = watch(TOPIC)
    assert watched.texts() == ["This kettle costs $10 today."]
    website["/price"] = price(12)
    assert [finding.previous_vars for finding in watched.crawl()] == [{"price": "$10"}]


def test_kind_that_gains_nothing_is_given_up_and_its_neighbours_are_still_drawn(website, watch):
    require("chromium", "chromium")
    menu = "<nav id=m></nav><script>fetch('/menu').then(r => m.innerHTML = r.statusText)</script>"
    notes, goods = [f"/note{n}" for n in range(10)], ["/kettle", "/pot"]

    def publish(words):
        website["/"] = html(links(*notes, *goods))
        for path in notes:
            website[path] = html(f"{menu}<main><h1>On {path}</h1><p>{words}</p></main>")

    publish("Copper is a metal.")
    website["/menu"] = Reply("Home", content_type="text/plain")
    for path in goods:
        fill = FILL.replace("/price", f"{path}/price") % "document.getElementById('out')"
        website[path] = html(f"{menu}<h1>Our {path}</h1><p>Made of copper.<p id=out></p>{fill}")
    website["/kettle/price"], website["/pot/price"] = price(10), price(20)
    watched = watch(TOPIC)
    assert sorted(finding.vars["price"] for finding in watched.crawl()) == ["$10", "$20"]
    assert website.take_paths().count("/menu") <= len(goods) + TRIALS + TABS - 1

    publish("Tin is a metal too.")
    website["/pot/price"] = price(25)
    assert watched.texts() == ["This kettle costs $25 today."]
    asked = website.take_paths()
    assert set(notes) <= set(asked)
    assert asked.count("/menu") <= len(goods)


def test_switch_draws_a_page_that_looks_finished(website, watch):
    require("chromium", "chromium")
    website["/"], website["/price"], website["/fill.js"] = HIDDEN, price(10), FILL_JS
    watched = watch(TOPIC)
    assert watched.texts() == []
    set_rendering(watched.site, "always")
    assert watched.texts() == ["This kettle costs $10 today."]


def test_without_a_browser_a_shell_says_what_to_install(website, watch, settings):
    settings.CHROMIUM = "no-such-browser"
    website["/"] = SHELL
    watched = watch(TOPIC)
    watched.crawl()
    assert "empty shell" in watched.last.error
    assert "AIGENTS_CHROMIUM" in watched.last.error
    with pytest.raises(BadInputError, match="AIGENTS_CHROMIUM"):
        set_rendering(watched.site, "always")


@pytest.mark.parametrize("page", [SHELL, GAP], ids=["shell", "gap"])
def test_site_that_is_never_drawn_runs_no_script(website, watch, page):
    website["/"], website["/price"] = page, price(10)
    watched = watch(TOPIC)
    set_rendering(watched.site, "never")
    assert watched.texts() == []
    assert "/price" not in website.take_paths()
    assert ("switched off" in watched.last.error) == (page == SHELL)
