import pytest
from django.core.cache import cache

from crawling.crawler.runner import crawl_now
from crawling.sites import sites_of


@pytest.fixture(autouse=True)
def _nothing_looked_at():
    cache.clear()


@pytest.fixture
def news(user):
    """Crawls the user's sites, and gives the findings that are new since the last call."""
    seen = set()

    def news():
        for site in sites_of(user):
            crawl_now(site)
        found = list(user.findings.exclude(pk__in=seen).order_by("pk"))
        seen.update(each.pk for each in found)
        return found

    return news
