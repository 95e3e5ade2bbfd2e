"""The quick reader of feeds must give what feedparser gives, or leave the feed to it."""

from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawling.translators import feeds
from crawling.translators.regular_feed import parse_regular

NAMESPACES = """xmlns:a="http://www.w3.org/2005/Atom" xmlns:dc="http://purl.org/dc/elements/1.1/"
xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:media="http://search.yahoo.com/mrss/"
xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd" xmlns:dcterms="http://purl.org/dc/terms/"
xmlns:x="http://x.test/ns" """
FRAMES = [
    f'<rss version="2.0" {NAMESPACES}><channel>%s<item>%s</item><item>%s</item>%s</channel></rss>',
    f'<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="de_CH" {NAMESPACES}>'
    "%s<entry>%s</entry><entry>%s</entry>%s</feed>",
]
USUAL_HEAD = """<title>Tea &amp; cake</title>
<link>http://x.test/</link>
<a:link rel="next" href="/feed?page=2"/>
<description>A shop</description>
<language>en-GB</language>
<image><url>/logo.png</url><title>Logo</title><link>/</link></image>
<lastBuildDate>Monday</lastBuildDate>
<author><name>Ada</name><uri>/ada</uri></author>
<itunes:summary>Talks</itunes:summary>
<itunes:image href="/cover.jpg"/>""".splitlines()
USUAL = """<title> Café <!-- new -->open </title>
<link>http://x.test/1?a=1&amp;b=2</link>
<a:link href="http://x.test/2"/>
<a:link rel="enclosure" type="IMAGE/png" href="http://x.test/2.png"/>
<a:link rel="replies" href="http://x.test/2#comments" x:count="3"/>
<guid isPermaLink="false">one</guid>
<pubDate>Mon, 3 Mar 2025 09:00:00 -0330</pubDate>
<published>2025-03-03T23:30:00.25-05:30</published>
<dc:date>2025-03-04T09:00:00Z</dc:date>
<description><![CDATA[<p>Now <b>$5</b>.</p>]]></description>
<content:encoded>&lt;p>Now only $5, and fresh.&lt;/p></content:encoded>
<content type="text">1 &lt; 2</content>
<enclosure url="/1.mp3" type="audio/mpeg" length="1"/>
<media:content url="/1.jpg" medium="image"><media:credit>Ada</media:credit></media:content>
<media:group><media:thumbnail url="/small.jpg"/></media:group>
<itunes:image href="/episode.jpg"/>
<itunes:title>Episode</itunes:title>
<source url="/other">Other</source>
<category term="tea">Tea</category>
<dc:creator>Ada</dc:creator>""".splitlines()
ODD = """<title/>
<title type="html">&lt;b>Tea&lt;/b></title>
<title>&lt;b>Tea&lt;/b> &amp;amp; cake</title>
<title>Tea <b>now</b></title>
<title>CafÃ© \x93open\x94</title>
<TITLE>Loud</TITLE>
<dc:title>Other</dc:title>
<media:title>Picture</media:title>
<media:group><media:title>F</media:title><media:description>Film</media:description></media:group>
<x:box><title>Inner</title></x:box>
<link/>
<link>post.html</link>
<link>http:///x.test/?a&amp;amp;b</link>
<a:link href="post.pdf" type="application/pdf"/>
<a:link href="/x" type="application/xhtml+xml"/>
<guid>http://x.test/guid</guid>
<id>tag:x.test,2025:1</id>
<id>17</id>
<pubDate>Mon, 03 Mar 2025 09:00:00 PDT</pubDate>
<pubDate>Mon, 31 Feb 2025 09:00:00 GMT</pubDate>
<pubDate>3 March 25</pubDate>
<updated>2025-03-03</updated>
<dcterms:modified>2025-05-05T09:00:00Z</dcterms:modified>
<summary>Plain words</summary>
<summary type="html">&lt;p>Some words of the same length&lt;/p></summary>
<itunes:summary>&lt;p>Longer words than all the others have, by far&lt;/p></itunes:summary>
<content type="html" xml:base="http://y.test/a/">Based</content>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>Marked</p></div></content>
<content mode="base64">VGVh</content>
<media:thumbnail>/written.jpg</media:thumbnail>
<image><url>/inner.png</url></image>
<source><title>Origin</title><id>far</id></source>""".splitlines()


def parts(usual):
    some = st.lists(st.sampled_from(usual), max_size=6, unique=True)
    odd = st.lists(st.sampled_from(ODD), max_size=2)
    return st.tuples(some, st.just([]) | odd).flatmap(lambda two: st.permutations(two[0] + two[1]))


def assert_read_alike(source):
    with patch.object(feeds, "parse_regular", return_value=None):
        expected = feeds.read(source, "http://x.test/feed")
    assert feeds.read(source, "http://x.test/feed") == expected


@pytest.mark.parametrize("frame", FRAMES, ids=["rss", "atom"])
def test_usual_feed_needs_no_feedparser(frame):
    source = frame % ("".join(USUAL_HEAD), "".join(USUAL), "".join(USUAL[::-1]), "")
    assert parse_regular(source.encode())
    assert_read_alike(source)


@settings(max_examples=300)
@given(st.sampled_from(FRAMES), parts(USUAL_HEAD), parts(USUAL), parts(USUAL), st.integers(0, 8))
def test_any_feed_is_read_as_feedparser_reads_it(frame, head, first, second, cut):
    assert_read_alike(frame % tuple(map("".join, (head[:cut], first, second, head[cut:]))))
