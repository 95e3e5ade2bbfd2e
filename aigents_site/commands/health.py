"""`aigents health`: whether this machine reaches the database and the broker."""

import argparse

from aigents_site.terminal import show
from search.errors import WorkFailedError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 0 if both answer."


def run(args: argparse.Namespace) -> None:
    """The database has answered by now, since the store is open."""
    from search.jobs import waiting_in

    try:
        waiting_in("deliver")
    except Exception as error:  # Each transport has errors of its own.
        raise WorkFailedError(f"The broker does not answer: {error}") from None
    show("The database and the broker answer.")
