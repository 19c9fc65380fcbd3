"""The one listing of a dataset that serves its fingerprint, its checks and its plan."""

import os
import pickle
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

from imgmean.engine.pool import Pool
from imgmean.engine.writer_detection import WaitReason, WriterDetector
from imgmean.sources.base import Source
from imgmean.storage.file_sets import counting_files
from imgmean.storage.scratch import writing_scratch

# A check raises if the dataset rules out the work, for example because it holds the output.
Check = Callable[[Source[Any]], None]


class Parcel:
    """A pinned source on its way from one reader process to the next.

    The parent between them has no use for the listing, and so leaves it pickled.
    """

    def __init__(self, content: Source[Any] | bytes) -> None:
        self._content = content

    def __reduce__(self) -> tuple[type["Parcel"], tuple[bytes]]:
        content = self._content
        return Parcel, (content if isinstance(content, bytes) else pickle.dumps(content),)

    def open(self) -> Source[Any]:
        content = self._content
        source: Source[Any] = pickle.loads(content) if isinstance(content, bytes) else content
        return source


class Survey(NamedTuple):
    fingerprint: str
    wait_reason: WaitReason | None
    listing: Parcel | None  # None if the source lists no files
    ended_at: float  # by the wall clock
    seconds: float


def survey(
    source: Source[Any],
    detector: WriterDetector,
    checks: Sequence[Check],
    pool: Pool,
    tick: Callable[[int], None],
) -> Survey:
    """Surveys the source in a reader process. `tick` gets the number of files listed so far."""
    work = partial(_survey, source, detector, checks)
    if not source.lists_files:
        return pool.call(work, partial(tick, 0))
    if not pool.size:
        return work(tick)
    with writing_scratch():
        file = NamedTemporaryFile(prefix="imgmean-")  # noqa: SIM115
    with file:
        counter = _Counter(Path(file.name))
        return pool.call(partial(work, counter.write), lambda: tick(counter.read()))


def _survey(
    source: Source[Any],
    detector: WriterDetector,
    checks: Sequence[Check],
    on_count: Callable[[int], None] = lambda count: None,
) -> Survey:
    started = time.monotonic()
    with counting_files(on_count):
        pinned = source.pinned()
    for check in checks:
        check(pinned)
    fingerprint, wait_reason = detector.check(pinned)
    listing = Parcel(pinned) if source.lists_files else None
    return Survey(fingerprint, wait_reason, listing, time.time(), time.monotonic() - started)


class _Counter(NamedTuple):
    """A number that a busy reader process passes to its parent, as the size of a sparse file.

    A size changes at once, and without waiting for the disk.
    """

    file: Path

    def write(self, count: int) -> None:
        with suppress(OSError):  # the count is only for show
            os.truncate(self.file, count)

    def read(self) -> int:
        with suppress(OSError):
            return self.file.stat().st_size
        return 0
