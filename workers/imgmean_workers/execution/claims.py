"""Decides which shards an attempt scans, and when a long job yields its worker to a shorter one."""

import time
from bisect import bisect_left
from collections.abc import Iterator

import sqlalchemy as sa

from imgmean.engine.plan import Plan
from imgmean_workers.db.queue import JobQueue, QueueName
from imgmean_workers.jobs.attempts import AttemptRow

_SMALL_JOB_SECONDS = 1
_TIME_SLICE_SECONDS = 2
_QUEUE_CHECK_SECONDS = 2
# A claim needs a commit, which takes longer than a cached shard. So each claim is about this long.
_CLAIM_SECONDS = 0.5


def is_small(plan: Plan, readers: int) -> bool:
    """Tells whether the job is expected to be quick enough to run in the queue of new jobs."""
    return plan.seconds / min(readers, len(plan.shards) or 1) <= _SMALL_JOB_SECONDS


def time_slice(shards: list[int], readers: int) -> Iterator[int]:
    """Yields the shards that an attempt scans while it plans or merges, until its time is up."""
    deadline = time.monotonic() + _TIME_SLICE_SECONDS
    for taken, index in enumerate(shards):
        # Every reader process gets at least one shard, so that each attempt makes progress.
        if taken >= readers and time.monotonic() > deadline:
            return
        yield index


def priority_of(plan: Plan, shards_left: int) -> int:
    """Unplanned jobs go first, with priority 1. Of the others, the least work left goes first."""
    return 2 + min(round(plan.seconds_for(shards_left)), 2**30)


class Claims:
    """Yields the shards that a scanning attempt claims, from among those that are `missing`.

    The iteration ends when no shard is left, or when a shorter job is waiting for a worker.
    """

    def __init__(
        self,
        queue: JobQueue,
        row: AttemptRow,
        queue_name: QueueName,
        plan: Plan,
        missing: list[int],
    ) -> None:
        self._queue, self._row, self._queue_name = queue, row, queue_name
        self._plan, self._missing = plan, missing
        self._shards = self._records = self._unreported = 0
        self._requeue_priority: int | None = None  # This is set once the attempt decides to yield.

    def __iter__(self) -> Iterator[int]:
        missing, place, wanted, check_at = self._missing, 0, 1, 0.0
        while place < len(missing) and not self._requeue_priority:
            started, shards_before = time.monotonic(), self._shards
            with self._row.transaction() as connection:
                self._store_progress(connection)
                claimed = self._row.claim(connection, missing[place], wanted)
            if not claimed:
                return
            first, place = bisect_left(missing, claimed.start), bisect_left(missing, claimed.stop)
            if started >= check_at and place < len(missing):
                self._check_queue(priority_of(self._plan, len(missing) - place))
                check_at = started + _QUEUE_CHECK_SECONDS
            yield from missing[first:place]
            rate = (self._shards - shards_before) / (time.monotonic() - started)
            # Claims get smaller near the end, so that all attempts finish at about the same time.
            wanted = max(
                1, min(int(rate * _CLAIM_SECONDS), 2 * wanted, (len(missing) - place) // 4)
            )

    def count(self, records: int) -> None:
        """Notes that a shard with this many records is done. The next claim stores the count."""
        self._shards += 1
        self._records += records
        self._unreported += records

    def requeue_if_yielding(self) -> bool:
        """If a shorter job is waiting, ends the attempt, queues its job again and returns True."""
        if not self._requeue_priority:
            return False
        with self._row.transaction() as connection:
            self._store_progress(connection)
            self._row.delete(connection)
            self._queue.put(connection, self._row.job_id, self._queue_name, self._requeue_priority)
        return True

    def _store_progress(self, connection: sa.Connection) -> None:
        records, self._unreported = self._unreported, 0
        estimate = self._records * len(self._plan.shards) // (self._shards or 1)
        self._row.add_progress(connection, records, self._plan.records or estimate)

    def _check_queue(self, priority: int) -> None:
        """Decides to yield, or else keeps one entry queued for a worker that joins or gets idle."""
        job_id = self._row.job_id
        waiting = [entry for entry in self._queue.entries(self._queue_name) if not entry.worker_id]
        if any(entry.job_id != job_id and entry.priority < priority for entry in waiting):
            self._requeue_priority = priority
        elif not any(entry.job_id == job_id for entry in waiting):
            with self._row.transaction() as connection:
                self._queue.put(connection, job_id, self._queue_name, priority)
