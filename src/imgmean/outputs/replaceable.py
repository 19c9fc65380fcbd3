"""Recognises the files that an output may replace unasked: those that are provably results."""

import json
import math
import os
from typing import BinaryIO

from imgmean.core.output_marks import MARKED_BYTES, is_marked
from imgmean.outputs.mean_files import MAX_MEAN_FILE_BYTES, is_caffes_mean, parse_blob

_BLOB_FIRST_TAGS = b"\x08\x10\x2a\x3a"
_MAX_REPORT_BYTES = 64 << 20
# The fields of a dataset's report, and of what `imgmean convert` says about a mean file.
_REPORT_FIELDS = (
    {"count", "shape", "channel_mean", "channel_std", "presets", "fingerprint", "version"},
    {"shape", "stored_as", "channel_mean", "min", "max"},
)


def is_replaceable(file: BinaryIO) -> bool:
    """Whether the open file is a mean, a report, or empty. Its shape alone proves nothing."""
    start, stat = file.read(MARKED_BYTES), os.fstat(file.fileno())
    if not start or is_marked(start):
        return True
    if start.startswith(b"{"):
        return stat.st_size <= _MAX_REPORT_BYTES and _is_report(start + file.read())
    if start[0] not in _BLOB_FIRST_TAGS or stat.st_size > MAX_MEAN_FILE_BYTES:
        return False
    return is_caffes_mean(start, stat.st_size) or _is_mean_blob(start + file.read())


def _is_report(data: bytes) -> bool:
    try:
        fields = json.loads(data).keys()
    except (ValueError, RecursionError):
        return False
    return any(fields >= wanted for wanted in _REPORT_FIELDS)


def _is_mean_blob(data: bytes) -> bool:
    """Whether the data is a blob of one image. A blob of several holds data or weights."""
    found = parse_blob(data)
    return found is not None and math.prod(found[0].shape[:-3]) == 1
