"""SIGKILL at random moments of crawling, alerting and updating the frame's knowledge.

    python -m benchmarks.kills [--kills 50] [--seed 1]

Sites gain announcements, readers check findings and visitors use the frame all the while. Each
kill waits until the store shows that its kind of work is under way, and then for a random moment.
A lost message, or a crawl that is killed again and again, is waited for for minutes; here, seconds.
"""

import argparse
import asyncio
import json
import random
import re
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice

import psutil

from benchmarks.harness import ChangingWeb, Harness, damage_in, wait_until
from tests.support.mailbox import text_of
from tests.support.serving import is_alive

UNDER_WAY = {
    "crawling": "SELECT holder FROM crawling_schedule WHERE holder <> ''",
    "alerting": "SELECT holder FROM alerts_channel WHERE holder <> ''",
    "updating": "SELECT holder FROM frame_update WHERE holder <> '' "
    "AND (SELECT count(*) FROM json_each(outcomes)) >= {steps_done}",
}
# The process at work, the worker with its pool, the web server, the scheduler, or all of them.
VICTIMS = ["job", "all", "job", "worker", "all", "web", "job", "scheduler"]
LEASES = [
    ("crawl", "crawling_schedule", "source_id", "leased_until"),
    ("deliver", "alerts_channel", "id", "queued_until"),
]
STANDSTILL = 5
PATIENCE = 240


class Checkmarks:
    """What each finding's feedback may be: the last acknowledged, or one sent since."""

    def __init__(self, harness):
        self.harness, self.allowed, self.lock = harness, {}, threading.Lock()
        self.acknowledged = self.lost = 0
        self.statuses = Counter()

    def click(self, rng):
        reader = rng.randrange(len(self.harness.readers))
        status, page = self.harness.call("GET", "/api/v1/findings/?order=newest", reader=reader)
        self.statuses[status] += 1
        for finding in rng.sample(page["results"], min(3, len(page["results"]))) if page else ():
            with self.lock:
                pk, value = finding["id"], 1 - finding["feedback"]
                route = f"/api/v1/findings/{pk}/feedback/"
                status, _ = self.harness.call("PUT", route, {"value": value}, reader)
                self.statuses[status] += 1
                self.acknowledged += status == 200
                earlier = set() if status == 200 else self.allowed.get(pk, {0})
                self.allowed[pk] = earlier | {value}

    def audit(self):
        stored = dict(self.harness.sql("SELECT finding_id, value FROM feed_feedback"))
        self.lost += sum(stored.get(pk, 0) not in values for pk, values in self.allowed.items())


class Kills:
    def __init__(self, harness, seed):
        self.harness, self.rng = harness, random.Random(seed)
        self.checkmarks, self.damage, self.tally = Checkmarks(harness), [], Counter()
        self._seen_since = {}
        self._asked_at = 0
        self._slow_down_mail()

    def run(self, plan):
        harness = self.harness
        harness.every(1.5, lambda rng: harness.web.announce(), 1)
        harness.every(1.5, self.checkmarks.click, 2)
        harness.every(1.5, self._browse, 3)
        for number, (work, victim) in enumerate(plan, 1):
            self._kill_during(work, victim)
            print(f"Kill {number}: {victim}, while {work}", file=sys.stderr)
        harness.stop_traffic()
        self._settle(lambda: not harness.expected() - harness.found())
        # One more crawl of every site, in which a duplicate would show.
        ((last,),) = harness.sql("SELECT max(id) FROM crawling_crawl")
        since = (
            "SELECT DISTINCT source_id FROM crawling_crawl JOIN search_subscription "
            "USING (source_id) WHERE reports_news AND crawling_crawl.id > ? AND finished_at NOTNULL"
        )
        self._settle(lambda: len(harness.sql(since, last)) >= len(harness.watched[0]))
        self._settle(lambda: not self._unmailed())
        updated = self._settle(self._updates_again(), "updating")
        self.checkmarks.audit()
        harness.server.stop()
        self.damage += damage_in(harness.store)
        return self._figures(updated)

    def _figures(self, updated):
        expected, found = self.harness.expected(), self.harness.found()
        errors = sum(n for status, n in self.checkmarks.statuses.items() if status >= 500)
        counts = {
            "Kills": self.tally.total(),
            "Findings": found.total(),
            "Checkmarks acknowledged": self.checkmarks.acknowledged,
            "Findings mailed twice": sum(n > 1 for n in self._mailed().values()),
        }
        faults = {
            "Findings lost": (expected - found).total(),
            "Findings duplicated": (found - expected).total(),
            "Findings never mailed": len(self._unmailed()),
            "Checkmarks lost": self.checkmarks.lost,
            "Integrity faults": len(self.damage),
            "Server errors": errors,
            "Frames that no longer update": int(not updated),
        }
        return counts, faults

    def _kill_during(self, work, victim):
        harness = self.harness
        under_way = UNDER_WAY[work].format(steps_done=self.rng.randrange(8))
        stale = set(harness.sql(under_way))

        def fresh():
            return {held for (held,) in set(harness.sql(under_way)) - stale}

        def caught():
            if fresh():
                time.sleep(self.rng.expovariate(1 / 0.05))
                processes = self._processes(victim, fresh())
                return fresh() and processes
            return None

        if not (processes := self._settle(caught, work, pause=0.01)):
            raise SystemExit(f"No more {work} took place.\n{harness.log}")
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        wait_until(lambda: not any(map(is_alive, processes)), PATIENCE, 0.01)
        self.tally[work, victim] += 1
        if victim == "all":
            # A copy, so that it is the server that recovers the original from its log.
            with self.checkmarks.lock, tempfile.TemporaryDirectory() as copy:
                for file in harness.store.parent.glob("aigents.sqlite3*"):
                    shutil.copy(file, copy)
                self.damage += damage_in(f"{copy}/aigents.sqlite3")
            harness.server.process.wait()
            harness.start()
        with self.checkmarks.lock:
            self.checkmarks.audit()
        self.damage += damage_in(harness.store)

    def _processes(self, victim, holders):
        parts = self.harness.parts()
        if victim == "all":
            return self.harness.family()
        if victim != "job":
            return victim in parts and [parts[victim], *parts[victim].children(recursive=True)]
        pool = [each for each in self.harness.family() if _is_under(each, parts.get("worker"))]
        pids = {int(holder.split(":")[1]) for holder in holders}
        return [each for each in pool if each.pid in pids][:1]

    def _settle(self, check, work="", pause=0.2):
        def step():
            self._end_dead_leases()
            if work == "updating" and time.monotonic() > self._asked_at + 2 and self._idle("learn"):
                self.harness.ask_for_update()
                self._asked_at = time.monotonic()
            return check()

        return wait_until(step, PATIENCE, pause)

    def _end_dead_leases(self):
        now = time.monotonic()
        if now < self._seen_since.get("looked", 0) + 0.5:
            return
        self._seen_since["looked"] = now
        for queue, table, key, column in LEASES:
            if column == "queued_until" and not self._idle(queue):
                continue
            held = f"SELECT {key}, {column} FROM {table} WHERE {column} > datetime('now')"
            for row in self.harness.sql(held):
                if now > self._seen_since.setdefault((table, column, *row), now) + STANDSTILL:
                    ended = f"UPDATE {table} SET {column} = datetime('now', '-1 second')"
                    self.harness.sql(f"{ended} WHERE {key} = ? AND {column} = ?", *row)

    def _idle(self, queue):
        return not any(self.harness.store.parent.glob(f"queue/*.{queue}.msg"))

    def _updates_again(self):
        ((last,),) = self.harness.sql("SELECT coalesce(max(id), 0) FROM frame_update")
        done = "SELECT 1 FROM frame_update WHERE id > ? AND state = 'done'"
        return lambda: (
            self.harness.sql(done, last) and self.harness.visit(self.rng, None)[1]["links"]
        )

    def _browse(self, rng):
        session = None
        for _ in range(3):
            status, answer = self.harness.visit(rng, session)
            self.checkmarks.statuses[status] += 1
            session = answer and answer.get("session")

    def _mailed(self):
        """How often each fact was in a mail that arrived, by the findings that its alert lists.

        A mail words only the first finding of a story, and leads to the others by a link.
        """
        sql, box = self.harness.sql, self.harness.mailbox
        mails, mailed = list(box.mails), Counter()
        facts = {pk: fact for pk, *fact in sql("SELECT id, user_id, text FROM search_finding")}
        for mail in mails:
            alert = int(mail["Message-ID"].split(".")[1])
            (row,) = sql("SELECT finding_ids, lead_ids FROM alerts_alert WHERE id = ?", alert)
            listed, leads = map(json.loads, row)
            text = text_of(mail)
            others = sum(map(int, re.findall(r"^ +and (\d+) more: ", text, re.MULTILINE)))
            if all(facts[pk][1] in text for pk in leads) and len(leads) + others == len(listed):
                mailed.update(tuple(facts[pk]) for pk in listed)
        return {fact: mailed[fact] for fact in self.harness.expected()}

    def _unmailed(self):
        """A message lists fifty stories and counts the rest."""
        missing = [fact for fact, times in self._mailed().items() if not times]
        counted = "SELECT total(unlisted) FROM alerts_alert WHERE sent_at IS NOT NULL"
        return missing[int(self.harness.sql(counted)[0][0]) :]

    def _slow_down_mail(self):
        """A real mail server takes its time, both before and after it has the message."""
        box, accept = self.harness.mailbox, self.harness.mailbox.handle_DATA

        async def slowly(*args):
            await asyncio.sleep(0.05)
            answer = await accept(*args)
            await asyncio.sleep(0.05)
            return answer

        box.handle_DATA = slowly


def _is_under(process, ancestor):
    with suppress(psutil.NoSuchProcess):
        return ancestor in process.parents()
    return False


def survive(folder, plan, seed, sites=4):
    """`plan` has the kind of work and the victim of each kill. Returns counts, and faults."""
    watched = [range(1, sites + 1), range(1, sites + 1, 2)]
    with Harness(folder, ChangingWeb(sites + 1, seed), watched, intervals=(3, 6)) as harness:
        harness.begin()
        kills = Kills(harness, seed)
        return *kills.run(plan), kills.tally


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    plan = list(islice(zip(cycle(UNDER_WAY), cycle(VICTIMS)), args.kills))
    random.Random(args.seed).shuffle(plan)
    folder = tempfile.mkdtemp(prefix="aigents-kills-")
    counts, faults, tally = survive(folder, plan, args.seed)
    for label, count in (counts | faults).items():
        print(f"{label:<30}{count:>7,}")
    for work in UNDER_WAY:
        victims = ", ".join(f"{n} of {v}" for (w, v), n in sorted(tally.items()) if w == work)
        print(f"While {work}: {victims}")
    if any(faults.values()):
        raise SystemExit(f"Failed. The store and the logs are in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
