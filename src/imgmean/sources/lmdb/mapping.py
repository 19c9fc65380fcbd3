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
os.register_at_fork(after_in_child=_kept.clear)  # the timers do not follow into the child


def mapped(descriptor: int, stat: os.stat_result, size: int) -> Bytes:
    """Returns the file's first bytes. They are unmapped when no array borrows them any more."""
    if (kept := _kept.pop((stat.st_dev, stat.st_ino, size), None)) is not None:
        return kept
    return np.frombuffer(mmap.mmap(descriptor, size, prot=mmap.PROT_READ), np.uint8)


def keep_briefly(file: Bytes, stat: os.stat_result) -> None:
    if len(file) <= _MAX_KEPT_BYTES:
        _kept[key := (stat.st_dev, stat.st_ino, len(file))] = file
        timer = threading.Timer(_KEPT_SECONDS, _kept.pop, (key, None))
        timer.daemon = True
        timer.start()
