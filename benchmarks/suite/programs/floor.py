"""The least that a crawl can do: fetch, parse, follow links, and print the pages that fit."""

import asyncio
import re
import sys
from urllib.parse import urljoin

import aiohttp
from selectolax.lexbor import LexborHTMLParser

start, regex, at_once = sys.argv[1], re.compile(sys.argv[2]), int(sys.argv[3])
folder = start.rpartition("/")[0] + "/"


async def crawl() -> None:
    seen, spellings = {start}, set()
    slots = asyncio.Semaphore(at_once)

    async def read(url: str) -> None:
        async with slots, session.get(url) as reply:
            page = LexborHTMLParser(await reply.read())
        if regex.search(page.body.text()):
            print(url)
        base = url.rpartition("/")[0]
        found = {(base, a.attrs["href"].partition("#")[0]) for a in page.css("a[href]")}
        for spelling in found - spellings:
            spellings.add(spelling)
            link = urljoin(url, spelling[1])
            if link.startswith(folder) and link not in seen:
                seen.add(link)
                tasks.create_task(read(link))

    async with aiohttp.ClientSession() as session, asyncio.TaskGroup() as tasks:
        tasks.create_task(read(start))


asyncio.run(crawl())
