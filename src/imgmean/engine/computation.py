"""One computation, and its three steps: plan the shards, scan them, and merge their statistics.

`run` takes the steps in a row. A job takes them as phases, perhaps on several machines.
"""

import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from imgmean.core.errors import DeviceError, OutOfMemoryError, ScratchError
from imgmean.core.options import Options
from imgmean.cpu.device import CpuDevice, Device
from imgmean.engine.cache import Cache
from imgmean.engine.consistency import VersionGuard
from imgmean.engine.merge import Merged
from imgmean.engine.plan import Plan, make_plan
from imgmean.engine.pool import Pool
from imgmean.engine.scan import ScannedShard, Scanner, Task
from imgmean.engine.survey import Check, Parcel
from imgmean.engine.waiting import Waiter
from imgmean.sources.base import Source
from imgmean.stats.base import Context
from imgmean.stats.file import read_statistics
from imgmean.stats.table import Statistics
from imgmean.storage.scratch import scratch_folder

# The callback receives the records done and their total, which may be an estimate or unknown. It is
# called several times a second, and may raise to stop the computation.
OnProgress = Callable[[int, int | None], None]
# While files are being listed, this callback takes the other's place. It receives their number.
OnListing = Callable[[int], None]

T = TypeVar("T")


@dataclass
class Computation:
    source: Source[Any]
    options: Options
    pool: Pool
    needs_mean_image: bool = False  # if so, the first image of a second size ends the scan
    on_progress: OnProgress = lambda done, total: None
    cache: Cache | None = None
    waiter: Waiter = field(default_factory=Waiter)
    checks: Sequence[Check] = ()  # a reader process runs them on the listing, before any work
    on_listing: OnListing | None = None

    def __post_init__(self) -> None:
        source, options = self.source, self.source.adjust(self.options)
        self.options = replace(options, color=options.color or "native")
        self._context = Context(
            source.name, self.options, self.needs_mean_image, source.decoded_order
        )
        self._started_at = time.time()
        self._progress: tuple[int, int | None] = 0, None
        checks = list(self.checks)
        if self.cache and source.lists_files and not self.cache.is_private:
            self.cache = replace(self.cache, folder=self.cache.folder.absolute())
            checks.append(self.cache.prepare)  # only the listing tells if the dataset holds it
        elif self.cache:
            self.cache.prepare(source)
        if source.format == "hdf5":  # otherwise each reader in turn delays a step to import this
            self.pool.preload("h5py")
        self._guard = VersionGuard(
            source, self.pool, self.waiter, checks, self._tick, self._report_listing
        )

    def run(self) -> Merged:
        def take_all_steps(fingerprint: str) -> Merged:
            with scratch_folder() as folder:
                plan = self.plan(fingerprint, folder)
                return self.merge(plan, folder, self.scan(plan, folder, range(len(plan.shards))))

        return self.on_one_version(take_all_steps)

    def on_one_version(self, work: Callable[[str], T]) -> T:
        """Calls `work` with the dataset's fingerprint, and again if the dataset changes meanwhile.

        The steps below do not notice a change themselves. Only what this returns may be published.
        """

        def work_once(fingerprint: str) -> T:
            self._progress = 0, None
            try:
                return work(fingerprint)
            except BaseException:
                self._progress = 0, None
                raise

        try:
            return self._guard.run(work_once)
        except MemoryError as error:
            raise OutOfMemoryError(
                f"{self.source.name}: memory ran out. Every reader process holds sums the size of "
                "several images.\nPass fewer `workers`, or `resize` to a smaller size."
            ) from error

    def has_fingerprint(self, fingerprint: str) -> bool:
        """Whether the dataset is still the version that had this fingerprint."""
        return self._guard.has_fingerprint(fingerprint)

    def plan(self, fingerprint: str, folder: Path) -> Plan:
        """Cuts the dataset into shards. They can be scanned for as long as `folder` exists."""
        cache_bytes = self.cache.max_bytes if self.cache else 0
        arguments, found = (self.options, fingerprint, folder, cache_bytes), self._guard.survey
        if not (found and found.listing):
            return self.pool.call(partial(make_plan, self.source, *arguments), self._tick)
        self._guard.survey = None  # the scan has no use for the listing, which may be large
        plan = self.pool.call(partial(_plan_listed, found.listing, *arguments), self._tick)
        return replace(plan, listed_at=found.ended_at, listing_seconds=found.seconds)

    def readers_for(self, plan: Plan) -> int:
        """Returns how many reader processes would scan the plan's shards at once."""
        with self.pool.fitting(plan.memory) as readers:
            return readers()

    def scan(
        self, plan: Plan, folder: Path, indices: Iterable[int], at_once: int = sys.maxsize
    ) -> Generator[ScannedShard]:
        """Writes the statistics of these shards into `folder`, and yields the shards in order.

        An index is taken only when fewer than `at_once` shards are unfinished. Close the generator
        when leaving early: that stops the readers which are still busy.
        """

        def task(index: int) -> Task:
            self._guard.has_scanned = True
            cache = self.cache if index < plan.cached_shards else None
            return Task(index, plan.shards[index], folder / plan.file_name(index), cache)

        try:
            scanner = Scanner(self.source, plan.layout, self._context, self._device_for(plan))
            with self.pool.fitting(plan.memory) as readers:

                def unfinished() -> int:
                    """An idle reader would start on any waiting task, even if it does not fit."""
                    count = readers()
                    return min(count, at_once) if count < self.pool.size else at_once

                yield from self.pool.map(scanner, map(task, indices), self._tick, unfinished)
        except DeviceError:
            self.pool.gpu.close()  # a CUDA context cannot be used again after a fault
            raise

    def merge(
        self, plan: Plan, folder: Path, scanning: Generator[ScannedShard], keep_files: bool = False
    ) -> Merged:
        """Merges the shards in order: those that are in `folder`, and those that `scanning` adds.

        It stops at the first shard that is in neither, and the result is then not `is_complete`.
        """
        merged = Merged(self.source, plan, Statistics(self._context), self._started_at)
        try:
            with closing(scanning):
                self._report(0, plan.records)
                for index in _as_they_appear(plan, folder, scanning):
                    merged.add(self._read(plan, folder, index, keep_files))
                    self._report(merged.statistics.records, merged.expected_records)
        finally:
            if self.cache and plan.cached_shards:
                self.cache.trim()
        if merged.is_complete:
            merged.check_records()
        return merged

    def _device_for(self, plan: Plan) -> Device:
        # `auto` is the CPU, since feeding a GPU costs a core more than summing: see docs/gpu.md.
        if not self.options.needs_gpu:
            return CpuDevice(plan.work_bytes // max(self.pool.size, 1))
        sums, decodes = self.options.device == "cuda", self.options.jpeg_decoder == "cuda"
        device = self.pool.gpu.device(sums, decodes)
        return replace(device, decoder=None) if plan.is_raw else device

    def _read(self, plan: Plan, folder: Path, index: int, keep_file: bool) -> Statistics:
        file = folder / plan.file_name(index)
        if not (statistics := read_statistics(self._context, file)):  # as after a power cut
            list(self.scan(plan, folder, [index]))
            if not (statistics := read_statistics(self._context, file)):
                raise ScratchError.of("they do not read back as they were written", folder)
        if not keep_file:
            file.unlink()
        return statistics

    def _report(self, done: int, total: int | None) -> None:
        self._progress = done, total
        self._tick()

    def _report_listing(self, files: int) -> None:
        if files and self.on_listing:
            self.on_listing(files)
        else:
            self._report(0, None)

    def _tick(self) -> None:
        self.on_progress(*self._progress)


def _plan_listed(listing: Parcel, *arguments: Any) -> Plan:
    return make_plan(listing.open(), *arguments)


def _as_they_appear(plan: Plan, folder: Path, scanning: Iterator[ScannedShard]) -> Iterator[int]:
    """Yields each shard's index in order, once its file is in the folder."""
    missing = set(plan.missing_from(folder))
    for index in range(len(plan.shards)):
        while index in missing:
            if not (scanned := next(scanning, None)):
                return
            missing.discard(scanned.shard)
        yield index
