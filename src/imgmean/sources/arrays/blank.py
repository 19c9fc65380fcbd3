"""The run of blank images at the end of an array file, which a writer that stopped early leaves."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from imgmean.core.errors import UndeclaredError
from imgmean.core.images import Array
from imgmean.core.options import Blank

MIN_BLANK_RUN = 8
SKIP_OR_KEEP = 'pass `blank="skip"` to leave them out, or `blank="keep"` to sum them.'


def blank_at_end(rows: Array, fill_values: Collection[Any] = ()) -> int:
    """How many of the last images are all zero, all NaN, or all one of the fill values."""
    if not _are_blank(rows[-1:], fill_values).all():
        return 0
    drawn = np.flatnonzero(~_are_blank(rows, fill_values))
    return len(rows) - 1 - int(drawn[-1]) if len(drawn) else len(rows)


def _are_blank(rows: Array, fill_values: Collection[Any]) -> Array:
    axes = tuple(range(1, rows.ndim))
    blank = np.asarray(~rows.any(axes))
    if rows.dtype.kind == "f":
        blank |= np.isnan(rows).all(axes)
    for value in filter(None, fill_values):
        blank |= (rows == value).all(axes)
    return blank


def start_of_run(
    read: Callable[[int, int], Array], stop: int, batch: int, fill_values: Collection[Any] = ()
) -> int:
    """Where the blank images before row `stop` begin. Of a finished array it reads one image."""
    step = 1
    while stop:
        rows = read(max(stop - step, 0), stop)
        blank = blank_at_end(rows, fill_values)
        stop, step = stop - blank, batch
        if blank < len(rows):
            break
    return stop


def looks_unfinished(run: range, images: int, in_part: int | None = None) -> bool:
    """A few blank images are likely real, and so is an array that has no others.

    A run that ends a part of a virtual array is measured against the images `in_part`.
    """
    return MIN_BLANK_RUN <= len(run) < images and 100 * len(run) > (in_part or images)


def note_of_skipping(name: str, run: range, images: int, blank: Blank | None) -> str:
    """What the report says about leaving out this run. Raises unless that was asked for."""
    rows = f"rows {run[0]:,} to {run[-1]:,}"
    if blank == "skip":
        return f"{name}: blank=skip left out {len(run):,} of its {images:,} images ({rows})."
    problem = (
        f"its last {len(run):,} of {images:,} images ({rows}) are blank"
        if run.stop == images
        else f"one of its parts ends in {len(run):,} blank images ({rows})"
    )
    raise UndeclaredError(
        f"{name}: {problem}, so it looks unfinished.\nLet its writer finish, or {SKIP_OR_KEEP}"
    )
