"""Makes sure that a result is of one version of the dataset, and of a finished one."""

import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from functools import partial
from typing import Any, TypeVar

from imgmean.core.errors import DatasetChangingError, ImgmeanError, ReaderCrashedError
from imgmean.engine.plan import useful_readers
from imgmean.engine.pool import Pool
from imgmean.engine.waiting import MAY_BE_NEW, Waiter
from imgmean.engine.writers import Sign
from imgmean.sources.base import Source

TRIES = 3
_PAUSE_SECONDS = 0.25

T = TypeVar("T")


class _BeingWrittenError(Exception):
    def __init__(self, sign: Sign) -> None:
        self.sign = sign


class VersionGuard:
    """`tick` is called several times a second, and may raise to give up."""

    def __init__(
        self, source: Source[Any], pool: Pool, waiter: Waiter, tick: Callable[[], None]
    ) -> None:
        self._source, self._pool, self._waiter, self._tick = source, pool, waiter, tick
        self._has_surveyed = False

    def run(self, work: Callable[[str], T]) -> T:
        """Calls `work` with a fingerprint that held throughout. It first waits for any writer."""
        has_retried = False
        while True:
            try:
                return self._until_unchanged(work)
            except _BeingWrittenError as written:
                sign = written.sign
            except MAY_BE_NEW as error:
                if found := self._writer_behind(error):
                    sign = found
                elif self._has_surveyed or has_retried:
                    raise
                else:
                    # With no fingerprint to tell, a writer may have finished since the error.
                    has_retried = True
                    continue
            self._waiter.wait(self._source.name, sign, self._tick)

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
        """A write may cause any error or crash, so those count only if the dataset held still."""
        name, has_changed, self._has_surveyed = self._source.name, False, False
        for tries_left in reversed(range(TRIES)):
            fingerprint = None
            try:
                self._pool.start(useful_readers(self._source))
                fingerprint = self._survey()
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
                if self.has_fingerprint(fingerprint):
                    return outcome
            has_changed = True
            time.sleep(_PAUSE_SECONDS * bool(tries_left))
        # A writer that came during the last try, or left the dataset unreadable, gets its wait.
        if sign := self._writer_behind(error := DatasetChangingError.of(name)):
            raise _BeingWrittenError(sign)
        raise error

    def _survey(self) -> str:
        """Returns the fingerprint, unless the dataset is being written."""
        survey = partial(self._waiter.lookout.survey, self._source)
        fingerprint, sign = self._pool.call(survey, self._tick)
        if sign:
            raise _BeingWrittenError(sign)
        self._has_surveyed = True
        self._waiter.proceed()
        return fingerprint

    def _writer_behind(self, error: ImgmeanError) -> Sign | None:
        explain = partial(self._waiter.lookout.explain, self._source, str(error))
        try:
            return self._pool.call(explain, self._tick)
        except BrokenExecutor:
            return None
