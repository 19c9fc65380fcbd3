"""When a job that a schedule started ends, its outcome is also stored in the schedule's row."""

import time
from dataclasses import asdict

import sqlalchemy as sa

from imgmean.core.errors import DatasetChangingError
from imgmean.outputs.report import Report
from imgmean_workers.db.rows import update_schedule
from imgmean_workers.db.tables import schedules
from imgmean_workers.jobs.models import Failure

_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 5, 6 * 3600
_AFTER_CANCEL_SECONDS = 3600
_WRITERS_EXCUSED = 2


def record_run_end(
    connection: sa.Connection, schedule_id: str, job_id: str, outcome: Report | Failure | None
) -> None:
    """Call this in the transaction that ends the job. A cancelled job has no outcome."""
    now, values = time.time(), dict[str, object](current_job=None, waiting=None)
    if isinstance(outcome, Report):
        # This count must match `Snapshot.count`: all of a database's keys, but no missing file.
        records = outcome.count + (outcome.skipped + outcome.passed_over if outcome.layout else 0)
        values |= {"latest_job": job_id, "computed_at": now, "records": records}
        values |= {"fingerprint": outcome.fingerprint, "tried_version": outcome.fingerprint}
        values |= {"failures": 0, "error": None}
    elif outcome:
        query = sa.select(schedules.c.failures).where(schedules.c.id == schedule_id)
        failures = connection.scalar(query) or 0
        pause = min(_FIRST_RETRY_SECONDS * 4 ** min(failures, 10), _LAST_RETRY_SECONDS)
        values |= {"failures": failures + 1, "retry_at": now + pause}
        # A dataset that changed during a run is shown as an error only if runs keep failing.
        if outcome.code != DatasetChangingError.code or failures >= _WRITERS_EXCUSED:
            values["error"] = asdict(outcome)
    else:
        values["retry_at"] = now + _AFTER_CANCEL_SECONDS
    update_schedule(connection, schedule_id, schedules.c.current_job == job_id, **values)
