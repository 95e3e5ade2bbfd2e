"""Throughput of one worker node and of four, on slow sites: python -m benchmarks.nodes

It starts PostgreSQL, Redis, two schedulers and the nodes, each with a data folder of its own.
Every site has its own loopback address. The exit status is 1 if a page was fetched twice or not
at all, or if four nodes fall short of 3.4 times one node's throughput.
"""

import argparse
import asyncio
import itertools
import os
import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import psutil
from aiohttp import web

from tests.support.machines import Machines
from tests.support.servers import Postgres, Redis

GOAL = 3.4
PAGES = ("/", "/a", "/b")


class SlowSites:
    def __init__(self, latency: float) -> None:
        self.latency, self.hits = latency, Counter[tuple[str, str]]()
        self._hosts = (f"127.1.{n // 250}.{n % 250 + 1}" for n in itertools.count())
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def open(self, count: int) -> list[str]:
        return asyncio.run_coroutine_threadsafe(self._open(count), self._loop).result()

    async def _open(self, count: int) -> list[str]:
        runner = web.ServerRunner(web.Server(self._answer, access_log=None))
        await runner.setup()
        listeners = [socket.create_server((next(self._hosts), 0)) for _ in range(count)]
        for listener in listeners:
            await web.SockSite(runner, listener).start()
        return ["http://{}:{}/".format(*listener.getsockname()) for listener in listeners]

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        self.hits[f"http://{request.host}/", request.path] += 1
        await asyncio.sleep(self.latency)
        if request.path not in PAGES:
            return web.Response(status=404)
        number = PAGES.index(request.path)
        text = f"<p>Our kettle {number} costs ${number + 10} today.<p>"
        links = " ".join(f'<a href="{path}">{path}</a>' for path in PAGES)
        return web.Response(text=f"<title>Shop</title>{text}{links}", content_type="text/html")


def crawl(urls: list[str]) -> tuple[float, int]:
    """Seconds from when all are due until the last crawl has ended, and the findings."""
    from django.db import transaction

    from aigents_site.accounts.users import owner
    from crawling.models import Schedule
    from crawling.sites import add_site
    from search.models import Finding

    with transaction.atomic():
        user = owner()
        sites = [add_site(user, url, all_news=False) for url in urls]
    began = time.monotonic()
    unchecked = Schedule.objects.filter(checked_at=None)
    while unchecked.exists():
        if time.monotonic() - began > 900:
            sys.exit("The crawls did not end.")
        time.sleep(0.1)
    return time.monotonic() - began, Finding.objects.filter(subscription__in=sites).count()


def measure(machines: Machines, args: argparse.Namespace) -> bool:
    from aigents_site.accounts.users import owner
    from search.topics import save_topic

    save_topic(owner(), "kettle $number costs $money")
    slow, seconds, sound, nodes = SlowSites(args.latency), {}, True, []
    machines.start("scheduler")
    machines.start("scheduler")
    print("| Nodes | Seconds | Pages a second | Fetched twice | Findings | CPU in use |")
    print("|---|---|---|---|---|---|")
    for count in (1, 4):
        while len(nodes) < count:
            options = "--queues", "crawl", "--crawlers", args.crawlers, "--fixed"
            nodes.append(machines.start("worker", *options))
        # Until the nodes have started and each has loaded the crawler.
        crawl(slow.open(3 * count * args.crawlers))
        urls = slow.open(args.sites)
        slow.hits.clear()
        psutil.cpu_percent()
        seconds[count], findings = crawl(urls)
        twice, pages = sum(hits > 1 for hits in slow.hits.values()), len(urls) * len(PAGES)
        sound &= not twice and findings == pages
        print(
            f"| {count} | {seconds[count]:.1f} | {pages / seconds[count]:.1f} | {twice} "
            f"| {findings} of {pages} | {psutil.cpu_percent():.0f}% |",
            flush=True,
        )
    print(f"\nFour nodes reach {seconds[1] / seconds[4]:.2f} times one node's throughput.")
    return sound and seconds[1] / seconds[4] >= GOAL


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=200)
    parser.add_argument("--crawlers", type=int, default=5, help="sites at once in each node")
    parser.add_argument("--latency", type=float, default=0.6, help="seconds for each answer")
    args = parser.parse_args()
    print(
        f"{args.sites} sites of {len(PAGES)} pages, {args.latency} s an answer, "
        f"{args.crawlers} at once in a node, {os.cpu_count()} cores\n"
    )
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres, Redis() as redis:
        env = {"AIGENTS_ALLOW_NETWORKS": "127.0.0.0/8", "AIGENTS_HOST_DELAY": "0.25"}
        machines = Machines(Path(folder), postgres.url(), redis.url(), **env)
        os.environ.update(machines.new().env)
        from aigents_site.store import open_store

        open_store()
        try:
            reached = measure(machines, args)
        finally:
            machines.close()
    sys.exit(not reached)


if __name__ == "__main__":
    main()
