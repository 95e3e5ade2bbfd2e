"""What a newsfeed page costs as findings pile up: `python -m benchmarks.newsfeed DATA_FOLDER`.

Each reader has findings made of Reuters sentences, on 20 sites and 10 topics. Every round clicks
one of them and then asks for the first page in both orders, as HTML and through the API. The
readers take turns, and the figures are medians. No worker runs.
"""

import argparse
import json
import random
import time
from collections import defaultdict
from datetime import timedelta
from pathlib import Path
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
from search.text.sentences import split_sentences  # noqa: E402

ROUNDS = 15
# SQLite works in this process, so CPU time holds all of the cost and none of the neighbours'.
CLOCK = time.process_time if connection.vendor == "sqlite" else time.perf_counter
PATHS = {"page": "/?", "API": "/api/v1/findings/?limit=30&"}
ORDERS = ("newest", "relevance")


def read_sentences(folder: Path) -> list[tuple[str, str]]:
    lines = (folder / "reuters" / "stories.jsonl").read_text("utf-8").splitlines()
    stories = map(json.loads, lines)
    return [(story["title"], text) for story in stories for text in split_sentences(story["text"])]


class Reader:
    def __init__(self, size: int, sentences: list[tuple[str, str]]) -> None:
        self.size, self.rng = size, random.Random(size)
        self.user = user_named(f"reader{size}", create=True)
        self._store_findings(sentences)
        self.unclicked = list(self.user.findings.order_by("-found_at")[:3000])
        self.rng.shuffle(self.unclicked)
        token = new_token(self.user, "Benchmark")
        self.client = Client(SERVER_NAME="localhost", HTTP_AUTHORIZATION=f"Token {token}")
        self.client.force_login(self.user)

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
        assert response.status_code == 200
        return 1000 * (CLOCK() - started)


def measure(readers: list[Reader]) -> None:
    times = defaultdict(list)
    for _ in range(ROUNDS):
        for reader in readers:
            for name, path in PATHS.items():
                for order in ORDERS:
                    reader.click()
                    times[name, reader, order].append(reader.milliseconds(f"{path}order={order}"))
    print(f"{'findings':>15}{'by time':>10}{'ranked':>10}{'ratio':>7}  against the smallest")
    for name in PATHS:
        smallest = [median(times[name, readers[0], order]) for order in ORDERS]
        for reader in readers:
            newest, ranked = (median(times[name, reader, order]) for order in ORDERS)
            print(
                f"{name:5}{reader.size:10,}{newest:7.1f} ms{ranked:7.1f} ms{ranked / newest:7.2f}"
                f"  {newest / smallest[0]:.2f} by time, {ranked / smallest[1]:.2f} ranked"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    args = parser.parse_args()
    sentences = read_sentences(args.folder)
    readers = [Reader(size, sentences) for size in args.sizes]
    if connection.vendor == "postgresql":  # as its autovacuum would have done by now
        connection.cursor().execute("VACUUM ANALYZE")
    for reader in readers:
        reader.milliseconds("/")
        plain = median(reader.milliseconds("/") for _ in range(ROUNDS))
        reader.click()
        first = reader.milliseconds("/")
        print(f"{reader.size:,}: {plain:.1f} ms before any click, {first:,.0f} ms after the first")
    print("\nA new reader")
    measure(readers)
    for reader in readers:
        Feedback.objects.bulk_create(
            Feedback(user=reader.user, finding=reader.unclicked.pop(), value=value)
            for value in [1, -1] * 500
        )
    print("\nAfter 1,000 more clicks")
    measure(readers)


if __name__ == "__main__":
    main()
