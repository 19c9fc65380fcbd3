"""Detects an HDF5 array that was not written to its end."""

from collections.abc import Iterator

from imgmean.core.errors import DamagedDatabaseError, printable
from imgmean.core.options import Blank
from imgmean.sources.arrays.blank import (
    MIN_BLANK_RUN,
    SKIP_OR_KEEP,
    blank_at_end,
    looks_unfinished,
    start_of_run,
)
from imgmean.sources.arrays.hdf5.selections import everything
from imgmean.sources.arrays.hdf5.stored import Hdf5Array, StoredArray
from imgmean.sources.arrays.hdf5.virtual import VirtualArray


def unfinished_runs(
    name: str, key: str, array: Hdf5Array, batch: int, blank: Blank | None
) -> list[range]:
    """Returns the runs of blank rows that must not be summed, in order. Raises for other gaps."""
    if isinstance(array, VirtualArray):
        if array.flaw:
            raise DamagedDatabaseError.of(name, array.flaw)
        return [] if blank == "keep" else sorted(_of_parts(array, batch), key=lambda run: run.start)
    assert isinstance(array, StoredArray)
    images, reached = array.shape[0], array.rows_reached()
    if not array.is_written(everything((reached or images, *array.shape[1:]))):
        raise DamagedDatabaseError.of(name, f"parts of {printable(key)} have never been written")
    if blank == "keep" or (reached == images and not _may_end_blank(array)):
        return []
    run = range(start_of_run(array.rows, reached, batch, array.fill_values()), images)
    if looks_unfinished(run, images):
        return [run]
    if reached == images:
        return []
    # Chunks that were never written prove that the array is unfinished, however few they are.
    if blank == "skip":
        return [run]
    raise DamagedDatabaseError(
        f"{name}: the last {images - reached:,} of its {images:,} images have never been written.\n"
        f"Let its writer finish, or {SKIP_OR_KEEP}"
    )


def _may_end_blank(array: StoredArray) -> bool:
    """Whether the last image may be blank.

    An image may span many compressed chunks, so this unpacks only the middle one.
    """
    if (images := array.shape[0]) <= MIN_BLANK_RUN:
        return False
    if not array.chunks:
        return True
    middle = (
        range(size)[size // 2 // chunk * chunk :][:chunk]
        for size, chunk in zip(array.shape[1:], array.chunks[1:], strict=True)
    )
    batch = array.read((range(images - 1, images), *middle), array.dtype)
    return bool(blank_at_end(batch, array.fill_values()))


def _of_parts(array: VirtualArray, batch: int) -> Iterator[range]:
    """Yields the blank runs of a virtual array.

    Each part has its own writer, so a run may end where any part does.
    """
    looked_at = images = array.shape[0]
    fill_values, parts = array.fill_values(), {range(images)}
    for rows, line in array.part_ends(MIN_BLANK_RUN):
        if blank_at_end(line.reshape(1, -1), fill_values):
            parts.add(rows)
    for rows in sorted(parts, key=lambda rows: (-rows.stop, len(rows))):
        if rows.stop <= looked_at:
            run = range(start_of_run(array.rows, rows.stop, batch, fill_values), rows.stop)
            looked_at = min(run.start, rows.stop - 1)
            if looks_unfinished(run, images, len(rows)):
                yield run
