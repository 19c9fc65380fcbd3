"""Jobs that wait for their dataset. They hold no worker: their rows say when to look again."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from imgmean.engine.waiting import Waiter
from imgmean.engine.writers import Sign
from imgmean_workers import schedule_store
from imgmean_workers.job_store import first_lane, is_unfinished, request_of
from imgmean_workers.node import Node
from imgmean_workers.tables import jobs, schedules
from imgmean_workers.turn_store import TurnRow

# The upkeep queues due jobs every two seconds. A pause about that short gets a timer of its own.
_MAX_TIMER_SECONDS = 3
_MIN_PAUSE_SECONDS = 0.05


class PostponedError(Exception):
    """The turn has ended, and its job will be queued again later."""


class JobWaiter(Waiter):
    def __init__(self, node: Node, row: TurnRow, job: Any) -> None:
        super().__init__(node.roots.starting_at(job.base), job.settle_seconds or 0)
        self._node, self._row, self._job = node, row, job
        self._waiting_since: float | None = job.waiting_since
        self._waited_before: float = job.waited or 0

    def wait(self, name: str, sign: Sign, tick: Callable[[], None]) -> None:
        job = self._job
        seconds = max(self.pause(name, sign, self._waited_so_far()), _MIN_PAUSE_SECONDS)
        with self._row.holding() as connection:
            query = sa.select(jobs.c.settle_seconds).where(jobs.c.id == job.id)
            if connection.scalar(query) != job.settle_seconds:  # `skip_settling` came in between
                seconds = _MIN_PAUSE_SECONDS
            self._row.leave(connection, is_orderly=True)
            self._show(
                connection,
                sign.reason,
                waiting_since=self._waiting_since or time.time(),
                retry_at=self._node.database.clock() + seconds,
                started_at=job.started_at if job.fingerprint else None,
            )
        if seconds <= _MAX_TIMER_SECONDS:
            timer = threading.Timer(seconds, _try_queue_due, [self._node])
            timer.daemon = True
            timer.start()
        raise PostponedError(sign.reason)

    def proceed(self) -> None:
        if self._waiting_since:
            self._waited_before, self._waiting_since = self._waited_so_far(), None
            wait = {"waiting_since": None, "waited": self._waited_before, "retry_at": None}
            with self._row.holding() as connection:
                self._show(connection, None, status="running", **wait)

    def _waited_so_far(self) -> float:
        return self._waited_before + (
            time.time() - self._waiting_since if self._waiting_since else 0
        )

    def _show(self, connection: sa.Connection, reason: str | None, **values: object) -> None:
        job = self._job
        connection.execute(
            jobs.update().where(jobs.c.id == job.id).values(waiting=reason, **values)
        )
        if job.schedule:
            is_current = schedules.c.current_job == job.id
            schedule_store.update(connection, job.schedule, is_current, waiting=reason)


def queue_due(node: Node) -> None:
    """Queues the postponed jobs whose time has come. Any number of processes may call it."""
    is_due = is_unfinished & (jobs.c.retry_at <= node.database.clock())
    for (job_id,) in node.database.rows(sa.select(jobs.c.id).where(is_due)):
        update = jobs.update().where(jobs.c.id == job_id, is_due).values(retry_at=None)
        with node.database.transaction() as connection:
            if not (job := connection.execute(update.returning(jobs.c.request)).first()):
                continue
            node.queue.put(connection, job_id, lane := first_lane(request_of(job)))
        node.queue.wake(lane)


def skip_settling(node: Node, job_id: str) -> None:
    """Lets a schedule's first run go now. It still waits for a process that has a file open."""
    is_settling = (jobs.c.id == job_id) & is_unfinished & jobs.c.settle_seconds.is_not(None)
    update = (
        jobs.update()
        .where(is_settling)
        .values(
            settle_seconds=None,
            retry_at=sa.case((jobs.c.retry_at.is_not(None), 0.0)),
            # The time that it has settled for does not count against its patience with a writer.
            waiting_since=sa.case((jobs.c.waiting_since.is_not(None), time.time())),
            waited=None,
        )
    )
    if node.database.rows(update.returning(jobs.c.id)):
        queue_due(node)


def _try_queue_due(node: Node) -> None:
    # The service may have stopped meanwhile. The upkeep makes the same call, and logs its errors.
    with suppress(Exception):
        queue_due(node)
