"""Only its own runs may write the output of a schedule that is not paused.

Each schedule's row holds its output's real path, so that one indexed query finds the owner. The
scheduler updates that path when a link on the way has changed.
"""

import os

import sqlalchemy as sa

from imgmean.core.errors import brief_names
from imgmean_workers.errors import OutputTakenError
from imgmean_workers.tables import schedules


def real_output(output: str | None, base: bytes) -> bytes | None:
    return os.path.realpath(os.path.join(base, os.fsencode(output))) if output else None


def check_not_taken(
    connection: sa.Connection, output: str | None, base: bytes, by_schedule: str | None = None
) -> None:
    """Raises if `output` belongs to a schedule, other than the one that wants to write it."""
    if not (wanted := real_output(output, base)):
        return
    query = schedules.select().where(schedules.c.output_path == wanted, ~schedules.c.paused)
    for owner in connection.execute(query).all():
        if owner.id != by_schedule and real_output(owner.request["output"], owner.base) == wanted:
            source = brief_names(owner.request["source"])
            raise OutputTakenError(
                f"{output}: the schedule {owner.id}, of {source}, writes "
                "this.\nPause or delete that one first, or name another output."
            )
