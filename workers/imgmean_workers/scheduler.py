"""Looks at every schedule's dataset in turn, and starts the runs that are due.

Several services may do so at once: a decision is stored only if its row has not changed since.
"""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import sqlalchemy as sa

from imgmean.core.errors import (
    ImgmeanError,
    OutputError,
    SourceNotFoundError,
    UnreadableSourceError,
)
from imgmean.engine.pool import Pool
from imgmean_workers.database import UNAVAILABLE
from imgmean_workers.mending import OutputCheck, restore_output
from imgmean_workers.node import Node
from imgmean_workers.routines import Routine
from imgmean_workers.schedule_service import ScheduleService
from imgmean_workers.schedule_store import schedule_request_of, update
from imgmean_workers.schedules import ScheduleRequest
from imgmean_workers.tables import schedules
from imgmean_workers.watch import Decision, Sight, Watch, look

_ROUND_SECONDS = 0.5
_MAX_INTERVAL_SECONDS = 10
# Each of the two watchers spends at most a fiftieth of its time on routine looks.
_REST_A_SECOND, _REST_WHILE_SETTLING = 50, 4
_CALL_SECONDS = 0.001
# A look that takes longer is left to the slow watcher, so that it holds up no quick one.
_QUICK_SECONDS = 0.25
_TIME_LIMITS = {False: 5, True: 3600}

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass
class _Watched:
    request: ScheduleRequest
    watch: Watch
    revision: int = -1  # of the row that was last decided on
    decided_at: float = 0  # by the wall clock
    next_look: float = 0
    cost: float = 0
    last_seconds: float = 0
    is_slow: bool = False
    output: OutputCheck = field(default_factory=OutputCheck)


class Scheduler:
    def __init__(self, node: Node, service: ScheduleService) -> None:
        self._node, self._service = node, service
        self._watched: dict[str, _Watched] = {}
        self._pools = {is_slow: Pool(1) for is_slow in (False, True)}
        self._is_closing = False
        self._routines = [
            Routine(self._watch_quick, _ROUND_SECONDS),
            Routine(self._watch_slow, _ROUND_SECONDS),
        ]

    def close(self) -> None:
        self._is_closing = True
        for routine in self._routines:
            routine.close()
        for pool in self._pools.values():
            pool.close()

    def _watch_quick(self) -> None:
        self._round(is_slow=False)

    def _watch_slow(self) -> None:
        if any(each.is_slow for each in list(self._watched.values())):
            self._round(is_slow=True)

    def _round(self, is_slow: bool) -> None:
        database, columns = self._node.database, schedules.c
        brief = sa.select(columns.id, columns.revision, columns.next_run_at, columns.retry_at)
        rows = database.rows(brief.add_columns(columns.current_job).where(~columns.paused))
        if not is_slow:
            for gone in self._watched.keys() - {row.id for row in rows}:
                del self._watched[gone]
        now, cost = time.time(), self._cost_of_all(is_slow)
        due = [
            row.id for row in rows if not row.current_job and self._needs_look(row, is_slow, now)
        ]
        for row in database.rows(schedules.select().where(columns.id.in_(due))) if due else ():
            if not (row.paused or row.current_job or self._is_closing):
                self._attend(row, cost)

    def _cost_of_all(self, is_slow: bool) -> float:
        return sum(each.cost for each in list(self._watched.values()) if each.is_slow == is_slow)

    def _needs_look(self, row: Any, is_slow: bool, now: float) -> bool:
        if not (watched := self._watched.get(row.id)):
            return not is_slow
        times = (row.next_run_at or math.inf, row.retry_at or math.inf)
        return watched.is_slow == is_slow and (
            watched.revision != row.revision
            or watched.next_look <= time.monotonic()
            or any(watched.decided_at < each <= now for each in times)
        )

    def _attend(self, row: Any, cost_of_all: float) -> None:
        if not (watched := self._watched.get(row.id)):
            request = schedule_request_of(row)
            watch = Watch(request.settle_seconds, bool(request.cron), request.on_change)
            watched = self._watched[row.id] = _Watched(request, watch)
        now, started = time.time(), time.monotonic()
        if not (sight := self._look(row, watched, started)):
            watched.is_slow = True
            return
        watched.watch.see(sight, started, time.monotonic())
        refusal = None
        try:
            if self._restores_output(row, watched.request, sight):
                return  # its row has changed, so the next round looks again
        except ImgmeanError as error:
            refusal = {"code": error.code, "message": str(error)}
        decision = watched.watch.decide(row, now)
        watched.revision = row.revision + self._carry_out(row, watched, decision, now, refusal)
        # One stall of the storage must not blind it for fifty times as long.
        watched.cost = min(sight.seconds, watched.last_seconds) + _CALL_SECONDS
        watched.decided_at, watched.last_seconds = now, sight.seconds
        watched.is_slow = sight.seconds > _QUICK_SECONDS
        interval = min(watched.request.settle_seconds / 4, _MAX_INTERVAL_SECONDS)
        interval = max(interval, _REST_A_SECOND * max(cost_of_all, watched.cost))
        if decision.look_in is not None:
            interval = min(interval, max(decision.look_in, _REST_WHILE_SETTLING * watched.cost))
        watched.next_look = time.monotonic() + interval

    def _restores_output(self, row: Any, request: ScheduleRequest, sight: Sight) -> bool:
        """Writes a wrong output again from the stored result, unless a run is about to."""
        gets_run = not request.cron and sight.state == row.fingerprint and row.retry_at is None
        if not sight.lacks_output or gets_run or not restore_output(self._node, row):
            return False
        log.info("its output is written again", extra={"schedule": row.id})
        if row.failures and row.error and row.error["code"] == OutputError.code:
            with self._node.database.transaction() as connection:  # what failed its runs is gone
                update(connection, row.id, schedules.c.retry_at.is_not(None), retry_at=time.time())
        return True

    def _look(self, row: Any, watched: _Watched, started: float) -> Sight | None:
        """None if it should be left to the slow watcher."""

        def check_time() -> None:
            if self._is_closing or time.monotonic() - started > _TIME_LIMITS[watched.is_slow]:
                raise TimeoutError

        def call(task: Callable[[], T]) -> T:
            return self._pools[watched.is_slow].call(task, check_time)

        request, roots = watched.request, self._node.roots.starting_at(row.base)
        task = partial(look, request.job(), roots, watched.watch.wants_count)
        try:
            sight = call(task)
            if sight.output and not watched.output.is_right(self._node, row, sight.output, call):
                sight = sight._replace(lacks_output=True)
        except UNAVAILABLE:
            raise
        except Exception as error:
            if isinstance(error, TimeoutError) and (self._is_closing or not watched.is_slow):
                return None
            if not isinstance(error, BrokenExecutor | TimeoutError):
                log.exception("a look at its dataset failed", extra={"schedule": row.id})
            # A run will say what is wrong.
            return Sight(
                type(error).__name__, UnreadableSourceError.code, 0, time.monotonic() - started
            )
        return sight

    def _carry_out(
        self,
        row: Any,
        watched: _Watched,
        decision: Decision,
        now: float,
        refusal: dict[str, str] | None,
    ) -> bool:
        """Whether it changed the row. `refusal` says why its output could not be restored."""
        assert watched.watch.sight
        state = watched.watch.sight.state
        values: dict[str, object] = {}
        if (output := watched.watch.sight.output) and output.path:
            values["output_path"] = output.path
        if decision.uses_tick:  # however many were missed
            values["next_run_at"] = watched.request.next_tick(now)
        if not (row.error and row.failures):
            lost = {"code": SourceNotFoundError.code, "message": state}
            values["error"] = lost if decision.is_lost else refusal
        if decision.trigger:
            if job_id := self._service.start(row, decision.trigger, state, **values):
                facts = {"schedule": row.id, "job": job_id}
                log.info("a run is queued (%s)", decision.trigger, extra=facts)
            return bool(job_id)
        values["waiting"] = decision.waiting
        if all(getattr(row, name) == value for name, value in values.items()):
            return False
        with self._node.database.transaction() as connection:
            return update(connection, row.id, schedules.c.revision == row.revision, **values)
