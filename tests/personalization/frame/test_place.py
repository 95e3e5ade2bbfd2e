import pytest
from playwright.sync_api import expect

from personalization.frame.hosts import update_host
from tests.support.intrusion import SCREENS, intrusions

FITS_PHONE = '<meta name="viewport" content="width=device-width">'
LINE = '<p>Beans climb a pole and need <a href="/water">water</a> in the dry weeks of summer.</p>'
LONG = LINE * 60
FOOT = '<footer><a href="/next">Next</a></footer>'
SIDE = f"<nav>{'<p><a href=/a>A chapter</a></p>' * 8}</nav>"
# Each has its styles, its body, and the element in which the frame is to end up.
LAYOUTS = {
    "article": ("", f"{SIDE}<div id=in>{LONG}</div>{FOOT}", "#in"),
    "short, with its footer in view": ("", f"<div>{LINE}</div>{FOOT}", "body"),
    "sections": ("", f"<div id=in><div class=s>{LONG}</div><div class=s>{LINE}</div></div>", "#in"),
    "columns": (
        "#row{display:flex}nav{width:90px}",
        f"<div id=row><main>{LONG}</main>{SIDE}</div>{FOOT}",
        "main",
    ),
    "wider than a phone": ("main{width:900px}", f"<main>{LONG}</main>{FOOT}", "main"),
    "footer at the screen's end": (
        "body{margin:0;min-height:100vh;display:flex;flex-direction:column}main{flex:1}"
        "main>div{height:85vh}",
        f"<main><div>{LINE}</div>{LINE}</main>{FOOT}",
        "html",
    ),
    "scrolling pane": (
        "body{margin:0;height:100vh;overflow:hidden}main{height:90vh;overflow:auto}",
        f"<main>{LONG}</main>{FOOT}",
        "main",
    ),
    "clipped box": ("main{height:900px;overflow:hidden}", f"<main>{LONG}</main>{FOOT}", "html"),
    "all positioned": (
        "main,footer{position:absolute}main{top:0}footer{top:70px}",
        f"<main>{LINE}</main>{FOOT}",
        "html",
    ),
    "bare text": ("", f"<main>{LINE}</main>A last word.", "body"),
    "bar at the screen's foot": (
        "footer{position:fixed;inset:auto 0 0;height:150px;background:#eee}",
        f"<main>{LONG}</main>{FOOT}",
        "main",
    ),
    "notice in a corner": (
        "footer{position:fixed;inset:auto auto 0 0;width:40%;height:300px;background:#eee}",
        f"<main>{LONG}</main>{FOOT}",
        "main",
    ),
    "right to left": ("html{direction:rtl}", f"<main>{LONG}</main>{FOOT}", "main"),
}


@pytest.fixture(scope="module")
def scrollbars():
    return True


@pytest.fixture
def visit(tagged, make_page):
    def open_page(style, body, screen="desk", head=FITS_PHONE):
        tagged.website["/page"] = f"<!doctype html>{head}<style>{style}</style><body>{body}"
        page = make_page(**SCREENS[screen])
        page.goto(tagged.website.url("/page"))
        return page, f"{tagged.host.base_url}/frame.js"

    return open_page


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_follows_the_text_and_disturbs_nothing(visit, layout, screen):
    style, body, parent = LAYOUTS[layout]
    page, script = visit(style, body, screen)
    assert intrusions(page, script) == {}
    expect(page.locator(f"{parent} > aigents-frame")).to_have_count(1)


@pytest.mark.parametrize("head", [FITS_PHONE, ""])
def test_nothing_moves_for_a_visitor_who_is_at_the_end_already(visit, head):
    page, script = visit(*LAYOUTS["article"][:2], "phone", head)
    assert intrusions(page, script, share_scrolled=1) == {}


def test_no_scrollbar_narrows_a_page_that_it_just_fills(visit):
    style = "body{margin:0}footer{text-align:right}div{height:%dpx}"
    body = f"<main>{LINE}</main><div></div>{FOOT}"
    page, script = visit(style % 0, body)
    assert intrusions(page, script) == {}
    room = 800 - page.evaluate("document.documentElement.offsetHeight")
    for beyond in (-20, -12, -4, 4):
        assert intrusions(*visit(style % (room + beyond), body)) == {}, beyond


def test_below_a_page_of_two_columns_it_spans_both(visit):
    style = "main{display:grid;grid-template-columns:1fr 1fr;width:900px;margin:auto}"
    page, script = visit(style, f"<main><svg></svg><div>{LINE * 4}</div></main>{FOOT}")
    assert intrusions(page, script) == {}
    box, main = (page.locator(each).bounding_box() for each in ("aigents-frame aside", "main"))
    assert (box["x"], box["width"]) == (main["x"], main["width"])


def test_the_hosts_own_search_button_works_before_the_page_has_loaded(tagged, page):
    body = '<img src="/slow.png"><button data-aigents-search>Find</button>'
    tagged.website["/page"] = f"<!doctype html>{tagged.host.tag}{body}"
    page.route("**/slow.png", lambda route: None)
    page.clock.install(time=0)
    page.clock.pause_at(1)
    with page.expect_request("**/visit"):
        page.goto(tagged.website.url("/page"), wait_until="domcontentloaded")
    page.get_by_text("Find").click()
    expect(page.get_by_role("combobox")).to_be_focused()


def test_the_check_notices_a_frame_that_moves_and_covers_the_page(visit):
    style = "[data-aigents-frame]:has(*){height:9em}aigents-frame{position:fixed;inset:0}"
    page, script = visit(style, f"<div data-aigents-frame></div>{LINE}")
    assert set(intrusions(page, script)) == {"texts moved", "links covered"}


def test_it_takes_the_hosts_font_and_colours_and_follows_a_change(visit):
    style = (
        "main{font:17px Courier;color:#111}p a{color:#a00}.dark{background:#000}"
        ".dark main{color:oklch(0.95 0 0)}.dark a{color:#fa0}"
    )
    page, script = visit(style, f"<main>{LONG}</main>")
    page.add_script_tag(url=script)
    heading, link = page.locator("[part=heading]"), page.locator("[part=link]")
    expect(heading).to_have_css("color", "rgb(17, 17, 17)")
    expect(link).to_have_css("color", "rgb(170, 0, 0)")
    expect(link).to_have_css("font-family", "Courier")
    page.evaluate("document.body.className = 'dark'")
    expect(heading).to_have_css("color", "oklch(0.95 0 0)")
    expect(link).to_have_css("color", "rgb(255, 170, 0)")


@pytest.mark.parametrize("screen", SCREENS)
def test_a_chosen_corner_is_on_the_screen_and_lets_the_pages_end_scroll_clear(
    tagged, visit, screen
):
    update_host(tagged.host, placement="right")
    page, script = visit("main{width:900px}footer{text-align:right}", LAYOUTS["columns"][1], screen)
    assert intrusions(page, script) == {}
    assert page.locator("details").evaluate("(each) => each.open") == (screen == "desk")
    expect(page.locator("aigents-frame aside")).to_have_css("position", "fixed")


def test_once_opened_on_a_phone_a_corner_is_closed_on_the_next_page(tagged, visit):
    update_host(tagged.host, placement="left")
    page, _ = visit("", LINE, "phone", FITS_PHONE + tagged.host.tag)
    page.get_by_text("Read next").click()
    expect(page.locator("[part=link]")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Read next")).to_be_visible()
    expect(page.locator("[part=link]")).to_be_hidden()
