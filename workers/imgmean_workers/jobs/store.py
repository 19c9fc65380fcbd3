"""Adds, finds, ends and deletes the rows of jobs."""

import time
import uuid
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from imgmean.outputs.report import Report
from imgmean_workers.db.database import Database
from imgmean_workers.db.notifications import notify
from imgmean_workers.db.queue import JobQueue, QueueName
from imgmean_workers.db.rows import JobRow, Status
from imgmean_workers.db.tables import attempts, jobs, schedules
from imgmean_workers.errors import JobNotFoundError
from imgmean_workers.jobs.fencing import is_unfinished, lock_job
from imgmean_workers.jobs.metric_counters import count_end
from imgmean_workers.jobs.models import UNFINISHED, Change, Failure, JobRequest
from imgmean_workers.jobs.schedule_runs import record_run_end

_REPORT = TypeAdapter(Report)
_IS_LATEST = sa.exists().where(schedules.c.latest_job == jobs.c.id)
# Every job runs these, and SQLAlchemy takes longer to build one than to run it.
_INSERT = jobs.insert().returning(jobs)
_UPDATE = jobs.update().where(jobs.c.id == sa.bindparam("job_id")).returning(jobs)
_DELETE_ATTEMPTS = attempts.delete().where(attempts.c.job == sa.bindparam("job_id"))
_HAS_ATTEMPT = jobs.c.id.in_(sa.select(attempts.c.job)).label("has_attempt")
_BACKLOG = (
    sa.select(_HAS_ATTEMPT, sa.func.count(), sa.func.min(jobs.c.created_at))
    .where(is_unfinished)
    .group_by("has_attempt")
)


class JobStore:
    def __init__(self, database: Database, queue: JobQueue) -> None:
        self._database, self._queue = database, queue

    def add(
        self, connection: sa.Connection, request: JobRequest, base: bytes, **more: object
    ) -> JobRow:
        """Stores a job and queues it, in the caller's transaction."""
        values = {"id": uuid.uuid4().hex, "status": "queued", "created_at": time.time()} | more
        values |= {"request": asdict(request), "base": base, "phase": "planning"}
        row = JobRow(**connection.execute(_INSERT, values).one()._mapping)
        self._queue.put(connection, row.id, first_queue(request))
        return row

    def row(self, job_id: str) -> JobRow:
        if row := self._database.row_with_id(JobRow, jobs, job_id):
            return row
        raise JobNotFoundError(f"There is no job {job_id!r}.")

    def with_key(self, idempotency_key: str) -> JobRow | None:
        query = jobs.select().where(jobs.c.idempotency_key == idempotency_key)
        return next(iter(self._database.rows_as(JobRow, query)), None)

    def page(
        self, status: Status | None, schedule: str | None, limit: int, cursor: str | None
    ) -> tuple[list[JobRow], str | None]:
        conditions = [jobs.c.status == status] if status else []
        conditions += [jobs.c.schedule == schedule] if schedule else []
        return self._database.page(JobRow, jobs, conditions, limit, cursor)

    def unfinished(self, among: Collection[str] | None = None) -> list[str]:
        query = sa.select(jobs.c.id).where(is_unfinished).order_by(jobs.c.number)
        query = query if among is None else query.where(jobs.c.id.in_(among))
        return [row.id for row in self._database.rows(query)]

    def is_unfinished(self, job_id: str) -> bool:
        """Is false for a job that does not exist."""
        row = self._database.row_with_id(JobRow, jobs, job_id)
        return bool(row and row.status in UNFINISHED)

    def postponed(self) -> set[str]:
        query = sa.select(jobs.c.id).where(is_unfinished, jobs.c.retry_at.is_not(None))
        return {row.id for row in self._database.rows(query)}

    def backlog(self) -> dict[str, tuple[int, float]]:
        """Counts the queued and the running jobs, and gives the creation time of the oldest.

        A long job that waits between attempts counts as queued.
        """
        rows = self._database.rows(_BACKLOG)
        return {"running" if held else "queued": (count, oldest) for held, count, oldest in rows}

    def end(
        self,
        connection: sa.Connection,
        job_id: str,
        outcome: Report | Failure | None,
        attempt_id: str | None = None,
        change: Change | None = None,
        published: bool | None = None,
    ) -> bool:
        """Ends the job with this outcome, or cancels it if there is none. An end is final.

        Returns False if the job has already ended, or if the attempt has been revoked.
        """
        if not lock_job(connection, job_id, attempt_id):
            return False
        values: dict[str, Any] = {"status": "cancelled", "phase": None, "finished_at": time.time()}
        if isinstance(outcome, Failure):
            values |= {"status": "failed", "error": asdict(outcome)}
        elif outcome:
            records = outcome.count + outcome.skipped
            values |= {"status": "succeeded", "done": records, "total": records}
            values |= {"result": _REPORT.dump_python(outcome, mode="json"), "published": published}
            values |= {"change": asdict(change)} if change else {}
        job = JobRow(**connection.execute(_UPDATE, values | {"job_id": job_id}).one()._mapping)
        connection.execute(_DELETE_ATTEMPTS, {"job_id": job_id})
        if job.schedule:
            record_run_end(connection, job.schedule, job_id, outcome)
        notify(connection, job_id)
        count_end(connection, job, outcome)
        return True

    def delete(self, job_id: str) -> bool:
        """Deletes the job, unless it is a schedule's latest result. Returns whether it did."""
        delete = jobs.delete().where(jobs.c.id == job_id, ~_IS_LATEST).returning(jobs.c.id)
        return bool(self._database.rows(delete))

    def expired(self, keep_runs: int, keep_seconds: float | None) -> list[str]:
        """Lists the ended jobs that the retention settings no longer keep."""
        place = sa.func.row_number().over(
            partition_by=jobs.c.schedule, order_by=jobs.c.number.desc()
        )
        runs = sa.select(jobs.c.id, place.label("place")).where(jobs.c.schedule.is_not(None))
        ranked = runs.subquery()
        is_old: sa.ColumnElement[bool] = jobs.c.id.in_(
            sa.select(ranked.c.id).where(ranked.c.place > keep_runs)
        )
        if keep_seconds is not None:
            is_old |= jobs.c.finished_at < time.time() - keep_seconds
        query = sa.select(jobs.c.id).where(is_old, ~is_unfinished, ~_IS_LATEST)
        return [row.id for row in self._database.rows(query)]


def first_queue(request: JobRequest) -> QueueName:
    return QueueName.GPU if request.needs_gpu else QueueName.NEW
