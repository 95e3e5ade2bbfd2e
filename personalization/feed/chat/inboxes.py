"""What polling Telegram and polling a mailbox share."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, transaction

logger = logging.getLogger(__name__)


@contextmanager
def surviving(what: str) -> Iterator[None]:
    """A message that trips us up is skipped, or it would block all that follow it for good."""
    try:
        with transaction.atomic():
            yield
    except OperationalError:
        raise
    except Exception:
        logger.exception("Skipped %s that could not be answered.", what)
