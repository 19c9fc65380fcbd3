"""`imgmean.compute`, and the workers that stay warm between its calls."""

import multiprocessing
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from imgmean.cache import Cache
from imgmean.engine import Computation, OnProgress
from imgmean.errors import InvalidOptionError
from imgmean.options import Options
from imgmean.pool import Pool
from imgmean.result import Result
from imgmean.roots import StrPath
from imgmean.sources.memory import memory_source
from imgmean.sources.opening import open_source
from imgmean.waiting import Waiter

_KEEP_WARM_SECONDS = 60

# By worker count. A pool is taken out while it works, so each thread has its own.
_idle: dict[int, tuple[Pool, threading.Timer]] = {}
os.register_at_fork(after_in_child=_idle.clear)


def compute(
    source: StrPath | Any,
    *,
    workers: int | None = None,
    cache: StrPath | None = None,
    progress: OnProgress = lambda done, total: None,
    **options: Any,
) -> Result:
    """The mean image, and the mean and std of each channel, of a dataset.

    Args:
        source: a path, a pattern such as "shards/*.h5", or a list of those, which are read as
            one dataset; an array of images; or an iterable of arrays, tensors, PIL images or
            (image, label) pairs, such as a PyTorch dataset, which this process reads once.
        workers: how many processes read it; by default one a core. With 0, this process does.
        cache: a folder in which to keep sums of encoded images, so that the next call decodes
            only those that have changed.
        progress: called with the records done and their total, which may be None at first.
        **options: those of docs/options.md, such as resize=(256, 256).

    Raises:
        ImgmeanError: with the cause and the remedy.
    """
    checked = Options.from_keywords(options)
    if not isinstance(cache, str | os.PathLike | None):
        raise InvalidOptionError(f"cache must be a folder's path, not {cache!r}.")
    if not _is_paths(source):
        with Pool(0) as pool:
            return Computation(memory_source(source, checked), checked, pool, (), progress).run()
    if workers is None and multiprocessing.current_process().daemon:
        workers = 0  # it may have no children
    with _warm_pool(workers) as pool:
        opened = (waiter := Waiter()).open(lambda: open_source(source, options=checked), source)
        return Computation(
            opened, checked, pool, (), progress, Cache(Path(cache)) if cache else None, waiter
        ).run()


def _is_paths(source: object) -> bool:
    several = source if isinstance(source, list | tuple) else [source]
    return bool(several) and all(isinstance(each, str | os.PathLike) for each in several)


@contextmanager
def _warm_pool(workers: int | None) -> Iterator[Pool]:
    pool = Pool(workers)
    if idle := _idle.pop(pool.workers, None):
        pool = idle[0]
        idle[1].cancel()
    try:
        yield pool
    finally:
        timer = threading.Timer(_KEEP_WARM_SECONDS, _retire, [pool.workers])
        timer.daemon = True
        # A child process waits for its own children before it exits, so there none may linger.
        may_linger = multiprocessing.parent_process() is None
        if may_linger and _idle.setdefault(pool.workers, (pool, timer))[0] is pool:
            timer.start()
        else:
            pool.close()


def _retire(workers: int) -> None:
    if idle := _idle.pop(workers, None):
        idle[0].close()
