"""Brings a database of any earlier format up to today's, in one transaction."""

from collections.abc import Callable

import sqlalchemy as sa

from imgmean_workers.errors import StateError
from imgmean_workers.output_owners import real_output
from imgmean_workers.tables import formats, schedules, schema

_POSTGRES_LOCK = int.from_bytes(b"imgmean")


def _add_schedules_and_workers(connection: sa.Connection) -> None:
    """Format 1 was only ever in SQLite. The new tables are made with those of a new database."""
    columns = (
        "fingerprint TEXT",
        "fingerprints INTEGER NOT NULL DEFAULT '0'",
        "next_shard INTEGER",
        "schedule TEXT",
        '"trigger" TEXT',
        "settled TEXT",
        "change JSON",
        "published BOOLEAN",
    )
    for column in columns:
        connection.exec_driver_sql(f"ALTER TABLE imgmean_jobs ADD COLUMN {column}")
    for statement in (
        "DROP INDEX ix_imgmean_jobs_status",
        "CREATE INDEX imgmean_jobs_by_status ON imgmean_jobs (status, number)",
        "CREATE INDEX imgmean_jobs_by_schedule ON imgmean_jobs (schedule, number)",
        "ALTER TABLE imgmean_format ADD COLUMN state_id TEXT",
    ):
        connection.exec_driver_sql(statement)


def _add_waits_and_output_paths(connection: sa.Connection) -> None:
    columns = (
        "waiting TEXT",
        "waiting_since FLOAT",
        "waited FLOAT",
        "retry_at FLOAT",
        "settle_seconds FLOAT",
    )
    for column in columns:
        connection.exec_driver_sql(f"ALTER TABLE imgmean_jobs ADD COLUMN {column}")
    if not sa.inspect(connection).has_table("imgmean_schedules"):  # it was in format 1
        return
    kind, method = ("BLOB", "") if connection.dialect.name == "sqlite" else ("BYTEA", "USING hash")
    for statement in (
        f"ALTER TABLE imgmean_schedules ADD COLUMN output_path {kind}",
        f"CREATE INDEX imgmean_schedules_by_output ON imgmean_schedules {method} (output_path)",
    ):
        connection.exec_driver_sql(statement)
    query = sa.select(schedules.c.id, schedules.c.request, schedules.c.base)
    for row in connection.execute(query).all():
        update = schedules.update().where(schedules.c.id == row.id)
        connection.execute(update.values(output_path=real_output(row.request["output"], row.base)))


# The first leads from format 1 to 2.
_STEPS: list[Callable[[sa.Connection], None]] = [
    _add_schedules_and_workers,
    _add_waits_and_output_paths,
]
FORMAT_VERSION = len(_STEPS) + 1


def migrate(connection: sa.Connection, name: str) -> None:
    """Processes that start together take turns."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_POSTGRES_LOCK)))
    formats.create(connection, checkfirst=True)
    if not (version := connection.scalar(sa.select(formats.c.version))):
        connection.execute(formats.insert().values(version=(version := FORMAT_VERSION)))
    if version > FORMAT_VERSION:
        raise StateError(f"{name}: a later imgmean wrote this.\nUpgrade to open it.")
    for step in _STEPS[version - 1 :]:
        step(connection)
    schema.create_all(connection)
    connection.execute(formats.update().values(version=FORMAT_VERSION))
