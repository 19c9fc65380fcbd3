"""The worker daemon. It takes queue entries, and keeps reader processes warm between attempts."""

import logging
import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from imgmean.engine.cache import Cache, code_version
from imgmean.engine.pool import Pool
from imgmean.engine.processes import reuse_freed_memory
from imgmean.engine.warm_pools import WarmPools
from imgmean_workers.db.queue import QueueName
from imgmean_workers.errors import UNAVAILABLE, cause_of
from imgmean_workers.execution.attempt import Attempt
from imgmean_workers.jobs.attempts import AttemptRow
from imgmean_workers.jobs.node import Node
from imgmean_workers.jobs.worker_registry import HEARTBEAT_SECONDS, describe_this_process
from imgmean_workers.routines import Routine

log = logging.getLogger(__name__)


class _Stopping(BaseException):
    """DBOS records no outcome for a BaseException, so it delivers the queue entry again."""


class Worker:
    """With `is_only_worker`, a GPU job fails at once if there is no GPU, instead of waiting."""

    def __init__(
        self,
        node: Node,
        device: Literal["auto", "cpu", "cuda"],
        cores: int | None,
        cache_bytes: int,
        gpu_bytes: int,
        is_only_worker: bool = False,
    ) -> None:
        self._node = node
        self._cache = Cache(node.state.cache, cache_bytes, is_private=True) if cache_bytes else None
        new_pool = partial(Pool, cores, gpu_bytes=gpu_bytes)
        self._cpu_pools = WarmPools(new_pool, keep_one=True)
        # GPU attempts run one at a time, so they reuse one pool and the GPU has one context.
        self._gpu_pools = WarmPools(new_pool)
        self._stopping, self._queue_closed = threading.Event(), threading.Event()
        reuse_freed_memory()  # This process merges the shards' statistics.
        code_version()  # The first call fixes the version, before an upgrade can replace the files.
        with self._lend_pool(for_gpu=device == "cuda") as pool:
            if device == "cuda":
                pool.gpu.start()  # This raises if there is no GPU.
            cores = pool.size
        has_gpu = device == "cuda" or (device == "auto" and _seems_to_have_gpu())
        self.queue_names = [QueueName.NEW, QueueName.LONG]
        if has_gpu or is_only_worker:
            self.queue_names.append(QueueName.GPU)
        self._details = describe_this_process(["cpu", "cuda"] if has_gpu else ["cpu"], cores)
        self._send_heartbeat()
        self._heartbeats = Routine(self._send_heartbeat, HEARTBEAT_SECONDS)

    def run(self, job_id: str, queue_name: QueueName) -> None:
        """Makes one attempt at the job. The queue calls this for each entry that it delivers."""
        row = AttemptRow(self._node.database, secrets.token_hex(8), job_id, self._node.id)
        try:
            self._check_stop()
            with self._lend_pool(for_gpu=queue_name is QueueName.GPU) as pool:
                attempt = Attempt(self._node, row, queue_name, pool, self._cache, self._check_stop)
                next_queue = self._run_through_outages(attempt, row)
        except _Stopping:
            self._queue_closed.wait()  # An open queue would deliver another entry to this slot.
            raise
        if next_queue:  # The pool is free again by now, so the next attempt finds it warm.
            self._node.queue.wake(next_queue)

    def close(self) -> None:
        """Hands this worker's jobs back to the queue. Their finished shards are kept."""
        self._stopping.set()
        self._node.queue.close()
        self._queue_closed.set()
        self._cpu_pools.close()
        self._gpu_pools.close()
        self._heartbeats.close()
        with suppress(*UNAVAILABLE):
            self._node.workers.remove(self._node.id)

    @contextmanager
    def _lend_pool(self, for_gpu: bool) -> Iterator[Pool]:
        with (self._gpu_pools if for_gpu else self._cpu_pools).lend() as pool:
            yield pool
            if not for_gpu:
                pool.start()  # An error or a cancellation may have ended the reader processes.

    def _run_through_outages(self, attempt: Attempt, row: AttemptRow) -> QueueName | None:
        try:
            while True:
                try:
                    return attempt.run()
                except UNAVAILABLE as error:
                    message = "The job waits for the database: %s"
                    log.warning(message, cause_of(error), extra={"job": row.job_id})
                    self._stopping.wait(2)
                    self._check_stop()
        except _Stopping:
            with suppress(*UNAVAILABLE), self._node.database.transaction() as connection:
                row.release(connection)
            raise

    def _check_stop(self) -> None:
        if self._stopping.is_set():
            raise _Stopping

    def _send_heartbeat(self) -> None:
        self._node.workers.record_heartbeat(self._node.id, self._details)


def _seems_to_have_gpu() -> bool:
    """Looks for a driver and CuPy without starting CUDA, which would take GPU memory."""
    has_driver = any(Path(device).exists() for device in ("/dev/nvidiactl", "/dev/dxg"))
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return has_driver and not is_hidden and find_spec("cupy") is not None
