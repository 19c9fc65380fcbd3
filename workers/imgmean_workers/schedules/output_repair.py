"""Notices that a schedule's output was deleted or changed from outside, and writes it again."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from imgmean.core.errors import ImgmeanError
from imgmean.outputs.destination import Destination, saving
from imgmean.sources.table import open_source
from imgmean_workers.db.rows import ScheduleRow, update_schedule
from imgmean_workers.db.tables import schedules
from imgmean_workers.jobs.node import Node
from imgmean_workers.jobs.output_owners import check_not_taken
from imgmean_workers.jobs.stored_results import stored_result
from imgmean_workers.schedules.store import schedule_request_of
from imgmean_workers.schedules.watch import OutputObservation


class _OvertakenError(Exception):
    """The schedule's row has changed, so a run may have published a newer result."""


@dataclass
class OutputCheck:
    """Compares an output with the latest result, but only when one of them has changed."""

    _checked: object = None
    _is_right: bool = True

    def is_right(
        self,
        node: Node,
        row: ScheduleRow,
        seen: OutputObservation,
        call: Callable[[Callable[[], bool]], bool],
    ) -> bool:
        """`call` runs the comparison in a reader process, since that may decode a user's file."""
        if not row.latest_job:
            return True
        if not seen.version:
            return False
        if self._checked != (row.latest_job, seen):
            # If the comparison fails, the file counts as right. Or each poll would rewrite it.
            is_right = True
            if latest := stored_result(node, row.latest_job):
                with suppress(ImgmeanError):
                    is_right = call(partial(latest.is_in, _destination(node, row)))
            self._checked, self._is_right = (row.latest_job, seen), is_right
        return self._is_right


def restore_output(node: Node, row: ScheduleRow) -> bool:
    """Returns whether it wrote the latest result. Raises if it may not replace the file."""
    request, output, source = schedule_request_of(row), _destination(node, row), None
    with suppress(ImgmeanError):  # The output is restored even while the dataset is missing.
        source = open_source(request.source, output.roots, request.options())
    output.check(source)
    if not (latest := stored_result(node, row.latest_job)):
        return False
    try:
        mean = latest.mean()
    except ImgmeanError:
        return False
    with suppress(_OvertakenError):
        with (
            node.database.transaction() as connection,
            saving([output], mean, latest.report, source),
        ):
            if not update_schedule(
                connection, row.id, schedules.c.revision == row.revision, waiting=None
            ):
                raise _OvertakenError
            check_not_taken(connection, request.output, row.base, row.id)
        return True
    return False


def _destination(node: Node, row: ScheduleRow) -> Destination:
    request = row.request
    return Destination(request["output"], request["overwrite"], node.roots.starting_at(row.base))
