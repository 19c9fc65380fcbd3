"""Maps an LMDB's file into memory, and may keep the mapping for a reader's next shard.

Keys such as hashes scatter each shard's records over the whole file. Linux maps a page's neighbours
with it, so each such shard would map the whole file anew, at a higher cost than its sums.
"""

import mmap
import os
import threading

import numpy as np

from imgmean.core.slices import Bytes

# A mapping holds on to a deleted file's disk space, so it only lasts from one shard to the next.
_KEPT_SECONDS = 0.1
# Page tables take a 512th of what is mapped.
_MAX_KEPT_BYTES = 16 << 30

# An inode is not reused while it is mapped, and the mapping shows whatever is written to the file.
_kept: dict[tuple[int, int, int], Bytes] = {}


def mapped(descriptor: int, stat: os.stat_result) -> Bytes:
    """Returns the file's bytes. They are unmapped when the last array that borrows them is gone."""
    if (kept := _kept.pop(_identity(stat), None)) is not None:
        return kept
    return np.frombuffer(mmap.mmap(descriptor, 0, prot=mmap.PROT_READ), np.uint8)


def keep_briefly(file: Bytes, stat: os.stat_result) -> None:
    if len(file) <= _MAX_KEPT_BYTES:
        _kept[_identity(stat)] = file
        timer = threading.Timer(_KEPT_SECONDS, _kept.pop, (_identity(stat), None))
        timer.daemon = True
        timer.start()


def _identity(stat: os.stat_result) -> tuple[int, int, int]:
    return stat.st_dev, stat.st_ino, stat.st_size
