"""The first round of many feeds, of which a tenth never answer, and of ten times as many."""

from collections.abc import Iterator

from benchmarks.suite.feed_readers import URLWATCH, readers
from benchmarks.suite.feeds import Round, read_feeds
from benchmarks.suite.options import Options
from benchmarks.suite.release import OURS, label
from benchmarks.suite.report import COST_HEADINGS, Figure, Report, table

TIMES = 10


def run(options: Options) -> Report:
    chosen = readers(options)
    if URLWATCH not in options.only:  # its ten threads would wait for ten minutes
        chosen.pop(URLWATCH, None)
    runs = [(name, options.feeds) for name in chosen]
    if OURS in chosen and options.tenfold:
        runs.append((OURS, TIMES * options.feeds))
    rounds = {}
    for name, count in runs:
        [rounds[name, count]] = read_feeds(name, chosen[name], count, hanging=range(9, count, 10))
    rows = [(label(name, options), f"{n:,}", *each.cells) for (name, n), each in rounds.items()]
    return Report(
        [*_figures([each for (name, _), each in rounds.items() if name == OURS])],
        table(("Contender", "Feeds", *COST_HEADINGS, "Requests"), rows),
    )


def _figures(ours: list[Round]) -> Iterator[Figure]:
    if ours:
        few = ours[0].cost
        yield Figure("Feeds, a tenth hanging: peak memory", few.megabytes, " MB", must=400, aim=250)
    if ours[1:]:
        many, work = ours[1].cost, f"{TIMES} times as many such feeds"
        yield Figure(f"{work}: memory", many.megabytes / few.megabytes, " times", must=1.5)
        yield Figure(f"{work}: CPU", many.cpu / few.cpu, " times", must=11)
