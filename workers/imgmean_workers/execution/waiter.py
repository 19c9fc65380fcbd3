"""Postpones a job whose dataset is still being written, so that it occupies no worker meanwhile."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import sqlalchemy as sa

from imgmean.engine.waiting import Waiter
from imgmean.engine.writer_detection import WaitReason
from imgmean_workers.db.rows import JobRow, update_schedule
from imgmean_workers.db.tables import jobs, schedules
from imgmean_workers.jobs.attempts import AttemptRow
from imgmean_workers.jobs.node import Node
from imgmean_workers.jobs.postponed import queue_due_jobs

# Recovery queues the due jobs only every two seconds, so a short pause gets its own timer.
_MAX_TIMER_SECONDS = 3
_MIN_PAUSE_SECONDS = 0.05

log = logging.getLogger(__name__)


class PostponedError(Exception):
    """The attempt has ended, and its job will be queued again later."""


class JobWaiter(Waiter):
    """Where the engine's own waiter would sleep, this one ends the attempt."""

    def __init__(self, node: Node, row: AttemptRow, job: JobRow) -> None:
        super().__init__(node.roots.starting_at(job.base), job.settle_seconds or 0)
        self._node, self._row, self._job = node, row, job
        self._waiting_since: float | None = job.waiting_since
        self._waited_before: float = job.waited or 0

    def wait(self, name: str, reason: WaitReason, tick: Callable[[], None]) -> None:
        job = self._job
        seconds = max(self.pause(name, reason, self._waited_so_far()), _MIN_PAUSE_SECONDS)
        with self._row.transaction() as connection:
            query = sa.select(jobs.c.settle_seconds).where(jobs.c.id == job.id)
            if connection.scalar(query) != job.settle_seconds:  # `skip_settling` has changed it.
                seconds = _MIN_PAUSE_SECONDS
            self._row.release(connection)
            self._store_reason(
                connection,
                reason.text,
                waiting_since=self._waiting_since or time.time(),
                retry_at=self._node.database.clock() + seconds,
                started_at=job.started_at if job.phase != "planning" else None,
            )
        if seconds <= _MAX_TIMER_SECONDS:
            timer = threading.Timer(seconds, self._try_to_queue)
            timer.daemon = True
            timer.start()
        if not job.waiting:
            fields = {"job": job.id, "worker": self._node.id}
            log.info("The job waits for its dataset. %s", reason.text, extra=fields)
        raise PostponedError

    def proceed(self) -> None:
        if self._waiting_since:
            self._waited_before, self._waiting_since = self._waited_so_far(), None
            wait = {"waiting_since": None, "waited": self._waited_before, "retry_at": None}
            with self._row.transaction() as connection:
                self._store_reason(connection, None, status="running", **wait)

    def _try_to_queue(self) -> None:
        # The service may have stopped meanwhile. Recovery makes the same call, and logs its errors.
        with suppress(Exception):
            queue_due_jobs(self._node)

    def _waited_so_far(self) -> float:
        return self._waited_before + (
            time.time() - self._waiting_since if self._waiting_since else 0
        )

    def _store_reason(
        self, connection: sa.Connection, reason: str | None, **values: object
    ) -> None:
        job = self._job
        connection.execute(
            jobs.update().where(jobs.c.id == job.id).values(waiting=reason, **values)
        )
        if job.schedule:
            is_current = schedules.c.current_job == job.id
            update_schedule(connection, job.schedule, is_current, waiting=reason)
