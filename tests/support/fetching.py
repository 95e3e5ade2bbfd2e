"""Short ways to drive the fetcher."""

import asyncio

import pytest

from crawling.net.fetcher import Fetcher, fetch_now
from crawling.net.messages import FetchError, Request
from tests.support.website import Reply


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


def failure_of(url, **options):
    with pytest.raises(FetchError) as caught:
        fetch_now(Request(url, **options))
    assert str(caught.value).isprintable()
    return caught.value


def fetch_all(urls):
    """All at once through one fetcher: a response or an error for each."""

    async def fetch():
        async with Fetcher() as fetcher:
            fetches = [fetcher.fetch(Request(url)) for url in urls]
            return await asyncio.gather(*fetches, return_exceptions=True)

    return asyncio.run(fetch())
