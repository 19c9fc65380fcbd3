"""One computation: plan, scan the shards, merge, all on one state of the dataset."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass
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
from imgmean.report import make_report
from imgmean.result import Result
from imgmean.scan import DECODE_COST, plan, scan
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
    # Feeding the GPU costs a core about as much as summing: see docs/performance.md.
    device = "cpu" if options.device == "auto" else options.device
    attempt = _Attempt(source, options, device, pool, outputs, on_progress)
    try:
        totals, fingerprint = _of_one_state(source, attempt.scan)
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
    report = make_report(totals, combined, source, fingerprint, options, device, seconds)
    return Result(combined.sums.mean(), report, source)


def _of_one_state(source: Source[Any], scan_all: Callable[[], Totals]) -> tuple[Totals, str]:
    """Scans until the dataset has held still throughout. A write may cause any error or crash."""
    for tries_left in reversed(range(_TRIES)):
        fingerprint = None
        try:
            fingerprint = source.fingerprint()
            totals = scan_all()
        except ImgmeanError:
            is_first_look = fingerprint is None and tries_left == _TRIES - 1
            if is_first_look or _is_still(source, fingerprint):
                raise
        except BrokenExecutor as crash:
            if _is_still(source, fingerprint):
                if tries_left:
                    continue  # it may have been killed by someone else
                raise WorkerCrashedError(
                    f"{source.name}: a worker died each time that it read this.\nThe database may "
                    "be damaged, or memory may have run out: then try fewer --workers."
                ) from crash
        else:
            if _is_still(source, fingerprint):
                return totals, fingerprint
        time.sleep(_PAUSE_SECONDS * bool(tries_left))
    raise DatasetChangingError.of(source.name)


def _is_still(source: Source[Any], fingerprint: str | None) -> bool:
    try:
        return source.fingerprint() == fingerprint
    except ImgmeanError:
        return False


@dataclass(frozen=True)
class _Attempt:
    source: Source[Any]
    options: Options
    device: str
    pool: Pool
    outputs: Sequence[Destination]
    on_progress: OnProgress

    def scan(self) -> Totals:
        self.pool.start(useful=shard_count(self.source.stored_bytes() * DECODE_COST))
        new_reducer = self.pool.reducer_for(self.device)
        one_size = any(output.needs_mean_image for output in self.outputs)
        totals = Totals(self.source.name)
        done, total = 0, None

        def tick() -> None:
            self.on_progress(done, total)

        with scratch_folder() as scratch:
            [work] = self.pool.map(partial(plan, self.source, self.options), [scratch], tick)
            for output in self.outputs:
                output.check(self.source, size=work.first_shape and work.first_shape[1:])
            total = work.records
            tick()
            scan_shard = partial(scan, self.source, self.options, new_reducer, one_size, scratch)
            with closing(self.pool.map(scan_shard, work.shards, tick)) as files:
                for finished, file in enumerate(files, 1):
                    totals.merge(take_back(file))
                    if one_size:
                        totals.require_one_size()
                    done = totals.count + totals.skipped
                    total = work.records or done * len(work.shards) // finished
                    tick()
        self._check_complete(totals, work.records)
        return totals

    def _check_complete(self, totals: Totals, records: int | None) -> None:
        name, found = self.source.name, totals.count + totals.skipped
        if records not in (None, found):
            raise DamagedDatabaseError.of(name, f"{found:,} records were found of its {records:,}")
        if not found:
            raise EmptyDatasetError(
                f"{name}: the database is empty.\nCheck that the step that fills it has succeeded."
            )
        if not totals.count:
            first = totals.first_skipped[0]
            raise UnknownFormatError(
                f"{name}: none of its {found:,} records is usable. "
                f'The first, "{first.key}", {first.reason}.'
            )
