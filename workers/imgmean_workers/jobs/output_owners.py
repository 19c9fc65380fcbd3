"""A schedule that is not paused owns its output: no other job or schedule may write that file.

Each schedule's row holds its output's real path, so that one indexed query finds the owner. The
scheduler updates that path when a link on the way has changed.
"""

import sqlalchemy as sa

from imgmean.core.errors import brief_names
from imgmean_workers.db.rows import ScheduleRow, real_output_path
from imgmean_workers.db.tables import schedules
from imgmean_workers.errors import OutputTakenError

_OWNERS = schedules.select().where(
    schedules.c.output_path == sa.bindparam("path"), ~schedules.c.paused
)


def check_not_taken(
    connection: sa.Connection, output: str | None, base: bytes, by_schedule: str | None = None
) -> None:
    """Raises if `output` belongs to a schedule, other than the one that wants to write it."""
    if not (wanted := real_output_path(output, base)):
        return
    rows = connection.execute(_OWNERS, {"path": wanted}).all()
    for owner in (ScheduleRow(**row._mapping) for row in rows):
        is_still_there = real_output_path(owner.request["output"], owner.base) == wanted
        if owner.id != by_schedule and is_still_there:
            source = brief_names(owner.request["source"])
            raise OutputTakenError(
                f"{output}: the schedule {owner.id}, of {source}, writes "
                "this file.\nPause or delete that schedule first, or name another output."
            )
