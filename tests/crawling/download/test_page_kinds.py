import json

import pytest

from crawling.download.page_kinds import (
    MOST_KINDS,
    REMEMBERED_SECONDS,
    TRIALS,
    DrawingMemory,
    PageKind,
    gains,
    unfinished_kind,
)
from crawling.translators import translate
from tests.support.website import html

KIND = PageKind("kind", TRIALS)
GAP = "<p>Left: <span id=left-7></span></p>"


def page(markup):
    body = html(f"<h1>Kettle</h1><p>Made of copper.</p>{markup}<script src=a.js></script>").encode()
    return translate(body, "http://shop.test/", "text/html"), body


def kind_of(markup, path="/goods/kettle"):
    return unfinished_kind(*page(markup), f"http://shop.test{path}")


def given_up(notes):
    memory = DrawingMemory(notes)
    for number in range(TRIALS):
        assert memory.is_worth_drawing(KIND)
        memory.note(KIND, f"/{number}", gained=False)
    return memory


@pytest.mark.parametrize(
    ("markup", "unfinished"),
    [
        ("<p>Price: <span id=p></span></p>", True),
        ("<div class=price></div>", True),
        ("<script>document.write(cost)</script>", True),
        ("<div id=out></div><script>$('#out').load('/cost')</script>", True),
        ("<script>out.innerHTML = 'Now' + cost;</script>", True),
        ("<script>function fold(button) { button.innerHTML='show'; }</script>", False),
        ("<p>Share <span class=icon></span></p>", False),
        ("<section><span id=anchor></span><h2>Care</h2></section>", False),
        ('<section><span id="care"></span><h2>Care <a href="#care">#</a></h2></section>', False),
        ('<pre><span>def</span><span class="w"> </span>boil():</pre>', False),
    ],
)
def test_gap_is_seen_whatever_script_fills_it(markup, unfinished):
    assert bool(kind_of(markup)) == unfinished


def test_kind_follows_the_template_and_not_the_words():
    kind = kind_of(GAP)
    assert kind == kind_of("<p>A pot.</p>" + GAP.replace("7", "12"), "/goods/pot/")
    assert kind != kind_of(GAP, "/notes/kettle")
    assert kind != kind_of(GAP + "<script src=/js/shop.js></script>")
    assert kind != kind_of(GAP + "<p>Cost: <b id=cost></b></p>")
    assert kind.trials < kind_of("<div class=price></div>").trials


@pytest.mark.parametrize(
    ("before", "after", "gained"),
    [
        ("<p>Left: </p>", "<p>Left: 3</p>", True),
        ("<p>Loading</p>", "<p>It boils two litres.</p>", True),
        ("", "<nav><a href=/>Home</a> <a href=/search>Search</a></nav>", False),
        ("<p>It boils.</p><p>It sings.</p>", "<p>It sings. It boils. ¶</p>", False),
        ("<p>It boils.</p><p>Turn scripts on.</p>", "<p>It boils.</p>", False),
    ],
)
def test_only_new_main_text_is_a_gain(before, after, gained):
    assert gains(page(before)[0], page(after)[0]) == gained


def test_price_in_markup_alone_is_a_gain():
    product = {"@type": "Product", "name": "Kettle", "offers": {"price": 9, "priceCurrency": "USD"}}
    markup = f"<script type=application/ld+json>{json.dumps(product)}</script>"
    assert gains(page("")[0], page(markup)[0])


def test_verdict_is_remembered_and_expires():
    notes = {}
    given_up(notes)
    notes = json.loads(json.dumps(notes))
    assert not DrawingMemory(notes).is_worth_drawing(KIND)
    notes[KIND.key]["at"] -= REMEMBERED_SECONDS
    assert DrawingMemory(notes).is_worth_drawing(KIND)


def test_one_page_never_settles_its_kind():
    memory = DrawingMemory()
    for _ in range(TRIALS + 1):
        memory.note(KIND, "/", gained=False)
    assert memory.is_worth_drawing(KIND)


def test_kind_that_gained_once_stays_worth_drawing():
    memory = given_up({})
    memory.note(KIND, "/pot", gained=True)
    for number in range(TRIALS + 1):
        memory.note(KIND, f"/sold/{number}", gained=False)
    assert memory.is_worth_drawing(KIND)


@pytest.mark.parametrize("gained", [False, True])
def test_site_of_endless_kinds_is_drawn_only_if_some_gain(gained):
    notes = {}
    memory = DrawingMemory(notes)
    for number in range(MOST_KINDS + 5):
        memory.note(PageKind(str(number), TRIALS), "/", gained=gained)
    assert len(notes) == MOST_KINDS
    assert memory.is_worth_drawing(KIND) == gained
