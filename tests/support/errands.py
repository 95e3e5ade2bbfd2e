"""The real worker with a job of its own on each queue: `python -m tests.support.errands`.

Each job requests a URL, so a test sees it start and decides when it ends. With arguments, which
are pairs of a queue and a URL, this sends those jobs instead.
"""

import os
import sys
from urllib.request import ProxyHandler, build_opener

from aigents_lib.jobs import job
from aigents_site.store import open_store

HEAVY = ("aigents_site.urls", "sklearn")


def visit(url):
    loaded = ",".join(name for name in HEAVY if name in sys.modules)
    build_opener(ProxyHandler({})).open(f"{url}?pid={os.getpid()}&loaded={loaded}").close()


@job("crawl")
def crawl(url):
    visit(url)


@job("fetch")
def fetch(url):
    visit(url)


@job("deliver")
def deliver(url):
    visit(url)


@job("learn")
def learn(url):
    visit(url)


JOBS = {"crawl": crawl, "fetch": fetch, "deliver": deliver, "learn": learn}

if __name__ == "__main__":
    open_store()
    if sys.argv[1:]:
        for queue, url in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
            JOBS[queue].enqueue(url)
    else:
        from aigents_site.scaling import policy
        from aigents_site.scaling.worker import run_worker

        policy.FALL_COOL_DOWN = float(os.environ.get("COOL_DOWN", policy.FALL_COOL_DOWN))
        policy.PROCESS_BYTES = float(os.environ.get("PROCESS_BYTES", 1))
        policy.MEMORY_LEFT_FREE = 0
        sys.exit(
            run_worker(["crawl", "deliver", "learn"], engines=int(os.environ.get("ENGINES", 2)))
        )
