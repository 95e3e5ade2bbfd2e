"""Modules that a worker imports before it forks, so that the pool's processes share them.

Each set costs a process 0.5 to 1 s of CPU and 30 to 90 MB, and a process is replaced after 25 jobs.
A set is loaded only when a job needs it, which keeps an idle worker small.
"""

import gc
from functools import cache
from importlib import import_module

_MODULES = {
    "crawl": (
        "crawling.crawler.runner",
        "crawling.translators.html.page",
        "search.index.writer",
        "Stemmer",
    ),
    "learn": ("sklearn.cluster",),
    # Building the links in a message loads every view.
    "deliver": ("personalization.alerts.mail", "aigents_site.urls"),
}


@cache
def preload(queue: str) -> None:
    for module in _MODULES.get(queue, ()):
        import_module(module)
    # A garbage collection in a forked process would otherwise copy every page of these modules.
    gc.freeze()
