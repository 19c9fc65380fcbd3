"""Work that is repeated in the background, whatever goes wrong with it."""

import logging
import threading
from collections.abc import Callable

from imgmean_workers.database import UNAVAILABLE, cause_of

log = logging.getLogger(__name__)


class Routine:
    """Calls `work` now, and again `seconds` after each return, until it is closed."""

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
                # Once for each spell of failures.
                if not (was_failing or self._closed.is_set()):
                    if isinstance(error, UNAVAILABLE):
                        log.warning("the database is unavailable: %s", cause_of(error))
                    else:
                        log.exception("%s failed", self._thread.name)
                was_failing = True
            if self._closed.wait(max(self._seconds, was_failing)):
                return
