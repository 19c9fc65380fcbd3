"""One computation: plan, scan the shards, merge, all on one state of the dataset."""

import time
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from imgmean.cache import Cache
from imgmean.errors import (
    DamagedDatabaseError,
    DatasetChangingError,
    DeviceError,
    EmptyDatasetError,
    ImgmeanError,
    OutOfMemoryError,
    ScratchError,
    UnknownFormatError,
    WorkerCrashedError,
)
from imgmean.options import Options
from imgmean.outputs.destination import Destination, check_all
from imgmean.plan import DECODE_COST, Plan, make_plan
from imgmean.pool import Pool
from imgmean.report import Origin, make_report
from imgmean.result import Result
from imgmean.scan import Scanner, Task
from imgmean.scratch import scratch_folder
from imgmean.sources.base import Source, shard_count
from imgmean.totals import Totals
from imgmean.totals_file import read_totals
from imgmean.waiting import MAY_BE_NEW, Waiter
from imgmean.writers import Sign

TRIES = 3
_PAUSE_SECONDS = 0.25

# Given the records done and their total, which may be an estimate or unknown. It is called
# several times a second, and may raise to stop the computation.
OnProgress = Callable[[int, int | None], None]


class UnfinishedError(Exception):
    """The workspace has left some shards to others."""


class _BeingWrittenError(Exception):
    def __init__(self, sign: Sign) -> None:
        self.sign = sign


class Workspace:
    """Where a computation keeps its work. This one forgets it; a job's outlives its workers."""

    keeps_totals = False

    def folder(self, fingerprint: str) -> AbstractContextManager[Path]:
        return scratch_folder()

    def plan(self, make: Callable[[], Plan]) -> Plan:
        """That of the folder which is now open."""
        return make()

    def take(self, missing: list[int]) -> Iterable[int]:
        """The shards to scan here: the first so many of those that have no totals yet."""
        return missing


@dataclass
class Computation:
    source: Source[Any]
    options: Options
    pool: Pool
    outputs: Sequence[Destination] = ()
    on_progress: OnProgress = lambda done, total: None
    cache: Cache | None = None
    waiter: Waiter = field(default_factory=Waiter)

    def __post_init__(self) -> None:
        options = self.source.adjust(self.options)
        self.options = replace(options, color=options.color or "native")
        self._one_size = any(output.needs_mean_image for output in self.outputs)
        self._has_surveyed = False
        self._done = 0
        self._total: int | None = None

    def run(self, workspace: Workspace = Workspace()) -> Result:  # noqa: B008
        """The result. It checks `outputs` and what they need, and leaves writing to you."""
        started = time.perf_counter()
        check_all(self.outputs, self.source)
        if self.cache:
            self.cache.prepare(self.source)
        try:
            plan, totals, fingerprint = self._when_written(workspace)
        except MemoryError as error:
            raise OutOfMemoryError(
                f"{self.source.name}: memory ran out. Every worker holds several images' worth "
                "of sums.\nPass fewer --workers, or --resize to a smaller size."
            ) from error
        combined = totals.combine()
        seconds = time.perf_counter() - started
        origin = Origin(self.source, plan, fingerprint, self.options, seconds)
        return Result(combined.sums.mean(), make_report(totals, combined, origin), self.source)

    def scan(
        self, plan: Plan, folder: Path, indices: Iterable[int], at_once: int | None = None
    ) -> Generator[int]:
        """Puts each of these shards' totals in `folder`, and yields how many records it has."""
        scanner = Scanner(self.source, self.options, plan.layout, self._one_size)
        tasks = (
            Task(
                plan.shards[index],
                folder / plan.totals_name(index),
                self.cache if index < plan.cached_shards else None,
            )
            for index in indices
        )
        try:
            if self.options.needs_gpu:
                scanner = self._on_gpu(scanner, plan)
            yield from self.pool.map(scanner, tasks, self._tick, at_once)
        except DeviceError:
            self.pool.release_gpu()  # a fault spoils the context for good
            raise

    def _on_gpu(self, scanner: Scanner, plan: Plan) -> Scanner:
        from imgmean.reducers.cuda.starting import start_card

        share, decoder = start_card(self.pool, decodes=self.options.jpeg_decoder == "cuda")
        # `auto` is the CPU: feeding a GPU costs a core more than summing. See docs/gpu.md.
        sums = self.options.device == "cuda"
        return replace(
            scanner, gpu=share if sums else None, decoder=None if plan.is_raw else decoder
        )

    def _when_written(self, workspace: Workspace) -> tuple[Plan, Totals, str]:
        """Starts afresh for as long as there is a sign of a writer."""
        has_retried = False
        while True:
            try:
                return self._on_one_state(workspace)
            except _BeingWrittenError as written:
                sign = written.sign
            except MAY_BE_NEW as error:
                if found := self._explain(error):
                    sign = found
                elif self._has_surveyed or has_retried:
                    raise
                else:
                    # With no fingerprint to tell, a writer may have finished since the error.
                    has_retried = True
                    continue
            self.waiter.wait(self.source.name, sign, self._tick)

    def _explain(self, error: ImgmeanError) -> Sign | None:
        explain = partial(self.waiter.lookout.explain, self.source, str(error))
        try:
            return self.pool.call(explain, self._tick)
        except BrokenExecutor:
            return None

    def _survey(self) -> str:
        """The fingerprint, unless the dataset is being written."""
        survey = partial(self.waiter.lookout.survey, self.source)
        fingerprint, sign = self.pool.call(survey, self._tick)
        if sign:
            raise _BeingWrittenError(sign)
        self._has_surveyed = True
        self.waiter.proceed()
        return fingerprint

    def _on_one_state(self, workspace: Workspace) -> tuple[Plan, Totals, str]:
        """Scans until the dataset has held still for it. A write may cause any error or crash."""
        name, has_changed, self._has_surveyed = self.source.name, False, False
        for tries_left in reversed(range(TRIES)):
            fingerprint, self._done, self._total = None, 0, None
            try:
                size = self.source.size_hint()
                self.pool.start(
                    self.pool.workers if size is None else shard_count(size * DECODE_COST)
                )
                fingerprint = self._survey()
                with workspace.folder(fingerprint) as folder:
                    plan = workspace.plan(partial(self._plan, folder))
                    totals = self._add_up(plan, folder, workspace)
            except ImgmeanError:
                if self.is_still(fingerprint) if fingerprint else not has_changed:
                    raise
            except BrokenExecutor as crash:
                if not fingerprint or self.is_still(fingerprint):
                    if tries_left:
                        continue  # it may have been killed by someone else
                    raise WorkerCrashedError(
                        f"{name}: a worker died each time that it read this.\nThe dataset may "
                        "be damaged, or memory may have run out: then try fewer --workers."
                    ) from crash
            else:
                if self.is_still(fingerprint):
                    return plan, totals, fingerprint
            has_changed = True
            time.sleep(_PAUSE_SECONDS * bool(tries_left))
        # A writer that came during the last try, or left the dataset unreadable, gets its wait.
        if sign := self._explain(error := DatasetChangingError.of(name)):
            raise _BeingWrittenError(sign)
        raise error

    def is_still(self, fingerprint: str) -> bool:
        for _ in range(TRIES):
            try:
                return self.pool.call(self.source.fingerprint, self._tick) == fingerprint
            except BrokenExecutor:
                continue
            except ImgmeanError:
                break
        return False

    def _tick(self) -> None:
        self.on_progress(self._done, self._total)

    def _plan(self, folder: Path) -> Plan:
        cache_bytes = self.cache.max_bytes if self.cache else 0
        make = partial(make_plan, self.source, self.options, folder, cache_bytes)
        return self.pool.call(make, self._tick)

    def _add_up(self, plan: Plan, folder: Path, workspace: Workspace) -> Totals:
        self._total = plan.records
        self._tick()
        totals, missing = Totals(self.source.name), plan.missing_from(folder)
        to_scan = set(missing)
        try:
            with closing(self.scan(plan, folder, workspace.take(missing))) as scanned:
                for index in range(len(plan.shards)):
                    if index in to_scan and next(scanned, None) is None:
                        raise UnfinishedError
                    totals.merge(self._read(plan, folder, index, workspace.keeps_totals))
                    if self._one_size:
                        totals.require_one_size()
                    self._done = totals.records
                    self._total = plan.records or self._done * len(plan.shards) // (index + 1)
                    self._tick()
        finally:
            if self.cache and plan.cached_shards:
                self.cache.trim()
        _check_complete(totals, plan.records)
        return totals

    def _read(self, plan: Plan, folder: Path, index: int, keep: bool) -> Totals:
        file = folder / plan.totals_name(index)
        if not (totals := read_totals(self.source.name, file)):  # as after a power cut
            list(self.scan(plan, folder, [index]))
            if not (totals := read_totals(self.source.name, file)):
                raise ScratchError.of("they do not read back as they were written", folder)
        if not keep:
            file.unlink()
        return totals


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
