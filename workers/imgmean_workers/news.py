"""On PostgreSQL, processes tell each other of new turns and ended jobs, and so need seldom poll.

News may be lost, as when the database restarts. The polls then find the same a little later.
"""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from imgmean_workers.routines import Routine

_CHANNEL = "imgmean"
_LISTEN_SECONDS = 0.5  # between looks at whether it has been closed


def tell(connection: sa.Connection, news: str) -> None:
    """It goes out when the transaction commits."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_notify(_CHANNEL, news)))


class Listener:
    """Calls `hear` with each batch of news, from a thread and a connection of its own."""

    def __init__(self, engine: sa.Engine, hear: Callable[[str], None]) -> None:
        self._engine, self._hear = engine, hear
        self._connection: sa.Connection | None = None
        self._routine = Routine(self._listen, 0)

    def close(self) -> None:
        self._routine.close()
        self._hang_up()

    def _listen(self) -> None:
        try:
            if not self._connection:
                self._connection = self._engine.connect()
                self._connection.exec_driver_sql(f"LISTEN {_CHANNEL}")
                self._connection.commit()
            driver: Any = self._connection.connection.driver_connection
            for news in driver.notifies(timeout=_LISTEN_SECONDS):
                self._hear(news.payload)
        except self._engine.dialect.loaded_dbapi.OperationalError:
            self._hang_up()
        except BaseException:
            self._hang_up()
            raise

    def _hang_up(self) -> None:
        if self._connection:
            self._connection.invalidate()  # it still listens, so the pool must not lend it again
            self._connection.close()
            self._connection = None
