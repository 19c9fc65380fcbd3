"""What a client can do with schedules: create, read, pause, run and delete them."""

import time
import uuid
from contextlib import suppress
from dataclasses import asdict

import sqlalchemy as sa

from imgmean_workers.db.rows import ScheduleRow, Status, Trigger, real_output_path, update_schedule
from imgmean_workers.db.tables import schedules
from imgmean_workers.errors import (
    JobFinishedError,
    JobNotFoundError,
    NoResultError,
    TooManySchedulesError,
)
from imgmean_workers.jobs.models import Job, JobPage, check_request
from imgmean_workers.jobs.output_owners import check_not_taken
from imgmean_workers.jobs.postponed import skip_settling
from imgmean_workers.jobs.service import JobService
from imgmean_workers.jobs.store import first_queue
from imgmean_workers.schedules.models import Schedule, SchedulePage, ScheduleRequest
from imgmean_workers.schedules.store import schedule_of, schedule_request_of, schedule_row

MAX_SCHEDULES = 2000


class ScheduleService:
    def __init__(self, jobs: JobService) -> None:
        self._jobs, self._node, self._database = jobs, jobs.node, jobs.node.database

    def create(self, request: ScheduleRequest) -> Schedule:
        """Stores a schedule and queues its first run, or raises if its paths are wrong."""
        check_request(request, self._node.roots)
        if self._database.rows(sa.select(sa.func.count(schedules.c.id)))[0][0] >= MAX_SCHEDULES:
            raise TooManySchedulesError(
                f"There are {MAX_SCHEDULES:,} schedules, which is the limit.\nDelete some of them."
            )
        now, base = time.time(), bytes(self._node.roots.base)
        values = {"id": uuid.uuid4().hex, "request": asdict(request), "base": base}
        output_path = real_output_path(request.output, base)
        insert = schedules.insert().values(
            created_at=now, next_run_at=request.next_tick(now), output_path=output_path, **values
        )
        with self._database.transaction() as connection:
            row = ScheduleRow(**connection.execute(insert.returning(schedules)).one()._mapping)
            check_not_taken(connection, request.output, base, row.id)
            self._add_run(connection, row, "created")
        self._node.queue.wake(first_queue(request))
        return self.get(row.id)

    def get(self, schedule_id: str) -> Schedule:
        return schedule_of(schedule_row(self._database, schedule_id))

    def page(self, limit: int, cursor: str | None) -> SchedulePage:
        rows, next_cursor = self._database.page(ScheduleRow, schedules, [], limit, cursor)
        return SchedulePage(list(map(schedule_of, rows)), next_cursor)

    def pause(self, schedule_id: str, paused: bool) -> Schedule:
        """Pauses or resumes the schedule. A current run goes on, and missed ticks are dropped."""
        row = schedule_row(self._database, schedule_id)
        output = row.request["output"]
        next_run_at = None if paused else schedule_request_of(row).next_tick(time.time())
        with self._database.transaction() as connection:
            is_change = schedules.c.paused != paused
            values = {"next_run_at": next_run_at, "output_path": real_output_path(output, row.base)}
            if (
                update_schedule(connection, row.id, is_change, paused=paused, **values)
                and not paused
            ):
                check_not_taken(connection, output, row.base, row.id)
        return self.get(schedule_id)

    def delete(self, schedule_id: str) -> None:
        """Deletes the schedule and cancels its current run. Its jobs and its `output` stay."""
        row = schedule_row(self._database, schedule_id)
        delete = schedules.delete().where(schedules.c.id == row.id)
        for (job_id,) in self._database.rows(delete.returning(schedules.c.current_job)):
            with suppress(JobFinishedError, JobNotFoundError):
                self._jobs.cancel(job_id or "")

    def run(self, schedule_id: str) -> Job:
        """Starts a run now, even if the schedule is paused, or returns the run under way."""
        while True:
            row = schedule_row(self._database, schedule_id)
            with self._database.transaction() as connection:
                check_not_taken(connection, row.request["output"], row.base, row.id)
            if row.current_job:
                skip_settling(self._node, row.current_job)
            if job_id := row.current_job or self.start(row, "manual"):
                return self._jobs.get(job_id)

    def start(
        self, row: ScheduleRow, trigger: Trigger, version: str | None = None, **values: object
    ) -> str | None:
        """Queues a run and returns its id, or None if the schedule changed after `row` was read."""
        with self._database.transaction() as connection:
            job_id = self._add_run(connection, row, trigger, version, **values)
        self._node.queue.wake(first_queue(schedule_request_of(row)))
        return job_id

    def history(
        self, schedule_id: str, status: Status | None, limit: int, cursor: str | None
    ) -> JobPage:
        return self._jobs.page(status, limit, cursor, schedule_row(self._database, schedule_id).id)

    def file(self, schedule_id: str, name: str) -> bytes:
        """Returns the schedule's latest good result in the format that `name` picks."""
        schedule = self.get(schedule_id)
        if not schedule.latest_job:
            reason = f" Its last run failed: {schedule.error.message}" if schedule.error else ""
            raise NoResultError(f"The schedule has no result yet.{reason}")
        return self._jobs.file(schedule.latest_job, name)

    def _add_run(
        self,
        connection: sa.Connection,
        row: ScheduleRow,
        trigger: Trigger,
        version: str | None = None,
        **values: object,
    ) -> str | None:
        job_id, is_as_read = uuid.uuid4().hex, schedules.c.revision == row.revision
        values |= {
            "current_job": job_id,
            "tried_version": version,
            "retry_at": None,
            "waiting": None,
        }
        if not update_schedule(connection, row.id, is_as_read, **values):
            return None
        request = schedule_request_of(row)
        facts = {"id": job_id, "schedule": row.id, "trigger": trigger, "settled_version": version}
        # The scheduler has watched the dataset before a later run, but not before the first.
        settle = request.settle_seconds if trigger == "created" else None
        self._node.jobs.add(connection, request.job(), row.base, settle_seconds=settle, **facts)
        return job_id
