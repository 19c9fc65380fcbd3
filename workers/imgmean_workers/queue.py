"""The durable queue. All that touches DBOS is here."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID
from dbos import error as dbos_error

_QUEUE = "jobs"
# DBOS runs only the work that was queued under its own version, so this never changes.
_APPLICATION_VERSION = "1"


class JobQueue:
    """Calls `run` with each job's id, one at a time, and again after a crash. One per process."""

    def __init__(self, database_url: str, run: Callable[[str], None]) -> None:
        DBOS(
            config={
                "name": "imgmean",
                "system_database_url": database_url,
                "application_version": _APPLICATION_VERSION,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )

        # The worker counts a job's starts itself, so that it can say why it gave up.
        @DBOS.workflow(name="run_job", max_recovery_attempts=None)
        def run_job(job_id: str) -> None:
            run(job_id)
            # The slot is free only once DBOS has recorded the end. Look then, not a poll later.
            threading.Thread(target=_wake_soon, daemon=True).start()

        self._workflow = run_job
        DBOS.launch()
        DBOS.register_queue(_QUEUE, worker_concurrency=1, polling_interval_sec=0.5)

    def put(self, job_id: str) -> None:
        """Does nothing if the job is known."""
        with SetWorkflowID(job_id):
            DBOS.enqueue_workflow(_QUEUE, self._workflow, job_id)
        DBOS.wake_queue(_QUEUE)

    def forget(self, job_id: str) -> None:
        # A cancelled job's run may still be winding down, and needs its row to end.
        if (run := DBOS.get_workflow_status(job_id)) and run.status != "PENDING":
            DBOS.delete_workflow(job_id)

    def close(self) -> None:
        DBOS.destroy(destroy_registry=True)


def _wake_soon() -> None:
    with suppress(dbos_error.DBOSException):  # it has been closed
        for delay in (0.005, 0.02, 0.1):
            time.sleep(delay)
            DBOS.wake_queue(_QUEUE)
