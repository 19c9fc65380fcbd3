"""Finds the run of blank images that an interrupted writer leaves at the end of an array file."""

from collections.abc import Collection
from typing import Any

import numpy as np

from imgmean.core.errors import UndeclaredError
from imgmean.core.images import Array
from imgmean.core.options import Blank
from imgmean.sources.arrays.rows import Rows

MIN_BLANK_RUN = 8
SKIP_OR_KEEP = 'pass `blank="skip"` to leave them out, or `blank="keep"` to sum them.'


def blank_at_end(rows: Array, fill_values: Collection[Any] = ()) -> int:
    """Counts the images at the end that are all zero, all NaN, or all one fill value."""
    # A .npz asks this of every batch, and one value nearly always decides it.
    value = rows[-1].flat[rows[-1].size // 2] if len(rows) else 0
    if value and not np.isnan(value) and value not in fill_values:
        return 0
    filled = np.flatnonzero(~_are_blank(rows, fill_values))
    return len(rows) - 1 - int(filled[-1]) if len(filled) else len(rows)


def _are_blank(rows: Array, fill_values: Collection[Any]) -> Array:
    axes = tuple(range(1, rows.ndim))
    blank = np.asarray(~rows.any(axes))
    if rows.dtype.kind == "f":
        blank |= np.isnan(rows).all(axes)
    for value in filter(None, fill_values):
        blank |= (rows == value).all(axes)
    return blank


def start_of_run(rows: Rows, stop: int, batch: int, fill_values: Collection[Any] = ()) -> int:
    """Returns the row at which the blank images before row `stop` begin.

    It reads only one image of a finished array.
    """
    step = 1
    while stop:
        images = rows.read(max(stop - step, 0), stop)
        blank = blank_at_end(images, fill_values)
        stop, step = stop - blank, batch
        if blank < len(images):
            break
    return end_of_volume(stop, rows.size("d"))


def end_of_volume(row: int, depth: int) -> int:
    """Rounds a row up to a whole volume, since a finished scan often ends in blank slices."""
    return -(-row // depth) * depth


def looks_unfinished(run: range, images: int, in_part: int | None = None) -> bool:
    """Whether a run of blank images suggests that the writer stopped early.

    A few blank images are likely real, and so is an array that is all blank. A run that ends a part
    of a virtual array is measured against the images `in_part`.
    """
    return MIN_BLANK_RUN <= len(run) < images and 100 * len(run) > (in_part or images)


def note_of_skipping(name: str, run: range, images: int, blank: Blank | None) -> str:
    """Returns the report's note about skipping this run. Raises unless `blank` is "skip"."""
    rows = f"rows {run[0]:,} to {run[-1]:,}"
    if blank == "skip":
        return f'{name}: `blank="skip"` left out {len(run):,} of its {images:,} images ({rows}).'
    problem = (
        f"its last {len(run):,} of {images:,} images ({rows}) are blank"
        if run.stop == images
        else f"one of its parts ends in {len(run):,} blank images ({rows})"
    )
    raise UndeclaredError(
        f"{name}: {problem}, so it looks unfinished.\nLet its writer finish, or {SKIP_OR_KEEP}"
    )
