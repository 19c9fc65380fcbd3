"""Brings a database of any earlier format up to the current one, in one transaction."""

from collections.abc import Callable

import sqlalchemy as sa

from imgmean_workers.db.rows import real_output_path
from imgmean_workers.db.tables import formats, schedules, schema
from imgmean_workers.errors import StateError

_POSTGRES_LOCK = int.from_bytes(b"imgmean")


def _add_schedules_and_workers(connection: sa.Connection) -> None:
    """Leads to format 2. Format 1 existed only on SQLite. `migrate` creates the new tables."""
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


def _add_waits_phases_and_output_paths(connection: sa.Connection) -> None:
    """Leads to format 3."""
    _add_waits(connection)
    _add_phases(connection)
    _rename_column(connection, "imgmean_jobs", "starts", "attempts_since_progress")
    _rename_column(connection, "imgmean_jobs", "fingerprints", "versions_planned")
    _rename_column(connection, "imgmean_jobs", "settled", "settled_version")
    if not sa.inspect(connection).has_table("imgmean_schedules"):
        return  # The database had format 1, which has none of the tables below.
    connection.exec_driver_sql("ALTER TABLE imgmean_turns RENAME TO imgmean_attempts")
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("ALTER INDEX imgmean_turns_pkey RENAME TO imgmean_attempts_pkey")
    _rename_column(connection, "imgmean_schedules", "tried", "tried_version")
    _add_output_paths(connection)


def _rename_column(connection: sa.Connection, table: str, old: str, new: str) -> None:
    connection.exec_driver_sql(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}")


def _add_waits(connection: sa.Connection) -> None:
    columns = (
        "waiting TEXT",
        "waiting_since FLOAT",
        "waited FLOAT",
        "retry_at FLOAT",
        "settle_seconds FLOAT",
    )
    for column in columns:
        connection.exec_driver_sql(f"ALTER TABLE imgmean_jobs ADD COLUMN {column}")


def _add_phases(connection: sa.Connection) -> None:
    """In format 2, a planned job had a fingerprint, and lost its next_shard if a scan failed."""
    connection.exec_driver_sql("ALTER TABLE imgmean_jobs ADD COLUMN phase TEXT")
    connection.exec_driver_sql(
        """
        UPDATE imgmean_jobs SET phase = CASE
            WHEN fingerprint IS NULL THEN 'planning'
            WHEN next_shard IS NULL THEN 'merging'
            ELSE 'scanning'
        END
        WHERE status IN ('queued', 'running')
        """
    )


def _add_output_paths(connection: sa.Connection) -> None:
    kind, method = ("BLOB", "") if connection.dialect.name == "sqlite" else ("BYTEA", "USING hash")
    for statement in (
        f"ALTER TABLE imgmean_schedules ADD COLUMN output_path {kind}",
        f"CREATE INDEX imgmean_schedules_by_output ON imgmean_schedules {method} (output_path)",
    ):
        connection.exec_driver_sql(statement)
    query = sa.select(schedules.c.id, schedules.c.request, schedules.c.base)
    for row in connection.execute(query).all():
        update = schedules.update().where(schedules.c.id == row.id)
        path = real_output_path(row.request["output"], row.base)
        connection.execute(update.values(output_path=path))


# The first step leads from format 1 to 2.
_STEPS: list[Callable[[sa.Connection], None]] = [
    _add_schedules_and_workers,
    _add_waits_phases_and_output_paths,
]
FORMAT_VERSION = len(_STEPS) + 1


def migrate(connection: sa.Connection, name: str) -> None:
    """Creates or upgrades the tables. A lock lets only one process do so at a time."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_POSTGRES_LOCK)))
    formats.create(connection, checkfirst=True)
    if not (version := connection.scalar(sa.select(formats.c.version))):
        connection.execute(formats.insert().values(version=(version := FORMAT_VERSION)))
    if version > FORMAT_VERSION:
        raise StateError(f"{name}: a later imgmean wrote this database.\nUpgrade to open it.")
    for step in _STEPS[version - 1 :]:
        step(connection)
    schema.create_all(connection)
    connection.execute(formats.update().values(version=FORMAT_VERSION))
