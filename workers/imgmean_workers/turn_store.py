"""Which turns are under way, and how those of one job share its shards."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from imgmean_workers.database import Database
from imgmean_workers.job_store import lock
from imgmean_workers.tables import jobs, turns


class NotWantedError(Exception):
    """The job has ended, or this turn has been given up for dead."""


@dataclass(frozen=True)
class TurnRow:
    """A method that takes a connection wants one from `holding`."""

    database: Database
    id: str
    job_id: str
    worker: str

    def begin(self) -> tuple[Any, bool]:
        """The job's row, and whether no other turn is at work on it."""
        with self.database.transaction() as connection:
            if not lock(connection, self.job_id):
                raise NotWantedError
            row = {"id": self.id, "job": self.job_id, "worker": self.worker}
            connection.execute(self.database.insert(turns).values(row).on_conflict_do_nothing())
            is_alone = not self._has_company(connection)
            update = self._updating(
                # A look at whether a postponed job may go on does not yet make it a running one.
                status=sa.case((jobs.c.waiting.is_(None), "running"), else_="queued"),
                started_at=sa.func.coalesce(jobs.c.started_at, time.time()),
                starts=jobs.c.starts + int(is_alone),
            )
            return connection.execute(update.returning(jobs)).one(), is_alone

    def report(self, done: int = 0, total: int | None = None) -> None:
        """Progress never goes back."""
        with self.holding() as connection:
            done_so_far = sa.case((jobs.c.done < done, done), else_=jobs.c.done)
            self._update(connection, done=done_so_far, total=total or jobs.c.total)

    def claim(
        self, connection: sa.Connection, at_least: int, count: int, records: int, total: int
    ) -> range | None:
        """Shards that no other turn has, though maybe past the last. None after an error.

        It adds `records` to the job's progress.
        """
        first = sa.case((jobs.c.next_shard < at_least, at_least), else_=jobs.c.next_shard)
        progress = {"done": jobs.c.done + records, "total": total, "starts": 0} if records else {}
        update = self._updating(next_shard=first + count, **progress)
        stop = connection.scalar(update.returning(jobs.c.next_shard))
        return None if stop is None else range(stop - count, stop)

    def stop_claims(self) -> None:
        with self.holding() as connection:
            self._update(connection, next_shard=None)

    def leave_unless_last(self) -> bool:
        """Whether it has left. The last turn stays, to finish the job."""
        with self.holding() as connection:
            if has_company := self._has_company(connection):
                self.delete(connection)
            return has_company

    def share_out(
        self, connection: sa.Connection, job: Any, fingerprint: str, done: int, total: int | None
    ) -> None:
        """Ends this turn, and lets the next ones claim the shards."""
        self.delete(connection)
        fingerprints = job.fingerprints + (fingerprint != job.fingerprint)
        counts = {"fingerprints": fingerprints, "next_shard": 0, "starts": 0, "done": done}
        self._update(connection, fingerprint=fingerprint, total=total, **counts)

    def leave(self, connection: sa.Connection, is_orderly: bool) -> bool:
        """Whether it was still under way. With no other turn at work, the job is queued again."""
        if not lock(connection, self.job_id, self.id):
            return False
        self.delete(connection)
        if not self._has_company(connection):
            self._update(connection, status="queued", starts=0 if is_orderly else jobs.c.starts)
        return True

    def is_wanted(self) -> bool:
        return bool(self.database.rows(turns.select().where(turns.c.id == self.id)))

    @contextmanager
    def holding(self) -> Iterator[sa.Connection]:
        """A transaction in which the job is this turn's. Raises NotWantedError if it is not."""
        with self.database.transaction() as connection:
            if not lock(connection, self.job_id, self.id):
                raise NotWantedError
            yield connection

    def _has_company(self, connection: sa.Connection) -> bool:
        others = sa.select(turns.c.id).where(turns.c.job == self.job_id, turns.c.id != self.id)
        return connection.scalar(others.limit(1)) is not None

    def delete(self, connection: sa.Connection) -> None:
        connection.execute(turns.delete().where(turns.c.id == self.id))

    def _update(self, connection: sa.Connection, **values: object) -> None:
        connection.execute(self._updating(**values))

    def _updating(self, **values: object) -> sa.Update:
        return jobs.update().where(jobs.c.id == self.job_id).values(values)


def turns_under_way(database: Database) -> list[TurnRow]:
    return [TurnRow(database, *row) for row in database.rows(turns.select())]


def turns_of(connection: sa.Connection, job_id: str) -> list[str]:
    return list(connection.scalars(sa.select(turns.c.id).where(turns.c.job == job_id)))
