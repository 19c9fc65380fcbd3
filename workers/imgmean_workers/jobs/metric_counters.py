"""Counts the jobs that have ended. The metrics are made from these counters."""

from collections import defaultdict
from functools import cache
from itertools import chain

import sqlalchemy as sa

from imgmean.outputs.report import Report
from imgmean_workers.db.database import Database
from imgmean_workers.db.rows import JobRow
from imgmean_workers.db.tables import counters
from imgmean_workers.jobs.models import Failure

DURATION_BUCKETS = (0.1, 1.0, 10.0, 60.0, 600.0, 3600.0, 21600.0, 86400.0, float("inf"))


def count_end(connection: sa.Connection, job: JobRow, outcome: Report | Failure | None) -> None:
    added: list[tuple[str, str, float]] = [("jobs", job.status, 1)]
    if isinstance(outcome, Failure):
        added.append(("failures", outcome.code, 1))
    elif outcome:
        assert job.finished_at
        assert job.started_at
        seconds = max(job.finished_at - job.started_at, 0)
        bucket = next(limit for limit in DURATION_BUCKETS if seconds <= limit)
        read = outcome.count + outcome.skipped - outcome.reused
        added += [("records", "read", read), ("records", "reused", outcome.reused)]
        added += [("durations", str(bucket), 1), ("durations", "sum", seconds)]
    values = {f"v{place}": value for place, value in enumerate(chain.from_iterable(added))}
    connection.execute(_adding(len(added)), values)


@cache
def _adding(rows: int) -> sa.TextClause:
    """Returns a statement that adds to several counters, and has the parameters v0, v1 and so on.

    It must be one statement: after psycopg's executemany, PostgreSQL would never time out a frozen
    client. It is text, since SQLAlchemy would compile an INSERT of several rows anew for each job.
    """
    places = ", ".join(f"(:v{at}, :v{at + 1}, :v{at + 2})" for at in range(0, 3 * rows, 3))
    return sa.text(
        f"INSERT INTO {counters.name} (name, label, value) VALUES {places} "
        f"ON CONFLICT (name, label) DO UPDATE SET value = {counters.name}.value + excluded.value"
    )


def counted(database: Database) -> dict[str, dict[str, float]]:
    """Returns each counter's value, by its name and then by its label."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for name, label, value in database.rows(counters.select()):
        found[name][label] = value
    return found
