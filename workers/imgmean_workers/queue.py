"""The durable queue, which delivers turns at jobs to workers. All that touches DBOS is here."""

import secrets
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
from dbos import error as dbos_error

from imgmean_workers.database import Database
from imgmean_workers.news import tell

_APPLICATION, _WORKFLOW = "imgmean", "run_job"
# DBOS runs only the work that was queued under its own version, so this never changes.
_APPLICATION_VERSION = "1"
_BATCH = 1000


class Lane(StrEnum):
    NEW = "jobs"  # where a job is planned, and a small one is done
    LONG = "long"
    CUDA = "cuda"


# How many turns of each a worker takes at once.
_SLOTS = {Lane.NEW: 2, Lane.LONG: 1, Lane.CUDA: 1}


class Ticket(NamedTuple):
    """A turn that is waiting, or that `worker` has taken."""

    id: str
    job: str
    lane: str | None
    priority: int
    worker: str | None


class TurnQueue:
    """One per process."""

    def __init__(self, database: Database, process_id: str) -> None:
        serializer = DBOSPortableJSONSerializer()
        self._lanes: Collection[Lane] = ()
        self._poll_seconds = 0.3 if database.is_sqlite else 2  # SQLite brings no news
        DBOS(
            config={
                "name": _APPLICATION,
                "system_database_engine": database.engine,
                "application_version": _APPLICATION_VERSION,
                "executor_id": process_id,
                "serializer": serializer,
                "use_listen_notify": False,
                "log_level": "WARNING",
            }
        )
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=serializer,
            application_name=_APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def start(self, lanes: Collection[Lane], run: Callable[[str, Lane], None]) -> None:
        """From now on, calls `run` with each turn's job and lane, and again after a crash."""

        @DBOS.step(name="take_turn")
        def take_turn(job_id: str, lane: str) -> None:
            run(job_id, Lane(lane))

        # Workers count a job's starts themselves, so that they can say why they gave up.
        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=None)
        def run_job(job_id: str, lane: str = Lane.NEW) -> None:
            take_turn(job_id, lane)
            # The slot is free only once DBOS has recorded the end. Look then, not a poll later.
            threading.Thread(target=self._wake_soon, args=[Lane(lane)], daemon=True).start()

        self._lanes = lanes
        DBOS.listen_queues([lane.value for lane in lanes])
        DBOS.launch()
        for lane, slots in _SLOTS.items():
            DBOS.register_queue(
                lane.value, worker_concurrency=slots, polling_interval_sec=self._poll_seconds
            )

    def put(self, connection: sa.Connection, job_id: str, lane: Lane, priority: int = 1) -> None:
        """Queues a turn, when the transaction commits. The lowest priority goes first."""
        self._client.enqueue_in_transaction(
            connection,
            {
                "queue_name": lane.value,
                "workflow_name": _WORKFLOW,
                "workflow_id": f"{job_id}.{secrets.token_hex(4)}",
                "app_version": _APPLICATION_VERSION,
                "priority": priority,
            },
            job_id,
            lane.value,
        )
        tell(connection, lane.value)

    def wake(self, lane: Lane) -> None:
        """Spares this process's worker the wait for its next poll."""
        if lane in self._lanes:
            with suppress(dbos_error.DBOSException):  # it has been closed
                DBOS.wake_queue(lane.value)

    def tickets(self, lane: Lane | None = None) -> list[Ticket]:
        found = self._client.list_workflows(
            status=["ENQUEUED", "PENDING"],
            name=_WORKFLOW,
            queue_name=lane and lane.value,
            load_input=False,
            load_output=False,
        )
        return [
            Ticket(
                each.workflow_id,
                each.workflow_id.partition(".")[0],
                each.queue_name,
                each.priority or 0,
                each.executor_id if each.status == "PENDING" else None,
            )
            for each in found
        ]

    def recover(self, workers: Collection[str]) -> None:
        """Queues again the turns that these had taken."""
        DBOS.recover_workflows(list(workers))
        for lane in self._lanes:
            self.wake(lane)

    def forget(self, tickets: list[Ticket]) -> None:
        if tickets:
            self._client.delete_workflows([ticket.id for ticket in tickets[:_BATCH]])

    def forget_finished(self) -> None:
        while finished := self._client.list_workflows(
            status=["SUCCESS", "ERROR", "CANCELLED"],
            name=_WORKFLOW,
            limit=_BATCH,
            load_input=False,
            load_output=False,
        ):
            self._client.delete_workflows([each.workflow_id for each in finished])

    def close(self) -> None:
        DBOS.destroy(destroy_registry=True)

    def _wake_soon(self, lane: Lane) -> None:
        for delay in (0.005, 0.02, 0.1, 0.4):
            time.sleep(delay)
            self.wake(lane)
