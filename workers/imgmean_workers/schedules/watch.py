"""Observes a schedule's dataset, and decides from the observations whether a run is due."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple

from imgmean.core.errors import ImgmeanError, SourceNotFoundError
from imgmean.sources.table import open_source
from imgmean.storage.files import version_of
from imgmean.storage.roots import Roots
from imgmean.storage.scratch import scratch_folder
from imgmean_workers.db.rows import ScheduleRow
from imgmean_workers.jobs.models import JobRequest

# A dataset with fewer records than last time may be half written, so it must settle this many
# times as long.
SHRUNK_PATIENCE = 10


class OutputObservation(NamedTuple):
    path: bytes  # This is the real path, with links resolved.
    version: tuple[int, ...] | None  # This is None if there is no file.


class Observation(NamedTuple):
    version: str  # This is the dataset's fingerprint, or the message of the error that it gave.
    problem: str | None = None  # This is that error's code.
    records: int | None = None  # This is None unless the records were counted.
    seconds: float = 0  # The fingerprint took this long.
    output: OutputObservation | None = None
    lacks_output: bool = False  # The output does not hold the latest result.


def observe(request: JobRequest, roots: Roots, count: bool) -> Observation:
    """Opens the dataset, so it must run in a reader process. It reads only an LMDB's header."""
    return _observe_dataset(request, roots, count)._replace(output=_observe_output(request, roots))


def _observe_output(request: JobRequest, roots: Roots) -> OutputObservation | None:
    if not request.output:
        return None
    path = b""
    with suppress(ImgmeanError, OSError):
        path = bytes(roots.resolve(request.output))
        return OutputObservation(path, version_of(os.stat(path)))
    return OutputObservation(path, None)


def _observe_dataset(request: JobRequest, roots: Roots, count: bool) -> Observation:
    started = time.perf_counter()
    try:
        source = open_source(request.source, roots, request.options())
        observation = Observation(source.fingerprint(), seconds=time.perf_counter() - started)
    except ImgmeanError as error:
        return Observation(
            str(error).replace("\0", ""), error.code, 0, time.perf_counter() - started
        )
    if not count:
        return observation
    try:
        with scratch_folder() as scratch:
            return observation._replace(records=source.snapshot(scratch).count() or 0)
    except ImgmeanError:
        return observation._replace(records=0)


class Decision(NamedTuple):
    trigger: Literal["cron", "change", "retry"] | None = None  # If this is set, a run starts.
    waiting: str | None = None  # This says why the result is stale.
    uses_tick: bool = False
    poll_in: float | None = None  # The dataset will have settled in this many seconds.
    wants_count: bool = False  # The next poll must count the records.
    is_lost: bool = False  # The dataset has been missing for long enough to show an error.


@dataclass
class Watch:
    """Remembers how long a dataset has been unchanged. A restart starts that time again."""

    settle_seconds: float
    has_cron: bool
    on_change: bool
    observation: Observation | None = None
    _since: float = 0  # The current version was first seen then, by the monotonic clock.
    _unchanged_for: float = 0

    def record(self, observation: Observation, started: float, ended: float) -> None:
        """A version is known to have lasted only from one poll's end to a later poll's start."""
        if not self.observation or observation.version != self.observation.version:
            self._since = ended
        elif observation.records is None:
            observation = observation._replace(records=self.observation.records)
        self.observation, self._unchanged_for = observation, max(started - self._since, 0)

    def decide(self, row: ScheduleRow, now: float) -> Decision:
        """Decides on the latest observation. `now` is the time by the wall clock."""
        assert self.observation
        version = self.observation.version
        is_due = row.next_run_at is not None and row.next_run_at <= now
        if self.observation.problem == SourceNotFoundError.code:
            is_lost = self._unchanged_for >= SHRUNK_PATIENCE * self.settle_seconds
            return Decision(waiting="The dataset is missing.", is_lost=is_lost)

        has_changed, is_untried = version != row.fingerprint, version != row.tried_version
        is_retrying = row.retry_at is not None
        lacks_output = (
            self.observation.lacks_output and not is_retrying and row.computed_at is not None
        )
        trigger: Literal["cron", "change", "retry"] | None = None
        if is_due and (has_changed or lacks_output or not self.on_change):
            trigger = "cron"
        elif not self.has_cron and (
            (has_changed and is_untried)
            or (lacks_output and now > (row.computed_at or 0) + self.settle_seconds)
        ):
            trigger = "change"
        elif row.retry_at is not None and (row.retry_at <= now or (is_untried and row.failures)):
            trigger = "retry"
        if not trigger:
            what = "The dataset has changed" if has_changed else "The output is missing or altered"
            is_stale = (has_changed or self.observation.lacks_output) and not row.error
            stale = f"{what}, and waits for the next run." if is_stale else None
            return Decision(waiting=stale, uses_tick=is_due)
        if has_changed and is_untried and (wait := self._wait(row.records or 0)):
            return wait
        return Decision(trigger, uses_tick=is_due)

    def _wait(self, records_before: int) -> Decision | None:
        assert self.observation
        records, seconds = self.observation.records, self.settle_seconds
        reason = "The dataset has changed" if records_before else "The dataset is new"
        if self.observation.problem or (records is not None and records < records_before):
            seconds *= SHRUNK_PATIENCE
            reason = f"The dataset has {records:,} records, down from {records_before:,}"
            reason = reason if records else "The dataset is empty or cannot be read"
            reason = "The dataset cannot be read" if self.observation.problem else reason
        # Counting may take a pass over the keys, so it is done only once the dataset has settled.
        wants_count = records is None and self._unchanged_for >= seconds
        if self._unchanged_for >= seconds and not wants_count:
            return None
        waiting = f"{reason}, and must hold still for {seconds:g} s."
        return Decision(
            waiting=waiting, poll_in=max(seconds - self._unchanged_for, 0), wants_count=wants_count
        )
