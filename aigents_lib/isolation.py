"""Work that is done for many at once, and must not fail for all because of one."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from aigents_lib.storage_errors import is_outage

T = TypeVar("T")


def failures_among(
    parts: Sequence[T], work: Callable[[Sequence[T]], object]
) -> list[tuple[T, Exception]]:
    """Do the work for all parts that allow it. It must be safe to repeat after an error.

    An outage of the database is no part's fault, and is raised.
    """
    try:
        if parts:
            work(parts)
    except Exception as error:
        if is_outage(error):
            raise
        if len(parts) == 1:
            return [(parts[0], error)]
    else:
        return []
    half = len(parts) // 2
    return failures_among(parts[:half], work) + failures_among(parts[half:], work)
