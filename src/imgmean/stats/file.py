"""Statistics as a file, in which they travel between processes and machines and lie in the cache.

The file is a line of JSON, the arrays that the line refers to, and a checksum of both. Unlike a
pickle it cannot run code, so it may lie in a folder that others can write to.
"""

import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from imgmean.core.images import Array
from imgmean.stats.base import Context
from imgmean.stats.table import Statistics

_ALIGNMENT = 64  # of the start of each array
_CHECKSUM_BYTES = 8
_ARRAY = "$array"  # the only key of a JSON object that stands for an array


def write_statistics(statistics: Statistics, path: Path) -> None:
    """Writes the file atomically. It is not synced, so after a power cut its checksum may fail."""
    parts: list[bytes | memoryview] = []

    def set_aside(array: Array) -> object:
        offset = sum(map(len, parts))
        parts.append(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        parts.append(bytes(-array.nbytes % _ALIGNMENT))
        return {_ARRAY: (offset, array.shape, array.dtype.str)}

    line = json.dumps(statistics.dump(), default=set_aside).encode()
    checksum, temporary = xxhash.xxh3_64(), path.with_name(f"{path.name}.{os.urandom(4).hex()}")
    try:
        with temporary.open("xb") as file:
            for part in (line + b" " * (-(len(line) + 1) % _ALIGNMENT) + b"\n", *parts):
                checksum.update(part)
                file.write(part)
            file.write(checksum.digest())
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def read_statistics(context: Context, path: Path) -> Statistics | None:
    """Returns None if the file is missing or damaged."""

    def as_array(fields: dict[str, Any]) -> Any:
        if _ARRAY not in fields:
            return fields
        offset, shape, dtype = fields[_ARRAY]
        size = math.prod(shape) * np.dtype(dtype).itemsize
        return data[offset : offset + size].view(dtype).reshape(shape)

    try:
        with path.open("rb") as file:
            line = file.readline()
            data = np.empty(os.fstat(file.fileno()).st_size - len(line), np.uint8)
            file.readinto(data.data)
    except (OSError, ValueError):
        return None
    checksum = xxhash.xxh3_64(line)
    checksum.update(data[:-_CHECKSUM_BYTES].data)
    if checksum.digest() != data[-_CHECKSUM_BYTES:].tobytes():
        return None
    statistics = Statistics(context)
    statistics.load(json.loads(line, object_hook=as_array))
    return statistics
