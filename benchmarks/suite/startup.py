"""How soon the light commands answer, against importing Django's models."""

import sys
import tempfile
from pathlib import Path

from benchmarks.processes import environment, measure, median_cost
from benchmarks.suite.options import Options
from benchmarks.suite.product import AIGENTS
from benchmarks.suite.report import Figure, Report, table

YARDSTICK = "import django.db.models"
PATTERN = "$buyer {acquires acquired buys} $company for $money"
TEXT = "On Monday, Acme Corp acquired Widget Labs for $1.2 billion."


def run(options: Options) -> Report:
    with tempfile.TemporaryDirectory() as folder:
        news, env = Path(folder, "news.txt"), environment(AIGENTS_DATA_DIR=folder)
        news.write_text(TEXT)
        commands = {
            YARDSTICK: [sys.executable, "-c", YARDSTICK],
            "aigents --help": [AIGENTS, "--help"],
            "aigents match": [AIGENTS, "match", PATTERN, news],
        }
        if "Widget Labs" not in measure(commands["aigents match"], env)[1]:
            raise SystemExit("aigents match found nothing.")
        rounds = [
            {name: measure(command, env)[0] for name, command in commands.items()}
            for _ in range(4 * options.rounds)
        ]
    costs = {name: median_cost(each[name] for each in rounds) for name in commands}
    rows = [(f"`{n}`", f"{c.wall * 1000:.0f}", f"{c.cpu * 1000:.0f}") for n, c in costs.items()]
    yardstick = costs.pop(YARDSTICK).wall
    return Report(
        [
            Figure(f"`{name}`, against `{YARDSTICK}`", cost.wall / yardstick, " times", must=2)
            for name, cost in costs.items()
        ],
        table(("Command", "Wall ms", "CPU ms"), rows),
    )
