"""The warm worker: it runs one job at a time, on all its cores, and records the outcome."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from imgmean import engine
from imgmean.errors import ImgmeanError
from imgmean.outputs.destination import Destination, saving
from imgmean.pool import Pool
from imgmean.processes import reuse_freed_memory
from imgmean.roots import Roots
from imgmean.sources.base import Source
from imgmean.sources.opening import open_source
from imgmean_workers.jobs import Failure, JobRequest
from imgmean_workers.state import StateFolder
from imgmean_workers.store import JobStore

_MAX_STARTS = 3
_PROGRESS_SECONDS = 0.2

log = logging.getLogger(__name__)


class _CancelledError(Exception):
    pass


class _Stopping(BaseException):
    """Not an Exception, so that DBOS records no outcome and runs the job at the next start."""


def open_request(request: JobRequest, roots: Roots) -> tuple[Source[Any], list[Destination]]:
    """A request's dataset and output, both held to the roots."""
    outputs = [Destination(request.output, request.overwrite, roots)] if request.output else []
    return open_source(request.source, roots, request.options()), outputs


class Worker:
    def __init__(
        self,
        store: JobStore,
        state: StateFolder,
        roots: Roots,
        pool: Pool,
        on_end: Callable[[str], None],
    ) -> None:
        self._store, self._state, self._roots, self._pool = store, state, roots, pool
        self._on_end = on_end
        self._busy = threading.Lock()
        self._stopping = False
        reuse_freed_memory()  # totals are merged here
        pool.start()

    def run(self, job_id: str) -> None:
        with self._busy:
            if self._stopping:
                raise _Stopping
            try:
                with suppress(_CancelledError):
                    self._run(job_id)
            except _Stopping:
                self._store.hand_back(job_id)
                raise
            except ImgmeanError as error:
                log.warning("job %s failed: %s", job_id, error.code)
                self._store.fail(job_id, Failure(error.code, str(error)))
            except Exception:
                log.exception("job %s failed unexpectedly", job_id)
                message = "The job failed unexpectedly; the service's log has the details."
                self._store.fail(job_id, Failure("internal_error", message))
            self._on_end(job_id)
            self._pool.start()  # an error or a cancel may have ended its processes

    def stop(self) -> None:
        """Hands a running job back to the queue, and ends the pool's processes."""
        self._stopping = True
        with self._busy:
            self._pool.close()

    def _run(self, job_id: str) -> None:
        if not (started := self._store.start(job_id)):
            return
        request, base, starts = started
        if starts > _MAX_STARTS:
            message = f"The service died {_MAX_STARTS} times while it ran this job."
            self._store.fail(job_id, Failure("service_crashed", message))
            return
        roots = replace(self._roots, base=Path(os.fsdecode(base)))
        source, outputs = open_request(request, roots)
        result = engine.run(source, request.options(), self._pool, outputs, self._reporter(job_id))
        if result.mean is not None:
            outputs.insert(0, Destination(self._state.mean_file(job_id), overwrite=True))
        # The files appear just before the commit, and only if no cancel came first.
        with (
            self._store.transaction() as transaction,
            saving(outputs, result.mean, result.report, source),
        ):
            if not self._store.succeed(transaction, job_id, result.report):
                raise _CancelledError
        log.info("job %s: %d records in %.2f s", job_id, result.count, result.report.seconds)

    def _reporter(self, job_id: str) -> engine.OnProgress:
        last_report = time.monotonic()

        def report(done: int, total: int | None) -> None:
            nonlocal last_report
            if self._stopping:
                raise _Stopping
            if time.monotonic() - last_report >= _PROGRESS_SECONDS:
                last_report = time.monotonic()
                if not self._store.set_progress(job_id, done, total):
                    raise _CancelledError

        return report
