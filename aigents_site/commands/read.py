"""`aigents read`: show the main text and the items of files and pages. Stores nothing."""

import argparse
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from aigents_lib.errors import AigentsError, WorkFailedError
from aigents_site import terminal
from aigents_site.terminal import is_address, read_file, reader_has_left
from crawling.net.urlnorm import origin_of, start_url
from search.documents import Document
from search.item_details import details_line, item_record

Outcome = Document | AigentsError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "pages",
        metavar="FILE_OR_URL",
        nargs="+",
        help='a file of any supported type, a web address, or "-" for standard input',
    )
    parser.add_argument(
        "--render",
        action=argparse.BooleanOptionalAction,
        help="draw every page in Chromium, or none; without it, only those that need it",
    )
    terminal.add_common_options(parser)


def run(args: argparse.Namespace) -> int:
    status, shown = 0, False
    for name, outcome in zip(args.pages, _outcomes(args), strict=True):
        if isinstance(outcome, AigentsError):
            terminal.warn(str(outcome))
            status = max(status, outcome.exit_status)
        elif args.json:
            terminal.show_json(_record(name, outcome))
        else:
            terminal.show("\n" * shown + "\n".join(_lines(name, outcome)))
            shown = True
        if reader_has_left():
            break
    return status


def _outcomes(args: argparse.Namespace) -> Iterator[Outcome]:
    for are_addresses, group in groupby(args.pages, is_address):
        names = list(group)
        yield from _fetch(names, args) if are_addresses else map(_open, names)


def _open(name: str) -> Outcome:
    from crawling.translators import translate

    try:
        base = "standard input" if name == "-" else Path(name).absolute().as_uri()
        return translate(read_file(name), base)
    except AigentsError as error:
        return error


def _fetch(names: Sequence[str], args: argparse.Namespace) -> Iterator[Outcome]:
    """Fetch with the credentials of the user's site on each origin, if there is one."""
    from aigents_site.store import open_store

    open_store()
    from aigents_site.accounts.users import user_named
    from crawling.download.loader import LoadOptions
    from crawling.download.lookup import read_pages
    from crawling.download.outcomes import LoadFailure
    from crawling.leads.access import (
        credentials_for,
        may_draw,
        proxy_credentials,
        renders,
        sites_entering,
    )

    addresses = [_address(name) for name in names]
    urls = [each for each in addresses if isinstance(each, str)]

    def pages() -> Iterator[Outcome]:
        user = user_named(args.user)
        sites = sites_entering(user, urls)
        proxies = {each: proxy_credentials(user, each) for each in set(map(origin_of, urls))}
        for (site, proxy), group in groupby(
            urls, lambda url: (sites.get(url), proxies[origin_of(url)])
        ):
            render, browser = bool(args.render), args.render is not False
            if site and args.render is None:
                render, browser = renders(site.source), may_draw(site.source)
            options = LoadOptions(
                render=render, browser=browser, lacks_matches=lambda page: not page.items
            )
            credentials = credentials_for(site.source) if site else None
            for page in read_pages(group, options, credentials or proxy):
                yield WorkFailedError(page.why) if isinstance(page, LoadFailure) else page

    fetched = pages()
    for address in addresses:
        yield next(fetched) if isinstance(address, str) else address
    next(fetched, None)  # closes the connections


def _address(name: str) -> str | AigentsError:
    try:
        return start_url(name)
    except AigentsError as error:
        return error


def _record(name: str, document: Document) -> dict[str, object]:
    return {
        "url": name,
        "title": document.title,
        "language": document.language or None,
        "published": document.published or None,
        "text": document.main_text,
        "items": [item_record(item) for item in document.items],
    }


def _lines(name: str, document: Document) -> Iterator[str]:
    yield document.title or "Untitled"
    yield " · ".join(filter(None, (name, document.language, document.published)))
    if document.items:
        yield f"\nItems: {len(document.items):,}"
    for item in document.items:
        yield f"- {item.name} ({'main ' * item.main}{item.kind})"
        yield from (f"  {line}" for line in (details_line(item.fields), item.url) if line)
    if text := document.main_text:
        yield "\nMain text:\n" + text.replace("\t", " | ")
