"""What a client can do with jobs: submit, read, cancel and delete them, and fetch their files."""

import sqlalchemy as sa

from imgmean.outputs.formats import encode, ending_of, is_report
from imgmean.outputs.mean_files import read_mean
from imgmean_workers.db.rows import JobRow, Status
from imgmean_workers.errors import (
    JobFinishedError,
    JobUnfinishedError,
    KeyReusedError,
    LatestResultError,
    NoResultError,
    QueueFullError,
)
from imgmean_workers.jobs.attempts import attempt_ids_of
from imgmean_workers.jobs.fencing import discard_staged_files, lock_job
from imgmean_workers.jobs.models import UNFINISHED, Job, JobPage, JobRequest, check_request, job_of
from imgmean_workers.jobs.node import Node
from imgmean_workers.jobs.output_owners import check_not_taken
from imgmean_workers.jobs.store import first_queue


class JobService:
    def __init__(self, node: Node, max_queued: int) -> None:
        self.node, self._store, self._max_queued = node, node.jobs, max_queued

    def submit(self, request: JobRequest, idempotency_key: str | None = None) -> Job:
        """Queues a job, or raises if its paths are wrong. A repeated key gives the earlier job."""
        row = self._store.with_key(idempotency_key) if idempotency_key else None
        job = job_of(
            row or self._add(request, idempotency_key), self.node.workers.explaining_waits()
        )
        if job.request != request:
            raise KeyReusedError("This Idempotency-Key has been used for another request.")
        return job

    def get(self, job_id: str) -> Job:
        return job_of(self._store.row(job_id), self.node.workers.explaining_waits())

    def page(
        self, status: Status | None, limit: int, cursor: str | None, schedule: str | None = None
    ) -> JobPage:
        rows, next_cursor = self._store.page(status, schedule, limit, cursor)
        why_waiting = self.node.workers.explaining_waits()
        return JobPage([job_of(row, why_waiting) for row in rows], next_cursor)

    def cancel(self, job_id: str) -> Job:
        row = self._store.row(job_id)
        with self.node.database.transaction() as connection:
            if lock_job(connection, job_id):
                for attempt_id in attempt_ids_of(connection, job_id):
                    discard_staged_files(self.node.state, self.node.roots, row, attempt_id)
                self._store.end(connection, job_id, None)
        if (job := self.get(job_id)).status != "cancelled":
            raise JobFinishedError(f"The job has already {job.status}.")
        self.node.endings.announce(job_id)
        return job

    def delete(self, job_id: str) -> None:
        """Removes the job and its stored files. A file at its `output` is the user's, and stays."""
        if (job := self._store.row(job_id)).status in UNFINISHED:
            raise JobUnfinishedError(f"The job is still {job.status}. Cancel it first.")
        if not self._remove(job_id):
            self._store.row(job_id)  # This raises if another caller has removed the job.
            raise LatestResultError(
                f"This job is the latest result of the schedule {job.schedule}. "
                "Delete the schedule first."
            )

    def file(self, job_id: str, name: str) -> bytes:
        """Returns the job's result in the format that `name` picks."""
        job = job_of(self._store.row(job_id))
        if job.status in UNFINISHED:
            raise JobUnfinishedError(f"The job is still {job.status}.")
        if not job.result:
            reason = f"failed: {job.error.message}" if job.error else "was cancelled."
            raise NoResultError(f"The job {reason}")
        has_use_for_mean = job.result.shape and not is_report(ending_of(name))
        mean = read_mean(self.node.state.mean_file(job.id)) if has_use_for_mean else None
        return encode(ending_of(name), mean, job.result)

    def announce_endings(self) -> None:
        """Announces the awaited jobs that other processes have ended, with a single query."""
        if awaited := self.node.endings.awaited():
            for job_id in awaited.difference(self._store.unfinished(among=awaited)):
                self.node.endings.announce(job_id)

    def remove_expired(self, keep_runs: int, keep_days: float | None) -> None:
        for job_id in self._store.expired(keep_runs, keep_days and keep_days * 86400):
            self._remove(job_id)

    def _add(self, request: JobRequest, idempotency_key: str | None) -> JobRow:
        node = self.node
        check_request(request, node.roots)
        if self._store.backlog().get("queued", (0,))[0] >= self._max_queued:
            raise QueueFullError(
                f"{self._max_queued:,} jobs are waiting, which is the limit.\nTry again later."
            )
        try:
            with node.database.transaction() as connection:
                base = bytes(node.roots.base)
                check_not_taken(connection, request.output, base)
                row = self._store.add(connection, request, base, idempotency_key=idempotency_key)
        except sa.exc.IntegrityError:
            if idempotency_key and (earlier := self._store.with_key(idempotency_key)):
                return earlier
            raise
        node.queue.wake(first_queue(request))
        return row

    def _remove(self, job_id: str) -> bool:
        if is_removed := self._store.delete(job_id):
            self.node.state.mean_file(job_id).unlink(missing_ok=True)
        return is_removed
