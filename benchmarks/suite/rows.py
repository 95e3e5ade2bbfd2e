"""The rows of the benchmark. Each is a module with `run(options)`, loaded only where it runs."""

from importlib import import_module

from benchmarks.suite.options import Options
from benchmarks.suite.report import Report

ROWS = (
    *("race", "manuals", "pages", "topics", "watch", "users", "size", "newsfeed", "startup"),
    *("feeds", "hanging", "sites", "idle"),
)


def run_row(name: str, options: Options) -> Report:
    return import_module(f"benchmarks.suite.{name}").run(options)
