"""Which workers are alive. Each says so every few seconds."""

import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil
from pydantic import TypeAdapter

from imgmean.version import __version__
from imgmean_workers.database import Database
from imgmean_workers.job_store import request_of
from imgmean_workers.jobs import LiveWorker
from imgmean_workers.tables import workers
from imgmean_workers.turn_store import turns_under_way

HEARTBEAT_SECONDS, DEAD_AFTER_SECONDS = 2, 15

_NO_WORKER = "No worker is alive.\nStart one: imgmean worker"
_NO_GPU = "No live worker has a GPU.\nStart one: imgmean worker --device cuda"
_BUSY = "It waits for a worker.\nOf the long jobs, the one with the least work left goes first."
_WORKER = TypeAdapter(LiveWorker)


class Roster:
    def __init__(self, database: Database) -> None:
        self._database = database

    def beat(self, worker_id: str, about: dict[str, Any]) -> None:
        """It also enrols again a worker that was given up for dead."""
        seen = {"seen_at": self._database.clock()}
        insert = self._database.insert(workers).values(id=worker_id, about=about, **seen)
        with self._database.transaction() as connection:
            connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=seen))

    def remove(self, worker_id: str) -> None:
        self._database.rows(
            workers.delete().where(workers.c.id == worker_id).returning(workers.c.id)
        )

    def remove_silent(self) -> None:
        self._database.rows(workers.delete().where(~self._is_recent()).returning(workers.c.id))

    def alive(self) -> list[Any]:
        rows = self._database.rows(workers.select().where(self._is_recent()).order_by(workers.c.id))
        return [row for row in rows if not _has_exited(row.about)]

    def able_to(self, device: str) -> int:
        """How many live workers can use it."""
        return sum(device in row.about["devices"] for row in self.alive())

    def listed(self) -> list[LiveWorker]:
        turns = turns_under_way(self._database)
        return [
            _WORKER.validate_python(
                {"id": row.id, "seen_at": row.seen_at, **row.about}
                | {"jobs": sorted({turn.job_id for turn in turns if turn.worker == row.id})}
            )
            for row in self.alive()
        ]

    def explaining_waits(self) -> Callable[[Any], str | None]:
        """What says why an unfinished job's row is not being worked on. It asks only once."""
        able_to = cache(self.able_to)
        in_hand = cache(lambda: {turn.job_id for turn in turns_under_way(self._database)})

        def why_waiting(job: Any) -> str | None:
            if not able_to(device := "cuda" if request_of(job).needs_gpu else "cpu"):
                return _NO_GPU if device == "cuda" else _NO_WORKER
            if job.waiting:
                return str(job.waiting)
            return _BUSY if job.fingerprint and job.id not in in_hand() else None

        return why_waiting

    def _is_recent(self) -> Any:
        return workers.c.seen_at > self._database.clock() - DEAD_AFTER_SECONDS


def about_this_process(devices: list[str], cores: int) -> dict[str, Any]:
    return {
        "host": socket.gethostname(),
        "pid": os.getpid(),
        "pid_space": _pid_space(),
        "devices": devices,
        "cores": cores,
        "started_at": time.time(),
        "version": __version__,
    }


def _has_exited(about: dict[str, Any]) -> bool:
    """On the same machine, there is no need to wait for its silence."""
    if not about["pid_space"] or about["pid_space"] != _pid_space():
        return False
    try:
        return bool(psutil.Process(about["pid"]).status() == psutil.STATUS_ZOMBIE)
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


@cache
def _pid_space() -> str | None:
    """The same wherever a process id means the same process. Containers each have their own."""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()} {boot} {os.readlink('/proc/self/ns/pid')}"
    return None
