"""What every process of the service has: the state, the stores and the queue."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from imgmean.storage.roots import Roots
from imgmean_workers.database import Database
from imgmean_workers.job_store import JobStore
from imgmean_workers.queue import Lane, TurnQueue
from imgmean_workers.roster import Roster
from imgmean_workers.state import StateFolder


class Node:
    def __init__(self, state: StateFolder, folders: list[Path], url: sa.URL | None) -> None:
        self.id = secrets.token_hex(6)
        self.state = state
        self.roots = Roots(tuple(folders), private=state.path, base=folders[0])
        self.database = Database(state, url)
        self.queue = TurnQueue(self.database, self.id)
        self.jobs = JobStore(self.database, self.queue)
        self.roster = Roster(self.database)
        self.endings = Endings()

    def hear(self, news: str) -> None:
        """A lane in which a turn waits, or the id of a job that has ended."""
        if news in set(Lane):
            self.queue.wake(Lane(news))
        else:
            self.endings.announce(news)

    def close(self) -> None:
        self.queue.close()
        self.database.close()


class Endings:
    """Who in this process waits for which job to end."""

    def __init__(self) -> None:
        self._listeners: dict[Callable[[], object], str] = {}
        self._lock = threading.Lock()

    @contextmanager
    def listening(self, job_id: str, on_end: Callable[[], object]) -> Iterator[None]:
        """Calls `on_end`, from any thread, if the job ends during the block."""
        with self._lock:
            self._listeners[on_end] = job_id
        try:
            yield
        finally:
            with self._lock:
                del self._listeners[on_end]

    def awaited(self) -> set[str]:
        with self._lock:
            return set(self._listeners.values())

    def announce(self, job_id: str) -> None:
        with self._lock:
            for on_end, awaited in self._listeners.items():
                if awaited == job_id:
                    on_end()
