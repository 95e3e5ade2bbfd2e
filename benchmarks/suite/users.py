"""Many users watch one site, each with a topic of their own, and `serve` crawls it."""

import tempfile
from pathlib import Path

from benchmarks.nginx import serve_folder
from benchmarks.processes import apart, cpu_seconds
from benchmarks.suite.options import RELEASE_DATES, Options
from benchmarks.suite.product import enter, migrated, serving, wait_for_crawls
from benchmarks.suite.report import Figure, Report, table

MANY = 100


def first_crawl(users: int, manual: Path) -> tuple[int, int, float]:
    """Requests, findings and the CPU seconds of `serve`, with its start."""
    with tempfile.TemporaryDirectory() as folder, serve_folder(manual) as site:
        env = migrated(Path(folder), AIGENTS_HOST_DELAY=0)
        enter(env)
        from aigents_site.accounts.users import user_named
        from crawling.sites import add_site
        from search.topics import watch_for

        readers = [user_named(f"reader{number}", create=True) for number in range(users)]
        for user in readers:
            watch_for(
                user,
                add_site(user, f"{site.origin}/index.html", all_news=False),
                f"{RELEASE_DATES.topic} -{user}",
            )
        with serving(env) as server:
            wait_for_crawls()
            cpu = cpu_seconds(server.pid)
        found = [user.findings.count() for user in readers]
        if not 0 < min(found) == max(found):
            raise SystemExit(f"The users got from {min(found)} to {max(found)} findings.")
        return len(site.take_paths()), sum(found), cpu


def run(options: Options) -> Report:
    crawls = {users: apart(first_crawl, users, options.manual) for users in (1, MANY)}
    if crawls[MANY][1] != MANY * crawls[1][1]:
        raise SystemExit(f"Each of {MANY} users got other findings than one user alone.")
    rows = [
        (n, f"{asked:,}", f"{found:,}", f"{cpu:.1f}") for n, (asked, found, cpu) in crawls.items()
    ]
    more = crawls[MANY][0] - crawls[1][0]
    return Report(
        [Figure(f"{MANY} users on one site, against one user", more, " more requests", must=0)],
        table(("Users", "Requests", "Findings", "CPU s, with the start of `serve`"), rows),
    )
