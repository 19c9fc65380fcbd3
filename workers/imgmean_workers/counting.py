"""Running totals of the jobs that have ended, from which the metrics are made."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa

from imgmean.outputs.report import Report
from imgmean_workers.database import Database
from imgmean_workers.jobs import Failure
from imgmean_workers.tables import counters

DURATION_BUCKETS = (0.1, 1.0, 10.0, 60.0, 600.0, 3600.0, 21600.0, 86400.0, float("inf"))


def count_end(
    database: Database, connection: sa.Connection, job: Any, outcome: Report | Failure | None
) -> None:
    added: list[tuple[str, str, float]] = [("jobs", job.status, 1)]
    if isinstance(outcome, Failure):
        added.append(("failures", outcome.code, 1))
    elif outcome:
        seconds = max(job.finished_at - job.started_at, 0)
        bucket = next(limit for limit in DURATION_BUCKETS if seconds <= limit)
        read = outcome.count + outcome.skipped - outcome.reused
        added += [("records", "read", read), ("records", "reused", outcome.reused)]
        added += [("durations", str(bucket), 1), ("durations", "sum", seconds)]
    # One statement: after psycopg's executemany, PostgreSQL never times out a frozen client.
    insert = database.insert(counters).values(added)
    total = {"value": counters.c.value + insert.excluded.value}
    upsert = insert.on_conflict_do_update(index_elements=["name", "label"], set_=total)
    connection.execute(upsert)


def counted(database: Database) -> dict[str, dict[str, float]]:
    """By name, then by label."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for name, label, value in database.rows(counters.select()):
        found[name][label] = value
    return found
