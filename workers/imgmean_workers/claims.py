"""How the turns of a long job take its shards, and make way for a shorter one."""

import time
from bisect import bisect_left
from collections.abc import Iterator

from imgmean.engine.plan import Plan
from imgmean_workers.node import Node
from imgmean_workers.queue import Lane
from imgmean_workers.turn_store import TurnRow

_LOOK_AROUND_SECONDS = 2
# A claim costs a commit, which is more than a cached shard does. So one claims this much work.
_CLAIM_SECONDS = 0.5


class Claims:
    """The shards that a turn claims, until they run out or a shorter job waits for its worker."""

    def __init__(
        self, node: Node, row: TurnRow, lane: Lane, plan: Plan, missing: list[int]
    ) -> None:
        self._node, self._row, self._lane = node, row, lane
        self._plan, self._missing = plan, missing
        self._shards = self._records = self._unreported = 0
        self._makes_way_at: int | None = None  # the priority with which it comes back

    def __iter__(self) -> Iterator[int]:
        missing, place, wanted, look_at = self._missing, 0, 1, 0.0
        while place < len(missing) and not self._makes_way_at:
            started, shards_before = time.monotonic(), self._shards
            if not (claimed := self._claim(missing[place], wanted)):
                return
            first, place = bisect_left(missing, claimed.start), bisect_left(missing, claimed.stop)
            if started >= look_at and place < len(missing):
                self._look_around(priority_of(self._plan, len(missing) - place))
                look_at = started + _LOOK_AROUND_SECONDS
            yield from missing[first:place]
            rate = (self._shards - shards_before) / (time.monotonic() - started)
            # Near the end it claims less, so that all turns end together.
            wanted = max(
                1, min(int(rate * _CLAIM_SECONDS), 2 * wanted, (len(missing) - place) // 4)
            )

    def count(self, records: int) -> None:
        self._shards += 1
        self._records += records
        self._unreported += records

    def close(self) -> bool:
        """Whether the shards ran out. If not, it queues the turn that carries on."""
        if not self._makes_way_at:
            return True
        with self._row.holding() as connection:
            self._row.claim(connection, 0, 0, self._unreported, self._total())
            self._row.delete(connection)
            self._node.queue.put(connection, self._row.job_id, self._lane, self._makes_way_at)
        return False

    def _claim(self, at_least: int, count: int) -> range | None:
        records, self._unreported = self._unreported, 0
        with self._row.holding() as connection:
            return self._row.claim(connection, at_least, count, records, self._total())

    def _total(self) -> int:
        return self._plan.records or self._records * len(self._plan.shards) // (self._shards or 1)

    def _look_around(self, priority: int) -> None:
        """It makes way, or else keeps a turn waiting for any worker that joins or falls idle."""
        queue, job_id = self._node.queue, self._row.job_id
        waiting = [ticket for ticket in queue.tickets(self._lane) if not ticket.worker]
        if any(ticket.job != job_id and ticket.priority < priority for ticket in waiting):
            self._makes_way_at = priority
        elif not any(ticket.job == job_id for ticket in waiting):
            with self._row.holding() as connection:
                queue.put(connection, job_id, self._lane, priority)


def priority_of(plan: Plan, shards_left: int) -> int:
    """The job with the least work left goes first, and after any that is yet to be planned."""
    return 2 + min(round(plan.seconds_for(shards_left)), 2**30)
