"""The attempts that are under way, and the changes of phase that they store.

    planning ──start_scanning──▶ scanning ──stop_scanning, or the last attempt stays──▶ merging
                                    ▲                                                      │
                                    └─────────start_scanning, if much is missing───────────┘

A small job ends in `planning`, and a long one in `merging`.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import sqlalchemy as sa

from imgmean_workers.db.database import Database
from imgmean_workers.db.rows import JobRow
from imgmean_workers.db.tables import attempts, jobs
from imgmean_workers.jobs.fencing import AttemptRevokedError, lock_job

_ANOTHER = (
    sa.select(attempts.c.id)
    .where(attempts.c.job == sa.bindparam("job"), attempts.c.id != sa.bindparam("id"))
    .limit(1)
)


@dataclass(frozen=True)
class AttemptRow:
    """One attempt's row, through which the attempt makes all its changes to an unfinished job.

    A method that takes a connection needs one from `transaction`, unless it says otherwise.
    """

    database: Database
    id: str
    job_id: str
    worker_id: str

    def begin(self) -> tuple[JobRow, bool]:
        """Stores this attempt. Returns the job, and whether this is the job's only attempt."""
        with self.database.transaction() as connection:
            if not lock_job(connection, self.job_id):
                raise AttemptRevokedError
            row = {"id": self.id, "job": self.job_id, "worker": self.worker_id}
            connection.execute(self.database.insert(attempts).values(row).on_conflict_do_nothing())
            is_alone = not self._has_others(connection)
            update = self._job_update(
                # A postponed job stays queued until an attempt finds that its dataset is ready.
                status=sa.case((jobs.c.waiting.is_(None), "running"), else_="queued"),
                started_at=sa.func.coalesce(jobs.c.started_at, time.time()),
                attempts_since_progress=jobs.c.attempts_since_progress + int(is_alone),
            )
            return JobRow(**connection.execute(update.returning(jobs)).one()._mapping), is_alone

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Locks the job for this attempt, or raises AttemptRevokedError."""
        with self.database.transaction() as connection:
            if not lock_job(connection, self.job_id, self.id):
                raise AttemptRevokedError
            yield connection

    def exists(self) -> bool:
        return bool(self.database.rows(attempts.select().where(attempts.c.id == self.id)))

    def report_listing(self, files: int) -> None:
        """Stores how many files have been listed, unless the job already counts records."""
        with self.transaction() as connection:
            connection.execute(self._job_update(done=files).where(jobs.c.total.is_(None)))

    def report_progress(self, done: int, total: int | None) -> None:
        """Stores how many records are done, unless the stored count is already higher."""
        with self.transaction() as connection:  # This raises if the attempt has been revoked.
            if total:
                is_higher = jobs.c.total.is_(None) | (jobs.c.done < done)
                highest = sa.case((is_higher, done), else_=jobs.c.done)
                connection.execute(self._job_update(done=highest, total=total))

    def add_progress(self, connection: sa.Connection, records: int, total: int) -> None:
        """Adds to the count of records done. Several attempts may add to it at once."""
        if records:
            connection.execute(
                self._job_update(done=jobs.c.done + records, total=total, attempts_since_progress=0)
            )

    def start_scanning(
        self, connection: sa.Connection, fingerprint: str, done: int, total: int | None
    ) -> None:
        """Ends this attempt, and lets later ones claim the shards of the plan that it stored."""
        self.delete(connection)
        is_new_version = sa.case((jobs.c.fingerprint == fingerprint, 0), else_=1)
        update = self._job_update(
            phase="scanning",
            fingerprint=fingerprint,
            versions_planned=jobs.c.versions_planned + is_new_version,
            next_shard=0,
            attempts_since_progress=0,
            done=done,
            total=total,
        )
        connection.execute(update)

    def claim(self, connection: sa.Connection, lowest: int, count: int) -> range | None:
        """Reserves `count` shards, from `lowest` or later. The range may pass the plan's end.

        Returns None if the job is no longer scanning.
        """
        first = sa.case((jobs.c.next_shard < lowest, lowest), else_=jobs.c.next_shard)
        update = self._job_update(next_shard=first + count).where(jobs.c.phase == "scanning")
        stop = connection.scalar(update.returning(jobs.c.next_shard))
        return None if stop is None else range(stop - count, stop)

    def stop_scanning(self) -> None:
        """Moves the job on to merging, so that no attempt claims more shards."""
        with self.transaction() as connection:
            connection.execute(self._job_update(phase="merging"))

    def leave_unless_last(self) -> JobRow | None:
        """Ends this attempt if the job has others. The last one stays, and is given the job.

        If the job was scanning, it is now merging.
        """
        with self.transaction() as connection:
            if self._has_others(connection):
                self.delete(connection)
                return None
            phase = sa.case((jobs.c.phase == "scanning", "merging"), else_=jobs.c.phase)
            return JobRow(
                **connection.execute(self._job_update(phase=phase).returning(jobs)).one()._mapping
            )

    def release(self, connection: sa.Connection, has_crashed: bool = False) -> bool:
        """Ends this attempt, in any transaction. Returns False if it had already ended.

        If the job has no other attempt, its status becomes `queued`. Its phase stays.
        """
        if not lock_job(connection, self.job_id, self.id):
            return False
        self.delete(connection)
        if not self._has_others(connection):
            count = jobs.c.attempts_since_progress if has_crashed else 0
            connection.execute(self._job_update(status="queued", attempts_since_progress=count))
        return True

    def delete(self, connection: sa.Connection) -> None:
        connection.execute(attempts.delete().where(attempts.c.id == self.id))

    def _has_others(self, connection: sa.Connection) -> bool:
        return connection.scalar(_ANOTHER, {"job": self.job_id, "id": self.id}) is not None

    def _job_update(self, **values: object) -> sa.Update:
        return jobs.update().where(jobs.c.id == self.job_id).values(values)


def attempts_under_way(database: Database) -> list[AttemptRow]:
    return [AttemptRow(database, *row) for row in database.rows(attempts.select())]


def attempt_ids_of(connection: sa.Connection, job_id: str) -> list[str]:
    return list(connection.scalars(sa.select(attempts.c.id).where(attempts.c.job == job_id)))
