"""Writes a job's result to its files and its row together, unless the attempt has been revoked."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from imgmean.core.errors import ImgmeanError
from imgmean.outputs.destination import Destination, saving
from imgmean.outputs.mean_files import Mean
from imgmean.outputs.report import Report
from imgmean.outputs.result import Result
from imgmean_workers.db.rows import JobRow
from imgmean_workers.jobs.fencing import AttemptRevokedError
from imgmean_workers.jobs.models import Change, request_of
from imgmean_workers.jobs.node import Node
from imgmean_workers.jobs.output_owners import check_not_taken
from imgmean_workers.jobs.stored_results import stored_result
from imgmean_workers.schedules.store import schedule_row


def publish(
    node: Node, job: JobRow, attempt_id: str, result: Result, outputs: Sequence[Destination]
) -> None:
    change, is_new = _compared(node, job.schedule, result) if job.schedule else (None, None)
    request = request_of(job)
    if job.schedule:  # A user's file may have replaced the output during the run.
        asked = (replace(output, overwrite=request.overwrite) for output in outputs)
        outputs = [for_schedule(node, job.schedule, output) for output in asked]
    if result.mean is not None:  # No dataset may hold a file in the state folder.
        outputs = [*outputs, Destination(node.state.mean_file(job.id), overwrite=True).deferred()]
    # The files appear just before the commit, and the user's file appears last. An attempt that
    # freezes in between loses its lock, and then its staged files: see jobs/fencing.py.
    with (
        node.database.transaction() as connection,
        saving(outputs, result.mean, result.report, result.source, writer=attempt_id),
    ):
        if not node.jobs.end(connection, job.id, result.report, attempt_id, change, is_new):
            raise AttemptRevokedError
        check_not_taken(connection, request.output, job.base, job.schedule)


def for_schedule(node: Node, schedule_id: str, output: Destination) -> Destination:
    """A schedule may replace what it wrote itself, even an array or a picture with no mark."""
    is_its_own = False
    if output.ending in (".npy", ".png") and not output.overwrite:
        with suppress(ImgmeanError):
            latest = stored_result(node, schedule_row(node.database, schedule_id).latest_job)
            is_its_own = bool(latest and latest.is_in(output))
    return replace(output, unless_same=True, overwrite=output.overwrite or is_its_own)


def _compared(node: Node, schedule_id: str, result: Result) -> tuple[Change | None, bool]:
    """Returns the change since the schedule's last good result, and whether the mean differs."""
    if not (latest := _latest(node, schedule_id)):
        return None, True
    before, mean = latest
    change = _change(before, mean, result)
    if mean is None and result.mean is None:
        return change, before.channel_mean != result.channel_mean
    return change, change.max_pixel != 0


def _latest(node: Node, schedule_id: str) -> tuple[Report, Mean | None] | None:
    with suppress(ImgmeanError):  # The schedule or its stored mean may have been deleted.
        if latest := stored_result(node, schedule_row(node.database, schedule_id).latest_job):
            return latest.report, latest.mean()
    return None


def _change(before: Report, mean: Mean | None, now: Result) -> Change:
    def moved(old: list[float], new: list[float]) -> list[float] | None:
        return np.subtract(new, old).tolist() if len(old) == len(new) else None

    max_pixel = None
    if mean is not None and now.mean is not None and mean.shape == now.mean.shape:
        moves = np.subtract(now.mean, mean, dtype=np.float64)
        max_pixel = float(np.abs(moves, moves).max())
    return Change(
        now.count - before.count,
        moved(before.channel_mean, now.channel_mean),
        moved(before.channel_std, now.channel_std),
        max_pixel,
    )
