import pytest

from crawling.translators import translate
from search.documents import Image, Link

SITE = "https://example.org"


def page(markup):
    return translate(markup.encode(), f"{SITE}/news/today", "text/html")


def texts(markup):
    return [block.text for block in page(markup).blocks]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<p><b>19</b>.<sup>99</sup><!-- c --> euros", ["19.99 euros"]),
        ("<p><b>a</b> <i>b</i>", ["a b"]),
        ("<div>a<p>b</p>c</div>", ["a", "b", "c"]),
        ("<ul><li>a<ul><li>b</ul><li>c</ul>", ["a", "b", "c"]),
        ("<p>a\n\t b&nbsp;c &amp; d", ["a b c & d"]),
        ("<p>a<br>b<br> <br>c<br>d", ["a b", "c d"]),
        ("<pre>a\n  b\n\nc</pre>", ["a", "b", "c"]),
        (
            "<dl><dt>Price<dd>$10<dt>Size<dd><p>L</p><p>More.</p></dl>",
            ["Price $10", "Size L", "More."],
        ),
        ("<dl><div><dt>Colour<dd>red<dd>blue</div></dl>", ["Colour red blue"]),
        ("<dl><dt>a<dd></dl><p>b<dl><dd>c</dl>", ["a", "b", "c"]),
        ("<table><tr><th>a<td><td><p>b</p><tr><td>c<td>d</table>", ["a\tb", "c\td"]),
        ("<table><tr><td><div>Lamp</div><div>red</div><td>$5</table>", ["Lamp red\t$5"]),
        ("<table><tr><td>Menu<td><p>One.</p><p>Two.</p></table>", ["Menu", "One.", "Two."]),
        ("<table><tr><td>Menu<td>One.<br><br>Two.</table>", ["Menu", "One.", "Two."]),
        ("<table><tr><td>x<td><table><tr><td>a<td>b<tr><td>c</table></table>", ["x", "a\tb", "c"]),
        ("<button>Buy</button><button>Save</button>", ["Buy Save"]),
        ("<p><ruby>漢<rt>kan</rt></ruby>字", ["漢字"]),
    ],
)
def test_a_page_is_cut_into_blocks(markup, expected):
    assert texts(markup) == expected


@pytest.mark.parametrize(
    "unseen",
    [
        *(f"<{tag}>x</{tag}>" for tag in ("script", "style", "template", "noscript", "dialog")),
        "<span hidden>x</span>",
        '<div style="color: red; DISPLAY : none"><p>x</p></div>',
        '<b style="visibility:hidden">x</b>',
        "<svg><title>x</title></svg>",
        '<ins class="wide adsbygoogle">x</ins>',
        '<div id="div-gpt-ad-123-0">x</div>',
        '<div data-ad-slot="1">x</div>',
        '<div class="ad-banner">x</div>',
        '<div class="ad">x</div>',
        '<p class="box sponsored">x</p>',
    ],
)
def test_what_is_hidden_or_an_advert_is_not_text(unseen):
    assert texts(f"<div>a {unseen} b</div>") == ["a b"]


@pytest.mark.parametrize("name", ["download", "add", "has-sidebar", "header-image", "thread"])
def test_a_class_that_only_resembles_an_advert_or_chrome_is_content(name):
    assert [block.chrome for block in page(f'<div class="{name}">a</div>').blocks] == [False]


@pytest.mark.parametrize(
    "markup",
    ['<div class="ad">a</div>' * 4, '<div class="ad"><h1>a</h1></div>', '<li class="ad">a'],
)
def test_small_ads_are_content(markup):
    assert set(texts(markup)) == {"a"}


def test_chrome_is_the_sites_and_not_the_articles():
    document = page(
        """<header>site</header><div role="navigation">menu</div><div id="sidebar">side</div>
        <article><header><h1>own</h1></header><p>body</p><footer>byline</footer></article>
        <div class="sidebar"><main>main</main></div><aside>aside</aside><footer>legal</footer>"""
    )
    assert [b.text for b in document.blocks if not b.chrome] == ["own", "body", "byline", "main"]
    assert document.blocks[3].kind == "heading"


def test_links_know_their_text_and_block():
    document = page(
        """<p>Intro</p><p>See <a href="a?utm_source=x#top">the <b>first</b></a></p>
        <a href="/b"> <h2>Card</h2><p>More</p></a><a href="/c"><img src="i.png" alt="Logo"></a>
        <table><tr><td>x<td><a href="/d" aria-label="Open"></a></table>
        <a href="mailto:a@example.org">m</a><a href="#top">t</a><a href="javascript:f()">j</a>"""
    )
    assert document.links == (
        Link(f"{SITE}/news/a", "the first", 1),
        Link(f"{SITE}/b", "Card More", 2),
        Link(f"{SITE}/c", "Logo", 3),
        Link(f"{SITE}/d", "Open", 4),
    )


@pytest.mark.parametrize(
    ("markup", "rel"),
    [
        *(
            (f'<a href="/x">{text}</a>', "next")
            for text in ("Next »", "← Older posts", "»", "下一页")
        ),
        ('<a href="/x" rel="nofollow NEXT">2</a>', "next"),
        ('<link href="/x" rel="next">', "next"),
        ('<a href="/x">Next year in Rome</a>', ""),
        ('<a href="/x">«</a>', ""),
        ('<a href="/x" rel="nofollow">x</a>', "nofollow"),
        ('<link href="/x" rel="alternate" type="application/atom+xml">', "feed"),
        ('<iframe src="/x"></iframe>', "frame"),
        ('<frameset><frame src="/x"></frameset>', "frame"),
        ("""<meta http-equiv="Refresh" content="0; URL='/x'">""", "refresh"),
        ('<ul hidden><li><a href="/x">Folded menu</a></ul>', ""),
        ('<body><noscript><a href="/x">Next</a></noscript>', "next"),
    ],
)
def test_links_know_their_kind(markup, rel):
    assert [(link.url, link.rel) for link in page(markup).links] == [(f"{SITE}/x", rel)]


def test_the_head_gives_title_language_base_and_canonical():
    document = page(
        """<html lang="de_CH"><title> A\n title </title><base href="/other/">
        <link rel="canonical" href="one"><form></form><a href="two">2</a>"""
    )
    assert (document.title, document.language, document.has_form) == ("A title", "de-ch", True)
    assert document.canonical == f"{SITE}/other/one"
    assert document.links[0].url == f"{SITE}/other/two"


def test_a_page_without_a_title_takes_its_heading():
    assert page("<svg><title>icon</title></svg><h1>Hello</h1>").title == "Hello"


def test_images_are_those_that_could_illustrate_a_finding():
    document = page(
        """<meta property="og:image" content="/cover.jpg"><nav><img src="/logo.png"></nav>
        <p>One</p><img src="data:image/gif;base64,R0lG" data-src="/lazy.jpg">
        <p><img srcset="/s.jpg 100w, /m,1.jpg 640w, /l.jpg 2000w">Two</p>
        <picture><source srcset="/p.webp 2x"><img></picture>
        <img src="/t.gif" width="1" height="1"><img src="/icons/x.png">
        <img class="emoji" src="/e">"""
    )
    assert document.images == (
        Image(f"{SITE}/lazy.jpg", 0),
        Image(f"{SITE}/m,1.jpg", 1),
        Image(f"{SITE}/p.webp", 1),
        Image(f"{SITE}/cover.jpg", -1),
    )


def test_a_masthead_in_an_h1_is_not_the_pages_title():
    markup = "<title>Settings — Acme 3.2 documentation</title><h1>Acme 3.2 documentation</h1>"
    assert page(f"{markup}<h1>Settings¶</h1><p>Text.").title == "Settings"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<section id=outer><h2 id=own>Head</h2>", "own"),
        ("<div id=part>\n <div>\n <h3>Head</h3></div><p>More", "part"),
        ("<a name=mark></a>\n<h2>Head</h2>", "mark"),
        ("<h2><span id=inner>Head</span></h2>", "inner"),
        ("<dl><dt id=term>Head</dt><dd>means this", "term"),
        ("<div id=wrapper><p>Text<h2>Head</h2>", None),
        ("<h2 id=twice>Other</h2><h2 id=twice>Head</h2>", None),
    ],
)
def test_a_heading_keeps_the_id_that_leads_to_it(markup, expected):
    document = page(f"<p>Before</p>{markup}")
    named = {document.blocks[block].text[:4]: name for block, name in document.anchors}
    assert named.get("Head") == expected
