"""Times newsfeed pages in this process, with whichever version of Aigents it imports.

Each reader has findings made of the manual's sentences, on 20 sites and 10 topics. Every round
clicks one of them and then asks for the first page in both orders, as HTML and through the API.
The readers take turns. No worker runs.
"""

import random
import time
from collections import defaultdict
from datetime import timedelta
from itertools import product
from statistics import median

from benchmarks.scratch import open_scratch_store

open_scratch_store()

from django.db import connection, transaction  # noqa: E402
from django.test import Client  # noqa: E402
from django.utils import timezone  # noqa: E402

from aigents_site.accounts.tokens import new_token  # noqa: E402
from aigents_site.accounts.users import user_named  # noqa: E402
from crawling.sites import add_site  # noqa: E402
from personalization.feed.feedback import give_feedback  # noqa: E402
from personalization.feed.models import Feedback  # noqa: E402
from search.models import Finding, Topic  # noqa: E402

CLICKS = 1000
# SQLite works in this process, so CPU time holds all of the cost and none of the neighbours'.
CLOCK = time.process_time if connection.vendor == "sqlite" else time.perf_counter
PATHS = {"Page": "/?", "API": "/api/v1/findings/?limit=30&"}
ORDERS = ("newest", "relevance")


class FeedUser:
    def __init__(self, size: int, sentences: list[tuple[str, str]]) -> None:
        self.size, self.rng = size, random.Random(size)
        self.user = user_named(f"reader{size}", create=True)
        self._store_findings(sentences)
        self.unclicked = list(self.user.findings.order_by("-found_at")[:3000])
        self.rng.shuffle(self.unclicked)
        token = new_token(self.user, "Benchmark")
        self.client = Client(SERVER_NAME="localhost", HTTP_AUTHORIZATION=f"Token {token}")
        self.client.force_login(self.user)
        Feedback.objects.bulk_create(
            Feedback(user=self.user, finding=self.unclicked.pop(), value=value)
            for value in [1, -1] * (CLICKS // 2)
        )

    def _store_findings(self, sentences: list[tuple[str, str]]) -> None:
        """By plain SQL: a million model instances would take minutes."""
        sites = [add_site(self.user, f"https://site{n}.example/").pk for n in range(20)]
        topics = [Topic.objects.create(user=self.user, pattern=f"word{n}").pk for n in range(10)]
        varied = ["subscription_id", "topic_id", "url", "title", "text", "found_at"]
        blank = Finding(user=self.user)
        fixed = {
            field.column: field.get_db_prep_save(getattr(blank, field.attname), connection)
            for field in Finding._meta.concrete_fields
            if field.column not in ("id", *varied)
        }
        start, choose = timezone.now() - timedelta(minutes=self.size), self.rng.choice
        rows = (
            (
                *(choose(sites), choose(topics), f"https://news.example/{number:07}"),
                *choose(sentences),
                connection.ops.adapt_datetimefield_value(start + timedelta(minutes=number)),
                *fixed.values(),
            )
            for number in range(self.size)
        )
        columns = [*map(connection.ops.quote_name, [*varied, *fixed])]
        slots = ", ".join(["%s"] * len(columns))
        with transaction.atomic(), connection.cursor() as cursor:
            table = Finding._meta.db_table
            cursor.executemany(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({slots})", rows)

    def click(self) -> None:
        give_feedback(self.user, self.unclicked.pop(), self.rng.choice((1, -1)))

    def milliseconds(self, path: str) -> float:
        started = CLOCK()
        response = self.client.get(path)
        seconds = CLOCK() - started
        if response.status_code != 200 or b"news.example" not in response.content:
            raise SystemExit(f"{path} shows no findings: status {response.status_code}.")
        return 1000 * seconds


def measure(
    sizes: list[int], sentences: list[tuple[str, str]], rounds: int
) -> dict[int, dict[str, float]]:
    """For each size, the median milliseconds of each view, and last those of the first request."""
    readers = [FeedUser(size, sentences) for size in sizes]
    if connection.vendor == "postgresql":  # as its autovacuum would have done by now
        connection.cursor().execute("VACUUM ANALYZE")
    first = {reader.size: reader.milliseconds("/?order=relevance") for reader in readers}
    times = {size: defaultdict(list) for size in sizes}
    for _, reader, name, order in product(range(rounds), readers, PATHS, ORDERS):
        reader.click()
        took = reader.milliseconds(f"{PATHS[name]}order={order}")
        times[reader.size][f"{name}, {order}"].append(took)
    return {
        size: {view: median(each) for view, each in views.items()} | {"The first": first[size]}
        for size, views in times.items()
    }
