"""A worker's processes, which stay warm between turns."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from imgmean.engine.pool import Pool

_KEEP_WARM_SECONDS = 60


class WarmPools:
    """A crash fails all the work of a pool, so each turn has one to itself."""

    def __init__(self, new_pool: Callable[[], Pool]) -> None:
        self._new_pool = new_pool
        self._idle: dict[bool, list[tuple[Pool, float]]] = {False: [], True: []}
        self._lent = 0
        self._changed = threading.Condition()

    @contextmanager
    def lent(self, for_gpu: bool) -> Iterator[Pool]:
        """The GPU's turns all get the same pool, so that the card has one context."""
        idle = self._idle[for_gpu]
        with self._changed:
            pool = idle.pop()[0] if idle else self._new_pool()
            self._lent += 1
        try:
            yield pool
            if not for_gpu:
                pool.start()  # an error or a cancel may have ended its processes
        finally:
            with self._changed:
                idle.append((pool, time.monotonic()))
                self._lent -= 1
                self._changed.notify_all()

    def retire(self) -> None:
        """Ends the pools that have long been idle, but for the CPU's last."""
        with self._changed:
            for for_gpu, idle in self._idle.items():
                while (
                    len(idle) > (not for_gpu) and time.monotonic() - idle[0][1] > _KEEP_WARM_SECONDS
                ):
                    idle.pop(0)[0].close()

    def close(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._lent, timeout=15)
            for idle in self._idle.values():
                while idle:
                    idle.pop()[0].close()
