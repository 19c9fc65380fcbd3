"""`imgmean.compute`, and the reader processes that stay warm between its calls."""

import multiprocessing
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from imgmean.core.errors import InvalidOptionError
from imgmean.core.options import Options
from imgmean.engine.cache import Cache
from imgmean.engine.computation import Computation, OnListing, OnProgress
from imgmean.engine.pool import Pool
from imgmean.engine.waiting import Waiter
from imgmean.engine.warm_pools import KEEP_WARM_SECONDS, WarmPools
from imgmean.outputs.destination import Destination, check_all, check_deferred
from imgmean.outputs.result import Result
from imgmean.sources.table import open_source
from imgmean.storage.roots import StrPath

# The pools are keyed by `workers` and their size. A forked child must not use its parent's.
_pools: dict[tuple[int | None, int], WarmPools] = {}
os.register_at_fork(after_in_child=_pools.clear)


def compute(
    source: StrPath | Any,
    *,
    workers: int | None = None,
    cache: StrPath | None = None,
    progress: OnProgress = lambda done, total: None,
    **options: Any,
) -> Result:
    """Returns the mean image, and the mean and std of each channel, of a dataset.

    Args:
        source: a path, a pattern such as "shards/*.h5", or a list of those, which are read as
            one dataset; an array of images; or an iterable of arrays, tensors, PIL images or
            (image, label) pairs, such as a PyTorch dataset, which this process reads once.
        workers: how many processes read it; by default one a core, as far as memory allows.
            With 0, this process does.
        cache: a folder in which to keep sums of encoded images, so that the next call decodes
            only those that have changed.
        progress: called with the records done and their total, which may be None at first.
        **options: those of docs/options.md, such as resize=(256, 256).

    Raises:
        ImgmeanError: with the cause and the remedy.
    """
    checked = Options.from_keywords(options)
    if not isinstance(cache, str | os.PathLike | None):
        raise InvalidOptionError(f"`cache` must be a folder's path, not {cache!r}.")
    if not _is_paths(source):
        from imgmean.sources.arrays.memory import memory_source  # the commands never need it

        opened = memory_source(source, checked)
        return Result.of(Computation(opened, checked, Pool(0), on_progress=progress).run())
    with _warm_pools(workers).lend() as pool:
        its_cache = Cache(Path(cache)) if cache else None
        return compute_paths(source, checked, pool, (), progress, its_cache)


def compute_paths(
    paths: StrPath | Sequence[StrPath],
    options: Options,
    pool: Pool,
    outputs: Sequence[Destination],
    on_progress: OnProgress,
    cache: Cache | None,
    on_listing: OnListing | None = None,
) -> Result:
    """Computes a result for `compute` or a command.

    It checks `outputs`, which may be deferred, but does not write them.
    """
    waiter = Waiter()
    source = waiter.open(lambda: open_source(paths, options=options), paths)
    check_all(outputs, source)
    needs_mean_image = any(output.needs_mean_image for output in outputs)
    computation = Computation(
        source,
        options,
        pool,
        needs_mean_image,
        on_progress,
        cache,
        waiter,
        [partial(check_deferred, outputs)],
        on_listing,
    )
    return Result.of(computation.run())


def _is_paths(source: object) -> bool:
    several = source if isinstance(source, list | tuple) else [source]
    return bool(several) and all(isinstance(each, str | os.PathLike) for each in several)


def _warm_pools(workers: int | None) -> WarmPools:
    if workers is None and multiprocessing.current_process().daemon:
        workers = 0  # a daemonic process may have no children
    # A child process waits for its own children before it exits, so it must keep no readers warm.
    seconds = KEEP_WARM_SECONDS if multiprocessing.parent_process() is None else 0
    key = workers, Pool(workers).size
    return _pools.setdefault(key, WarmPools(partial(Pool, workers), seconds))
