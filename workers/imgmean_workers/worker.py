"""A worker: it takes turns from the queue, with processes that stay warm between them."""

import logging
import os
import secrets
import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from imgmean.engine.cache import Cache, code_version
from imgmean.engine.pool import Pool
from imgmean.engine.processes import reuse_freed_memory
from imgmean_workers.database import UNAVAILABLE, cause_of
from imgmean_workers.node import Node
from imgmean_workers.queue import Lane
from imgmean_workers.roster import HEARTBEAT_SECONDS, about_this_process
from imgmean_workers.routines import Routine
from imgmean_workers.turn import Turn
from imgmean_workers.turn_store import TurnRow
from imgmean_workers.warm_pools import WarmPools

log = logging.getLogger(__name__)


class _Stopping(BaseException):
    """Not an Exception, so that DBOS records no outcome, and the turn is delivered again."""


class Worker:
    """With `is_only_one`, a GPU job that it cannot do fails, rather than wait for another."""

    def __init__(
        self,
        node: Node,
        device: Literal["auto", "cpu", "cuda"],
        cores: int | None,
        cache_bytes: int,
        gpu_bytes: int,
        is_only_one: bool = False,
    ) -> None:
        self._node = node
        self._cache = Cache(node.state.cache, cache_bytes, is_private=True) if cache_bytes else None
        self._pools = WarmPools(lambda: Pool(cores, gpu_bytes=gpu_bytes))
        self._stopping, self._queue_closed = threading.Event(), threading.Event()
        reuse_freed_memory()  # totals are merged here
        code_version()  # of the code that is loaded, not of an upgrade that comes later
        with self._pools.lent(for_gpu=device == "cuda") as pool:
            if device == "cuda":
                pool.gpu.start()  # raises unless there is one
            cores = pool.size
        has_gpu = device == "cuda" or (device == "auto" and _seems_to_have_gpu())
        self.lanes = [Lane.NEW, Lane.LONG, *[Lane.CUDA] * (has_gpu or is_only_one)]
        self._about = about_this_process(["cpu", *["cuda"] * has_gpu], cores)
        self._beat()
        self._routines = [Routine(self._beat, HEARTBEAT_SECONDS), Routine(self._pools.retire, 10)]

    def run(self, job_id: str, lane: Lane) -> None:
        row = TurnRow(self._node.database, secrets.token_hex(8), job_id, self._node.id)
        try:
            self._check_stop()
            with self._pools.lent(for_gpu=lane is Lane.CUDA) as pool:
                turn = Turn(self._node, row, lane, pool, self._cache, self._check_stop)
                self._see_through(turn, row)
        except _Stopping:
            self._queue_closed.wait()  # or this slot would be given the next turn
            raise
        if turn.next_lane:  # only now, so that the next turn finds this pool free and warm
            self._node.queue.wake(turn.next_lane)

    def close(self) -> None:
        """Hands its turns back. Finished shards are kept."""
        self._stopping.set()
        self._node.queue.close()
        self._queue_closed.set()
        self._pools.close()
        for routine in self._routines:
            routine.close()
        with suppress(*UNAVAILABLE):
            self._node.roster.remove(self._node.id)

    def _see_through(self, turn: Turn, row: TurnRow) -> None:
        try:
            while True:
                try:
                    return turn.take()
                except UNAVAILABLE as error:
                    waits = "it waits for the database: %s"
                    log.warning(waits, cause_of(error), extra={"job": row.job_id})
                    self._stopping.wait(2)
                    self._check_stop()
        except _Stopping:
            with suppress(*UNAVAILABLE), self._node.database.transaction() as connection:
                row.leave(connection, is_orderly=True)
            raise

    def _check_stop(self) -> None:
        if self._stopping.is_set():
            raise _Stopping

    def _beat(self) -> None:
        self._node.roster.beat(self._node.id, self._about)


def _seems_to_have_gpu() -> bool:
    """Without starting CUDA, which would take memory on the card."""
    has_driver = any(Path(device).exists() for device in ("/dev/nvidiactl", "/dev/dxg"))
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return has_driver and not is_hidden and find_spec("cupy") is not None
