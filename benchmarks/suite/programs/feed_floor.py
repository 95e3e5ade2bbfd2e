"""The least that a feed reader can do: fetch what changed, parse it, and print how many entries.

Its argument is a JSON file of each feed's ETag, which it rewrites.
"""

import asyncio
import json
import sys
from contextlib import suppress
from pathlib import Path

import aiohttp
import feedparser

AT_ONCE = 1000
file = Path(sys.argv[1])
etags = json.loads(file.read_text())


async def read(session: aiohttp.ClientSession, url: str) -> int:
    headers = {"If-None-Match": etags[url]} if etags[url] else {}
    with suppress(TimeoutError):
        async with session.get(url, headers=headers) as reply:
            if reply.status == 200:
                body, etags[url] = await reply.read(), reply.headers["ETag"]
                return len(feedparser.parse(body).entries)
    return 0


async def main() -> None:
    connector = aiohttp.TCPConnector(limit=AT_ONCE, force_close=True)
    timeout = aiohttp.ClientTimeout(sock_read=30)
    async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:
        print(sum(await asyncio.gather(*(read(session, url) for url in etags))))
    file.write_text(json.dumps(etags))


asyncio.run(main())
