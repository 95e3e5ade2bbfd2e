"""What one site costs, and what the scheduler's rounds cost with a million of them.

    python -m benchmarks.million [--sites 1000000]

On a PostgreSQL server of its own. The measured sites are chapters of the PostgreSQL manual
to depth 1 (apt-get install nginx postgresql-doc-15). The million are rows, with no pages.
"""

import argparse
import os
import re
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import psutil

from benchmarks.nginx import MANUAL, serve_folder
from tests.support.installation import Installation
from tests.support.servers import Postgres, Redis

SITES = 6


def ask(sql: str) -> Any:
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchone()[0] if cursor.description else None


def size() -> int:
    used = "FROM pg_stat_user_tables WHERE pg_relation_size(relid) > 0"
    ask("VACUUM FULL " + ask(f"SELECT string_agg(relname, ',') {used}"))
    return int(ask("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"))


class CostMeter:
    def __init__(self, postgres: Postgres) -> None:
        from django.db import connection
        from django.db.backends.signals import connection_created

        self._server, self._queries = psutil.Process(postgres.process.pid), 0
        self._own_cost = 0.0
        connection_created.connect(self._watch)
        self._watch(connection)

    def _watch(self, connection: Any, **_: object) -> None:
        def count(execute: Callable[..., Any], *args: object) -> Any:
            self._queries += 1
            return execute(*args)

        if not connection.execute_wrappers:
            connection.execute_wrappers.append(count)

    def read(self) -> Counter[str]:
        server, began = 0.0, time.process_time()
        for process in (self._server, *self._server.children()):
            with suppress(psutil.NoSuchProcess):
                server += sum(process.cpu_times()[:4])
        log = int(ask("SELECT pg_current_wal_insert_lsn() - '0/0'"))
        ours = began - self._own_cost
        self._own_cost += time.process_time() - began
        return Counter(ours=ours, server=server, queries=self._queries, log=log)

    def cpu_of(self, function: Callable[[], object]) -> float:
        """Seconds spent by this process and the database server together."""
        before = self.read()
        function()
        spent = self.read() - before
        return spent["ours"] + spent["server"]


def measure_sites(meter: CostMeter) -> None:
    from django.db.models import Sum
    from django.utils import timezone

    from aigents_site.accounts.users import owner
    from crawling.crawler.runner import run_due
    from crawling.models import Crawl, Schedule
    from crawling.sites import add_site
    from personalization.graph.tasks import trace_sources
    from search.index.tasks import learn_source
    from search.models import Page
    from search.topics import save_topic

    contents = (MANUAL / "index.html").read_text(encoding="utf-8")
    chapters = re.findall(r'class="chapter"><a href="([^"]+)"', contents)[: SITES + 1]
    save_topic(owner(), "default is $number")

    def check(source: int) -> None:
        Schedule.objects.filter(pk=source).update(due_at=timezone.now())
        run_due()
        trace_sources([source])

    def requests() -> int:
        return Crawl.objects.aggregate(all=Sum("requests"))["all"] or 0

    with serve_folder(MANUAL) as server:
        sites = [
            add_site(owner(), f"{server.origin}/{at}", depth=1, all_news=False) for at in chapters
        ]
        warm_up, *sources = (site.source_id for site in sites)
        Schedule.objects.update(due_at=timezone.now() + timedelta(days=1))
        check(warm_up)
        learn_source(warm_up)
        print("| For one site | Requests | Worker CPU | PostgreSQL CPU | Queries | Log | Stored |")
        print("|---|---|---|---|---|---|---|")
        steps = {
            "First crawl": check,
            "Learning its words": learn_source,
            "A check that finds no change": check,
        }
        for name, step in steps.items():
            stored, asked, before = size(), requests(), meter.read()
            for source in sources:
                step(source)
            each = Counter({k: v / SITES for k, v in (meter.read() - before).items()})
            print(
                f"| {name} | {(requests() - asked) / SITES:.0f} | {each['ours'] * 1000:.0f} ms "
                f"| {each['server'] * 1000:.0f} ms | {each['queries']:.0f} "
                f"| {each['log'] / 1000:.0f} kB | {(size() - stored) / SITES / 1000:.1f} kB |",
                flush=True,
            )
    print(f"\n{Page.objects.readable().count() / len(sites):.0f} pages a site")
    print(f"{ask('SELECT avg(pg_column_size(c))::int FROM crawling_crawl c')} bytes a crawl record")


def multiply(table: str, count: int, **columns: str) -> None:
    """Copies of the table's first row, numbered `n`."""
    names = ask(
        "SELECT array_agg(column_name::text) FROM information_schema.columns "
        f"WHERE table_name = '{table}'"
    )
    quoted = [f'"{name}"' for name in names]
    values = ", ".join(columns.get(name, f'"{name}"') for name in names)
    ask(
        f"INSERT INTO {table} ({', '.join(quoted)}) SELECT {values} "
        f"FROM (SELECT * FROM {table} LIMIT 1) first, generate_series(1000, {count + 999}) n"
    )


def measure_rounds(meter: CostMeter, count: int) -> None:
    from aigents_site.server.scheduler import declared_calls
    from crawling.crawler.engine import MOST_STARTING
    from crawling.scheduler import take_due
    from crawling.tasks import dispatch

    users = max(count // 100, 1)
    ask("SET session_replication_role = replica")  # Foreign keys are not checked.
    multiply("accounts_user", users, id="n", username="'user' || n", is_superuser="false")
    multiply("search_source", count, id="n", url="'http://127.0.0.1:' || 1 + n % 60000 || '/' || n")
    multiply("search_subscription", count, id="n", source_id="n", user_id=f"1000 + n % {users}")
    multiply("crawling_site", count, subscription_ptr_id="n")
    multiply("index_shelf", count, source_id="n")
    multiply("graph_survey", count, source_id="n")
    # One in ten is overdue.
    due_at = "now() + (random() - 0.1) * interval '1 day'"
    multiply("crawling_schedule", count, source_id="n", due_at=due_at)
    ask("ANALYZE")
    dispatch()  # It loads Celery.
    waking = statistics.mean(meter.cpu_of(dispatch) for _ in range(9))
    taking = statistics.mean(meter.cpu_of(lambda: take_due(MOST_STARTING, {})) for _ in range(9))
    print(f"\nWith {count:,} sites of {users:,} users, a tenth of them due:\n")
    print(f"The scheduler's round: {waking * 1000:.0f} ms")
    print(f"An engine taking {MOST_STARTING} sites: {taking * 1000:.0f} ms\n")
    print("| The scheduler's call | Every | CPU |\n|---|---|---|")
    for call in declared_calls():
        took = meter.cpu_of(call.run)
        if took > 0.05:
            print(f"| `{call.path}` | {call.seconds:g} s | {took:.2f} s |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=1_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres, Redis() as redis:
        os.environ.update(Installation.large(Path(folder), postgres.url(), redis.url()).env)
        # Above 0, so that each request takes its turn through the database.
        os.environ.update(AIGENTS_ALLOW_NETWORKS="127.0.0.0/8", AIGENTS_HOST_DELAY="0.001")
        from aigents_site.store import open_store

        open_store()
        meter = CostMeter(postgres)
        measure_sites(meter)
        measure_rounds(meter, args.sites)


if __name__ == "__main__":
    main()
