"""The pool of reader processes, which serves one computation at a time and stays warm."""

import multiprocessing
import operator
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import loky

from imgmean.core.errors import InvalidOptionError
from imgmean.engine.memory.available import BUDGET, most_readers
from imgmean.engine.memory.needs import MemoryNeeds
from imgmean.engine.processes import READER_ENVIRONMENT, start_reader

if TYPE_CHECKING:
    from imgmean.gpu.manager import GpuManager
    from imgmean.gpu.session import OpenGpu

T = TypeVar("T")

_TICK_SECONDS = 0.2


class Pool:
    """Runs functions in reader processes.

    `readers` is their number. By default there is one for each core that this process may use, and
    only as many work at once as fit in memory. With 0, this process does the work itself. With
    `may_fork`, a program that has started no thread and opened no database forks its readers, which
    then start at once and import nothing. `gpu_bytes` limits the GPU memory that all the readers
    take together.
    """

    def __init__(
        self,
        readers: int | None = None,
        *,
        may_fork: bool = False,
        open_gpu: "OpenGpu | None" = None,
        gpu_bytes: int | None = None,
    ) -> None:
        if readers is not None and not (isinstance(readers, Integral) and readers >= 0):
            raise InvalidOptionError(f"`workers` must be 0 or more, not {readers!r}.")
        self.size: int = min(loky.cpu_count(), most_readers()) if readers is None else int(readers)
        self._minds_memory = readers is None
        self._may_fork, self._open_gpu, self._gpu_bytes = may_fork, open_gpu, gpu_bytes
        self._executor: Any = None
        self._has_forked = False
        self._running = self._last_running = 0
        self._gpu: GpuManager | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        if self._has_forked and not error_type:
            # Idle forks that are asked to leave do so together, while loky kills one at a time.
            self._stop_readers(kill=False)
        self.close()

    def start(self, useful: int = sys.maxsize) -> None:
        """Starts the reader processes, but no more than are `useful`."""
        count = min(self.size, useful)
        if count <= self._running:
            return
        self._stop_readers()
        self._has_forked = self._would_fork()
        self._executor = loky.ProcessPoolExecutor(
            count,
            context=multiprocessing.get_context("fork")
            if self._has_forked
            else loky.backend.get_context("loky"),
            initializer=start_reader,
            initargs=(os.getpid(),),
            env=READER_ENVIRONMENT,
        )
        self._running = self._last_running = count
        self._executor.submit(int)  # the first task starts the processes

    def preload(self, module: str) -> None:
        """Imports a module that every reader will need, if they will inherit it."""
        if self._would_fork():
            import_module(module)

    @property
    def gpu(self) -> "GpuManager":
        """The manager of this pool's GPU. It starts nothing until it is asked to."""
        from imgmean.gpu.manager import GpuManager  # a run on the CPU is spared these imports

        self._gpu = self._gpu or GpuManager(self.size, self._gpu_bytes, self._open_gpu)
        return self._gpu

    def fitting(self, needs: MemoryNeeds) -> AbstractContextManager[Callable[[], int]]:
        """Gives a function that says how many readers may now work on tasks with these needs."""
        if self._minds_memory:
            return BUDGET.share(needs, self.size)
        return nullcontext(lambda: self.size)

    def map(
        self,
        function: Callable[[Any], T],
        items: Iterable[Any],
        tick: Callable[[], None],
        at_once: Callable[[], int] = lambda: sys.maxsize,
    ) -> Generator[T]:
        """Yields the results in order. `tick` is called while waiting, and may raise to give up.

        An item is taken only when fewer than `at_once()`, and than two per reader, are unfinished.
        Close the generator when leaving early: that kills the readers which are still busy. Raises
        BrokenExecutor if a reader crashed.
        """
        self.start(useful=self._last_running or 1)  # an error may have stopped the readers
        if not self._running:
            yield from map(function, items)
            return
        submitted = (self._executor.submit(function, item) for item in items)
        pending: deque[Future[T]] = deque()
        try:
            while True:
                busy = [future for future in pending if not future.done()]
                # Only a few tasks may run ahead of a slow one, since their results take up space.
                room = min(
                    min(at_once(), 2 * self._running) - len(busy), 8 * self._running - len(pending)
                )
                for future in islice(submitted, max(room, 0)):
                    pending.append(future)
                    busy.append(future)
                if not pending:
                    return
                if pending[0].done():
                    yield pending.popleft().result()
                elif not wait(busy, _TICK_SECONDS, FIRST_COMPLETED).done:
                    tick()
        except BrokenExecutor:
            self._stop_readers()
            raise
        finally:
            if not all(future.done() for future in pending):
                self._stop_readers()

    def call(self, function: Callable[[], T], tick: Callable[[], None] = lambda: None) -> T:
        [result] = self.map(operator.call, [function], tick)
        return cast(T, result)

    def close(self) -> None:
        """Ends all its processes. The pool can be started again."""
        self._stop_readers()
        if self._gpu:
            self._gpu.close()

    def _would_fork(self) -> bool:
        return self._may_fork and sys.platform == "linux" and threading.active_count() == 1

    def _stop_readers(self, kill: bool = True) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=kill)
        self._executor, self._running = None, 0
