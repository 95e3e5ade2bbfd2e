"""`aigents host`: put the frame on a site, load its past visits and update what is known."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from aigents_lib.errors import BadInputError, WorkFailedError
from aigents_site import terminal
from aigents_site.terminal import show, show_json, show_result, warn

if TYPE_CHECKING:
    from aigents_site.accounts.models import User
    from personalization.frame.models import Host


def configure(parser: argparse.ArgumentParser) -> None:
    terminal.add_common_options(parser)
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    # Without SUPPRESS, an action's default would undo an option given before the action.
    shared = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    terminal.add_common_options(shared)

    def action(name: str, act: object, summary: str, *, keyed: bool) -> argparse.ArgumentParser:
        inner = actions.add_parser(name, help=summary, description=summary, parents=[shared])
        if keyed:
            inner.add_argument("key", metavar="KEY")
        inner.set_defaults(act=act)
        return inner

    add = action("add", _add, "register a site and print its key and its tag", keyed=False)
    add.add_argument("url", metavar="URL", help="its start page")
    add.add_argument("--origin", action="append", help="another origin that serves it")
    add.add_argument("--max-pages", type=int, metavar="N", help="read no more (default: 20000)")
    action("list", _list, "list your hosts", keyed=False)
    load = action("import", _import, "load past visits from access logs", keyed=True)
    load.add_argument("logs", metavar="LOG", nargs="+", help="a file, or - for standard input")
    update = action("update", _update, "crawl, then update and wait", keyed=True)
    crawl = update.add_mutually_exclusive_group()
    crawl.add_argument("--full", action="store_true", help="fetch unchanged pages again too")
    crawl.add_argument("--no-crawl", action="store_true", help="learn from the stored pages")
    action("remove", _remove, "delete a host with its visits and banners", keyed=True)


def run(args: argparse.Namespace) -> None:
    from aigents_site.accounts.users import user_named

    args.act(user_named(args.user), args)


def _add(user: "User", args: argparse.Namespace) -> None:
    from personalization.frame.hosts import add_host

    given = {"origins": args.origin, "max_pages": args.max_pages}
    host = add_host(user, args.url, **{k: v for k, v in given.items() if v is not None})
    if args.json:
        show_json(_record(host))
    else:
        show(f"Key: {host.key}\nTag: {host.tag}")
        warn(f"Paste the tag into the site's pages, then run: aigents host update {host.key}")


def _list(user: "User", args: argparse.Namespace) -> None:
    from personalization.frame.hosts import hosts_of

    for host in hosts_of(user):
        show_result(args, _record(host), f"{host.key}  {host.url}")


def _import(user: "User", args: argparse.Namespace) -> None:
    from personalization.frame.hosts import host_with_key
    from personalization.frame.logs.importer import import_log

    host, problems = host_with_key(user, args.key), []
    for name in args.logs:
        try:
            with _opened(name) as file:
                imported = import_log(host, file, name)
        except BadInputError as error:
            problems.append(str(error))
            continue
        if imported.log.first_unreadable:
            warn(f"{name}: not every line could be read. See {imported.log.first_unreadable}")
        text = f"{name}: {imported}" if len(args.logs) > 1 else str(imported)
        show_result(args, {"file": name, **imported.record()}, text)
    if problems:
        raise BadInputError(" ".join(problems))


def _update(user: "User", args: argparse.Namespace) -> None:
    from django.utils import timezone

    from personalization.frame.freshness import refresh, unchecked_notice
    from personalization.frame.hosts import host_with_key, pages_of
    from personalization.frame.tasks import mail_cancellation
    from personalization.frame.updates.runner import update_now

    host = host_with_key(user, args.key)
    since = None if args.no_crawl else timezone.now()
    with terminal.progress_bar() as progress:
        notice = "" if args.no_crawl else refresh(host, progress, force=args.full)
        update = update_now(host, progress, unchecked_notice(host, since))
    for warning in filter(None, (notice, update.notice)):
        warn(warning)
    for untold in host.updates.exclude(mail_due_at=None):
        mail_cancellation(untold.pk)
    if update.error:
        raise WorkFailedError(f"The update was cancelled; visitors see no change. {update.error}")
    if unlisted := pages_of(host).filter(noindex=True).count():
        warn(f"Pages marked noindex, which are offered and found only if pinned: {unlisted:,}.")
    pages, visits = pages_of(host).count(), host.visits.count()
    record = {"key": host.key, "pages": pages, "visits": visits, "steps": update.outcomes}
    ending = list(update.messages.all())[-1].content
    show_result(args, record, f"Pages: {pages:,}. Visits: {visits:,}. {ending}")


def _remove(user: "User", args: argparse.Namespace) -> None:
    from personalization.frame.hosts import host_with_key, remove_host

    remove_host(host_with_key(user, args.key))


def _record(host: "Host") -> dict[str, object]:
    return {"key": host.key, "tag": host.tag, "url": host.url}


@contextmanager
def _opened(name: str) -> Iterator[IO[bytes]]:
    """A pipe is copied to a file first, since a log's first bytes are read twice."""
    try:
        file = sys.stdin.buffer if name == "-" else Path(name).open("rb")  # noqa: SIM115
    except OSError as error:
        raise BadInputError(f"{name}: {error.strerror}.") from None
    with file, tempfile.TemporaryFile() as copy:
        if not file.seekable():
            shutil.copyfileobj(file, copy)
            copy.seek(0)
        yield file if file.seekable() else copy
