"""The record of all schedules."""

import time
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from imgmean.core.errors import DatasetChangingError
from imgmean.outputs.report import Report
from imgmean_workers.database import Database
from imgmean_workers.errors import ScheduleNotFoundError
from imgmean_workers.jobs import Failure
from imgmean_workers.schedules import Schedule, ScheduleRequest
from imgmean_workers.tables import schedules

_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 5, 6 * 3600
_AFTER_CANCEL_SECONDS = 3600
_WRITERS_EXCUSED = 2
_SCHEDULE, _REQUEST = TypeAdapter(Schedule), TypeAdapter(ScheduleRequest)


def schedule_row(database: Database, schedule_id: str) -> Any:
    if row := database.row_with_id(schedules, schedule_id):
        return row
    raise ScheduleNotFoundError(f"There is no schedule {schedule_id!r}.")


def all_schedules(database: Database) -> list[Any]:
    return database.rows(schedules.select().order_by(schedules.c.number))


def update(connection: sa.Connection, schedule_id: str, *conditions: Any, **values: object) -> bool:
    """Whether the conditions held."""
    statement = schedules.update().where(schedules.c.id == schedule_id, *conditions)
    revised = statement.values(revision=schedules.c.revision + 1, **values)
    return bool(connection.execute(revised).rowcount)


def record_end(
    connection: sa.Connection, schedule_id: str, job_id: str, outcome: Report | Failure | None
) -> None:
    """In the transaction that ends its run. With no outcome, that was cancelled."""
    now, values = time.time(), dict[str, object](current_job=None, waiting=None)
    if isinstance(outcome, Report):
        # As `Snapshot.count` has it: all of a database's keys, but no file that is missing.
        records = outcome.count + (outcome.skipped + outcome.passed_over if outcome.layout else 0)
        values |= {"latest_job": job_id, "computed_at": now, "records": records}
        values |= {"fingerprint": outcome.fingerprint, "tried": outcome.fingerprint}
        values |= {"failures": 0, "error": None}
    elif outcome:
        query = sa.select(schedules.c.failures).where(schedules.c.id == schedule_id)
        failures = connection.scalar(query) or 0
        pause = min(_FIRST_RETRY_SECONDS * 4 ** min(failures, 10), _LAST_RETRY_SECONDS)
        values |= {"failures": failures + 1, "retry_at": now + pause}
        # A run that meets a writer is no fault, unless they all do.
        if outcome.code != DatasetChangingError.code or failures >= _WRITERS_EXCUSED:
            values["error"] = asdict(outcome)
    else:
        values["retry_at"] = now + _AFTER_CANCEL_SECONDS
    update(connection, schedule_id, schedules.c.current_job == job_id, **values)


def schedule_request_of(row: Any) -> ScheduleRequest:
    return _REQUEST.validate_python(row.request)


def schedule_of(row: Any) -> Schedule:
    return _SCHEDULE.validate_python({**row._mapping, "status": status_of(row)})


def status_of(row: Any) -> str:
    if row.paused:
        return "paused"
    if row.current_job:
        return "running"
    if row.error:
        return "failing"
    return "stale" if row.waiting or not row.latest_job else "fresh"
