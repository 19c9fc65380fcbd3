"""The connection to SQLite, for one machine, or to PostgreSQL, for many."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic_core import from_json
from sqlalchemy.dialects import postgresql, sqlite

from imgmean_workers.db.migrations import migrate
from imgmean_workers.db.state_folder import StateFolder
from imgmean_workers.db.tables import formats
from imgmean_workers.errors import StateError, cause_of

# With these settings, a dead server or a broken network is noticed within seconds.
_POSTGRES_DEFAULTS = {
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "10000",
    "application_name": "imgmean",
}

R = TypeVar("R")


class Database:
    def __init__(self, state: StateFolder, url: sa.URL | None) -> None:
        self.is_sqlite = url is None
        self.engine = _postgres(url) if url else _sqlite(state)
        name = f"{url.host or 'localhost'}/{url.database}" if url else str(state.database)
        try:
            if self.is_sqlite:
                # This statement fails instead of waiting for SQLite's lock, so it needs our own.
                with state.setting_up(), self.engine.connect() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            with self.transaction() as connection:
                migrate(connection, name)
                if url:
                    _check_state_folder(connection, state)
        except sa.exc.DBAPIError as error:
            raise StateError(
                f"{name}: this database cannot be opened: {cause_of(error)}."
            ) from None

    def transaction(self) -> AbstractContextManager[sa.Connection]:
        """A transaction holds locks from its first write. SQLite locks the whole database."""
        return self.engine.begin()

    def rows(self, statement: sa.Executable) -> list[sa.Row[*tuple[Any, ...]]]:
        """Runs a query, or a write with RETURNING, in a transaction of its own."""
        with self.transaction() as connection:
            return list(connection.execute(statement))

    def rows_as(self, kind: Callable[..., R], statement: sa.Executable) -> list[R]:
        """Runs a query whose columns are named as the fields of `kind`."""
        return [kind(**row._mapping) for row in self.rows(statement)]

    def row_with_id(self, kind: Callable[..., R], table: sa.Table, id: str) -> R | None:
        if not id.isprintable():  # PostgreSQL refuses to search for a text with a NUL in it.
            return None
        with self.transaction() as connection:
            row = connection.execute(_by_id(table), {"id": id}).first()
        return kind(**row._mapping) if row else None

    def insert(self, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
        """Starts an INSERT that supports ON CONFLICT."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def clock(self) -> sa.ColumnElement[float]:
        """Gives the current time in SQL, by a clock that is the same for all machines."""
        if self.is_sqlite:
            return sa.literal(time.time())
        return sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Float)

    def page(
        self,
        kind: Callable[..., R],
        table: sa.Table,
        conditions: list[sa.ColumnElement[bool]],
        limit: int,
        cursor: str | None,
    ) -> tuple[list[R], str | None]:
        """Returns a page of rows, newest first, and the cursor of the next page."""
        older = [table.c.number < int(cursor)] if cursor else []
        query = table.select().where(*conditions, *older).order_by(table.c.number.desc())
        rows = self.rows(query.limit(limit + 1))
        next_cursor = str(rows[limit - 1].number) if rows[limit:] else None
        return [kind(**row._mapping) for row in rows[:limit]], next_cursor

    def close(self) -> None:
        self.engine.dispose()


def postgres_url(text: str) -> sa.URL:
    """Parses the URL, or raises a ValueError that quotes none of it, since it holds a password."""
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if not url or url.get_backend_name() not in ("postgres", "postgresql") or not url.database:
        raise ValueError("the URL must be like postgresql://USER:PASSWORD@HOST:5432/DATABASE")
    if "@" in f"{url.host}{url.database}":  # The rest of the password would be taken for the host.
        raise ValueError("an @ in the password must be written as %40")
    return url.set(drivername="postgresql+psycopg", query=_POSTGRES_DEFAULTS | dict(url.query))


@cache  # SQLAlchemy takes longer to build this query than to run it.
def _by_id(table: sa.Table) -> sa.Executable:
    return table.select().where(table.c.id == sa.bindparam("id"))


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


def _check_state_folder(connection: sa.Connection, state: StateFolder) -> None:
    """Refuses any state folder but the database's own, since results there would not be found."""
    connection.execute(
        formats.update().where(formats.c.state_id.is_(None)).values(state_id=state.secret("id"))
    )
    if (wanted := connection.scalar(sa.select(formats.c.state_id))) != state.secret("id"):
        raise StateError(
            f"{state.path}: this is not the state folder that goes with the database.\n"
            "Give every process the same --state, on shared storage: "
            f"the right folder's id file holds {wanted}."
        )
