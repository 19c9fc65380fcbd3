"""Finds how much memory is available, and how many readers can scan in it at once."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

from imgmean.engine.memory.needs import MemoryNeeds

# A pool counts this much for each reader, which covers an idle one and a scan of small images.
_READER_BYTES, _SMALL_SCAN_BYTES = 128 << 20, 32 << 20
_OWN_CGROUPS, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


class _CgroupNames(NamedTuple):
    mount: str
    limits: tuple[str, ...]
    usage: str
    page_cache: tuple[str, ...]  # fields of memory.stat


# Above `memory.high`, the kernel slows a group to a crawl, so that is a limit too.
_V2 = _CgroupNames(
    "", ("memory.max", "memory.high"), "memory.current", ("active_file", "inactive_file")
)
_V1 = _CgroupNames(
    "memory",
    ("memory.limit_in_bytes",),
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)


def most_readers() -> int:
    """Returns how many reader processes the machine or the container has room for."""
    return max(_total_bytes() // _READER_BYTES, 1)


def available_bytes() -> int:
    """Returns what can be allocated now. The page cache counts as free, since it gives way."""
    available: int = psutil.virtual_memory().available
    for folder, names, limit in _limits():
        with suppress(OSError, ValueError):
            stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            page_cache = sum(int(stat.get(name, 0)) for name in names.page_cache)
            limit -= int((folder / names.usage).read_text()) - page_cache
        available = min(available, limit)
    return max(available, 0)


@cache
def _total_bytes() -> int:
    return min([int(psutil.virtual_memory().total), *(limit for *_, limit in _limits())])


def _limits() -> Iterator[tuple[Path, _CgroupNames, int]]:
    """Yields the limits of this process's cgroup and of those above it.

    A container may see its own group as the root, although the path names it as the host does.
    """
    with suppress(OSError, ValueError):
        for line in _OWN_CGROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            names, group = _V1 if controllers else _V2, PurePosixPath(path).relative_to("/")
            for folder in (_CGROUP_ROOT / names.mount / each for each in (group, *group.parents)):
                for name in names.limits:
                    with suppress(OSError, ValueError):  # a file that sets no limit says "max"
                        yield folder, names, int((folder / name).read_text())


class MemoryBudget:
    """Divides the available memory among the scans that one process runs at the same time.

    Asking the system is not enough, since a scan that has just begun has not taken its memory yet.
    """

    def __init__(self) -> None:
        self._promised: dict[object, int] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    @contextmanager
    def share(self, needs: MemoryNeeds, most: int) -> Iterator[Callable[[], int]]:
        """Yields a function that says how many readers may scan now, from 1 up to `most`."""
        scan = object()

        def readers() -> int:
            if max(needs) <= _SMALL_SCAN_BYTES:
                return most
            with self._lock:
                # The scans have taken some unknown part of what they were promised. So the budget
                # lies between these two bounds, and moves only when it has to.
                free, promised = available_bytes(), sum(self._promised.values())
                self._bytes = min(max(self._bytes, free), free + promised)
                room = self._bytes - promised + self._promised.get(scan, 0) - needs.merge
                count = max(min(room // needs.reader, most), 1)
                self._promised[scan] = needs.merge + count * needs.reader
            return count

        try:
            yield readers
        finally:
            with self._lock:
                self._promised.pop(scan, None)


BUDGET = MemoryBudget()
# A forked child has none of its parent's scans, and the lock may have been held.
os.register_at_fork(after_in_child=lambda: MemoryBudget.__init__(BUDGET))
