"""Detects an HDF5 array that was not written to its end."""

from collections.abc import Iterator
from typing import NamedTuple

from imgmean.core.errors import DamagedDatabaseError, printable
from imgmean.core.options import Blank
from imgmean.sources.arrays.blank import (
    MIN_BLANK_RUN,
    SKIP_OR_KEEP,
    blank_at_end,
    looks_unfinished,
    start_of_run,
)
from imgmean.sources.arrays.hdf5.stored import Hdf5Array, StoredArray
from imgmean.sources.arrays.hdf5.virtual import VirtualArray
from imgmean.sources.arrays.rows import Rows


class Blanks(NamedTuple):
    runs: list[range]  # the runs of blank rows that must not be summed, in order
    is_all: bool = False  # whether every row is blank


def blanks_of(
    name: str, key: str, array: Hdf5Array, rows: Rows, batch: int, blank: Blank | None
) -> Blanks:
    """Finds the array's blank rows. Raises for other gaps."""
    images = rows.count
    if isinstance(array, VirtualArray):
        if array.flaw:
            raise DamagedDatabaseError.of(name, array.flaw)
        found = [] if blank == "keep" else list(_of_parts(array, rows, batch))[::-1]
        runs = [run for run, in_part in found if looks_unfinished(run, images, in_part)]
        return Blanks(runs, any(len(run) == images for run, _ in found))
    assert isinstance(array, StoredArray)
    written = array.reached(rows.axes.index("n")) if "n" in rows.axes else 1
    if not array.is_written(rows.box(n=range(written or rows.size("n")))):
        raise DamagedDatabaseError.of(name, f"parts of {printable(key)} have never been written")
    reached = written * rows.size("d")
    if blank == "keep" or (reached == images and not _may_end_blank(array, rows)):
        return Blanks([], not images)
    run = range(start_of_run(rows, reached, batch, array.fill_values()), images)
    if looks_unfinished(run, images):
        return Blanks([run])
    if reached == images:
        return Blanks([], not run.start)
    # Chunks that were never written prove that the array is unfinished, however few they are.
    if blank == "skip":
        return Blanks([run], not run.start)
    raise DamagedDatabaseError(
        f"{name}: the last {images - reached:,} of its {images:,} images have never been written.\n"
        f"Let its writer finish, or {SKIP_OR_KEEP}"
    )


def _may_end_blank(array: StoredArray, rows: Rows) -> bool:
    """Whether the last image may be blank.

    An image may span many compressed chunks, so this unpacks only the middle one.
    """
    if not rows.count:
        return False
    # Without chunks, one line across the middle of the image is the cheapest to read.
    chunks = array.chunks or (*[1] * (len(array.shape) - 1), array.shape[-1])
    middle = tuple(
        range(size - 1, size)
        if letter == "n"
        else range(size)[size // 2 // chunk * chunk :][:chunk]
        for letter, size, chunk in zip(rows.axes, array.shape, chunks, strict=True)
    )
    return bool(blank_at_end(array.read(middle, array.dtype).reshape(1, -1), array.fill_values()))


def _of_parts(array: VirtualArray, rows: Rows, batch: int) -> Iterator[tuple[range, int]]:
    """Yields a virtual array's blank runs from the last to the first, each with its part's length.

    Each part has its own writer, so a run may end where any part does.
    """
    looked_at, depth = rows.count, rows.size("d")
    fill_values, parts = array.fill_values(), {range(rows.count)}
    if rows.axes.startswith("n"):
        for part, line in array.part_ends(-(-MIN_BLANK_RUN // depth)):
            if blank_at_end(line.reshape(1, -1), fill_values):
                parts.add(range(part.start * depth, part.stop * depth))
    elif "n" in rows.axes:
        parts |= {
            range(part.start * depth, part.stop * depth)
            for part in array.part_ranges(rows.axes.index("n"))
            if len(part) * depth >= MIN_BLANK_RUN
        }
        rows = Rows.of(array.rows(0, array.shape[0]), rows.axes)  # any read unpacks it all
    for part in sorted(parts, key=lambda part: (-part.stop, len(part))):
        if part.stop <= looked_at:
            run = range(start_of_run(rows, part.stop, batch, fill_values), part.stop)
            looked_at = min(run.start, part.stop - 1)
            yield run, len(part)
