"""Background jobs, declared without importing Celery so that commands start quickly.

A job's arguments are ids of rows, and it is safe to run twice: the row says what is due, and the
message only wakes a worker. The Celery app registers the jobs in each app's `tasks` module.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Literal, ParamSpec

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils.module_loading import import_string

# `crawl` is for engines alone, whose jobs are long. Other jobs that read the web go to `fetch`.
Queue = Literal["crawl", "fetch", "translate", "learn", "deliver"]
P = ParamSpec("P")
# Redis is asked twice, and a container's health check has 30 s.
_PATIENCE = 4


@dataclass(frozen=True)
class Job(Generic[P]):
    name: str
    queue: Queue
    function: Callable[P, None]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> None:
        self.function(*args, **kwargs)

    def enqueue(self, *args: P.args, **kwargs: P.kwargs) -> None:
        """Hand it to a worker once the current transaction commits."""
        transaction.on_commit(partial(self._send, args, kwargs), robust=True)

    def enqueue_each(
        self: "Job[[int]]", due: QuerySet[Any], *, key: str = "pk", most: int = 1000, **mark: object
    ) -> None:
        """Enqueue the job for each `key` among the due rows, and set `mark` on those rows.

        The mark must make them not due for a while. Only one of two schedulers can set it, and a
        row whose message is lost becomes due again.
        """
        for value in list(due.values_list(key, flat=True).distinct()[:most]):
            if due.filter(**{key: value}).update(**mark):
                self.enqueue(value)

    def _send(self, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
        import_string(settings.CELERY_APP).send_task(self.name, args, kwargs, queue=self.queue)


JOBS: dict[str, Job[...]] = {}


def waiting_in(queue: Queue, **options: float) -> int:
    """Messages in the broker that no worker has taken."""
    app = import_string(settings.CELERY_APP)
    with app.connection_for_read(transport_options=options) as broker:
        return int(broker.channel().queue_declare(queue).message_count)


def broker_trouble() -> str:
    """Why the broker does not answer, or nothing."""
    try:
        waiting_in("deliver", socket_timeout=_PATIENCE)
    except Exception as error:  # Each transport has errors of its own.
        return str(error) or type(error).__name__
    return ""


def job(queue: Queue) -> Callable[[Callable[P, None]], Job[P]]:
    def declare(function: Callable[P, None]) -> Job[P]:
        declared = Job(f"{function.__module__}.{function.__name__}", queue, function)
        JOBS[declared.name] = declared
        return declared

    return declare
