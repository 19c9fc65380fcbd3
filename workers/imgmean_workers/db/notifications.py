"""On PostgreSQL, processes notify each other of queue entries and ended jobs, and seldom poll.

A notification may be lost, as when the database restarts. A poll then finds the change later.
"""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from imgmean_workers.routines import Routine

_CHANNEL = "imgmean"
_LISTEN_SECONDS = 0.5  # The listener checks this often whether it has been closed.


def notify(connection: sa.Connection, payload: str) -> None:
    """Sends the notification when the transaction commits. On SQLite it does nothing."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_notify(_CHANNEL, payload)))


class Listener:
    """Calls `receive` with each notification's payload. It has its own thread and connection."""

    def __init__(self, engine: sa.Engine, receive: Callable[[str], None]) -> None:
        self._engine, self._receive = engine, receive
        self._connection: sa.Connection | None = None
        self._routine = Routine(self._listen, 0)

    def close(self) -> None:
        self._routine.close()
        self._disconnect()

    def _listen(self) -> None:
        try:
            if not self._connection:
                self._connection = self._engine.connect()
                self._connection.exec_driver_sql(f"LISTEN {_CHANNEL}")
                self._connection.commit()
            driver: Any = self._connection.connection.driver_connection
            for notification in driver.notifies(timeout=_LISTEN_SECONDS):
                self._receive(notification.payload)
        except self._engine.dialect.loaded_dbapi.OperationalError:
            self._disconnect()
        except BaseException:
            self._disconnect()
            raise

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.invalidate()  # It is still listening, so the pool must not reuse it.
            self._connection.close()
            self._connection = None
