"""An article opens as clean text."""

from selectolax.lexbor import LexborHTMLParser

from personalization.feed.feedback import give_feedback
from search.documents import Block, Document, Item
from search.pages import PageCopy, PageStore
from search.topics import save_topic
from tests.support.reading import trust
from tests.support.stored import HOSTILE, is_inert, store, stored_site
from tests.support.website import html


def opened(client):
    link = LexborHTMLParser(client.get("/").text).css_first("[data-does=article]")
    return LexborHTMLParser(client.get(link.attributes["href"]).text).css_first("article")


def texts(article, selector):
    return [node.text() for node in article.css(selector)]


def test_main_text_is_shown_with_its_matches(watch, website, signed_in):
    said = ["The old mill has a new wheel, made of oak.", "Visitors may see the wheel on Sundays."]
    website["/"] = html(
        '<nav><a href="/a">Home</a> <a href="/b">Shop</a></nav><main><h1>The mill</h1>'
        f"<p>{said[0]}</p><h2>Visits</h2><p>{said[1]}</p></main><footer>All rights</footer>",
        "The mill",
    )
    watch("wheel", depth=0).crawl()
    article = opened(signed_in)
    assert texts(article, "h1, h2, article > p") == ["The mill", said[0], "Visits", said[1]]
    assert texts(article, "mark") == ["wheel", "wheel"]


def test_entry_shows_its_own_text_until_its_article_is_stored(user, signed_in):
    site = stored_site(user, "Welcome.", all_news=True)
    blocks = tuple(map(Block, ["Mill opens", "It grinds rye.", "Bridge shuts", "It is unsafe."]))
    entries = tuple(
        Item(blocks[at].text, f"{site.url}{at}", "", at, at + 2, "article", guid=str(at))
        for at in (0, 2)
    )
    pages = PageStore(site.source)
    pages.save([PageCopy(f"{site.url}feed", Document("feed", blocks=blocks, items=entries))])
    pages.settle()
    user.findings.exclude(title="Mill opens").delete()
    teaser, notice = texts(opened(signed_in), "article > p")
    assert (teaser, notice[:11]) == ("It grinds rye.", "This is all")
    whole = Document(blocks=(Block("It grinds rye and oats."),))
    pages.save([PageCopy(f"{site.url}0", whole, depth=1)])
    assert texts(opened(signed_in), "article > p") == ["It grinds rye and oats."]


def test_article_stays_text_and_is_not_opened_through_a_shared_finding(
    user, other_user, signed_in, client
):
    save_topic(user, "wheel")
    [found] = store(stored_site(user, "Welcome."), "a", "A wheel turns.", f"a\t{HOSTILE}", HOSTILE)
    assert is_inert(signed_in.get(f"/news/{found.pk}/article/"))
    give_feedback(user, found, 1)
    trust(other_user, user)
    client.force_login(other_user)
    assert client.get(f"/news/{found.pk}/article/").status_code == 404
