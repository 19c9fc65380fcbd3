"""A node is one process of the service: an API server, a worker, or both."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from imgmean.storage.roots import Roots
from imgmean_workers.db.database import Database
from imgmean_workers.db.queue import JobQueue, QueueName
from imgmean_workers.db.state_folder import StateFolder
from imgmean_workers.jobs.store import JobStore
from imgmean_workers.jobs.worker_registry import WorkerRegistry


class Node:
    """Holds the process's access to the state folder, the database and the queue."""

    def __init__(self, state: StateFolder, folders: list[Path], url: sa.URL | None) -> None:
        self.id = secrets.token_hex(6)
        self.state = state
        self.roots = Roots(tuple(folders), private=state.path, base=folders[0])
        self.database = Database(state, url)
        self.queue = JobQueue(self.database, self.id)
        self.jobs = JobStore(self.database, self.queue)
        self.workers = WorkerRegistry(self.database)
        self.endings = Endings()

    def on_notification(self, payload: str) -> None:
        """The payload names a queue that has a new entry, or a job that has ended."""
        if payload in set(QueueName):
            self.queue.wake(QueueName(payload))
        else:
            self.endings.announce(payload)

    def close(self) -> None:
        self.queue.close()
        self.database.close()


class Endings:
    """Wakes the callers in this process that are waiting for a job to end."""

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
