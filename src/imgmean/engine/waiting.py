"""Makes a computation wait while its dataset is being written."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from imgmean.core.errors import (
    DamagedDatabaseError,
    DatasetChangingError,
    EmptyDatasetError,
    UnknownFormatError,
    UnreadableSourceError,
    brief_names,
)
from imgmean.engine.writer_detection import WaitReason, WriterDetector
from imgmean.storage.patterns import names_of
from imgmean.storage.roots import ANYWHERE, Roots, StrPath

MAX_WAIT_SECONDS = 600
# A dataset that a writer has only just created may give any of these.
MAY_BE_NEW = (EmptyDatasetError, DamagedDatabaseError, UnknownFormatError, UnreadableSourceError)

_TICK_SECONDS = 0.2
_MAX_PAUSE_SECONDS = 5

T = TypeVar("T")

log = logging.getLogger(__name__)


class Waiter:
    """Waits for a writer by sleeping, and logs one warning.

    A job's waiter frees its worker instead of sleeping.
    """

    def __init__(self, roots: Roots = ANYWHERE, settle_seconds: float = 0) -> None:
        self.detector = WriterDetector(os.getpid(), roots, settle_seconds)
        self._waited: float | None = None  # in seconds, not counting scans

    @property
    def _limit(self) -> float:
        return MAX_WAIT_SECONDS + self.detector.settle_seconds

    def open(self, opener: Callable[[], T], paths: StrPath | Sequence[StrPath]) -> T:
        """Calls `opener`, and retries for as long as a writer of `paths` explains its failure."""
        names = names_of(paths)
        while True:
            try:
                return opener()
            except MAY_BE_NEW as error:
                if not (wait_reason := self.detector.check_paths(names, str(error))):
                    return opener()  # the writer may have finished since the first call
            self.wait(brief_names(names), wait_reason, lambda: None)

    def wait(self, name: str, wait_reason: WaitReason, tick: Callable[[], None]) -> None:
        """Returns when it is time to check for a writer again. `tick` may raise to give up."""
        if self._waited is None:
            self._waited = 0
            limit, reason = _in_words(self._limit), wait_reason.text
            log.warning("%s: waiting for its writer, for up to %s. %s", name, limit, reason)
        seconds = self.pause(name, wait_reason, self._waited)
        self._waited += seconds
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            tick()
            time.sleep(min(left, _TICK_SECONDS))

    def proceed(self) -> None:
        """Does nothing by default.

        The engine calls it just before a scan, if it found no writer.
        """

    def pause(self, name: str, wait_reason: WaitReason, waited: float) -> float:
        """Returns the seconds until the next check. Raises once the wait has lasted too long."""
        if waited >= self._limit:
            raise DatasetChangingError(
                f"{name}: the dataset is still being written after {_in_words(self._limit)}. "
                f"{wait_reason.text}\n"
                "Run again when the writer has finished."
            )
        return wait_reason.seconds or min(max(waited / 10, _TICK_SECONDS), _MAX_PAUSE_SECONDS)


def _in_words(seconds: float) -> str:
    if seconds < 120 or seconds % 60:
        return f"{seconds:g} s"
    return "ten minutes" if seconds == 600 else f"{seconds / 60:g} minutes"
