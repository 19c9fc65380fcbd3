"""The connection to SQLite, for one machine, or to PostgreSQL, for many."""

import sqlite3
import time
from contextlib import AbstractContextManager
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json
from sqlalchemy.dialects import postgresql, sqlite

from imgmean_workers.errors import StateError
from imgmean_workers.migrations import migrate
from imgmean_workers.state import StateFolder
from imgmean_workers.tables import formats

# It is down, out of reach or overloaded, and may well be back soon.
UNAVAILABLE = (sa.exc.OperationalError, sa.exc.InternalError, sa.exc.TimeoutError)

# So that a dead peer or a cut cable is noticed in seconds.
_POSTGRES_DEFAULTS = {
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "10000",
    "application_name": "imgmean",
}


class Database:
    def __init__(self, state: StateFolder, url: sa.URL | None) -> None:
        self.is_sqlite = url is None
        self.engine = _postgres(url) if url else _sqlite(state)
        name = f"{url.host or 'localhost'}/{url.database}" if url else str(state.database)
        try:
            if self.is_sqlite:
                with state.setting_up(), self.engine.connect() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")  # it waits for no one
            with self.transaction() as connection:
                migrate(connection, name)
                if url:
                    _check_state(connection, state)
        except sa.exc.DBAPIError as error:
            raise StateError(f"{name}: cannot open this database: {cause_of(error)}.") from None

    def transaction(self) -> AbstractContextManager[sa.Connection]:
        """It holds locks from its first write: in SQLite, on the whole database."""
        return self.engine.begin()

    def rows(self, statement: sa.Executable) -> list[Any]:
        """Of a query, or of a write that returns some."""
        with self.transaction() as connection:
            return list(connection.execute(statement))

    def row_with_id(self, table: sa.Table, id: str) -> Any:
        """Or None. PostgreSQL would refuse even to look for some texts."""
        rows = self.rows(table.select().where(table.c.id == id)) if id.isprintable() else []
        return rows[0] if rows else None

    def insert(self, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
        """One that can be told what to do on a conflict."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def clock(self) -> sa.ColumnElement[float]:
        """The time by one clock for all machines."""
        if self.is_sqlite:
            return sa.literal(time.time())
        return sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Float)

    def page(
        self, table: sa.Table, conditions: list[Any], limit: int, cursor: str | None
    ) -> tuple[list[Any], str | None]:
        """ArrayBatch, newest first, and the cursor of those after them."""
        older = [table.c.number < int(cursor)] if cursor else []
        query = table.select().where(*conditions, *older).order_by(table.c.number.desc())
        rows = self.rows(query.limit(limit + 1))
        return rows[:limit], str(rows[limit - 1].number) if rows[limit:] else None

    def close(self) -> None:
        self.engine.dispose()


def postgres_url(text: str) -> sa.URL:
    """Raises ValueError, whose message holds no part of `text`."""
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if not url or url.get_backend_name() not in ("postgres", "postgresql") or not url.database:
        raise ValueError("it must be like postgresql://USER:PASSWORD@HOST:5432/DATABASE")
    if "@" in f"{url.host}{url.database}":  # the rest of the password would pass for the host
        raise ValueError("write an @ in its password as %40")
    return url.set(drivername="postgresql+psycopg", query=_POSTGRES_DEFAULTS | dict(url.query))


def cause_of(error: Exception) -> str:
    """The driver's own words, without the statement and its parameters."""
    return " ".join(str(getattr(error, "orig", error)).strip().partition("\n")[0].split())


def is_disk_full(error: Exception) -> bool:
    return getattr(getattr(error, "orig", None), "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL


def _sqlite(state: StateFolder) -> sa.Engine:
    state.database.touch(mode=0o600)
    url = sa.URL.create("sqlite", database=str(state.database))
    settings = {"timeout": 30, "isolation_level": "IMMEDIATE"}
    return sa.create_engine(
        url, connect_args=settings, pool_size=10, max_overflow=-1, json_deserializer=from_json
    )


def _postgres(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(
        url,
        pool_pre_ping=True,
        pool_size=4,
        max_overflow=8,
        pool_timeout=10,
        json_deserializer=from_json,
    )

    @sa.event.listens_for(engine, "connect")
    def free_a_frozen_clients_locks(connection: Any, record: object) -> None:
        connection.execute("SET idle_in_transaction_session_timeout = '10s'")
        connection.commit()

    return engine


def _check_state(connection: sa.Connection, state: StateFolder) -> None:
    """A worker with a state folder of its own would put results where nobody finds them."""
    connection.execute(
        formats.update().where(formats.c.state_id.is_(None)).values(state_id=state.secret("id"))
    )
    if (wanted := connection.scalar(sa.select(formats.c.state_id))) != state.secret("id"):
        raise StateError(
            f"{state.path}: this is not the state folder that goes with the database.\n"
            f"Give every process the same --state, on shared storage: its file id says {wanted}."
        )
