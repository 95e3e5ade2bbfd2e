"""`aigents token`: print a new API token and nothing else."""

import argparse

from aigents_site.terminal import add_user_option, show


def configure(parser: argparse.ArgumentParser) -> None:
    add_user_option(parser)
    parser.add_argument("--name", default="Command line", help="its name on the tokens page")


def run(args: argparse.Namespace) -> None:
    from aigents_site.accounts.tokens import new_token
    from aigents_site.accounts.users import user_named

    show(new_token(user_named(args.user, create=True), args.name))
