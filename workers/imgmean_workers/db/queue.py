"""The durable queue, which delivers jobs to workers. No other module uses DBOS.

A queue entry is a DBOS workflow, and each delivery of an entry becomes one attempt at its job.
"""

import logging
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

from imgmean_workers.db.database import Database
from imgmean_workers.db.notifications import notify

# Entries that earlier releases queued hold these names and this version, and so do the values of
# QueueName. DBOS runs an entry only if they match, so none of them may change.
_APPLICATION, _WORKFLOW, _STEP = "imgmean", "run_job", "take_turn"
_APPLICATION_VERSION = "1"
_BATCH = 1000


class QueueName(StrEnum):
    NEW = "jobs"  # CPU jobs are planned here, and small ones are finished here.
    LONG = "long"  # Long CPU jobs are scanned and merged here.
    GPU = "cuda"  # Jobs that need a GPU stay here in every phase.


# A worker takes this many entries from each queue at a time.
_SLOTS = {QueueName.NEW: 2, QueueName.LONG: 1, QueueName.GPU: 1}


class QueueEntry(NamedTuple):
    id: str
    job_id: str
    queue_name: str | None
    priority: int
    worker_id: str | None  # This is None until a worker takes the entry.


class JobQueue:
    """A process may have only one of these at a time, because DBOS is a singleton."""

    def __init__(self, database: Database, process_id: str) -> None:
        serializer = DBOSPortableJSONSerializer()
        self._served: Collection[QueueName] = ()
        self._poll_seconds = 0.3 if database.is_sqlite else 2  # SQLite has no notifications.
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

    def start(self, names: Collection[QueueName], run: Callable[[str, QueueName], None]) -> None:
        """Starts calling `run` with the job id and the queue name of each entry in these queues."""

        @DBOS.step(name=_STEP)
        def run_attempt(job_id: str, name: str) -> None:
            run(job_id, QueueName(name))

        # DBOS gets no limit, because attempts detect crash loops themselves and report the cause.
        # Entries of format 1 have no queue name among their arguments.
        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=None)
        def run_job(job_id: str, name: str = QueueName.NEW) -> None:
            run_attempt(job_id, name)
            threading.Thread(target=self._wake_soon, args=[QueueName(name)], daemon=True).start()

        self._served = names
        DBOS.listen_queues([name.value for name in names])
        DBOS.launch()
        for name, slots in _SLOTS.items():
            DBOS.register_queue(
                name.value, worker_concurrency=slots, polling_interval_sec=self._poll_seconds
            )

    def put(
        self, connection: sa.Connection, job_id: str, name: QueueName, priority: int = 1
    ) -> None:
        """Queues an entry when the transaction commits. The lowest priority number goes first."""
        self._client.enqueue_in_transaction(
            connection,
            {
                "queue_name": name.value,
                "workflow_name": _WORKFLOW,
                "workflow_id": f"{job_id}.{secrets.token_hex(4)}",
                "app_version": _APPLICATION_VERSION,
                "priority": priority,
            },
            job_id,
            name.value,
        )
        notify(connection, name.value)

    def wake(self, name: QueueName) -> None:
        """Makes this process poll the queue now, if it serves that queue."""
        if name in self._served:
            with suppress(dbos_error.DBOSException):  # The queue may have been closed.
                DBOS.wake_queue(name.value)

    def entries(self, name: QueueName | None = None) -> list[QueueEntry]:
        """Lists the entries that are waiting or running, in one queue or in all."""
        found = self._client.list_workflows(
            status=["ENQUEUED", "PENDING"],
            name=_WORKFLOW,
            queue_name=name and name.value,
            load_input=False,
            load_output=False,
        )
        return [
            QueueEntry(
                each.workflow_id,
                each.workflow_id.partition(".")[0],
                each.queue_name,
                each.priority or 0,
                each.executor_id if each.status == "PENDING" else None,
            )
            for each in found
        ]

    def requeue_entries_of(self, worker_ids: Collection[str]) -> None:
        DBOS.recover_workflows(list(worker_ids))
        for name in self._served:
            self.wake(name)

    def delete(self, entries: list[QueueEntry]) -> None:
        """Deletes up to a thousand of these entries."""
        if entries:
            self._client.delete_workflows([entry.id for entry in entries[:_BATCH]])

    def delete_finished(self) -> None:
        while finished := self._client.list_workflows(
            status=["SUCCESS", "ERROR", "CANCELLED"],
            name=_WORKFLOW,
            limit=_BATCH,
            load_input=False,
            load_output=False,
        ):
            self._client.delete_workflows([each.workflow_id for each in finished])

    def close(self) -> None:
        logging.getLogger("dbos").addFilter(_is_not_about_closing)
        DBOS.destroy(destroy_registry=True)

    def _wake_soon(self, name: QueueName) -> None:
        """Polls a few times, since a slot is free only once DBOS has recorded its entry's end."""
        for delay in (0.005, 0.02, 0.1, 0.4):
            time.sleep(delay)
            self.wake(name)


def _is_not_about_closing(record: logging.LogRecord) -> bool:
    """An attempt may end just as the queue closes, and DBOS then fails to record that.

    Nothing is lost, since the job's own row has the outcome and recovery delivers the entry again.
    """
    error = record.exc_info[1] if record.exc_info else None
    return "accessed before DBOS was launched" not in str(error)
