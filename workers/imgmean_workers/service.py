"""All that can be done with jobs, whatever the interface."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from imgmean.outputs.formats import encode, ending_of, is_report
from imgmean.outputs.mean_files import read_mean
from imgmean.pool import Pool
from imgmean.roots import Roots
from imgmean_workers.jobs import (
    UNFINISHED,
    Job,
    JobFinishedError,
    JobPage,
    JobRequest,
    JobUnfinishedError,
    KeyReusedError,
    NoResultError,
    Status,
)
from imgmean_workers.queue import JobQueue
from imgmean_workers.state import StateFolder
from imgmean_workers.store import JobStore
from imgmean_workers.worker import Worker, open_request


class JobService:
    """Starts the queue and a warm worker, and resumes the jobs that the last run left."""

    def __init__(self, state: StateFolder, folders: list[Path], workers: int | None = None) -> None:
        self._state = state
        self.roots = Roots(tuple(folders), private=state.path, base=folders[0])
        self._listeners: dict[Callable[[], object], str] = {}
        self._listeners_lock = threading.Lock()
        self._store = JobStore(state.database)
        self._worker = Worker(self._store, state, self.roots, Pool(workers), self._announce_end)
        self._queue = JobQueue(self._store.url.render_as_string(), self._worker.run)
        for job_id in self._store.unfinished():  # in case a crash came between storing and queueing
            self._queue.put(job_id)

    def submit(self, request: JobRequest, idempotency_key: str | None = None) -> Job:
        """Raises at once if the paths are wrong. The same key gives the same job."""
        job = self._store.with_key(idempotency_key) if idempotency_key else None
        if not job:
            source, outputs = open_request(request, self.roots)
            for output in outputs:
                output.check(source)
            job = self._store.add(request, bytes(self.roots.allowed[0]), idempotency_key)
        if job.request != request:
            raise KeyReusedError("This Idempotency-Key has been used for another request.")
        if job.status == "queued":
            self._queue.put(job.id)
        return job

    def get(self, job_id: str) -> Job:
        return self._store.get(job_id)

    def page(self, status: Status | None, limit: int, cursor: str | None) -> JobPage:
        return self._store.page(status, limit, cursor)

    def cancel(self, job_id: str) -> Job:
        self._store.cancel(job_id)
        if (job := self.get(job_id)).status != "cancelled":
            raise JobFinishedError(f"The job has already {job.status}.")
        self._announce_end(job_id)
        return job

    def delete(self, job_id: str) -> None:
        """Removes the job and its stored files. A file at its `output` is the user's, and stays."""
        if (job := self.get(job_id)).status in UNFINISHED:
            raise JobUnfinishedError(f"The job is still {job.status}. Cancel it first.")
        self._store.delete(job.id)
        self._queue.forget(job.id)
        self._state.mean_file(job.id).unlink(missing_ok=True)

    def file(self, job_id: str, name: str) -> bytes:
        """The job's result in the format that `name` picks."""
        job = self.get(job_id)
        if job.status in UNFINISHED:
            raise JobUnfinishedError(f"The job is still {job.status}.")
        if not job.result:
            reason = f"failed: {job.error.message}" if job.error else "was cancelled."
            raise NoResultError(f"The job {reason}")
        has_use_for_mean = job.result.shape and not is_report(ending_of(name))
        mean = read_mean(self._state.mean_file(job.id)) if has_use_for_mean else None
        return encode(ending_of(name), mean, job.result)

    @contextmanager
    def listening(self, job_id: str, on_end: Callable[[], object]) -> Iterator[None]:
        """Calls `on_end`, from any thread, if the job ends during the block."""
        with self._listeners_lock:
            self._listeners[on_end] = job_id
        try:
            yield
        finally:
            with self._listeners_lock:
                del self._listeners[on_end]

    def close(self) -> None:
        self._worker.stop()
        self._queue.close()
        self._store.close()

    def _announce_end(self, job_id: str) -> None:
        with self._listeners_lock:
            for on_end, awaited in self._listeners.items():
                if awaited == job_id:
                    on_end()
