"""Wiring: settings, URLs, the Celery app, accounts and the `aigents` command."""

__version__ = "0.2.0"
