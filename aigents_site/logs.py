"""The one format of every process's log: no secret, no control code, no forged line."""

import logging
import sys
import threading
import traceback
from types import TracebackType

from aigents_site.redaction import without_secrets
from search.text.controls import UNPRINTABLE


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return _fit_to_log(super().format(record))


def cover_tracebacks() -> None:
    """Python prints warnings, and exceptions that nothing catches, without asking `logging`."""
    sys.excepthook = _print_traceback
    threading.excepthook = lambda raised: _print_traceback(*raised[:3])
    logging.lastResort = handler = logging.StreamHandler()
    handler.setLevel(logging.WARNING)
    handler.setFormatter(Formatter())
    logging.captureWarnings(capture=True)


def _print_traceback(
    kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
) -> None:
    if kind is not SystemExit:
        print(_fit_to_log("".join(traceback.format_exception(kind, error, trace))), file=sys.stderr)


def _fit_to_log(text: str) -> str:
    """Only the first line of a record starts at the margin."""
    text = UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], without_secrets(text))
    return text.rstrip("\n").replace("\n", "\n  ")
