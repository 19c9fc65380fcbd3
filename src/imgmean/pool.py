"""The processes that work for one computation at a time, and stay warm between them."""

import multiprocessing
import operator
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future, wait
from functools import partial
from itertools import islice
from numbers import Integral
from typing import Any, Self, TypeVar, cast

import loky

from imgmean.errors import InvalidOptionError
from imgmean.processes import WORKER_ENVIRONMENT, start_worker
from imgmean.reducers import NewReducer
from imgmean.reducers.cpu import CpuReducer
from imgmean.reducers.cuda.card import Card, OpenGpu, open_cupy
from imgmean.reducers.cuda.reducer import CudaReducer

T = TypeVar("T")

_TICK_SECONDS = 0.2


class Pool:
    """`workers` defaults to the cores that this process may use; with 0 it does the work itself.

    With `may_fork`, a program that has started no thread and opened no database gets workers at
    once, without their imports.
    """

    def __init__(
        self, workers: int | None = None, *, may_fork: bool = False, open_gpu: OpenGpu = open_cupy
    ) -> None:
        if workers is not None and not (isinstance(workers, Integral) and workers >= 0):
            raise InvalidOptionError(f"workers must be a whole number from 0 up, not {workers!r}.")
        self.workers: int = loky.cpu_count() if workers is None else int(workers)
        self._may_fork, self._open_gpu = may_fork, open_gpu
        self._executor: Any = None
        self._running = 0
        self._card: Card | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self, useful: int = sys.maxsize) -> None:
        """Has workers running, though no more than are `useful`."""
        count = min(self.workers, useful)
        if count <= self._running:
            return
        self._stop_workers()
        forks = self._may_fork and sys.platform == "linux" and threading.active_count() == 1
        self._executor = loky.ProcessPoolExecutor(
            count,
            context=multiprocessing.get_context("fork")
            if forks
            else loky.backend.get_context("loky"),
            initializer=start_worker,
            initargs=(os.getpid(),),
            env=WORKER_ENVIRONMENT,
        )
        self._running = count
        self._executor.submit(int)  # the first task starts the processes

    def reducer_for(self, device: str) -> NewReducer:
        if device == "cpu":
            return CpuReducer
        if not (self._card and self._card.is_usable()):
            self.release_gpu()
            self._card = Card(self._open_gpu)
        return partial(CudaReducer, self._card.address)

    def map(
        self, function: Callable[[Any], T], items: Iterable[Any], tick: Callable[[], None]
    ) -> Generator[T]:
        """The results in order. `tick` is called while waiting, and may raise to give up.

        Close the generator when leaving early: that kills the workers which are still busy.
        Raises BrokenExecutor if one crashed.
        """
        if not self._running:
            yield from map(function, items)
            return
        submitted = (self._executor.submit(function, item) for item in items)
        pending: deque[Future[T]] = deque()
        try:
            while True:
                # Only a few run ahead, since their results wait in memory.
                pending += islice(submitted, 2 * self._running + 1 - len(pending))
                if not pending:
                    return
                while not wait([pending[0]], _TICK_SECONDS).done:
                    tick()
                yield pending.popleft().result()
        except BrokenExecutor:
            self._stop_workers()
            raise
        finally:
            if not all(future.done() for future in pending):
                self._stop_workers()

    def call(self, function: Callable[[], T], tick: Callable[[], None] = lambda: None) -> T:
        self.start(useful=1)
        [result] = self.map(operator.call, [function], tick)
        return cast(T, result)

    def release_gpu(self) -> None:
        if self._card:
            self._card.close()
            self._card = None

    def close(self) -> None:
        """Ends all its processes. The pool can be started again."""
        self._stop_workers()
        self.release_gpu()

    def _stop_workers(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)
        self._executor, self._running = None, 0
