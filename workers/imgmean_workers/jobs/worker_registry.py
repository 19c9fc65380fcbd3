"""The registry of live workers. Each worker stores a heartbeat every few seconds."""

import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
import sqlalchemy as sa
from pydantic import TypeAdapter

from imgmean.version import __version__
from imgmean_workers.db.database import Database
from imgmean_workers.db.rows import JobRow, WorkerDetails, WorkerRow
from imgmean_workers.db.tables import workers
from imgmean_workers.jobs.attempts import attempts_under_way
from imgmean_workers.jobs.models import LiveWorker, request_of

HEARTBEAT_SECONDS, DEAD_AFTER_SECONDS = 2, 15

_NO_WORKER = "No worker is alive.\nStart one: imgmean worker"
_NO_GPU = "No live worker has a GPU.\nStart one: imgmean worker --device cuda"
_BUSY = (
    "The job waits for a worker.\nOf the long jobs, the one with the least work left goes first."
)
_WORKER = TypeAdapter(LiveWorker)


class WorkerRegistry:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record_heartbeat(self, worker_id: str, about: WorkerDetails) -> None:
        """Registers the worker too, if it is new or has been removed as dead."""
        seen = {"seen_at": self._database.clock()}
        insert = self._database.insert(workers).values(id=worker_id, about=about, **seen)
        with self._database.transaction() as connection:
            connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=seen))

    def remove(self, worker_id: str) -> None:
        self._database.rows(
            workers.delete().where(workers.c.id == worker_id).returning(workers.c.id)
        )

    def remove_dead(self) -> None:
        self._database.rows(workers.delete().where(~self._is_recent()).returning(workers.c.id))

    def alive(self) -> list[WorkerRow]:
        query = workers.select().where(self._is_recent()).order_by(workers.c.id)
        rows = self._database.rows_as(WorkerRow, query)
        return [row for row in rows if not _has_exited(row.about)]

    def count_with(self, device: str) -> int:
        """Counts the live workers that can use this device."""
        return sum(device in row.about["devices"] for row in self.alive())

    def listed(self) -> list[LiveWorker]:
        attempts = attempts_under_way(self._database)
        return [
            _WORKER.validate_python(
                {"id": row.id, "seen_at": row.seen_at, **row.about}
                | {"jobs": sorted({each.job_id for each in attempts if each.worker_id == row.id})}
            )
            for row in self.alive()
        ]

    def explaining_waits(self) -> Callable[[JobRow], str | None]:
        """Returns a function that says why a job is waiting. Its calls reuse the same queries."""
        count_with = cache(self.count_with)
        attempted = cache(lambda: {each.job_id for each in attempts_under_way(self._database)})

        def why_waiting(job: JobRow) -> str | None:
            if not count_with(device := "cuda" if request_of(job).needs_gpu else "cpu"):
                return _NO_GPU if device == "cuda" else _NO_WORKER
            if job.waiting:
                return job.waiting
            return _BUSY if job.phase != "planning" and job.id not in attempted() else None

        return why_waiting

    def _is_recent(self) -> sa.ColumnElement[bool]:
        return workers.c.seen_at > self._database.clock() - DEAD_AFTER_SECONDS


def describe_this_process(devices: list[str], cores: int) -> WorkerDetails:
    return {
        "host": socket.gethostname(),
        "pid": os.getpid(),
        "pid_space": _pid_space(),
        "devices": devices,
        "cores": cores,
        "started_at": time.time(),
        "version": __version__,
    }


def _has_exited(about: WorkerDetails) -> bool:
    """Detects a dead worker on this machine at once, without waiting for missed heartbeats."""
    if not about["pid_space"] or about["pid_space"] != _pid_space() or about["pid"] == os.getpid():
        return False
    try:
        return bool(psutil.Process(about["pid"]).status() == psutil.STATUS_ZOMBIE)
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


@cache
def _pid_space() -> str | None:
    """Identifies the scope in which process ids are unique. Each container has its own."""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()} {boot} {os.readlink('/proc/self/ns/pid')}"
    return None
