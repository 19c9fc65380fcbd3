"""How a computation waits while its dataset is being written."""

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
from imgmean.engine.writers import Lookout, Sign
from imgmean.storage.roots import ANYWHERE, Roots, StrPath

PATIENCE_SECONDS = 600
# A dataset that a writer has only just created may give any of these.
MAY_BE_NEW = (EmptyDatasetError, DamagedDatabaseError, UnknownFormatError, UnreadableSourceError)

_TICK_SECONDS = 0.2
_MAX_PAUSE_SECONDS = 5

T = TypeVar("T")

log = logging.getLogger(__name__)


class Waiter:
    """It sleeps, and logs one warning. A job's waiter gives up its worker instead."""

    def __init__(self, roots: Roots = ANYWHERE, settle_seconds: float = 0) -> None:
        self.lookout = Lookout(os.getpid(), roots, settle_seconds)
        self._waited: float | None = None  # the time of scans does not count

    def open(self, opener: Callable[[], T], paths: StrPath | Sequence[StrPath]) -> T:
        """Calls `opener` on the dataset at `paths`, again for as long as that is too new."""
        paths = [paths] if isinstance(paths, str | os.PathLike) else paths
        while True:
            try:
                return opener()
            except MAY_BE_NEW as error:
                if not (sign := self.lookout.explain_paths(paths, str(error))):
                    return opener()  # the writer may have finished since the first call
            self.wait(brief_names([os.fspath(path) for path in paths]), sign, lambda: None)

    def wait(self, name: str, sign: Sign, tick: Callable[[], None]) -> None:
        """Returns when it is time to look again. `tick` may raise to give up."""
        if self._waited is None:
            self._waited = 0
            log.warning("%s: waiting for its writer, for up to ten minutes. %s", name, sign.reason)
        seconds = self.pause(name, sign, self._waited)
        self._waited += seconds
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            tick()
            time.sleep(min(left, _TICK_SECONDS))

    def proceed(self) -> None:
        """The engine calls this when there is no sign of a writer, just before it scans."""

    def pause(self, name: str, sign: Sign, waited: float) -> float:
        """The seconds until the next look. Raises once it has waited for too long."""
        if waited >= PATIENCE_SECONDS + self.lookout.settle_seconds:
            raise DatasetChangingError(
                f"{name}: the dataset is still being written after ten minutes. {sign.reason}\n"
                "Run again when the writer has finished."
            )
        return sign.seconds or min(max(waited / 10, _TICK_SECONDS), _MAX_PAUSE_SECONDS)
