import pytest
from django.utils import timezone

from crawling.models import Crawl, Schedule, Site
from crawling.sites import add_site

SITES = "/api/v1/sites/"


def test_site_is_added_changed_and_removed(api):
    answer = api.post(SITES, {"url": "https://Example.org/news/#top", "depth": 2})
    site = answer.json()
    assert answer.status_code == 201
    assert "Location" not in answer
    assert (site["url"], site["depth"]) == ("https://example.org/news/", 2)
    assert (site["status"], site["progress"], site["checked_at"]) == ("waiting", None, None)
    assert api.post(SITES, {"url": site["url"]}).json() == site
    url = f"{SITES}{site['id']}/"
    changed = api.patch(url, {"paused": True, "min_interval": 60, "depth": None}).json()
    assert (changed["status"], changed["min_interval"], changed["depth"]) == ("paused", 60, None)
    assert api.put(url, {**changed, "name": "News"}).json()["title"] == "News"
    assert api.get(SITES).json() == {"results": [api.get(url).json()], "next": None}
    assert api.delete(url).status_code == 204
    assert not Site.objects.exists()


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"url": "ftp://example.org/"}, "ftp"),
        ({"url": None}, "url"),
        ({"depth": -1}, "depth"),
        ({"depth": 10**30}, "depth"),
        ({"max_pages": 0}, "max_pages"),
        ({"max_time": 10**30}, "max_time"),
        ({"min_interval": "soon"}, "min_interval"),
        ({"min_interval": 600, "max_interval": 60}, "interval"),
    ],
)
def test_bad_site_is_refused_and_nothing_is_saved(api, fields, named):
    answer = api.post(SITES, {"url": "https://example.org/", **fields})
    assert answer.status_code == 400
    assert named in answer.json()["detail"]
    assert not Site.objects.exists()


def test_start_page_cannot_be_changed(api, user):
    site = add_site(user, "https://example.org/")
    assert api.patch(f"{SITES}{site.pk}/", {"url": "https://example.com/"}).status_code == 400


def test_crawl_now_makes_the_site_due(api, user):
    site = add_site(user, "https://example.org/")
    Schedule.objects.update(due_at=timezone.now().replace(year=2999, day=1), full_wanted=False)
    assert api.post(f"{SITES}{site.pk}/crawl/", {"full": True}).status_code == 202
    assert Schedule.objects.filter(due_at__lte=timezone.now(), full_wanted=True).exists()
    assert api.post(f"{SITES}{site.pk}/crawl/").status_code == 202


def test_list_is_filtered_and_costs_few_queries(api, user, django_assert_max_num_queries):
    shop = add_site(user, "https://shop.example/", name="Boots")
    paused = add_site(user, "https://example.org/", paused=True)
    busy = add_site(user, "https://example.com/")
    crawl = Crawl.objects.create(source=busy.source, requests=7)
    Schedule.objects.filter(source=busy.source).update(crawl=crawl)

    def listed(query):
        return [site["id"] for site in api.get(f"{SITES}?{query}").json()["results"]]

    assert listed("q=boot") == listed("url=https://SHOP.example") == [shop.pk]
    assert listed("status=paused") == [paused.pk]
    with django_assert_max_num_queries(5):
        assert api.get(SITES).json()["results"][2]["progress"]["requests"] == 7


def test_sites_of_others_are_out_of_reach(api, other_user):
    url = f"{SITES}{add_site(other_user, 'https://example.org/').pk}/"
    assert api.get(SITES).json()["results"] == []
    answers = [api.get(url), api.patch(url, {}), api.delete(url), api.post(f"{url}crawl/")]
    assert {answer.status_code for answer in answers} == {404}
