"""`aigents rekey`: make this machine's secret key that of the whole installation."""

import argparse

from aigents_site.terminal import show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Everyone is signed out, signed links and feed addresses change, and stored secrets "
        "must be entered again. Running it with the old key undoes that."
    )


def run(args: argparse.Namespace) -> None:
    from aigents_site.store import open_store

    open_store(any_key=True)
    from django.conf import settings

    from aigents_site.accounts.keys import record_key

    record_key(settings.SECRET_KEY)
    show("This is now the installation's secret key. Restart all its processes.")
