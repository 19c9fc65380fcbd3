"""Repeats a task in a background thread, even after the task has raised an error."""

import logging
import threading
from collections.abc import Callable

from imgmean_workers.errors import UNAVAILABLE, cause_of

log = logging.getLogger(__name__)


class Routine:
    """Calls `work` now, and again `seconds` after each call returns, until `close`."""

    def __init__(self, work: Callable[[], object], seconds: float) -> None:
        self._work, self._seconds = work, seconds
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name=work.__name__, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(5)

    def _repeat(self) -> None:
        was_failing = False
        while True:
            try:
                self._work()
                was_failing = False
            except Exception as error:
                # Only the first of several failures in a row is logged.
                if not (was_failing or self._closed.is_set()):
                    if isinstance(error, UNAVAILABLE):
                        log.warning("The database is unavailable: %s", cause_of(error))
                    else:
                        log.exception("The background task %s failed.", self._thread.name)
                was_failing = True
            if self._closed.wait(max(self._seconds, was_failing)):
                return
