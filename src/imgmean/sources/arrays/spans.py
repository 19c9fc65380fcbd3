"""The parts common to array sources: finding the axes, and cutting shards and batches."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from imgmean.core.batches import BATCH_BYTES, ArrayBatch
from imgmean.core.errors import UndeclaredError, UnknownFormatError, printable
from imgmean.core.images import Array, channels_first, shape_text, summable
from imgmean.core.options import MAX_IMAGE_VALUES, Axes
from imgmean.records.axes import FEW_CHANNELS, axes_of
from imgmean.sources.base import Snapshot


class Span(NamedTuple):
    """The rows from `start` up to `stop` of one array."""

    row_prefix: str  # a row's key is this prefix and the row's index
    file: str
    key: str
    start: int
    stop: int
    row_bytes: int
    step: int  # the span is cut only at multiples of this
    axes: Axes


def whole_span(name: str, file: Path, key: str, array: Any, axes: Axes | None) -> Span:
    """Returns the span of all rows of anything with a `shape` and a `dtype`.

    Raises unless the rows can be images.
    """
    shape: tuple[int, ...] = array.shape or ()
    dtype = array.dtype
    described = f"{name}: the array is {shape_text(shape) or 'a scalar'}"
    if dtype.kind not in "biuf":
        raise UnknownFormatError(f"{name}: the array holds {dtype}, not real numbers.")
    if len(shape) not in (3, 4) or 0 in shape[1:]:
        raise UnknownFormatError(
            f"{described}.\nReshape it to images x channels x height x width, "
            "or to images x height x width."
        )
    if (values := math.prod(shape[1:])) > MAX_IMAGE_VALUES:
        raise UnknownFormatError(
            f"{described}, over the limit of {MAX_IMAGE_VALUES:,} values an image."
        )
    if len(shape) == 3 and (axes == "hwc" or (not axes and shape[2] <= FEW_CHANNELS < shape[1])):
        raise UndeclaredError(
            f"{described}: many grey images, or one with its channels last.\n"
            'For many, pass `axes="chw"`. For one, give the array a first axis.'
        )
    axes = axes_of(f"{name}: each image", shape[1:], axes) if len(shape) == 4 else "chw"
    row_prefix = f"{printable(key)} row " if key else "row "
    return Span(row_prefix, str(file), key, 0, shape[0], values * dtype.itemsize, 1, axes)


def choose_key(name: str, shapes: Mapping[str, tuple[int, ...]], key: str | None) -> str:
    """Returns the key that was asked for, else "data", else the only array shaped like images."""
    like_images = [each for each, shape in shapes.items() if len(shape) in (3, 4)]
    key = key.strip("/") if key else None
    for candidate in [key] if key else ["data", *like_images[: len(like_images) == 1]]:
        if candidate in shapes:
            return candidate
    listed = [f"{printable(each)} ({shape_text(shape)})" for each, shape in shapes.items()]
    problem = f"it has no array {key!r}" if key else "no one array in it is clearly the images"
    raise UndeclaredError(f"{name}: {problem}.\nPass `key` with one of: {', '.join(listed[:20])}.")


def rows_a_batch(span: Span) -> int:
    """Returns the rows per batch.

    Even large images come several at a time, so that tiles of their sums stay in the cache.
    """
    return max(BATCH_BYTES // span.row_bytes, min(16, (32 << 20) // span.row_bytes), 1)


def array_batches(
    span: Span, start: int, rows: Array, labels: Array | None = None
) -> Iterator[ArrayBatch]:
    """Yields `rows`, which begin at row `start` of the span's array, as batches ready to sum."""
    step = rows_a_batch(span)
    for first in range(0, len(rows), step):
        pixels = summable(np.asarray(rows[first : first + step]))
        if pixels.ndim == 3:
            pixels = pixels[:, np.newaxis]
        elif span.axes == "hwc":
            pixels = channels_first(pixels).swapaxes(0, 1)
        its_labels = None if labels is None else labels[first : first + step]
        pixels = np.ascontiguousarray(pixels)
        yield ArrayBatch(span.row_prefix, start + first, pixels, rows.dtype.name, its_labels)


class ArraysSnapshot(Snapshot[list[Span]]):
    def __init__(
        self, spans: list[Span], base: Path | None = None, notes: Sequence[str] = ()
    ) -> None:
        self._spans, self.base, self.notes = spans, base, notes
        self.records = sum(span.stop - span.start for span in spans)
        self.stored_bytes = sum((span.stop - span.start) * span.row_bytes for span in spans)

    def split(self, parts: int) -> list[list[Span]]:
        shard_bytes = -(-self.stored_bytes // parts)
        shards: list[list[Span]] = []
        room = 0
        for span in self._spans:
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
