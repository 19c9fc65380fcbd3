"""One attempt by a worker at a job. What the attempt does depends on the job's stored phase.

planning   One attempt plans the job. It also finishes a small job, since each trip through the
           queue takes time. For a long job it stores the plan, and queues an entry for each worker.
scanning   Any number of attempts claim shards, and write their statistics to the job's folder.
           These attempts report no errors; the merge does.
merging    The last attempt merges the shards in order and publishes the result. It scans any shard
           that is missing, so the error that it reports is always that of the first bad record.
"""

import logging
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from imgmean.core.errors import DatasetChangingError, ImgmeanError, ScratchError
from imgmean.engine.cache import Cache
from imgmean.engine.computation import Computation
from imgmean.engine.consistency import TRIES
from imgmean.engine.merge import Merged
from imgmean.engine.plan import Plan
from imgmean.engine.pool import Pool
from imgmean.engine.waiting import Waiter
from imgmean.outputs.destination import Destination, check_all, check_deferred
from imgmean.outputs.result import Result
from imgmean_workers.db.queue import QueueName
from imgmean_workers.db.rows import JobRow
from imgmean_workers.errors import UNAVAILABLE, is_disk_full
from imgmean_workers.execution.claims import Claims, is_small, priority_of, time_slice
from imgmean_workers.execution.publishing import for_schedule, publish
from imgmean_workers.execution.waiter import JobWaiter, PostponedError
from imgmean_workers.execution.workspace import Workspace
from imgmean_workers.jobs.attempts import AttemptRow
from imgmean_workers.jobs.fencing import AttemptRevokedError
from imgmean_workers.jobs.models import Failure, open_request, request_of
from imgmean_workers.jobs.node import Node

MAX_CRASHES = 10
_PROGRESS_SECONDS = 0.25

log = logging.getLogger(__name__)


class _OpenJob(NamedTuple):
    computation: Computation
    outputs: list[Destination]


class _UnsettledError(Exception):
    """The dataset is no longer the version that its schedule saw settle."""


class Attempt:
    """`check_stop` is called several times a second, and raises to abandon the attempt."""

    def __init__(
        self,
        node: Node,
        row: AttemptRow,
        queue_name: QueueName,
        pool: Pool,
        cache: Cache | None,
        check_stop: Callable[[], None],
    ) -> None:
        self._node, self._row, self._queue_name = node, row, queue_name
        self._pool, self._cache, self._check_stop = pool, cache, check_stop
        self._log = logging.LoggerAdapter(log, {"job": row.job_id, "worker": node.id})
        self._reported_at = time.monotonic()

    def run(self) -> QueueName | None:
        """Returns the queue in which the job's shards now wait, if this attempt put them there.

        It raises only if the database is unavailable, and may then be called again.
        """
        with suppress(AttemptRevokedError):
            try:
                return self._run_phases()
            except (AttemptRevokedError, PostponedError):
                pass
            except ImgmeanError as error:
                self._fail(error.code, error)
            except Exception as error:
                if is_disk_full(error):
                    self._fail(ScratchError.code, ScratchError.of("the disk is full"))
                elif isinstance(error, UNAVAILABLE):
                    raise
                else:
                    self._log.exception("The job met an unexpected error.")
                    message = "The job failed unexpectedly; the worker's log has the details."
                    self._fail("internal_error", message)
        return None

    def _run_phases(self) -> QueueName | None:
        job, is_alone = self._row.begin()
        if job.attempts_since_progress > MAX_CRASHES:
            message = f"Workers died {MAX_CRASHES} times in a row while they ran this job."
            self._fail("service_crashed", message)
            return None
        if job.phase == "planning" and is_alone:
            return self._plan(job)
        # A long scan must not occupy the queue that new jobs wait in.
        may_scan = job.phase == "scanning" and self._queue_name is not QueueName.NEW
        if may_scan and not self._scan(job):
            return None
        if not (current := self._row.leave_unless_last()):
            return None
        return self._plan(current) if current.phase == "planning" else self._merge(current)

    def _plan(self, job: JobRow) -> QueueName | None:
        """Plans the job, and either finishes it at once or moves it on to scanning."""
        computation, outputs = self._open_when_ready(job)
        merged = self._compute_briefly(job, computation)
        if not merged.is_complete:
            return self._start_scanning(job, merged)
        result = Result.of(merged)
        del merged  # Its sums are at least as large as the mean, which publishing copies.
        self._succeed(job, result, outputs)
        return None

    def _scan(self, job: JobRow) -> bool:
        """Scans shards while any can be claimed. Returns False if it yielded to a shorter job."""
        assert job.fingerprint
        assert job.next_shard is not None
        with suppress(ImgmeanError):
            computation, _ = self._open(job, Waiter())
            workspace = Workspace.of(self._node.state, job.id, computation.source, job.fingerprint)
            plan = workspace.stored_plan()
            if plan and job.next_shard < len(plan.shards):
                self._pool.start()
                # The merge would miss a change that is undone before the job ends, so check now.
                if plan.is_fresh or computation.has_fingerprint(job.fingerprint):
                    missing = plan.missing_from(workspace.path)
                    claims = Claims(self._node.queue, self._row, self._queue_name, plan, missing)
                    return self._scan_claimed(computation, plan, workspace, claims)
        return True

    def _merge(self, job: JobRow) -> QueueName | None:
        """Finishes the job, or moves it back to scanning if too many shards are missing."""
        assert job.started_at
        computation, outputs = self._open_when_ready(job)
        merged = self._compute_briefly(job, computation)
        if not merged.is_complete:
            if merged.plan.fingerprint != job.fingerprint and job.versions_planned >= TRIES:
                raise DatasetChangingError.of(computation.source.name)
            return self._start_scanning(job, merged)
        result = Result.of(merged)
        del merged
        # The engine has timed only this attempt, but the report gives the time of the whole job.
        report = replace(result.report, seconds=round(time.time() - job.started_at, 4))
        self._succeed(job, replace(result, report=report), outputs)
        return None

    def _open(self, job: JobRow, waiter: Waiter) -> _OpenJob:
        request = request_of(job)
        source, outputs = open_request(request, self._node.roots.starting_at(job.base))
        if job.schedule:
            outputs = [for_schedule(self._node, job.schedule, output) for output in outputs]
        needs_mean_image = any(output.needs_mean_image for output in outputs)
        cache = self._cache if request.cache else None
        computation = Computation(
            source,
            request.options(),
            self._pool,
            needs_mean_image,
            self._report,
            cache,
            waiter,
            [partial(check_deferred, outputs)],
            partial(self._now_and_then, self._row.report_listing),
        )
        return _OpenJob(computation, outputs)

    def _open_when_ready(self, job: JobRow) -> _OpenJob:
        """Opens the job with a waiter that postpones it if its dataset is being written."""
        waiter = JobWaiter(self._node, self._row, job)
        opened = waiter.open(partial(self._open, job, waiter), request_of(job).source)
        check_all(opened.outputs, opened.computation.source)
        return opened

    def _compute_briefly(self, job: JobRow, computation: Computation) -> Merged:
        """Plans unless a plan is stored, scans for a short time, and merges as far as it can."""

        def compute(fingerprint: str) -> Merged:
            if job.settled_version not in (None, fingerprint):
                raise _UnsettledError
            workspace = Workspace.of(self._node.state, job.id, computation.source, fingerprint)
            workspace.create()
            stored = workspace.stored_plan()
            plan = stored or computation.plan(fingerprint, workspace.path)
            missing, readers = plan.missing_from(workspace.path), computation.readers_for(plan)
            if self._queue_name is QueueName.NEW and (stored or not is_small(plan, readers)):
                missing = []
            scanning = computation.scan(plan, workspace.path, time_slice(missing, readers))
            return computation.merge(plan, workspace.path, scanning, keep_files=True)

        try:
            return computation.on_one_version(compute)
        except _UnsettledError:
            raise DatasetChangingError(
                f"{computation.source.name}: the dataset changed again after it had settled.\n"
                "The schedule will run once the dataset has settled again."
            ) from None

    def _scan_claimed(
        self, computation: Computation, plan: Plan, workspace: Workspace, claims: Claims
    ) -> bool:
        try:
            scanning = computation.scan(plan, workspace.path, claims, self._pool.size + 1)
            with closing(scanning):
                for scanned in scanning:
                    claims.count(scanned.records)
                    self._check_stop()
        except (ImgmeanError, BrokenExecutor, MemoryError):
            self._row.stop_scanning()
            return True
        return not claims.requeue_if_yielding()

    def _start_scanning(self, job: JobRow, merged: Merged) -> QueueName:
        """Stores the plan, and queues an entry for each worker that could scan its shards."""
        node, plan, needs_gpu = self._node, merged.plan, request_of(job).needs_gpu
        if not self._row.exists():  # A revoked attempt must not change the job's folder.
            raise AttemptRevokedError
        workspace = Workspace.of(node.state, job.id, merged.source, plan.fingerprint)
        workspace.store_plan(plan)
        queue_name = QueueName.GPU if needs_gpu else QueueName.LONG
        missing, shards = len(plan.missing_from(workspace.path)), len(plan.shards)
        workers = max(1, min(node.workers.count_with("cuda" if needs_gpu else "cpu"), missing))
        done = (plan.records or 0) * (shards - missing) // shards or merged.statistics.records
        with self._row.transaction() as connection:
            self._row.start_scanning(connection, plan.fingerprint, done, plan.records)
            for _ in range(workers):
                node.queue.put(connection, job.id, queue_name, priority_of(plan, missing))
        self._log.info("The job has %d shards to scan, on %d workers.", missing, workers)
        return queue_name

    def _succeed(self, job: JobRow, result: Result, outputs: list[Destination]) -> None:
        publish(self._node, job, self._row.id, result, outputs)
        facts = result.count, result.report.reused, result.report.seconds
        self._log.info("The job succeeded: %d records, %d reused, in %.2f s.", *facts)
        self._after_end()

    def _fail(self, code: str, message: object) -> None:
        self._check_stop()  # If the worker is stopping, that may have caused the error.
        node, job_id = self._node, self._row.job_id
        if code == ScratchError.code and self._row.exists():
            node.state.remove_work(job_id)  # The database needs room to record the failure.
        with node.database.transaction() as connection:
            if not node.jobs.end(connection, job_id, Failure(code, str(message)), self._row.id):
                raise AttemptRevokedError
        self._log.warning("The job failed (%s): %s", code, message)
        self._after_end()

    def _after_end(self) -> None:
        self._node.endings.announce(self._row.job_id)
        self._node.state.remove_work(self._row.job_id)

    def _report(self, done: int, total: int | None) -> None:
        self._now_and_then(self._row.report_progress, done, total)

    def _now_and_then(self, store: Callable[..., None], *counts: int | None) -> None:
        self._check_stop()
        if time.monotonic() - self._reported_at >= _PROGRESS_SECONDS:
            store(*counts)
            self._reported_at = time.monotonic()
