"""The parts common to array sources: finding the axes, and cutting shards and batches."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from imgmean.core.batches import BATCH_BYTES, ArrayBatch
from imgmean.core.errors import UndeclaredError, UnknownFormatError, printable
from imgmean.core.images import Array, shape_text, summable
from imgmean.core.options import MAX_IMAGE_VALUES
from imgmean.records.axes import axes_of_array, axes_of_blob, image_part, may_be_one_image
from imgmean.sources.arrays.rows import Rows, as_batch
from imgmean.sources.base import Snapshot

_SCATTERED_READ_BYTES = 32 << 20


class Span(NamedTuple):
    """The rows from `start` up to `stop` of one array. A row is one image."""

    row_prefix: str  # a row's key is this prefix and the row's index
    file: str
    key: str
    start: int
    stop: int
    row_bytes: int
    step: int  # the span is cut only at multiples of this
    axes: str  # a letter for each axis, as `Rows` takes them
    depth: int  # the rows in one volume, or 1 if there are no volumes


def whole_span(
    name: str, file: Path, key: str, array: Any, declared: str | None, is_blob: bool = False
) -> Span:
    """Returns the span of all rows of anything with a `shape` and a `dtype`.

    Raises unless the rows can be images. `is_blob` says that a net reads the array.
    """
    shape: tuple[int, ...] = tuple(array.shape or ())
    dtype, subject = array.dtype, f"{name}: the array"
    described = f"{subject} is {shape_text(shape) or 'a scalar'}"
    if dtype.kind not in "biuf":
        raise UnknownFormatError(f"{name}: the array holds {dtype}, not real numbers.")
    no_images = UnknownFormatError(
        f"{described}.\nReshape it to images x channels x height x width, "
        "or to images x height x width."
        + ' If it is one grey image, pass `axes="hw"`.'
        * (len(shape) == 2 and not is_blob and may_be_one_image(*shape))
    )
    if not (2 if declared else 3) <= len(shape) <= 5 or (0 in shape[1:] and not declared):
        raise no_images
    axes = (axes_of_blob if is_blob else axes_of_array)(subject, shape, declared)
    if "n" not in axes:
        axes = axes.replace("d", "n")  # the slices of a single volume are plain rows
    sizes = dict(zip(axes, shape, strict=True))
    count, depth = sizes.pop("n", 1), sizes.pop("d", 1)
    if not (values := math.prod(sizes.values())) or not depth:
        raise no_images
    if values > MAX_IMAGE_VALUES:
        raise UnknownFormatError(
            f"{described}, over the limit of {MAX_IMAGE_VALUES:,} values an image."
        )
    unit = "slice " if "d" in axes else "row "
    prefix = f"{printable(key)} {unit}" if key else unit
    return Span(prefix, str(file), key, 0, count * depth, values * dtype.itemsize, 1, axes, depth)


def choose_key(
    name: str, shapes: Mapping[str, tuple[int, ...]], key: str | None, axes: str | None
) -> str:
    """Returns the key that was asked for, else "data", else the only array shaped like images."""
    declared = [len(axes)] if axes and axes not in ("chw", "hwc") else []
    like_images: list[str] = []
    for counts in (declared, [3, 4], [5]):
        like_images = like_images or [each for each in shapes if len(shapes[each]) in counts]
    key = key.strip("/") if key else None
    for candidate in [key] if key else ["data", *like_images[: len(like_images) == 1]]:
        if candidate in shapes:
            return candidate
    listed = [f"{printable(each)} ({shape_text(shape)})" for each, shape in shapes.items()]
    problem = f"it has no array {key!r}" if key else "no one array in it is clearly the images"
    raise UndeclaredError(f"{name}: {problem}.\nPass `key` with one of: {', '.join(listed[:20])}.")


def declared_nodata(array: Any) -> float | None:
    """Returns the `_FillValue` attribute, by which netCDF-4 names the value that means no data."""
    attributes = getattr(array, "attrs", ())
    if "_FillValue" not in attributes:
        return None
    value = np.asarray(array.attrs["_FillValue"])
    return float(value.item()) if value.size == 1 and value.dtype.kind in "biuf" else None


def bytes_along_first_axis(span: Span) -> int:
    """Returns the least that a reader must hold if it can cut the array only on its first axis."""
    return span.row_bytes * (span.depth if span.axes.startswith("n") else span.stop)


def rows_a_batch(span: Span) -> int:
    """Returns the rows per batch.

    Even large images come several at a time, so that tiles of their sums stay in the cache.
    """
    return max(BATCH_BYTES // span.row_bytes, min(16, (32 << 20) // span.row_bytes), 1)


def rows_a_read(span: Span) -> int:
    """Returns how many rows to take from the array at once.

    If an image's values are scattered among those of the others, a short read wastes most of what
    it fetches.
    """
    if span.axes.startswith("nd" if "d" in span.axes else "n"):
        return rows_a_batch(span)
    if span.axes.startswith("n") and span.depth * span.row_bytes <= BATCH_BYTES:
        return rows_a_batch(span)
    return max(rows_a_batch(span), _SCATTERED_READ_BYTES // span.row_bytes)


def array_batches(
    span: Span,
    start: int,
    rows: Array,
    labels: Array | None = None,
    nodata: float | None = None,
    masked: Array | None = None,
) -> Iterator[ArrayBatch]:
    """Yields `rows`, which begin at row `start` of the span's array, as batches ready to sum.

    `masked` is like `rows`, and true where a value is left out.
    """
    step, axes, prefix = rows_a_batch(span), image_part(span.axes), span.row_prefix
    for first in range(0, len(rows), step):
        taken = slice(first, first + step)
        pixels = as_batch(summable(rows[taken]), axes)
        its_labels = None if labels is None else labels[taken]
        unmasked = None if masked is None else as_batch(masked[taken].view(np.uint8), axes) == 0
        yield ArrayBatch(
            prefix, start + first, pixels, rows.dtype.name, its_labels, nodata, unmasked
        )


def span_batches(
    span: Span, rows: Rows, nodata: float | None = None, mask: Rows | None = None
) -> Iterator[ArrayBatch]:
    step = rows_a_read(span)
    for start in range(span.start, span.stop, step):
        stop = min(start + step, span.stop)
        masked = mask.read(start, stop) if mask else None
        yield from array_batches(span, start, rows.read(start, stop), None, nodata, masked)


class ArraysSnapshot(Snapshot[list[Span]]):
    def __init__(
        self,
        spans: list[Span],
        base: Path | None = None,
        notes: Sequence[str] = (),
        is_blank: Callable[[], bool] = lambda: False,
    ) -> None:
        self.spans, self.base, self.notes = spans, base, notes
        # Whether every image is blank. It is a function, since the answer may take a read.
        self.is_blank = is_blank
        self.records = sum(span.stop - span.start for span in spans)
        self.stored_bytes = sum((span.stop - span.start) * span.row_bytes for span in spans)

    def split(self, parts: int) -> list[list[Span]]:
        shard_bytes = -(-self.stored_bytes // parts)
        shards: list[list[Span]] = []
        room = 0
        for span in self.spans:
            start = span.start
            while start < span.stop:
                if room <= 0:
                    shards.append([])
                    room = shard_bytes
                stop = min(start + -(-room // (span.row_bytes * span.step)) * span.step, span.stop)
                shards[-1].append(span._replace(start=start, stop=stop))
                room -= (stop - start) * span.row_bytes
                start = stop
        return shards
