"""The record of all jobs."""

import time
import uuid
from collections.abc import Callable, Collection
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from imgmean.outputs.report import Report
from imgmean_workers import counting, schedule_store
from imgmean_workers.database import Database
from imgmean_workers.errors import JobNotFoundError
from imgmean_workers.jobs import UNFINISHED, Change, Failure, Job, JobRequest, Progress, Status
from imgmean_workers.news import tell
from imgmean_workers.queue import Lane, TurnQueue
from imgmean_workers.tables import jobs, schedules, turns

_JOB, _REQUEST, _REPORT = TypeAdapter(Job), TypeAdapter(JobRequest), TypeAdapter(Report)
_IS_LATEST = sa.exists().where(schedules.c.latest_job == jobs.c.id)
is_unfinished = jobs.c.status.in_(UNFINISHED)


class JobStore:
    def __init__(self, database: Database, queue: TurnQueue) -> None:
        self._database, self._queue = database, queue

    def add(self, connection: sa.Connection, request: JobRequest, base: bytes, **more: Any) -> Any:
        """The new row. The job is stored and queued, or neither."""
        values = {"id": uuid.uuid4().hex, "status": "queued", "created_at": time.time()} | more
        insert = jobs.insert().values(request=asdict(request), base=base, **values)
        row = connection.execute(insert.returning(jobs)).one()
        self._queue.put(connection, row.id, first_lane(request))
        return row

    def row(self, job_id: str) -> Any:
        if row := self._database.row_with_id(jobs, job_id):
            return row
        raise JobNotFoundError(f"There is no job {job_id!r}.")

    def with_key(self, idempotency_key: str) -> Any:
        query = jobs.select().where(jobs.c.idempotency_key == idempotency_key)
        return next(iter(self._database.rows(query)), None)

    def page(
        self, status: Status | None, schedule: str | None, limit: int, cursor: str | None
    ) -> tuple[list[Any], str | None]:
        conditions = [jobs.c.status == status] if status else []
        conditions += [jobs.c.schedule == schedule] if schedule else []
        return self._database.page(jobs, conditions, limit, cursor)

    def unfinished(self, among: Collection[str] | None = None) -> list[str]:
        query = sa.select(jobs.c.id).where(is_unfinished).order_by(jobs.c.number)
        query = query if among is None else query.where(jobs.c.id.in_(among))
        return [row.id for row in self._database.rows(query)]

    def postponed(self) -> set[str]:
        query = sa.select(jobs.c.id).where(is_unfinished, jobs.c.retry_at.is_not(None))
        return {row.id for row in self._database.rows(query)}

    def backlog(self) -> dict[str, tuple[int, float]]:
        """How many jobs are queued and running, and when the oldest of each was made.

        A long job that waits between its turns counts as queued.
        """
        in_hand = jobs.c.id.in_(sa.select(turns.c.job)).label("in_hand")
        query = sa.select(in_hand, sa.func.count(), sa.func.min(jobs.c.created_at))
        rows = self._database.rows(query.where(is_unfinished).group_by("in_hand"))
        return {"running" if held else "queued": (count, oldest) for held, count, oldest in rows}

    def end(
        self,
        connection: sa.Connection,
        job_id: str,
        outcome: Report | Failure | None,
        turn: str | None = None,
        change: Change | None = None,
        published: bool | None = None,
    ) -> bool:
        """Whether the job was still `turn`'s to end. With no outcome, it is cancelled.

        From here to the commit, nobody else can change it. After that, it never changes.
        """
        if not lock(connection, job_id, turn):
            return False
        values: dict[str, Any] = {"status": "cancelled", "finished_at": time.time()}
        if isinstance(outcome, Failure):
            values |= {"status": "failed", "error": asdict(outcome)}
        elif outcome:
            records = outcome.count + outcome.skipped
            values |= {"status": "succeeded", "done": records, "total": records}
            values |= {"result": _REPORT.dump_python(outcome, mode="json"), "published": published}
            values |= {"change": asdict(change)} if change else {}
        update = jobs.update().where(jobs.c.id == job_id).values(values)
        facts = jobs.c.schedule, jobs.c.status, jobs.c.started_at, jobs.c.finished_at
        job = connection.execute(update.returning(*facts)).one()
        connection.execute(turns.delete().where(turns.c.job == job_id))
        if job.schedule:
            schedule_store.record_end(connection, job.schedule, job_id, outcome)
        tell(connection, job_id)
        counting.count_end(self._database, connection, job, outcome)
        return True

    def delete(self, job_id: str) -> bool:
        """False if it is a schedule's latest result."""
        delete = jobs.delete().where(jobs.c.id == job_id, ~_IS_LATEST).returning(jobs.c.id)
        return bool(self._database.rows(delete))

    def expired(self, keep_runs: int, keep_seconds: float | None) -> list[str]:
        """The jobs that have been kept for long enough."""
        place = sa.func.row_number().over(
            partition_by=jobs.c.schedule, order_by=jobs.c.number.desc()
        )
        runs = sa.select(jobs.c.id, place.label("place")).where(jobs.c.schedule.is_not(None))
        ranked = runs.subquery()
        is_old: Any = jobs.c.id.in_(sa.select(ranked.c.id).where(ranked.c.place > keep_runs))
        if keep_seconds is not None:
            is_old |= jobs.c.finished_at < time.time() - keep_seconds
        query = sa.select(jobs.c.id).where(is_old, ~is_unfinished, ~_IS_LATEST)
        return [row.id for row in self._database.rows(query)]


def lock(connection: sa.Connection, job_id: str, turn: str | None = None) -> bool:
    """Holds the job until the commit. False if it has ended, or has been taken from `turn`."""
    update = jobs.update().where(jobs.c.id == job_id, is_unfinished).values(done=jobs.c.done)
    # A statement of its own sees what was committed while the first waited for the lock.
    has_turn = sa.select(turns.c.id).where(turns.c.id == turn)
    return bool(connection.execute(update).rowcount and (not turn or connection.scalar(has_turn)))


def first_lane(request: JobRequest) -> Lane:
    return Lane.CUDA if request.needs_gpu else Lane.NEW


def request_of(row: Any) -> JobRequest:
    return _REQUEST.validate_python(row.request)


def job_of(row: Any, why_waiting: Callable[[Any], str | None] = lambda row: None) -> Job:
    waiting = (why_waiting(row) or row.waiting) if row.status in UNFINISHED else None
    derived = {"progress": Progress(row.done, row.total), "waiting": waiting}
    return _JOB.validate_python({**row._mapping, **derived})
