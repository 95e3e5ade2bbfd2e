"""`aigents worker`: a Celery worker alone."""

import argparse

from aigents_lib.errors import BadInputError
from aigents_site.server.supervisor import add_supervised_option

MOST_PROCESSES = 256


def count(typed: str) -> int:
    if not (typed.isdecimal() and 1 <= int(typed) <= MOST_PROCESSES):
        raise argparse.ArgumentTypeError(f'"{typed}" is not a number from 1 to {MOST_PROCESSES}')
    return int(typed)


def add_crawlers_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--crawlers",
        type=count,
        metavar="N",
        help="crawl up to N sites at once (default: as the backlog and the machine allow)",
    )


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--queues",
        metavar="A,B",
        help="only these of crawl (with fetch), translate, learn and deliver",
    )
    add_crawlers_option(parser)
    parser.add_argument("--fixed", action="store_true", help="keep the engines ready; do not scale")
    add_supervised_option(parser)


def run(args: argparse.Namespace) -> int:
    from aigents_site.celery import QUEUES
    from aigents_site.scaling.worker import run_worker

    queues = set((args.queues or "").replace(",", " ").split() or QUEUES)
    if unknown := queues - set(QUEUES):
        raise BadInputError(f'There is no queue "{min(unknown)}". There are {", ".join(QUEUES)}.')
    return run_worker(sorted(queues), args.crawlers, fixed=args.fixed)
