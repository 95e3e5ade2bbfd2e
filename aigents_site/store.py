"""Starting Django on a store that is made and migrated on first use."""

import os

import django

from aigents_site import datadir, environment
from aigents_site.keeping import locks, schema


def start_django() -> None:
    """Without touching the database."""
    folder = environment.data_dir()
    datadir.secret_key(folder)
    # Before the settings are read: a restore that we wait for here changes the secret key.
    with datadir.usable(folder):
        locks.share(folder)
    os.environ["DJANGO_SETTINGS_MODULE"] = "aigents_site.settings"
    django.setup()


def open_store(*, any_key: bool = False) -> None:
    start_django()
    if schema.applied() != schema.shipped():
        from aigents_site.keeping.upgrading import upgrade

        upgrade()
    if not any_key:
        from aigents_site.accounts.keys import agree_on_key

        agree_on_key()
