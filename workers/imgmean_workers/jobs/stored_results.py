"""Reads a finished job's stored result, and compares it with a user's file."""

import io
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import cv2
import numpy as np

from imgmean.core.errors import ImgmeanError, OutputError
from imgmean.core.output_marks import NPY_MAGIC
from imgmean.outputs.destination import Destination
from imgmean.outputs.formats import encode, is_report
from imgmean.outputs.mean_files import Mean, read_mean
from imgmean.outputs.report import Report
from imgmean_workers.db.rows import JsonObject
from imgmean_workers.jobs.models import job_of
from imgmean_workers.jobs.node import Node

_PNG_HEADER_BYTES = 33  # The header holds the magic number, the size and the pixel type.


@dataclass(frozen=True)
class StoredResult:
    report: Report
    fields: JsonObject  # This is the report as it was stored, perhaps by an earlier release.
    mean_file: Path

    def mean(self) -> Mean | None:
        return read_mean(self.mean_file) if self.report.shape else None

    def is_in(self, output: Destination) -> bool:
        """Tells whether the file holds this result. Raises if either cannot be read.

        Earlier releases wrote the same values in other bytes: with no mark, or fewer fields.
        """
        mean = None if is_report(output.ending) else self.mean()
        expected = encode(output.ending, mean, self.report)
        # The limit leaves room for a picture that was compressed less well.
        limit = 2 * len(expected) + (0 if mean is None else mean.size) + 4096
        try:
            with output.roots.open(output.name) as file:
                found = file.read(limit + 1)
        except PermissionError as error:
            raise OutputError(
                f"{output.name}: this file cannot be read: {error.strerror}."
            ) from error
        except (OSError, ImgmeanError):
            return False
        if found == expected:
            return True
        with suppress(ValueError, EOFError, MemoryError, RecursionError, TokenError, cv2.error):
            return len(found) <= limit and self._has_same_values(output.ending, found, expected)
        return False

    def _has_same_values(self, ending: str, found: bytes, expected: bytes) -> bool:
        if is_report(ending):
            return bool(json.loads(found) == self.fields)
        if ending == ".npy" and found.startswith(NPY_MAGIC):
            theirs, ours = (np.load(io.BytesIO(data)) for data in (found, expected))
            return theirs.dtype == ours.dtype and np.array_equal(theirs, ours)
        if ending == ".png" and found.startswith(expected[:_PNG_HEADER_BYTES]):
            theirs, ours = (
                cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
                for data in (found, expected)
            )
            return theirs is not None and ours is not None and np.array_equal(theirs, ours)
        return False


def stored_result(node: Node, job_id: str | None) -> StoredResult | None:
    with suppress(ImgmeanError):  # The job may not exist.
        row = node.jobs.row(job_id or "")
        if row.result and (report := job_of(row).result):
            return StoredResult(report, row.result, node.state.mean_file(row.id))
    return None
