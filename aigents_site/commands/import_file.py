"""`aigents import FILE`: sites, suggestions or a whole account, from what the user already has."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from aigents_site import terminal

if TYPE_CHECKING:
    from personalization.imports.result import ImportReport


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="known by its content; - is standard input")
    terminal.add_common_options(parser)


def run(args: argparse.Namespace) -> None:
    from aigents_site.accounts.users import user_named
    from personalization.imports.importer import import_file

    user, path = user_named(args.user), Path(args.file)
    with tempfile.NamedTemporaryFile() as copy:
        # Readers look at a file twice, which a pipe does not allow.
        if args.file == "-" or path.is_fifo():
            with sys.stdin.buffer if args.file == "-" else path.open("rb") as pipe:
                shutil.copyfileobj(pipe, copy)
            copy.flush()
            path = Path(copy.name)
        report = import_file(user, path, "the input" if args.file == "-" else args.file)
    if args.json:
        terminal.show_json(report.record())
    else:
        _show(report)


def _show(report: "ImportReport") -> None:
    from django.conf import settings

    terminal.show(f"Read as {report.format}.")
    for label, total in report.totals().items():
        terminal.show(f"{label}: {total}")
    for reason, count in report.skips.counts.most_common():
        terminal.show(f"Skipped {count:,}: {reason}")
        for example in report.skips.examples[reason]:
            terminal.show(f"  {example}")
    if report.has_suggestions:
        terminal.show(f"Accept or dismiss the suggestions at {settings.PUBLIC_URL}/suggestions/")
