"""Which existing files an output may replace unasked: only those that it could have written."""

import json
import struct
from functools import lru_cache
from pathlib import Path

import numpy as np

from imgmean.outputs.formats import picture_channels
from imgmean.outputs.mean_files import MAX_MEAN_FILE_BYTES, NPY_MAGIC, parse_blob

_PNG_HEADER = struct.Struct(">8s8xIIxB")  # magic, width, height, colour type
_PNG_CHANNELS = {0: 1, 2: 3, 6: 4}
_BLOB_FIRST_TAGS = b"\x08\x10\x2a\x3a"
_REPORT_FIELDS = {"shape", "channel_mean"}
_MAX_REPORT_BYTES = 64 << 20


def is_replaceable(path: Path, channels: int | None, size: tuple[int, ...] | None) -> bool:
    """`channels` and `size` are the new mean's. What is not known yet is taken to match."""

    def fits(shape: tuple[int, ...], wanted_channels: int | None) -> bool:
        return len(shape) == 3 and wanted_channels in (None, shape[0]) and size in (None, shape[1:])

    with path.open("rb") as file:
        start = file.read(_PNG_HEADER.size)
    stat = path.stat()
    length = stat.st_size
    try:
        if start.startswith(NPY_MAGIC):
            return fits(np.load(path, mmap_mode="r").shape, channels)
        if start.startswith(b"\x89PNG"):
            _, width, height, colour_type = _PNG_HEADER.unpack(start)
            shape = _PNG_CHANNELS.get(colour_type, 0), height, width
            return fits(shape, channels and picture_channels(channels))
        if start.startswith(b"{"):
            return (
                length <= _MAX_REPORT_BYTES
                and json.loads(path.read_bytes()).keys() >= _REPORT_FIELDS
            )
    except (ValueError, RecursionError, struct.error):
        return False
    if not start:
        return True
    if start[0] not in _BLOB_FIRST_TAGS:  # spares reading a large file of some other kind
        return False
    return length <= MAX_MEAN_FILE_BYTES and _is_blob(path, stat.st_ino, length, stat.st_ctime_ns)


@lru_cache(16)  # a job checks its output several times
def _is_blob(path: Path, *version: int) -> bool:
    return parse_blob(path.read_bytes()) is not None
