"""Recovery and clean-up, which every process of the service runs."""

import logging
import os
import time
from contextlib import suppress

from imgmean_workers.db.queue import QueueEntry, QueueName
from imgmean_workers.errors import UNAVAILABLE, JobNotFoundError
from imgmean_workers.jobs.attempts import AttemptRow, attempts_under_way
from imgmean_workers.jobs.fencing import discard_staged_files
from imgmean_workers.jobs.models import request_of
from imgmean_workers.jobs.node import Node
from imgmean_workers.jobs.postponed import queue_due_jobs
from imgmean_workers.jobs.store import first_queue
from imgmean_workers.jobs.worker_registry import HEARTBEAT_SECONDS

log = logging.getLogger(__name__)


class Recovery:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._paused_until = 0.0

    def recover(self) -> None:
        """Queues again the jobs of dead workers, and removes the folders of ended jobs."""
        try:
            if time.monotonic() >= self._paused_until:
                self._recover()
        except UNAVAILABLE:
            # After an outage, wait three heartbeats before declaring a worker dead.
            self._paused_until = time.monotonic() + 3 * HEARTBEAT_SECONDS
            raise

    def clean_up(self) -> None:
        """Deletes the queue entries of ended jobs, and the rows of dead workers."""
        node = self._node
        node.queue.delete_finished()
        node.workers.remove_dead()
        # A cancelled job's entry would otherwise stay for ever in a queue that no worker serves.
        waiting = [entry for entry in node.queue.entries() if not entry.worker_id]
        unfinished = set(node.jobs.unfinished())
        node.queue.delete([entry for entry in waiting if entry.job_id not in unfinished])

    def _recover(self) -> None:
        node = self._node
        # The order of these reads matters. A job is stored before it has a folder or a queue
        # entry, and a worker is registered before it takes an entry.
        folders, unfinished = os.listdir(node.state.work), node.jobs.unfinished()
        for job_id in set(folders).difference(unfinished):
            node.state.remove_work(job_id)
        if not unfinished:
            return
        queue_due_jobs(node)
        attempts, entries = attempts_under_way(node.database), node.queue.entries()
        alive = {worker.id for worker in node.workers.alive()}
        taken = {(entry.job_id, entry.worker_id) for entry in entries}
        for attempt in attempts:
            if attempt.worker_id not in alive or (attempt.job_id, attempt.worker_id) not in taken:
                self._revoke(attempt)
        if dead := {entry.worker_id for entry in entries if entry.worker_id} - alive:
            node.queue.requeue_entries_of(dead)
        self._queue_stranded(unfinished, entries)

    def _revoke(self, attempt: AttemptRow) -> None:
        node = self._node
        with suppress(JobNotFoundError):
            job = node.jobs.row(attempt.job_id)
            with node.database.transaction() as connection:
                if attempt.release(connection, has_crashed=True):
                    discard_staged_files(node.state, node.roots, job, attempt.id)
                    fields = {"job": job.id, "worker": attempt.worker_id}
                    log.warning("The job's worker has gone, so its attempt ends.", extra=fields)

    def _queue_stranded(self, unfinished: list[str], entries: list[QueueEntry]) -> None:
        """Queues each job that is not postponed, and has no entry that a worker will take."""
        node = self._node
        has_gpu = node.workers.count_with("cuda")
        queued = {entry.job_id for entry in entries}
        # Earlier releases also put `device=auto` jobs in the GPU queue. Those can run on a CPU.
        reachable = {each.job_id for each in entries if has_gpu or each.queue_name != QueueName.GPU}
        postponed = node.jobs.postponed()
        for job_id in unfinished:
            if job_id not in reachable and job_id not in postponed:
                with suppress(JobNotFoundError):
                    queue_name = first_queue(request_of(node.jobs.row(job_id)))
                    if queue_name is QueueName.NEW or job_id not in queued:
                        with node.database.transaction() as connection:
                            node.queue.put(connection, job_id, queue_name)
