"""One computation: plan, scan the shards, merge, all on one state of the dataset."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from imgmean.errors import (
    DamagedDatabaseError,
    DatasetChangingError,
    DeviceError,
    EmptyDatasetError,
    ImgmeanError,
    OutOfMemoryError,
    UnknownFormatError,
    WorkerCrashedError,
)
from imgmean.options import Options
from imgmean.outputs.destination import Destination
from imgmean.pool import Pool
from imgmean.report import Origin, make_report
from imgmean.result import Result
from imgmean.scan import DECODE_COST, Plan, plan, scan
from imgmean.scratch import scratch_folder, take_back
from imgmean.sources.base import Source, shard_count
from imgmean.totals import Totals

_TRIES = 3
_PAUSE_SECONDS = 0.25

# Given the records done and their total, which may be an estimate or unknown. It is called
# several times a second, and may raise to stop the computation.
OnProgress = Callable[[int, int | None], None]


def run(
    source: Source[Any],
    options: Options,
    pool: Pool,
    outputs: Sequence[Destination] = (),
    on_progress: OnProgress = lambda done, total: None,
) -> Result:
    """Computes the result. It checks `outputs` and what they need, and leaves writing to you."""
    started = time.perf_counter()
    for output in outputs:
        output.check(source)
    options = source.adjust(options)
    options = replace(options, color=options.color or "native")
    # Feeding the GPU costs a core about as much as summing: see docs/performance.md.
    device = "cpu" if options.device == "auto" else options.device
    try:
        work, totals, fingerprint = _Run(
            source, options, device, pool, outputs, on_progress
        ).whole()
    except DeviceError:
        pool.release_gpu()  # a fault spoils the context for good
        raise
    except MemoryError as error:
        raise OutOfMemoryError(
            f"{source.name}: memory ran out. Every worker holds several images' worth of sums.\n"
            "Pass fewer --workers, or --resize to a smaller size."
        ) from error
    combined = totals.combine()
    seconds = time.perf_counter() - started
    origin = Origin(source, work, fingerprint, options, device, seconds)
    return Result(combined.sums.mean(), make_report(totals, combined, origin), source)


@dataclass
class _Run:
    source: Source[Any]
    options: Options
    device: str
    pool: Pool
    outputs: Sequence[Destination]
    on_progress: OnProgress
    done: int = 0
    total: int | None = None

    def whole(self) -> tuple[Plan, Totals, str]:
        """Scans until the dataset has held still for it. A write may cause any error or crash."""
        name, has_changed = self.source.name, False
        for tries_left in reversed(range(_TRIES)):
            fingerprint, self.done, self.total = None, 0, None
            try:
                size = self.source.size_hint()
                self.pool.start(
                    self.pool.workers if size is None else shard_count(size * DECODE_COST)
                )
                fingerprint = self.pool.call(self.source.fingerprint, self._tick)
                work, totals = self._scan()
            except ImgmeanError:
                if self._is_still(fingerprint) if fingerprint else not has_changed:
                    raise
            except BrokenExecutor as crash:
                if not fingerprint or self._is_still(fingerprint):
                    if tries_left:
                        continue  # it may have been killed by someone else
                    raise WorkerCrashedError(
                        f"{name}: a worker died each time that it read this.\nThe dataset may "
                        "be damaged, or memory may have run out: then try fewer --workers."
                    ) from crash
            else:
                if self._is_still(fingerprint):
                    return work, totals, fingerprint
            has_changed = True
            time.sleep(_PAUSE_SECONDS * bool(tries_left))
        raise DatasetChangingError.of(name)

    def _is_still(self, fingerprint: str) -> bool:
        try:
            return self.pool.call(self.source.fingerprint, self._tick) == fingerprint
        except (ImgmeanError, BrokenExecutor):
            return False

    def _tick(self) -> None:
        self.on_progress(self.done, self.total)

    def _scan(self) -> tuple[Plan, Totals]:
        source, totals = self.source, Totals(self.source.name)
        new_reducer = self.pool.reducer_for(self.device)
        one_size = any(output.needs_mean_image for output in self.outputs)
        with scratch_folder() as scratch:
            work = self.pool.call(partial(plan, source, self.options, scratch), self._tick)
            for output in self.outputs:
                output.check(None, size=work.first_shape and work.first_shape[1:])
            self.total = work.records
            self._tick()
            scan_shard = partial(
                scan, source, self.options, work.layout, new_reducer, one_size, scratch
            )
            with closing(self.pool.map(scan_shard, work.shards, self._tick)) as files:
                for finished, file in enumerate(files, 1):
                    totals.merge(take_back(file))
                    if one_size:
                        totals.require_one_size()
                    self.done = totals.records
                    self.total = work.records or self.done * len(work.shards) // finished
                    self._tick()
        _check_complete(totals, work.records)
        return work, totals


def _check_complete(totals: Totals, records: int | None) -> None:
    name, found = totals.source, totals.records
    if records not in (None, found):
        raise DamagedDatabaseError.of(name, f"{found:,} records were found of its {records:,}")
    if not found:
        raise EmptyDatasetError(
            f"{name}: the dataset is empty.\nCheck that the step that fills it has succeeded."
        )
    if not totals.count:
        first = totals.first_skipped[0]
        raise UnknownFormatError(
            f"{name}: none of its {totals.skipped:,} records is usable. "
            f'The first, "{first.key}", {first.reason}.'
        )
