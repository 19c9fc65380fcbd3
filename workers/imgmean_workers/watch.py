"""What has been seen of a schedule's dataset, and what the schedule should do about it."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from imgmean.core.errors import ImgmeanError, SourceNotFoundError
from imgmean.sources.table import open_source
from imgmean.storage.files import version_of
from imgmean.storage.roots import Roots
from imgmean.storage.scratch import scratch_folder
from imgmean_workers.jobs import JobRequest

# A dataset with fewer records than last time may be half written.
SHRUNK_PATIENCE = 10


class OutputSight(NamedTuple):
    path: bytes  # the real one
    version: tuple[int, ...] | None  # None if there is no file


class Sight(NamedTuple):
    state: str  # its fingerprint, or why it has none
    problem: str | None = None  # the error's code
    records: int | None = None  # if they were counted
    seconds: float = 0  # that the fingerprint took
    output: OutputSight | None = None
    lacks_output: bool = False  # the file does not hold the latest result


def look(request: JobRequest, roots: Roots, count: bool) -> Sight:
    """It opens the dataset, so it runs in a child process. Of an LMDB it reads only the header."""
    return _look_at_dataset(request, roots, count)._replace(output=_look_at_output(request, roots))


def _look_at_output(request: JobRequest, roots: Roots) -> OutputSight | None:
    if not request.output:
        return None
    path = b""
    with suppress(ImgmeanError, OSError):
        path = bytes(roots.resolve(request.output))
        return OutputSight(path, version_of(os.stat(path)))
    return OutputSight(path, None)


def _look_at_dataset(request: JobRequest, roots: Roots, count: bool) -> Sight:
    started = time.perf_counter()
    try:
        source = open_source(request.source, roots, request.options())
        sight = Sight(source.fingerprint(), seconds=time.perf_counter() - started)
    except ImgmeanError as error:
        return Sight(str(error).replace("\0", ""), error.code, 0, time.perf_counter() - started)
    if not count:
        return sight
    try:
        with scratch_folder() as scratch:
            return sight._replace(records=source.snapshot(scratch).count() or 0)
    except ImgmeanError:
        return sight._replace(records=0)


class Decision(NamedTuple):
    trigger: Literal["cron", "change", "retry"] | None = None  # start a run
    waiting: str | None = None  # why the result is stale
    uses_tick: bool = False
    look_in: float | None = None  # seconds until the wait is over
    is_lost: bool = False  # the dataset has been away for too long to keep quiet about it


@dataclass
class Watch:
    """Times are by the monotonic clock. After a restart, a dataset must hold still afresh."""

    settle_seconds: float
    has_cron: bool
    on_change: bool
    sight: Sight | None = None
    since: float = 0
    wants_count: bool = False
    _still: float = 0

    def see(self, sight: Sight, started: float, ended: float) -> None:
        """A state is only known to have held from the end of one look to the start of another."""
        if not self.sight or sight.state != self.sight.state:
            self.since = ended
        elif sight.records is None:
            sight = sight._replace(records=self.sight.records)
        self.sight, self._still = sight, max(started - self.since, 0)

    def decide(self, row: Any, now: float) -> Decision:
        """For the schedule's `row`, at `now` by the wall clock, just after `see`."""
        assert self.sight
        state, self.wants_count = self.sight.state, False
        is_due = row.next_run_at is not None and row.next_run_at <= now
        if self.sight.problem == SourceNotFoundError.code:
            is_lost = self._still >= SHRUNK_PATIENCE * self.settle_seconds
            return Decision(waiting="The dataset is away.", is_lost=is_lost)

        has_changed, is_untried = state != row.fingerprint, state != row.tried
        is_retrying = row.retry_at is not None
        lacks_output = self.sight.lacks_output and not is_retrying and row.computed_at is not None
        trigger: Literal["cron", "change", "retry"] | None = None
        if is_due and (has_changed or lacks_output or not self.on_change):
            trigger = "cron"
        elif not self.has_cron and (
            (has_changed and is_untried)
            or (lacks_output and now > row.computed_at + self.settle_seconds)
        ):
            trigger = "change"
        elif is_retrying and (row.retry_at <= now or (is_untried and row.failures)):
            trigger = "retry"
        if not trigger:
            what = "The dataset has changed" if has_changed else "The output is missing or altered"
            is_stale = (has_changed or self.sight.lacks_output) and not row.error
            stale = f"{what}, and waits for the next run." if is_stale else None
            return Decision(waiting=stale, uses_tick=is_due)
        if has_changed and is_untried and (wait := self._wait(row.records or 0)):
            return wait
        return Decision(trigger, uses_tick=is_due)

    def _wait(self, records_before: int) -> Decision | None:
        assert self.sight
        records, seconds = self.sight.records, self.settle_seconds
        reason = "The dataset has changed" if records_before else "The dataset is new"
        if self.sight.problem or (records is not None and records < records_before):
            seconds *= SHRUNK_PATIENCE
            reason = f"The dataset has {records:,} records, down from {records_before:,}"
            reason = "The dataset cannot be read" if self.sight.problem else reason
        # Counting may take a pass over the keys, so it is done once, when it decides the matter.
        self.wants_count = records is None and self._still >= seconds
        if self._still >= seconds and not self.wants_count:
            return None
        waiting = f"{reason}, and must hold still for {seconds:g} s."
        return Decision(waiting=waiting, look_in=max(seconds - self._still, 0))
