"""The record of all jobs.

DBOS delivers jobs to the worker, but this table says what became of them: DBOS's own rows have
no stable order (whole seconds, on older SQLite) and a format that is not ours to keep.
"""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from imgmean.report import Report
from imgmean_workers.jobs import (
    UNFINISHED,
    Failure,
    Job,
    JobNotFoundError,
    JobPage,
    JobRequest,
    Progress,
    StateError,
    Status,
)

FORMAT_VERSION = 1

_schema = sa.MetaData()
_format = sa.Table("imgmean_format", _schema, sa.Column("version", sa.Integer, nullable=False))
_jobs = sa.Table(
    "imgmean_jobs",
    _schema,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("idempotency_key", sa.Text, unique=True),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("request", sa.JSON, nullable=False),
    # Where relative paths start. Stored, since a restart may come with other roots.
    sa.Column("base", sa.LargeBinary, nullable=False),
    sa.Column("starts", sa.Integer, nullable=False, default=0),
    sa.Column("done", sa.BigInteger, nullable=False, default=0),
    sa.Column("total", sa.BigInteger),
    sa.Column("result", sa.JSON),
    sa.Column("error", sa.JSON),
    sa.Column("created_at", sa.Float, nullable=False),
    sa.Column("started_at", sa.Float),
    sa.Column("finished_at", sa.Float),
    sqlite_autoincrement=True,  # a cursor's number is never given out again
)
_JOB, _REPORT = TypeAdapter(Job), TypeAdapter(Report)


class JobStore:
    def __init__(self, database: Path) -> None:
        self.url = sa.URL.create("sqlite", database=str(database))
        self._engine = sa.create_engine(self.url, connect_args={"timeout": 30})
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                _schema.create_all(connection)
                if not (version := connection.scalar(sa.select(_format))):
                    connection.execute(_format.insert().values(version=FORMAT_VERSION))
        except sa.exc.DatabaseError as error:
            raise StateError(f"{database}: cannot open this: {error.orig}.") from error
        if version and version > FORMAT_VERSION:
            raise StateError(f"{database}: a later imgmean wrote this.\nUpgrade to open it.")

    def add(self, request: JobRequest, base: bytes, idempotency_key: str | None) -> Job:
        """The new job, or the one that took this key first."""
        insert = _jobs.insert().values(
            id=uuid.uuid4().hex,
            idempotency_key=idempotency_key,
            status="queued",
            request=asdict(request),
            base=base,
            created_at=time.time(),
        )
        try:
            with self._engine.begin() as connection:
                return _job(connection.execute(insert.returning(_jobs)).one())
        except sa.exc.IntegrityError:
            if idempotency_key and (earlier := self.with_key(idempotency_key)):
                return earlier
            raise

    def get(self, job_id: str) -> Job:
        for row in self._select(_jobs.c.id == job_id):
            return _job(row)
        raise JobNotFoundError(f"There is no job {job_id!r}.")

    def with_key(self, idempotency_key: str) -> Job | None:
        return next(map(_job, self._select(_jobs.c.idempotency_key == idempotency_key)), None)

    def page(self, status: Status | None, limit: int, cursor: str | None) -> JobPage:
        conditions = [_jobs.c.status == status] if status else []
        conditions += [_jobs.c.number < int(cursor)] if cursor else []
        rows = self._select(*conditions, limit=limit + 1)
        next_cursor = str(rows[limit - 1].number) if rows[limit:] else None
        return JobPage(list(map(_job, rows[:limit])), next_cursor)

    def unfinished(self) -> list[str]:
        """Their ids, oldest first."""
        return [row.id for row in reversed(self._select(_jobs.c.status.in_(UNFINISHED)))]

    def start(self, job_id: str) -> tuple[JobRequest, bytes, int] | None:
        """Its request, base folder and number of starts so far; None if it has ended."""
        starts = _jobs.c.starts + 1
        row = self._update(job_id, status="running", started_at=time.time(), starts=starts, done=0)
        return (_job(row).request, row.base, row.starts) if row else None

    def hand_back(self, job_id: str) -> None:
        """Queues it again, as if it had never started."""
        self._update(job_id, status="queued", started_at=None, starts=0, done=0)

    def set_progress(self, job_id: str, done: int, total: int | None) -> bool:
        """Whether it is still wanted."""
        return bool(self._update(job_id, done=done, total=total))

    def cancel(self, job_id: str) -> None:
        self._update(job_id, status="cancelled", finished_at=time.time())

    def fail(self, job_id: str, failure: Failure) -> None:
        self._update(job_id, status="failed", error=asdict(failure), finished_at=time.time())

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def succeed(self, transaction: sa.Connection, job_id: str, report: Report) -> bool:
        """Whether it was still wanted. From here to the commit, no cancel can come between."""
        records = report.count + report.skipped
        update = _update_unfinished(job_id).values(
            status="succeeded",
            result=_REPORT.dump_python(report, mode="json"),
            done=records,
            total=records,
            finished_at=time.time(),
        )
        return bool(transaction.execute(update).rowcount)

    def delete(self, job_id: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(_jobs.delete().where(_jobs.c.id == job_id))

    def close(self) -> None:
        self._engine.dispose()

    def _select(self, *conditions: sa.ColumnElement[bool], limit: int | None = None) -> list[Any]:
        query = _jobs.select().where(*conditions).order_by(_jobs.c.number.desc()).limit(limit)
        with self._engine.connect() as connection:
            return list(connection.execute(query))

    def _update(self, job_id: str, **values: object) -> Any:
        update = _update_unfinished(job_id).values(**values).returning(_jobs)
        with self._engine.begin() as connection:
            return connection.execute(update).one_or_none()


def _update_unfinished(job_id: str) -> sa.Update:
    """A job that has ended never changes again."""
    return _jobs.update().where(_jobs.c.id == job_id, _jobs.c.status.in_(UNFINISHED))


def _job(row: Any) -> Job:
    return _JOB.validate_python({**row._mapping, "progress": Progress(row.done, row.total)})
