"""Pools that stay warm between computations, since starting reader processes takes 0.15 s."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from imgmean.engine.pool import Pool

KEEP_WARM_SECONDS = 60
_CLOSE_WAIT_SECONDS = 15


class WarmPools:
    """Lends each computation a pool of its own, because a crash fails all the work of a pool.

    A pool is closed after `seconds` without work. With `keep_one`, the last one stays for good.
    """

    def __init__(
        self,
        new_pool: Callable[[], Pool],
        seconds: float = KEEP_WARM_SECONDS,
        keep_one: bool = False,
    ) -> None:
        self._new_pool, self._seconds, self._keep_one = new_pool, seconds, keep_one
        self._idle: dict[Pool, threading.Timer | None] = {}
        self._lent = 0
        self._changed = threading.Condition()

    @contextmanager
    def lend(self) -> Iterator[Pool]:
        with self._changed:
            pool, timer = self._idle.popitem() if self._idle else (self._new_pool(), None)
            self._lent += 1
        if timer:
            timer.cancel()
        try:
            yield pool
        finally:
            self._take_back(pool)

    def close(self) -> None:
        """Waits a while for the pools that are lent, and closes all that have come back."""
        with self._changed:
            self._changed.wait_for(lambda: not self._lent, _CLOSE_WAIT_SECONDS)
            for pool in list(self._idle):
                self._retire(pool)

    def _take_back(self, pool: Pool) -> None:
        with self._changed:
            self._lent -= 1
            self._changed.notify_all()
            if not self._seconds:
                pool.close()
            elif self._keep_one and None not in self._idle.values():
                self._idle[pool] = None
            else:
                timer = self._idle[pool] = threading.Timer(self._seconds, self._retire, [pool])
                timer.daemon = True
                timer.start()

    def _retire(self, pool: Pool) -> None:
        with self._changed:
            if pool in self._idle:  # it may have been lent again just as its time ran out
                if timer := self._idle.pop(pool):
                    timer.cancel()
                pool.close()
