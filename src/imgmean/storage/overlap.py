"""Overlaps calls that wait for the file system, as opens and stats do on NFS.

Threads would slow down the calls that the kernel answers from memory. So a few calls are timed now
and then, and threads take over only if all of those had to wait.
"""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

AT_ONCE = 32

# Handing a call to a thread costs about a quarter of this.
_LONG_WAIT_SECONDS = 0.0002
# One call may seem to wait because its process lost the core, but several in a row do not.
_CALLS_TIMED = 3
_CALLS_IN_TURN, _CALLS_IN_THREADS = 128, 8192  # until the next calls are timed

Item = TypeVar("Item")
T = TypeVar("T")


def overlapped(call: Callable[[Item], T], items: Iterable[Item]) -> Generator[T]:
    """Yields the results, and raises the errors, that `map` would, and in the same order.

    At most `AT_ONCE` calls are made before their results are asked for.
    """
    rest, waits = iter(items), 0
    for item in rest:
        if waits == _CALLS_TIMED:
            yield from _in_threads(call, chain([item], islice(rest, _CALLS_IN_THREADS)))
            waits = 0
            continue
        before = _seconds_idle()
        result = call(item)
        waits = waits + 1 if _seconds_idle() - before > _LONG_WAIT_SECONDS else 0
        yield result
        if not waits:
            yield from map(call, islice(rest, _CALLS_IN_TURN))


def _seconds_idle() -> float:
    """Reads a clock that runs only while this thread does not."""
    return time.perf_counter() - time.thread_time()


def _in_threads(call: Callable[[Item], T], items: Iterable[Item]) -> Iterator[T]:
    pending: deque[Future[T]] = deque()
    with ThreadPoolExecutor(AT_ONCE) as threads:
        for item in items:
            pending.append(threads.submit(call, item))
            if len(pending) == AT_ONCE:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
