from datetime import timedelta

import pytest
from django.utils import timezone

from crawling.crawler.runner import run_slice
from crawling.leads.access import set_credentials, set_rendering
from crawling.models import Schedule
from crawling.regions.edits import save_region
from search.index.models import IndexEntry
from search.models import Page, Subscription
from search.news.models import Mention
from tests.support.proxies import EXIT
from tests.support.watching import links
from tests.support.website import Reply, html

EDITS = {
    "cookies": lambda site: set_credentials(site, cookies="member=1"),
    "region": lambda site: save_region(site, role="ignore", path="#weather"),
    "rendering": lambda site: set_rendering(site, "never"),
}


def tender(name):
    return f"The town wants a tender for the {name} this year."


def page(*names, to=()):
    """Members see one more tender, and one more link."""

    def answer(hit, _):
        is_member = "member" in hit.headers.get("Cookie", "")
        shown = (*names, *[f"vault under the {names[0]}"] * is_member)
        text = "".join(f"<p>{tender(name)}</p>" for name in shown)
        return html(f"<main>{text}{links(*to, *['/club'] * is_member)}</main>")

    return answer


@pytest.fixture
def sharing(watch, website, other_user):
    def sharing(*topics, **fields):
        website["/"], website["/works"] = page("road", to=["/works"]), page("school")
        website["/club"] = page("sauna")
        both = watch(*topics, **fields), watch(*topics, who=other_user)
        for each in both:
            each.crawl()
        return both

    return sharing


def told(watched):
    news = " ".join(each.text for each in watched.crawl() if not each.initial)
    words = ("road", "school", "bridge", "pier", "dam", "vault", "sauna")
    return [word for word in words for _ in range(news.count(word))]


@pytest.mark.parametrize("topics", [(), ("tender",)])
@pytest.mark.parametrize("edit", EDITS)
def test_site_that_stops_sharing_tells_the_news_and_no_more(sharing, website, edit, topics):
    own, other = sharing(*topics)
    website["/"] = page("road", "bridge", to=["/works"])
    website["/works"], website["/new"] = page("school", "pier", to=["/new"]), page("dam")
    EDITS[edit](own.site)
    assert told(other) == ["bridge", "pier", "dam"]
    assert (told(own), own.last.error) == (["bridge", "pier", "dam"], "")
    assert told(own) == told(other) == []

    pages = own.site.source.pages.readable()
    assert any("vault" in each.document.text for each in pages) == (edit == "cookies")
    assert not any("vault" in each.document.text for each in other.site.source.pages.all())
    assert IndexEntry.objects.filter(source=own.site.source).count() == pages.count()
    assert not Mention.objects.filter(subscription=own.site).exclude(page__in=pages).exists()


def test_both_readings_take_the_proxy_that_ended_the_sharing(sharing, website, start_proxy):
    own, _ = sharing()
    website["/"] = page("road", "bridge", to=["/works"])
    set_credentials(own.site, proxy=start_proxy("http"))
    website.take_paths()
    assert told(own) == ["bridge"]
    assert {hit.caller for hit in website.hits} == {EXIT}


def test_both_readings_carry_across_slices(sharing, website):
    own, _ = sharing()
    website["/works"] = page("school", "pier")
    EDITS["cookies"](own.site)
    while Schedule.objects.get(pk=own.site.source_id).requested:
        run_slice(own.site.source_id, 0)
    assert [each.text for each in own.news()] == [tender("pier")]
    assert own.site.source.pages.readable().count() == 3


def test_site_that_now_asks_for_a_sign_in_tells_what_was_missed(sharing, website):
    own, _ = sharing(depth=0)
    text = html(f"<main><p>{tender('road')}</p><p>{tender('bridge')}</p>{links('/works')}</main>")
    website["/"] = lambda hit, _: text if "Cookie" in hit.headers else Reply(status=401)
    EDITS["cookies"](own.site)
    assert (told(own), own.last.error) == (["bridge"], "")


def test_only_pages_that_the_user_could_see_are_taken_along(sharing):
    own, _ = sharing()
    before_joining = timezone.now() - timedelta(days=1)
    Page.objects.filter(depth=1).update(withdrawn_at=before_joining)
    EDITS["region"](own.site)
    assert [each.depth for each in own.site.source.pages.all()] == [0]


@pytest.mark.parametrize("age", [timedelta(0), timedelta(hours=1)])
def test_site_that_is_added_with_credentials_is_read_once(sharing, watch, website, user, age):
    first, _ = sharing()
    first.site.delete()
    own = watch()
    Subscription.objects.filter(user=user).update(joined_at=timezone.now() - age)
    Schedule.objects.update(checked_at=timezone.now() - timedelta(days=1))
    own.site.refresh_from_db()
    EDITS["cookies"](own.site)
    website.take_paths()
    own.crawl()
    assert website.take_paths().count("/") == (3 if age else 1)


@pytest.mark.parametrize("topics", [(), ("tender",)])
@pytest.mark.parametrize("for_guests_too", [False, True])
@pytest.mark.parametrize(
    "answer", [Reply(status=403), Reply(status=302, headers={"Location": "/party"})]
)
def test_failed_checks_lose_no_news_and_make_none(sharing, website, topics, for_guests_too, answer):
    own, _ = sharing(*topics)
    usual = website["/"]
    website["/party"] = html("<main><p>Our winter party is on Friday, and all are welcome.</main>")
    website["/"] = lambda hit, n: (
        answer if for_guests_too or "Cookie" in hit.headers else usual(hit, n)
    )
    EDITS["cookies"](own.site)
    website.take_paths()
    assert (told(own), told(own), own.site.status) == ([], [], "failing")
    assert "/works" not in website.take_paths()

    website["/"] = page("road", "bridge", to=["/works"])
    website["/works"] = page("school", "pier")
    assert (told(own), own.last.error) == (["bridge", "pier"], "")
    assert told(own) == []
