"""Polls every schedule's dataset, and starts the runs that are due.

Several services may do so at once: a decision is stored only if the schedule's row is
still the one that it was made on.
"""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar

import sqlalchemy as sa

from imgmean.core.errors import (
    ImgmeanError,
    OutputError,
    SourceNotFoundError,
    UnreadableSourceError,
)
from imgmean.engine.pool import Pool
from imgmean_workers.db.rows import ScheduleRow, StoredError, update_schedule
from imgmean_workers.db.tables import schedules
from imgmean_workers.errors import UNAVAILABLE
from imgmean_workers.jobs.node import Node
from imgmean_workers.routines import Routine
from imgmean_workers.schedules.models import ScheduleRequest
from imgmean_workers.schedules.output_repair import OutputCheck, restore_output
from imgmean_workers.schedules.service import ScheduleService
from imgmean_workers.schedules.store import schedule_request_of
from imgmean_workers.schedules.watch import Decision, Observation, Watch, observe

_ROUND_SECONDS = 0.5
_MAX_INTERVAL_SECONDS = 10
# The pause between polls is this many times their cost, so they use at most a fiftieth of a core.
# A dataset that is settling is polled more often.
_PAUSE_FACTOR, _SETTLING_PAUSE_FACTOR = 50, 4
_CALL_SECONDS = 0.001
# A second thread polls the datasets that take longer than this, so that they delay no others.
_QUICK_SECONDS = 0.25
_QUICK_LIMIT_SECONDS, _SLOW_LIMIT_SECONDS = 5, 3600

T = TypeVar("T")

log = logging.getLogger(__name__)


class _Summary(NamedTuple):
    """These few columns of a schedule's row tell whether its dataset must be polled now."""

    id: str
    revision: int
    next_run_at: float | None
    retry_at: float | None
    current_job: str | None


@dataclass
class _Watched:
    """What the scheduler remembers about one schedule between polls."""

    request: ScheduleRequest
    watch: Watch
    revision: int = -1  # The last decision was made on this revision of the row.
    decided_at: float = 0  # This is by the wall clock, and `next_poll` by the monotonic one.
    next_poll: float = 0
    cost: float = 0
    last_seconds: float = 0
    is_slow: bool = False
    wants_count: bool = False
    output: OutputCheck = field(default_factory=OutputCheck)


class Scheduler:
    def __init__(self, node: Node, service: ScheduleService) -> None:
        self._node, self._service = node, service
        self._watched: dict[str, _Watched] = {}
        self._pools = {is_slow: Pool(1) for is_slow in (False, True)}
        self._is_closing = False
        self._routines = [
            Routine(self._poll_quick_datasets, _ROUND_SECONDS),
            Routine(self._poll_slow_datasets, _ROUND_SECONDS),
        ]

    def close(self) -> None:
        self._is_closing = True
        for routine in self._routines:
            routine.close()
        for pool in self._pools.values():
            pool.close()

    def _poll_quick_datasets(self) -> None:
        self._round(is_slow=False)

    def _poll_slow_datasets(self) -> None:
        if any(each.is_slow for each in list(self._watched.values())):
            self._round(is_slow=True)

    def _round(self, is_slow: bool) -> None:
        database, columns = self._node.database, schedules.c
        summaries = sa.select(*(columns[name] for name in _Summary._fields))
        rows = database.rows_as(_Summary, summaries.where(~columns.paused))
        if not is_slow:
            for gone in self._watched.keys() - {row.id for row in rows}:
                del self._watched[gone]
        now, cost = time.time(), self._cost_of_all(is_slow)
        due = [
            row.id for row in rows if not row.current_job and self._needs_poll(row, is_slow, now)
        ]
        if not due:
            return
        for row in database.rows_as(ScheduleRow, schedules.select().where(columns.id.in_(due))):
            if not (row.paused or row.current_job or self._is_closing):
                self._poll(row, cost)

    def _cost_of_all(self, is_slow: bool) -> float:
        return sum(each.cost for each in list(self._watched.values()) if each.is_slow == is_slow)

    def _needs_poll(self, row: _Summary, is_slow: bool, now: float) -> bool:
        if not (watched := self._watched.get(row.id)):
            return not is_slow
        times = (row.next_run_at or math.inf, row.retry_at or math.inf)
        return watched.is_slow == is_slow and (
            watched.revision != row.revision
            or watched.next_poll <= time.monotonic()
            or any(watched.decided_at < each <= now for each in times)
        )

    def _poll(self, row: ScheduleRow, cost_of_all: float) -> None:
        if not (watched := self._watched.get(row.id)):
            request = schedule_request_of(row)
            watch = Watch(request.settle_seconds, bool(request.cron), request.on_change)
            watched = self._watched[row.id] = _Watched(request, watch)
        now, started = time.time(), time.monotonic()
        if not (observation := self._observe(row, watched, started)):
            watched.is_slow = True
            return
        watched.watch.record(observation, started, time.monotonic())
        refusal: StoredError | None = None
        try:
            if self._restores_output(row, watched.request, observation):
                return  # The schedule's row has changed, so the next round polls again.
        except ImgmeanError as error:
            refusal = {"code": error.code, "message": str(error)}
        decision = watched.watch.decide(row, now)
        watched.wants_count = decision.wants_count
        watched.revision = row.revision + self._carry_out(row, watched, decision, now, refusal)
        # Use the faster of the last two polls, since the interval is 50 times their cost.
        watched.cost = min(observation.seconds, watched.last_seconds) + _CALL_SECONDS
        watched.decided_at, watched.last_seconds = now, observation.seconds
        watched.is_slow = observation.seconds > _QUICK_SECONDS
        interval = min(watched.request.settle_seconds / 4, _MAX_INTERVAL_SECONDS)
        interval = max(interval, _PAUSE_FACTOR * max(cost_of_all, watched.cost))
        if decision.poll_in is not None:
            interval = min(interval, max(decision.poll_in, _SETTLING_PAUSE_FACTOR * watched.cost))
        watched.next_poll = time.monotonic() + interval

    def _restores_output(
        self, row: ScheduleRow, request: ScheduleRequest, observation: Observation
    ) -> bool:
        """Writes a wrong output again from the stored result, unless a run is about to."""
        gets_run = (
            not request.cron and observation.version == row.fingerprint and row.retry_at is None
        )
        if not observation.lacks_output or gets_run or not restore_output(self._node, row):
            return False
        log.info("The schedule's output has been restored.", extra={"schedule": row.id})
        if row.failures and row.error and row.error["code"] == OutputError.code:
            # The cause of the failures is gone, so the schedule may retry at once.
            with self._node.database.transaction() as connection:
                update_schedule(
                    connection, row.id, schedules.c.retry_at.is_not(None), retry_at=time.time()
                )
        return True

    def _observe(self, row: ScheduleRow, watched: _Watched, started: float) -> Observation | None:
        """Returns None if the poll takes so long that the thread for slow datasets must do it."""

        limit = _SLOW_LIMIT_SECONDS if watched.is_slow else _QUICK_LIMIT_SECONDS

        def check_time() -> None:
            if self._is_closing or time.monotonic() - started > limit:
                raise TimeoutError

        def call(task: Callable[[], T]) -> T:
            return self._pools[watched.is_slow].call(task, check_time)

        request, roots = watched.request, self._node.roots.starting_at(row.base)
        task = partial(observe, request.job(), roots, watched.wants_count)
        try:
            observation = call(task)
            if observation.output and not watched.output.is_right(
                self._node, row, observation.output, call
            ):
                observation = observation._replace(lacks_output=True)
        except UNAVAILABLE:
            raise
        except Exception as error:
            if isinstance(error, TimeoutError) and (self._is_closing or not watched.is_slow):
                return None
            if not isinstance(error, BrokenExecutor | TimeoutError):
                log.exception("Polling the schedule's dataset failed.", extra={"schedule": row.id})
            # This observation leads to a run, which reports the error in full.
            return Observation(
                type(error).__name__, UnreadableSourceError.code, 0, time.monotonic() - started
            )
        return observation

    def _carry_out(
        self,
        row: ScheduleRow,
        watched: _Watched,
        decision: Decision,
        now: float,
        refusal: StoredError | None,
    ) -> bool:
        """Stores the decision, and returns whether that changed the row.

        `refusal` says why the schedule's output could not be restored.
        """
        assert watched.watch.observation
        version = watched.watch.observation.version
        values: dict[str, object] = {}
        if (output := watched.watch.observation.output) and output.path:
            values["output_path"] = output.path
        if decision.uses_tick:  # One decision uses up all the ticks that have passed.
            values["next_run_at"] = watched.request.next_tick(now)
        if not (row.error and row.failures):
            lost = {"code": SourceNotFoundError.code, "message": version}
            values["error"] = lost if decision.is_lost else refusal
        if decision.trigger:
            if job_id := self._service.start(row, decision.trigger, version, **values):
                facts = {"schedule": row.id, "job": job_id}
                log.info(
                    "The schedule has queued a run (trigger: %s).", decision.trigger, extra=facts
                )
            return bool(job_id)
        values["waiting"] = decision.waiting
        if all(getattr(row, name) == value for name, value in values.items()):
            return False
        with self._node.database.transaction() as connection:
            return update_schedule(
                connection, row.id, schedules.c.revision == row.revision, **values
            )
