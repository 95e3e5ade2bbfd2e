"""Text is what a visitor sees."""

import pytest

from crawling.translators import translate

PROSE = "The harbour reopened on Monday after a winter of repairs to its northern wall. " * 3


def texts(markup):
    document = translate(markup.encode(), "https://example.org/", "text/html")
    return [block.text for block in document.blocks]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("$24<sup>99</sup>", "$24.99"),
        ("$1,024<sup>.99</sup>", "$1,024.99"),
        ("34€<sup>90</sup>", "34,90 €"),
        ("1.299<sup>90 €</sup>", "1.299,90 €"),
        ('<span>$</span><span>18</span><span class="cents">50</span>', "$18.50"),
        ("<span>$</span> <span>42</span> <span>.</span> <span>95</span>", "$ 42.95"),
        ('<span>24<span>.</span></span><span class="fraction">99</span>', "24.99"),
        ('<div>$24</div><div class="price-cents">99</div>', "$24.99"),
        ("$24<sup>1</sup>", "$24^1"),
        ("10<sup>6</sup> cells", "10^6 cells"),
        ("<span>$3.49</span><span>2 kg</span>", "$3.49 2 kg"),
        ("<span>$5</span><span>100 sold</span>", "$5 · 100 sold"),
        ("<span>$5</span> <span>20</span>", "$5 20"),
        ("<span>Fair 2027</span><span>14 March</span>", "Fair 2027 14 March"),
        ('<span class="badge">new</span><span class="badge">sale</span>', "new sale"),
        ('<a href="/a">tea</a><a href="/b">coffee</a>', "tea coffee"),
        ("<span>T</span><span>he</span> <span>har</span><span>bour</span>", "The harbour"),
        ("<code><span>a</span><span>.</span><span>b</span></code>", "a.b"),
        ("Price: <del>$120</del> <ins>$89</ins>", "Price: $89"),
        ('<span style="text-decoration: line-through">In stock</span>Sold out', "Sold out"),
        ("<style>.was{text-decoration:line-through}</style><b class=was>$9</b> $5", "$5"),
        ('Lift: <img src="a.png" alt="Open today">', "Lift: Open today"),
        ('Lift<img src="a.png" alt="IMG_0042.jpg"><img alt="Company logo">', "Lift"),
    ],
)
def test_pieces_join_as_they_are_shown(markup, expected):
    assert texts(f"<div>{markup}</div>") == [expected]


@pytest.mark.parametrize(
    ("css", "is_shown"),
    [
        (".x{display:none}", False),
        ("/* } */ h1, p.x { color: red; visibility: hidden }", False),
        ("@media print { .y{color:red} } #i{display:none}", False),
        ("@media (max-width: 600px) { .y{color:red} .x{display:none} }", True),
        (".x{display:none} @media (min-width: 600px) { .md\\:block{display:block} }", True),
        (".x{display:none} .x.active{display:block}", True),
        (".menu .x{display:none}", True),
        ("/* .x{display:none} */", True),
    ],
)
def test_the_pages_own_styles_hide_only_what_they_always_hide(css, is_shown):
    found = texts(f'<style>{css}</style><p>a<p id="i" class="x md:block">b')
    assert found == (["a", "b"] if is_shown else ["a"])


@pytest.mark.parametrize(
    "wrapper",
    [
        '<div style="display:none">{}</div><script>show()</script>',
        '<style>#app{{visibility:hidden}}</style><div id="app">{}</div><script></script>',
        "<div id=app></div><noscript>{}</noscript>",
        '<div hidden id="S:1">{}</div>',
        '<div hidden role="tabpanel">{}</div>',
    ],
)
def test_a_page_that_is_only_folded_or_waits_for_a_script_is_read(wrapper):
    assert texts("<body>" + wrapper.format(f"<h1>Harbour</h1><p>{PROSE}")) == [
        "Harbour",
        PROSE.strip(),
    ]


def test_a_hidden_dialog_is_not_the_page():
    markup = f'<h1>Harbour</h1><div class="cookie-modal" hidden>{PROSE}</div><script></script>'
    assert texts(markup) == ["Harbour"]


def test_lines_of_a_listing_stay_apart_and_wrapped_prose_runs_on():
    prose = "The committee met on Tuesday and resolved that the bridge\nshould be closed."
    listing = '<a href="a">a.tgz</a>  2026-01-10\n<a href="b">b.tgz</a>  2026-02-10'
    assert texts(f"<pre>{listing}\n\n{prose}</pre>") == [
        "a.tgz 2026-01-10",
        "b.tgz 2026-02-10",
        prose.replace("\n", " "),
    ]
    assert texts('<p><a href="a">A</a> 1 May<br> <a href="b">B</a> 2 May') == ["A 1 May", "B 2 May"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [("1 299<sup>00</sup> kr", "1 299,00 kr"), ("2<sup>32</sup> bytes", "2^32 bytes")],
)
def test_two_raised_digits_are_cents_only_beside_a_currency(markup, expected):
    assert texts(markup) == [expected]


@pytest.mark.parametrize(
    "markup",
    [
        '<section id="ads"><h2>Ads</h2><p>Shown.</p></section>',
        '<div class="section" id="pagination"><span></span><h2>Pagination¶</h2>Shown.</div>',
        '<div class="section" id="s-select-related"><h2>select_related()</h2>Shown.</div>',
        '<h2 id="strike">Shown.</h2>',
        '<aside class="admonition warning">Shown.</aside>',
        '<style>.a{--menu-display:none}</style><p class="a">Shown.</p>',
        '<style>@media print{@supports (a:b){.b{c:d}}.a{display:none}}</style><p class="a">Shown.',
    ],
)
def test_text_is_not_lost_to_a_name_or_a_rule_that_only_looks_telling(markup):
    document = translate(markup.encode(), "https://example.org/", "text/html; charset=utf-8")
    assert "Shown." in [block.text for block in document.blocks if not block.chrome]
