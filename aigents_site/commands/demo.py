"""`aigents demo`: the whole product on a small changing site, in a store that is thrown away."""

import argparse
import os
import secrets
import signal
import socket
import sys
import tempfile
from datetime import timedelta

from aigents_lib.errors import BadInputError
from aigents_site import environment
from aigents_site.commands.serve import environment_for, parts
from aigents_site.commands.watch import duration
from aigents_site.server.address import listen
from aigents_site.server.supervisor import supervise
from aigents_site.terminal import show, warn

_LOOPBACK = "127.0.0.1"
_GUIDE = """\
The demo is serving at {url}

  The news   {url}/
             Sign in as {user} with the password {password}
             Prices move every {seconds:g} s. Check what you like, then try Search and Chat.
  The shop   {shop}
             "Read next", below each page's text, follows what you read.
  Its owner  {url}{dashboard}

Nothing is kept, and your own data is not touched. Press Ctrl-C to stop."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=0, metavar="N", help="default: a free one")
    parser.add_argument(
        "--every",
        type=duration,
        default=timedelta(seconds=10),
        metavar="TIME",
        help="how often the shop changes and is checked (default: 10s)",
    )


def run(args: argparse.Namespace) -> None:
    if not timedelta(seconds=1) <= args.every <= timedelta(days=1):
        raise BadInputError("--every takes a time from a second to a day.")
    # Raise KeyboardInterrupt, so that the store is removed even before the supervisor starts.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with (
        listen(_LOOPBACK, args.port) as listener,
        tempfile.TemporaryDirectory(prefix="aigents-demo-") as folder,
    ):
        environment.replace(
            AIGENTS_DATA_DIR=folder, AIGENTS_ALLOW_NETWORKS=_LOOPBACK, AIGENTS_HOST_DELAY="0"
        )
        os.environ.update(environment_for(listener, _LOOPBACK))
        _run_demo(listener, args.every)


def _run_demo(listener: socket.socket, every: timedelta) -> None:
    from aigents_site.store import open_store

    warn("Setting up a store, reading the shop and learning about it...")
    open_store()
    from django.conf import settings
    from django.urls import reverse

    from aigents_site.accounts.users import owner
    from aigents_site.demo.seed import put_frame_on_shop, watch_shop
    from aigents_site.demo.server import open_shop

    user, password = owner(), secrets.token_hex(5)
    user.set_password(password)
    user.save()
    with open_shop(every.total_seconds()) as shop:
        watch_shop(user, shop.url, every)
        host = put_frame_on_shop(user, shop.url)
        shop.tag = host.tag
        guide = _GUIDE.format(
            url=settings.PUBLIC_URL,
            user=user,
            password=password,
            seconds=every.total_seconds(),
            shop=shop.url,
            dashboard=reverse("frame:host", args=[host.pk]),
        )

        def greet() -> None:
            show(guide)
            sys.stdout.flush()

        supervise(parts(listener, os.environ), greet)
