"""Changed text that is told before its crawl has ended."""

from datetime import timedelta

import pytest
from django.utils import timezone

from crawling.translators import translate
from search.news.detect import settle, settle_early
from search.pages import PageCopy, PageStore
from tests.support.stored import stored_site
from tests.support.watching import teasers


@pytest.mark.parametrize("is_early", [False, True])
def test_teaser_and_its_article_tell_a_change_once(user, is_early):
    site = stored_site(user, "Welcome.", all_news=True)
    pages = PageStore(site.source)

    def publish(teaser, text):
        cards = teasers("/ferry", "/bus", "/tram").replace("A few words on ferry.", teaser)
        pages.save([PageCopy(site.url, translate(cards.encode(), site.url, "text/html"))])
        url, article = f"{site.url}ferry", f"<h1>Notes on ferry</h1><p>{text}</p>"
        pages.save([PageCopy(url, translate(article.encode(), url, "text/html"), depth=1)])

    publish("Nothing is known so far.", "Nothing is known so far, we are told.")
    pages.finish()
    publish("The ferry sails again from …", "The ferry sails again from the old harbour.")
    members, later = pages.subscribers.members, timezone.now() + timedelta(hours=1)
    assert len(settle_early(members, later) if is_early else settle(members)) == 1
