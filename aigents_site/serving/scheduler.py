"""Calls the functions that apps list in `periodic`: at the start, then every so many seconds."""

import logging
import time
from dataclasses import dataclass
from typing import NoReturn

from django.apps import apps
from django.db import close_old_connections
from django.utils.module_loading import import_string

logger = logging.getLogger(__name__)


@dataclass
class Duty:
    path: str
    seconds: float
    due_at: float = 0
    failure: str = ""

    def perform(self) -> None:
        try:
            close_old_connections()
            import_string(self.path)()
        except Exception as error:
            # The same failure every second would fill the log.
            if repr(error) != self.failure:
                logger.exception("%s failed. It is tried every %g s.", self.path, self.seconds)
            self.failure = repr(error)
        else:
            self.failure = ""


def declared_duties() -> list[Duty]:
    return [
        Duty(path, seconds)
        for app in apps.get_app_configs()
        for path, seconds in getattr(app, "periodic", {}).items()
    ]


def perform_due(duties: list[Duty], now: float) -> float:
    """Returns when the next one is due. Rounds that were missed are not made up."""
    for duty in duties:
        if duty.due_at <= now:
            duty.perform()
            duty.due_at = now + duty.seconds
    return min((duty.due_at for duty in duties), default=now + 3600)


def run_scheduler() -> NoReturn:
    duties = declared_duties()
    while True:
        next_due = perform_due(duties, time.monotonic())
        time.sleep(max(0, next_due - time.monotonic()))
