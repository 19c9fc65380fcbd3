"""A worker's turn at a job.

A job's first turn plans it, and finishes it if it is small. Otherwise it queues a turn for each
worker. Those claim shards and leave their totals in the job's folder; they judge no error. The
last of them to run out of shards runs the computation, which finds most of its work done.
"""

import logging
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from imgmean.core.errors import DatasetChangingError, ImgmeanError, ScratchError
from imgmean.engine.cache import Cache
from imgmean.engine.computation import Computation
from imgmean.engine.consistency import TRIES
from imgmean.engine.merge import Merged
from imgmean.engine.plan import Plan
from imgmean.engine.pool import Pool
from imgmean.engine.waiting import Waiter
from imgmean.outputs.destination import check_all
from imgmean.outputs.result import Result
from imgmean_workers.claims import Claims, priority_of
from imgmean_workers.database import UNAVAILABLE, is_disk_full
from imgmean_workers.job_store import request_of
from imgmean_workers.jobs import Failure, open_request
from imgmean_workers.node import Node
from imgmean_workers.postponing import JobWaiter, PostponedError
from imgmean_workers.publishing import for_schedule, publish
from imgmean_workers.queue import Lane
from imgmean_workers.turn_store import NotWantedError, TurnRow
from imgmean_workers.workspace import JobWorkspace, UnsettledError

MAX_STARTS = 10
_PROGRESS_SECONDS = 0.25

log = logging.getLogger(__name__)


class Turn:
    """`check_stop` is called several times a second, and raises to give the turn up."""

    def __init__(
        self,
        node: Node,
        row: TurnRow,
        lane: Lane,
        pool: Pool,
        cache: Cache | None,
        check_stop: Callable[[], None],
    ) -> None:
        self._node, self._row, self._lane, self._pool = node, row, lane, pool
        self._cache, self._check_stop = cache, check_stop
        self._log = logging.LoggerAdapter(log, {"job": row.job_id, "worker": node.id})
        self._reported_at, self._done = time.monotonic(), 0
        self.next_lane: Lane | None = None  # where it has queued the job's next turns

    def take(self) -> None:
        """Raises only if the database is unavailable. It may then be taken again."""
        with suppress(NotWantedError):
            try:
                self._take()
            except NotWantedError:
                raise
            except ImgmeanError as error:
                self._fail(error.code, error)
            except Exception as error:
                if is_disk_full(error):
                    self._fail(ScratchError.code, ScratchError.of("the disk is full"))
                elif isinstance(error, UNAVAILABLE):
                    raise
                else:
                    self._log.exception("it failed unexpectedly")
                    message = "The job failed unexpectedly; the worker's log has the details."
                    self._fail("internal_error", message)

    def _take(self) -> None:
        job, is_alone = self._row.begin()
        if job.starts > MAX_STARTS:
            message = f"Its worker died {MAX_STARTS} times in a row while it ran this job."
            return self._fail("service_crashed", message)
        is_helper = job.fingerprint and self._lane is not Lane.NEW
        if is_helper and not self._help(job):
            return None
        if (is_helper or not is_alone) and self._row.leave_unless_last():
            return None
        try:
            return self._finish(job)
        except PostponedError as reason:
            if not job.waiting:
                self._log.info("it waits for its dataset: %s", reason)
        return None

    def _open(self, job: Any, waiter: Waiter) -> tuple[Computation, JobWorkspace]:
        node, request, pool = self._node, request_of(job), self._pool
        source, outputs = open_request(request, node.roots.starting_at(job.base))
        if job.schedule:
            outputs = [for_schedule(node, job.schedule, output) for output in outputs]
        self._outputs = outputs
        needs_mean_image = any(output.needs_mean_image for output in outputs)
        cache = self._cache if request.cache else None
        folder, only_small = node.state.work / job.id, self._lane is Lane.NEW
        return (
            Computation(
                source, request.options(), pool, needs_mean_image, self._report, cache, waiter
            ),
            JobWorkspace(folder, source.path, pool.size, only_small),
        )

    def _help(self, job: Any) -> bool:
        """Scans shards while there are any to claim. False if it made way for a shorter job."""
        try:
            computation, workspace = self._open(job, Waiter())
        except ImgmeanError:
            return True
        plan = workspace.open(job.fingerprint)
        if not plan or job.next_shard is None or job.next_shard >= len(plan.shards):
            return True
        self._pool.start()
        # What it has opened may be another state, even if the first is back by the end.
        if not computation.has_fingerprint(job.fingerprint):
            return True
        claims = Claims(
            self._node, self._row, self._lane, plan, plan.missing_from(workspace.current)
        )
        try:
            scanning = computation.scan(plan, workspace.current, claims, self._pool.size + 1)
            with closing(scanning):
                for scanned in scanning:
                    claims.count(scanned.records)
                    self._check_stop()
        except (ImgmeanError, BrokenExecutor, MemoryError):
            self._row.stop_claims()
            return True
        return claims.close()

    def _finish(self, job: Any) -> None:
        waiter = JobWaiter(self._node, self._row, job)
        opener = partial(self._open, job, waiter)
        computation, workspace = waiter.open(opener, request_of(job).source)
        check_all(self._outputs, computation.source)

        def work(fingerprint: str) -> Merged:
            if job.settled not in (None, fingerprint):
                raise UnsettledError
            stored, folder = workspace.open(fingerprint), workspace.current
            workspace.create()
            plan = stored or computation.plan(fingerprint, folder)
            scanning = computation.scan(plan, folder, workspace.take(plan, bool(stored)))
            return computation.merge(plan, folder, scanning, keep_files=True)

        try:
            merged = computation.on_one_version(work)
        except UnsettledError:
            raise DatasetChangingError(
                f"{computation.source.name}: it has changed again since it was seen to hold "
                "still.\nIts schedule waits for it to settle."
            ) from None
        if not merged.is_complete:
            return self._share_out(job, computation, workspace, merged.plan)
        result = Result.of(merged)
        if job.fingerprint:  # this turn's own time is only that of the merge
            seconds = round(time.time() - job.started_at, 4)
            result = replace(result, report=replace(result.report, seconds=seconds))
        publish(self._node, job, self._row.id, result, self._outputs)
        facts = result.count, result.report.reused, result.report.seconds
        self._log.info("it succeeded: %d records, %d reused, in %.2f s", *facts)
        return self._close_job()

    def _share_out(
        self, job: Any, computation: Computation, workspace: JobWorkspace, plan: Plan
    ) -> None:
        if plan.fingerprint != job.fingerprint and job.fingerprints >= TRIES:
            raise DatasetChangingError.of(computation.source.name)
        self._row.report()  # a stale turn must not touch the folder
        workspace.share_plan(plan)
        roster = self._node.roster
        device = "cuda" if computation.options.needs_gpu else "cpu"
        lane = Lane.CUDA if device == "cuda" else Lane.LONG
        missing = len(plan.missing_from(workspace.current))
        turns = max(1, min(roster.able_to(device), missing))
        done = (plan.records or 0) * (len(plan.shards) - missing) // len(plan.shards) or self._done
        with self._row.holding() as connection:
            self._row.share_out(connection, job, plan.fingerprint, done, plan.records)
            for _ in range(turns):
                self._node.queue.put(connection, job.id, lane, priority_of(plan, missing))
        self.next_lane = lane
        self._log.info("it shares %d shards among %d workers", missing, turns)

    def _fail(self, code: str, message: object) -> None:
        self._check_stop()  # stopping may be the cause
        node, job_id = self._node, self._row.job_id
        if code == ScratchError.code and self._row.is_wanted():
            node.state.remove_work(job_id)  # or the database may have no room to say so
        with node.database.transaction() as connection:
            if not node.jobs.end(connection, job_id, Failure(code, str(message)), self._row.id):
                raise NotWantedError
        self._log.warning("it failed (%s): %s", code, message)
        self._close_job()

    def _close_job(self) -> None:
        self._node.endings.announce(self._row.job_id)
        self._node.state.remove_work(self._row.job_id)

    def _report(self, done: int, total: int | None) -> None:
        self._check_stop()
        self._done = done
        if time.monotonic() - self._reported_at >= _PROGRESS_SECONDS:
            self._row.report(done, total)
            self._reported_at = time.monotonic()
