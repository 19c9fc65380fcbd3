"""Notices that a schedule's output was deleted or changed from outside, and writes it again."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from imgmean.core.errors import ImgmeanError
from imgmean.outputs.destination import Destination, saving
from imgmean.sources.table import open_source
from imgmean_workers.node import Node
from imgmean_workers.output_owners import check_not_taken
from imgmean_workers.schedule_store import schedule_request_of, update
from imgmean_workers.stored_results import stored_result
from imgmean_workers.tables import schedules
from imgmean_workers.watch import OutputSight


class _OvertakenError(Exception):
    """The schedule's row has changed, so a run may have published a newer result."""


@dataclass
class OutputCheck:
    """It reads the file only when that or the schedule's latest result has changed."""

    _checked: object = None
    _is_right: bool = True

    def is_right(
        self, node: Node, row: Any, seen: OutputSight, call: Callable[[Callable[[], bool]], bool]
    ) -> bool:
        """`call` runs the comparison in a child process, since that may decode a user's file."""
        if not row.latest_job:
            return True
        if not seen.version:
            return False
        if self._checked != (row.latest_job, seen):
            is_right = True  # if it cannot be told, writing the file again would never end
            if latest := stored_result(node, row.latest_job):
                with suppress(ImgmeanError):
                    is_right = call(partial(latest.is_in, _destination(node, row)))
            self._checked, self._is_right = (row.latest_job, seen), is_right
        return self._is_right


def restore_output(node: Node, row: Any) -> bool:
    """Whether it wrote the latest stored result. Raises if the file may not be replaced."""
    request, output, source = schedule_request_of(row), _destination(node, row), None
    with suppress(ImgmeanError):  # the mean is needed even while the dataset is away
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
            if not update(connection, row.id, schedules.c.revision == row.revision, waiting=None):
                raise _OvertakenError
            check_not_taken(connection, request.output, row.base, row.id)
        return True
    return False


def _destination(node: Node, row: Any) -> Destination:
    request = row.request
    return Destination(request["output"], request["overwrite"], node.roots.starting_at(row.base))
