"""Makes sure that a result is of one version of the dataset, and of a finished one."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from typing import Any, TypeVar

from imgmean.core.errors import DatasetChangingError, ImgmeanError, ReaderCrashedError
from imgmean.engine.plan import useful_readers
from imgmean.engine.pool import Pool
from imgmean.engine.survey import Check, Survey, survey
from imgmean.engine.waiting import MAY_BE_NEW, Waiter
from imgmean.engine.writer_detection import WaitReason
from imgmean.sources.base import Source

TRIES = 3
_PAUSE_SECONDS = 0.25

T = TypeVar("T")


class _BeingWrittenError(Exception):
    def __init__(self, wait_reason: WaitReason) -> None:
        self.wait_reason = wait_reason


class VersionGuard:
    """Repeats work until the dataset stays unchanged throughout it.

    `tick` is called several times a second, and may raise to give up. While the dataset is being
    listed, `tick_listing` takes its place, and gets the number of files so far. `checks` run on
    each version, before the work.
    """

    def __init__(
        self,
        source: Source[Any],
        pool: Pool,
        waiter: Waiter,
        checks: Sequence[Check],
        tick: Callable[[], None],
        tick_listing: Callable[[int], None],
    ) -> None:
        self._source, self._pool, self._waiter, self._checks = source, pool, waiter, checks
        self._tick, self._tick_listing = tick, tick_listing
        self._has_fingerprinted = False
        self.survey: Survey | None = None  # of the version that is being worked on
        self.has_scanned = False  # the work sets this when it reads any shard

    def run(self, work: Callable[[str], T]) -> T:
        """Waits for any writer, then returns the result of `work` on one version of the dataset."""
        has_retried = False
        while True:
            try:
                return self._until_unchanged(work)
            except _BeingWrittenError as written:
                wait_reason = written.wait_reason
            except MAY_BE_NEW as error:
                if found := self._writer_behind(error):
                    wait_reason = found
                elif self._has_fingerprinted or has_retried:
                    raise
                else:
                    # There is no fingerprint to compare, and a writer may have finished since the
                    # error. So try once more.
                    has_retried = True
                    continue
            self._waiter.wait(self._source.name, wait_reason, self._tick)

    def has_fingerprint(self, fingerprint: str) -> bool:
        for _ in range(TRIES):
            try:
                return self._pool.call(self._source.fingerprint, self._tick) == fingerprint
            except BrokenExecutor:
                continue
            except ImgmeanError:
                break
        return False

    def _until_unchanged(self, work: Callable[[str], T]) -> T:
        """Calls `work` until the dataset stays unchanged throughout.

        A write may cause any error or crash, so these are reported only if the dataset did not
        change.
        """
        name, has_changed, self._has_fingerprinted = self._source.name, False, False
        for tries_left in reversed(range(TRIES)):
            fingerprint = None
            try:
                self._pool.start(useful_readers(self._source))
                fingerprint = self._checked_fingerprint()
                outcome = work(fingerprint)
            except ImgmeanError:
                if self.has_fingerprint(fingerprint) if fingerprint else not has_changed:
                    raise
            except BrokenExecutor as crash:
                if not fingerprint or self.has_fingerprint(fingerprint):
                    if tries_left:
                        continue  # someone else may have killed the reader
                    raise ReaderCrashedError(
                        f"{name}: a reader process died each time that it read this.\nThe dataset "
                        "may be damaged, or memory may have run out: then pass fewer `workers`."
                    ) from crash
            else:
                # Work that scanned nothing either made a plan from the listing, or merged shards
                # that were scanned before it. So a second listing would tell nothing more.
                needs_check = self.has_scanned or not self._source.lists_files
                if not needs_check or self.has_fingerprint(fingerprint):
                    return outcome
            finally:
                self.survey = None
            has_changed = True
            time.sleep(_PAUSE_SECONDS * bool(tries_left))
        # Wait for a writer that started during the last try, or left the dataset unreadable.
        if wait_reason := self._writer_behind(error := DatasetChangingError.of(name)):
            raise _BeingWrittenError(wait_reason)
        raise error

    def _checked_fingerprint(self) -> str:
        """Returns the fingerprint. Raises _BeingWrittenError if a writer is detected."""
        detector = self._waiter.detector
        found = survey(self._source, detector, self._checks, self._pool, self._tick_listing)
        if found.wait_reason:
            raise _BeingWrittenError(found.wait_reason)
        self.survey, self._has_fingerprinted, self.has_scanned = found, True, False
        self._waiter.proceed()
        return found.fingerprint

    def _writer_behind(self, error: ImgmeanError) -> WaitReason | None:
        check = partial(self._waiter.detector.check_after_error, self._source, str(error))
        try:
            return self._pool.call(check, self._tick)
        except BrokenExecutor:
            return None
