"""Many crawls in one process. Waiting is done on one event loop, translating in a pool, and all
that touches the database on the calling thread, between the loop's turns."""

import gc
import logging
import math
import resource
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Self

from django.db import Error
from django.utils import timezone

from aigents_lib.isolation import failures_among
from aigents_lib.leases import Lease
from aigents_lib.storage_errors import fault_of, is_outage
from crawling.crawler.quiet import QuietCheck, load_checks, record_checks
from crawling.crawler.slices import Progress, Slice, give_up
from crawling.download.network import Network
from crawling.download.session import DownloadSession
from crawling.scheduler import (
    FIRST_RETRY,
    LEASE,
    Claim,
    LeaseLostError,
    charge,
    release_crawls,
    renew_crawls,
)
from crawling.signals import slices_ended

MOST_CRAWLS = 512
# Of those, the ones that wait for their start page. These arrive in bursts, which take memory.
MOST_STARTING = 256
MOST_CHECKS = 1024  # quiet ones and crawls together
# A slice holds a row for each of its site's pages.
MOST_PAGES = 100_000
# Crawls have this long before the loop has its next turn.
_WORK_SECONDS = 0.1
_RECORD_SECONDS = 0.25
_TICK_SECONDS = 1.0
_RENEW_SECONDS = LEASE.total_seconds() / 5
_OPEN_FILES, _FILES_FOR_A_CRAWL = 8192, 4
# A page is thousands of objects. At the usual 700, collecting garbage takes a tenth of a crawl.
_COLLECTIONS, _USUAL_COLLECTIONS = (20_000, 1, 2), gc.get_threshold()

logger = logging.getLogger(__name__)


class Engine:
    """`forgiving` ends a crawl that breaks down with an error of its site, instead of raising."""

    def __init__(
        self, most: int = MOST_CHECKS, *, forgiving: bool, progress: Progress | None = None
    ) -> None:
        self.origins: Counter[str] = Counter()  # of the running slices
        self.broken: dict[int, str] = {}  # by source, the kind of error that broke its crawl
        self._most = min(most, allow_open_files() // _FILES_FOR_A_CRAWL)
        self._forgiving, self._progress = forgiving, progress
        self._slices: dict[int, Slice] = {}
        self._ready: dict[int, None] = {}  # those with something to do, longest waiting first
        self._quiet: list[QuietCheck] = []
        self._spent: dict[int, float] = defaultdict(float)
        self._ended: list[int] = []
        self._behind_at = -math.inf
        self._recorded_at = self._ticked_at = self._renewed_at = time.monotonic()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._network = stack.enter_context(Network())
            stack.callback(gc.set_threshold, *_USUAL_COLLECTIONS)
            gc.set_threshold(*_COLLECTIONS)
            self._closing = stack.pop_all()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with self._closing:
            for each in self._slices.values():
                each.steps.close()
            # After an outage they are freed by the end of the session, or else run out.
            if (leases := self._leases()) and not (error and is_outage(error)):
                with suppress(Error):
                    release_crawls(leases)

    @property
    def busy(self) -> bool:
        return bool(self._slices)

    @property
    def room(self) -> int:
        """How many more slices it can carry."""
        if self._pages() >= MOST_PAGES:
            return 0
        crawls = [each for each in self._slices.values() if each.check is None]
        starting = sum(each.is_starting for each in crawls)
        for_crawls = min(MOST_CRAWLS - len(crawls), MOST_STARTING - starting)
        return max(min(self._most - len(self._slices), for_crawls), 0)

    @property
    def is_behind(self) -> bool:
        """Whether work waits for a core, so that more slices would only take memory."""
        return bool(self._ready) or self._network.translators.is_behind

    @property
    def is_saturated(self) -> bool:
        """Whether it has been behind within the last second."""
        return self.busy and time.monotonic() - self._behind_at < _TICK_SECONDS

    def start(self, claims: Sequence[Claim]) -> None:
        checks: dict[int, QuietCheck] = {}
        leases = [claim.lease for claim in claims]
        for lease, error in failures_among(leases, lambda some: checks.update(load_checks(some))):
            logger.error("Source %s gets a whole crawl for its check.", lease.pk, exc_info=error)
        for claim in claims:
            source = claim.lease.pk
            if source in self._slices:  # Its lease ran out while this thread was held up.
                self._slices[source].steps.close()
                self._remove(source)
            wake = partial(self._ready.setdefault, source)
            open_session = partial(DownloadSession, network=self._network, on_arrival=wake)
            self._slices[source] = Slice(claim, checks.get(source), open_session, self._progress)
            self.origins[claim.origin] += 1
            wake()
        self._network.translators.shared |= len(self._slices) > 1

    def wind_down(self) -> None:
        """Have each slice end once its requests in flight are answered."""
        for each in self._slices.values():
            each.deadline = -math.inf

    def turn(self, seconds: float) -> list[int]:
        """Wait at most that long for answers, and work on them. Gives the sources let go."""
        self._network.turn(0 if self._ready else min(seconds, _RECORD_SECONDS))
        now = time.monotonic()
        if now - self._ticked_at >= _TICK_SECONDS:
            self._ticked_at = now
            for source, each in self._slices.items():
                if not each.check:
                    self._ready[source] = None
                elif self._progress:  # A command's may raise, after Ctrl-C.
                    self._progress(each.check.crawl)
        while self._ready and time.monotonic() - now < _WORK_SECONDS:
            del self._ready[source := next(iter(self._ready))]
            if source in self._slices:
                self._resume(source)
        if self.is_behind:
            self._behind_at = time.monotonic()
        if now - self._renewed_at >= _RENEW_SECONDS and (leases := self._leases()):
            self._renewed_at = now
            renew_crawls(leases)
        if self._slices and now - self._recorded_at < _RECORD_SECONDS:
            return []
        self._recorded_at = now
        return self._record()

    def _resume(self, source: int) -> None:
        running = self._slices[source]
        lease = running.claim.lease
        try:
            if running.is_new and not running.check and self._pages() >= MOST_PAGES:
                running.steps.close()  # It stays due.
            running.is_new = False
            next(running.steps)
            return
        except StopIteration:
            pass
        except Exception as error:
            running.check = None
            if not isinstance(error, LeaseLostError):
                self._fail(lease, error)
        if running.check:
            self._quiet.append(running.check)
        else:
            lease.release(interruptions=0)
        self._remove(source)
        self._ended.append(source)
        for user in running.users:
            self._spent[user] += running.spent / len(running.users)

    def _fail(self, lease: Lease, error: Exception) -> None:
        # A command tells its user at once of a damaged database, too.
        if is_outage(error) or not self._forgiving or (self._progress and fault_of(error)):
            raise error
        self.broken[lease.pk] = type(error).__name__
        _break_off(lease, error)

    def _remove(self, source: int) -> None:
        origin = self._slices.pop(source).claim.origin
        self.origins[origin] -= 1
        if not self.origins[origin]:
            del self.origins[origin]

    def _record(self) -> list[int]:
        for check, error in failures_among(self._quiet, record_checks):
            self._fail(check.lease, error)
            check.lease.release(interruptions=0)
        self._quiet.clear()
        if self._spent:
            charge(self._spent)
            self._spent.clear()
        ended, self._ended = self._ended, []
        if ended:
            slices_ended.send(Engine, count=len(ended))
        return ended

    def _leases(self) -> list[Lease]:
        running = [each.claim.lease for each in self._slices.values()]
        return running + [check.lease for check in self._quiet]

    def _pages(self) -> int:
        """Without the largest slice's, so that one site alone keeps no other out."""
        pages = [each.pages for each in self._slices.values()]
        return sum(pages) - max(pages, default=0)


def _break_off(lease: Lease, error: Exception) -> None:
    """If it stayed due, a site that triggers a bug would be tried again at once."""
    logger.error("The crawl of source %s broke down.", lease.pk, exc_info=error)
    try:
        give_up(lease, f"The crawl broke down: {type(error).__name__}. See the server's log.")
    except LeaseLostError:
        pass
    except Exception as second:
        if is_outage(second):
            raise
        logger.exception("The crawl of source %s could not be ended.", lease.pk)
        lease.row.update(due_at=timezone.now() + FIRST_RETRY)


def allow_open_files() -> int:
    """Raise the limit, which is usually 1,024, as far as it is needed and allowed. Gives it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        with suppress(ValueError, OSError):
            wanted = _OPEN_FILES if hard < 0 else min(_OPEN_FILES, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return wanted
    return soft if soft >= 0 else _OPEN_FILES
