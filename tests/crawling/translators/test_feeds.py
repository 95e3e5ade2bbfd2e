import json

import pytest

from crawling.translators import TranslationError, translate
from crawling.translators.sitemaps import read_sitemap
from search.documents import Item, Link

SITE = "https://example.org"
ITEM = {
    "id": "one",
    "url": "/1",
    "title": "Tea & cake",
    "content_html": "<p>Now <b>$5</b>.</p><script>x</script>",
    "image": "/1.jpg",
    "date_published": "2025-03-03T10:00:00+01:00",
}
FORMATS = {
    "rss": """<rss version="2.0"><channel><title>Shop</title><language>en</language><item>
        <guid isPermaLink="false">one</guid><link>/1</link><title>Tea & cake</title>
        <description><![CDATA[<p>Now <b>$5</b>.</p><script>x</script>]]></description>
        <enclosure url="/1.jpg" type="image/jpeg"/><pubDate>Mon, 03 Mar 2025 09:00:00 GMT</pubDate>
        </item></channel></rss>""",
    "atom": """<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="en"><title>Shop</title><entry>
        <id>one</id><link href="/1"/><title type="html">Tea &amp;amp; cake</title>
        <summary>Now</summary><content type="html">Now $5. &lt;img src="/1.jpg"></content>
        <updated>2025-03-03T09:00:00Z</updated></entry></feed>""",
    "json": json.dumps(
        {"version": "https://jsonfeed.org/version/1.1", "title": "Shop", "language": "en"}
        | {"items": [ITEM, None]}
    ),
}


def rss(items, prolog=""):
    body = f'{prolog}<rss version="2.0"><channel>{items}</channel></rss>'
    return translate(body.encode(), f"{SITE}/feed")


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_document(name):
    feed = translate(FORMATS[name].encode(), f"{SITE}/feed")
    assert (feed.kind, feed.title, feed.language) == ("feed", "Shop", "en")
    assert feed.text == "Tea & cake\nNow $5."
    assert feed.links == (Link(f"{SITE}/1", "Tea & cake", 0),)
    assert feed.entries == (
        Item(
            "Tea & cake",
            f"{SITE}/1",
            f"{SITE}/1.jpg",
            0,
            2,
            "article",
            guid="one",
            updated="2025-03-03T09:00:00+00:00",
            date="2025-03-03",
        ),
    )


def test_items_that_lack_an_id_or_share_one_stay_apart():
    items = ["<title>A</title><link>/x</link>", "<title>B</title><link>/x</link>"] * 2
    feed = rss("".join(f"<item>{item}</item>" for item in [*items, "<description>C</description>"]))
    assert [entry.name for entry in feed.entries] == ["A", "B", "C"]
    assert len({entry.guid for entry in feed.entries}) == 3


def test_entries_that_share_an_id_and_a_title_are_all_kept():
    item = "<item><guid>g</guid><title>Alert</title><link>/{}</link><summary>{}</summary></item>"
    said = [("a", "Fog"), ("b", "Fog"), ("b", "Ice"), ("a", "Ice"), ("b", "Fog")]
    feed = rss("".join(item.format(*each) for each in said))
    assert feed.entries[0].guid == "g"
    assert len({entry.guid for entry in feed.entries}) == len(feed.entries) == 4


@pytest.mark.parametrize("content_type", ["application/rss+xml", "text/html", "text/plain", ""])
@pytest.mark.parametrize("name", [name for name in FORMATS if FORMATS[name].startswith("<")])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<br />\n<b>Warning</b>: no such key in <b>a.php</b> on line <b>4</b><br />\n" * 99, ""),
        ("Notice: Undefined index in a.php on line 4\n\ufeff", "<p>Cached & served</p>"),
        ("<html><body>Deprecated: old call</body></html>", ""),
        ("ok", "<script>a && b</script>"),
        ("", "<br><b>Fatal error</b>: <item><title>Out of memory"),
    ],
)
def test_junk_around_a_feed_is_left_out(name, before, after, content_type):
    clean = translate(FORMATS[name].encode(), SITE)
    assert translate((before + FORMATS[name] + after).encode(), SITE, content_type) == clean


def test_a_feed_after_junk_keeps_its_declared_encoding():
    body = 'Notice: x <?xml version="1.0" encoding="koi8-r"?><rss><channel><item><title>Чай</title>'
    assert translate(body.encode("koi8-r"), SITE).text == "Чай"


@pytest.mark.parametrize(
    "page", ["<!doctype html><p>Warning: paste it.<textarea>{}</textarea>", "Try:\n```\n{}\n```"]
)
def test_a_page_that_quotes_a_feed_is_no_feed(page):
    quoted = "<rss><channel><item><title>Tea</title></item></channel></rss>"
    assert translate(page.format(quoted).encode(), SITE).kind != "feed"


@pytest.mark.parametrize("damage", ["", "<item><title>Cut</b></title></item>"])
@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("R&D day", "R&D day"),
        ("R&amp;D day", "R&D day"),
        ("Q&A; AT&T & co", "Q&A; AT&T & co"),
        ("Caf&eacute;&nbsp;&mdash; B&B", "Café — B&B"),
        ("<![CDATA[R&D &amp; more]]>", "R&D & more"),
    ],
)
def test_bare_ampersands_and_html_entities_are_read_as_meant(written, shown, damage):
    fields = (
        f"<title>{written}</title><link>/a?b=1&c=2</link><description>On {written}</description>"
    )
    feed = rss(f"<item>{fields}</item>{damage}")
    assert [block.text for block in feed.blocks[:2]] == [shown, f"On {shown}"]
    assert feed.entries[0].url == f"{SITE}/a?b=1&c=2"


def test_an_empty_feed_is_fine_and_a_cut_off_one_is_not():
    assert rss("<title>Quiet</title>").entries == ()
    with pytest.raises(TranslationError, match="broken feed"):
        translate(b"<rss version='2.0'><channel><tit", SITE)


def test_a_feed_is_read_in_its_declared_encoding():
    body = '<?xml version="1.0" encoding="gb2312"?><rss><channel><item><title>朱镕基</title></item>'
    assert translate(body.encode("gbk"), SITE).text == "朱镕基"


def test_harmless_entities_and_surrogate_pairs_are_read():
    prolog = '<!DOCTYPE rss [\n<!ENTITY pound "&#163;">\n]>\n'
    assert rss("<item><title>&pound;5 &#55357;&#56832;&#0;</title></item>", prolog).text == "£5 😀"


@pytest.mark.parametrize("before", ["", "<?note <a ?>", "<!-- <a> -->"])
@pytest.mark.parametrize("entity", ['"&a;&a;"', '"&#38;a;"', 'SYSTEM "x"', f'"{"x" * 999}"'])
@pytest.mark.parametrize(("read", "root"), [(translate, "rss"), (read_sitemap, "urlset")])
def test_entity_bombs_are_refused(read, root, entity, before):
    body = f'<!DOCTYPE x [{before}<!ENTITY a "x"><!ENTITY b {entity}>]><{root}>&b;</{root}>'
    with pytest.raises(TranslationError, match="XML entities"):
        read(body.encode(), SITE)


@pytest.mark.parametrize("link", ["<link>tea.html</link>", '<link href="tea.html"/>'])
def test_relative_link_after_an_id_is_kept_and_a_bare_id_is_no_link(link):
    feed = rss(
        f"<item><guid>17</guid>{link}<title>Tea</title></item>"
        "<item><guid>18</guid><title>Cake</title></item>"
    )
    assert [entry.url for entry in feed.entries] == [f"{SITE}/tea.html", ""]
