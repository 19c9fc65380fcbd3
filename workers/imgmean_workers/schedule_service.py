"""All that can be done with schedules, whatever the interface."""

import time
import uuid
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from imgmean_workers.errors import (
    JobFinishedError,
    JobNotFoundError,
    NoResultError,
    TooManySchedulesError,
)
from imgmean_workers.job_store import first_lane
from imgmean_workers.jobs import Job, JobPage, Status, Trigger, check_request
from imgmean_workers.output_owners import check_not_taken, real_output
from imgmean_workers.postponing import skip_settling
from imgmean_workers.schedule_store import (
    schedule_of,
    schedule_request_of,
    schedule_row,
    update,
)
from imgmean_workers.schedules import Schedule, SchedulePage, ScheduleRequest
from imgmean_workers.service import JobService
from imgmean_workers.tables import schedules

MAX_SCHEDULES = 2000


class ScheduleService:
    def __init__(self, jobs: JobService) -> None:
        self._jobs, self._node, self._database = jobs, jobs.node, jobs.node.database

    def create(self, request: ScheduleRequest) -> Schedule:
        """Raises at once if the paths are wrong. Its first run is queued with it."""
        check_request(request, self._node.roots)
        if self._database.rows(sa.select(sa.func.count(schedules.c.id)))[0][0] >= MAX_SCHEDULES:
            raise TooManySchedulesError(
                f"There are {MAX_SCHEDULES:,} schedules, which is the limit.\nDelete some."
            )
        now, base = time.time(), bytes(self._node.roots.base)
        values = {"id": uuid.uuid4().hex, "request": asdict(request), "base": base}
        output_path = real_output(request.output, base)
        insert = schedules.insert().values(
            created_at=now, next_run_at=request.next_tick(now), output_path=output_path, **values
        )
        with self._database.transaction() as connection:
            row = connection.execute(insert.returning(schedules)).one()
            check_not_taken(connection, request.output, base, row.id)
            self._add_run(connection, row, "created")
        self._node.queue.wake(first_lane(request))
        return self.get(row.id)

    def get(self, schedule_id: str) -> Schedule:
        return schedule_of(schedule_row(self._database, schedule_id))

    def page(self, limit: int, cursor: str | None) -> SchedulePage:
        rows, next_cursor = self._database.page(schedules, [], limit, cursor)
        return SchedulePage(list(map(schedule_of, rows)), next_cursor)

    def pause(self, schedule_id: str, paused: bool) -> Schedule:
        """A run that is under way goes on. Ticks that pass meanwhile are not made up."""
        row = schedule_row(self._database, schedule_id)
        output = row.request["output"]
        next_run_at = None if paused else schedule_request_of(row).next_tick(time.time())
        with self._database.transaction() as connection:
            is_news = schedules.c.paused != paused
            values = {"next_run_at": next_run_at, "output_path": real_output(output, row.base)}
            if update(connection, row.id, is_news, paused=paused, **values) and not paused:
                check_not_taken(connection, output, row.base, row.id)
        return self.get(schedule_id)

    def delete(self, schedule_id: str) -> None:
        """It cancels a run that is under way. Its jobs and its `output` stay."""
        row = schedule_row(self._database, schedule_id)
        delete = schedules.delete().where(schedules.c.id == row.id)
        for (job_id,) in self._database.rows(delete.returning(schedules.c.current_job)):
            with suppress(JobFinishedError, JobNotFoundError):
                self._jobs.cancel(job_id or "")

    def run(self, schedule_id: str) -> Job:
        """Starts a run now, even if it is paused. If one is under way, that is the answer."""
        while True:
            row = schedule_row(self._database, schedule_id)
            with self._database.transaction() as connection:
                check_not_taken(connection, row.request["output"], row.base, row.id)
            if row.current_job:
                skip_settling(self._node, row.current_job)
            if job_id := row.current_job or self.start(row, "manual"):
                return self._jobs.get(job_id)

    def start(
        self, row: Any, trigger: Trigger, settled: str | None = None, **values: object
    ) -> str | None:
        """The run's id. None if the schedule has changed since `row` was read."""
        with self._database.transaction() as connection:
            job_id = self._add_run(connection, row, trigger, settled, **values)
        self._node.queue.wake(first_lane(schedule_request_of(row)))
        return job_id

    def history(
        self, schedule_id: str, status: Status | None, limit: int, cursor: str | None
    ) -> JobPage:
        return self._jobs.page(status, limit, cursor, schedule_row(self._database, schedule_id).id)

    def file(self, schedule_id: str, name: str) -> bytes:
        """Of its latest good result."""
        schedule = self.get(schedule_id)
        if not schedule.latest_job:
            reason = f" It fails: {schedule.error.message}" if schedule.error else ""
            raise NoResultError(f"The schedule has no result yet.{reason}")
        return self._jobs.file(schedule.latest_job, name)

    def _add_run(
        self,
        connection: sa.Connection,
        row: Any,
        trigger: Trigger,
        settled: str | None = None,
        **values: object,
    ) -> str | None:
        job_id, is_as_read = uuid.uuid4().hex, schedules.c.revision == row.revision
        values |= {"current_job": job_id, "tried": settled, "retry_at": None, "waiting": None}
        if not update(connection, row.id, is_as_read, **values):
            return None
        request = schedule_request_of(row)
        facts = {"id": job_id, "schedule": row.id, "trigger": trigger, "settled": settled}
        # The scheduler has watched the dataset before a later run, but not before the first.
        settle = request.settle_seconds if trigger == "created" else None
        self._node.jobs.add(connection, request.job(), row.base, settle_seconds=settle, **facts)
        return job_id
