"""Starting Django on a store that is made and migrated on first use."""

import os
from pathlib import Path

import django
from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, connection

from aigents_site import datadir


def open_store() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "aigents_site.settings"
    django.setup()
    if _is_behind():
        from django.core.management import call_command

        with datadir.locked(settings.DATA_DIR):
            if _is_behind():
                call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def _is_behind() -> bool:
    """Compare file names, since loading Django's migration graph would slow every command."""
    shipped = {
        (app.label, file.stem)
        for app in apps.get_app_configs()
        for file in Path(app.path, "migrations").glob("[0-9]*.py")
    }
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT app, name FROM django_migrations")
            return bool(shipped - set(cursor.fetchall()))
    except DatabaseError:
        return True
