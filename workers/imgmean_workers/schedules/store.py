"""Reads the rows of schedules, and converts them to what the API shows."""

from pydantic import TypeAdapter

from imgmean_workers.db.database import Database
from imgmean_workers.db.rows import ScheduleRow
from imgmean_workers.db.tables import schedules
from imgmean_workers.errors import ScheduleNotFoundError
from imgmean_workers.schedules.models import Schedule, ScheduleRequest

_SCHEDULE, _REQUEST = TypeAdapter(Schedule), TypeAdapter(ScheduleRequest)


def schedule_row(database: Database, schedule_id: str) -> ScheduleRow:
    if row := database.row_with_id(ScheduleRow, schedules, schedule_id):
        return row
    raise ScheduleNotFoundError(f"There is no schedule {schedule_id!r}.")


def all_schedules(database: Database) -> list[ScheduleRow]:
    return database.rows_as(ScheduleRow, schedules.select().order_by(schedules.c.number))


def schedule_request_of(row: ScheduleRow) -> ScheduleRequest:
    return _REQUEST.validate_python(row.request)


def schedule_of(row: ScheduleRow) -> Schedule:
    return _SCHEDULE.validate_python(vars(row) | {"status": status_of(row)})


def status_of(row: ScheduleRow) -> str:
    if row.paused:
        return "paused"
    if row.current_job:
        return "running"
    if row.error:
        return "failing"
    return "stale" if row.waiting or not row.latest_job else "fresh"
