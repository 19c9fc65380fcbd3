"""Keeps an attempt from writing results once its job has been taken from it.

An attempt may write only while its database row exists. It stages its files under names that hold
its id, and renames them inside the transaction that ends the job. Whoever takes the job away
deletes both the row and the staged files, so a frozen worker that wakes has nothing to rename.
"""

from contextlib import suppress

import sqlalchemy as sa

from imgmean.core.errors import ImgmeanError
from imgmean.storage.atomic import discard_staged
from imgmean.storage.roots import Roots
from imgmean_workers.db.rows import JobRow
from imgmean_workers.db.state_folder import StateFolder
from imgmean_workers.db.tables import attempts, jobs
from imgmean_workers.jobs.models import UNFINISHED, request_of

is_unfinished = jobs.c.status.in_(UNFINISHED)

# Every job runs these several times, and SQLAlchemy takes longer to build one than to run it.
_LOCK = (
    jobs.update().where(jobs.c.id == sa.bindparam("job"), is_unfinished).values(done=jobs.c.done)
)
_ATTEMPT = sa.select(attempts.c.id).where(attempts.c.id == sa.bindparam("attempt"))


class AttemptRevokedError(Exception):
    """The job has ended, or recovery has taken it from this attempt."""


def lock_job(connection: sa.Connection, job_id: str, attempt_id: str | None = None) -> bool:
    """Locks the job until the commit. Returns False if it has ended, or the attempt is revoked."""
    if not connection.execute(_LOCK, {"job": job_id}).rowcount:
        return False
    # Only a second statement sees what was committed while the first one waited for the lock.
    return not attempt_id or connection.scalar(_ATTEMPT, {"attempt": attempt_id}) is not None


def discard_staged_files(state: StateFolder, roots: Roots, job: JobRow, attempt_id: str) -> None:
    """Deletes the files that the attempt has not yet renamed. The job must be locked."""
    discard_staged(state.results, attempt_id)
    with suppress(ImgmeanError):
        if output := request_of(job).output:
            roots = roots.starting_at(job.base)
            discard_staged(roots.resolve(output).parent, attempt_id, roots)
