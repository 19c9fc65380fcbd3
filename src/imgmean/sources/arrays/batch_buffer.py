"""Small arrays that come one by one, copied side by side to be summed many at once."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from imgmean.core.batches import BATCH_BYTES, ArrayBatch
from imgmean.core.errors import ImgmeanError
from imgmean.core.images import Label
from imgmean.records.axes import axes_of_image
from imgmean.sources.arrays.spans import array_batches, whole_span

_MAX_BYTES, _MAX_LABEL = BATCH_BYTES // 8, 2**63

_Form = tuple[tuple[int, ...], np.dtype[Any], bool]


class BatchBuffer:
    """A buffer of consecutive arrays of one shape and type.

    Either all of them have an integer label, or none has a label.
    """

    def __init__(self, axes: str | None) -> None:
        self._axes = axes
        self._form: _Form | None = None
        self._prefix, self._start = "", 0
        self._labels: list[Label | None] = []

    def follow(self, prefix: str, index: int, image: Any, label: Label | None) -> None:
        """Makes the stack accept the images that come right after this one and are like it."""
        self._form, self._prefix, self._start = _form_of(image, label), prefix, index + 1

    def takes(self, prefix: str, index: int, image: Any, label: Label | None) -> bool:
        """Copies the image in if it is the next one and there is room. Returns whether it did."""
        count = len(self._labels)
        is_next = prefix == self._prefix and index == self._start + count
        if not (is_next and self._form and self._form == _form_of(image, label)):
            return False
        if not count:
            self._rows = np.empty((BATCH_BYTES // image.nbytes, *image.shape), image.dtype)
            try:
                axes = "n" + axes_of_image("", image.shape, self._axes)
                self._span = whole_span("", Path(), "", self._rows, axes)
            except ImgmeanError:  # decoded alone, the image gets an error that names it
                return False
        if count == len(self._rows):
            return False
        self._rows[count] = image
        self._labels.append(label)
        return True

    def drain(self) -> Iterator[ArrayBatch]:
        if labels := self._labels:
            self._labels = []
            span, rows = self._span._replace(row_prefix=self._prefix), self._rows[: len(labels)]
            numbers = None if labels[0] is None else np.array(labels, np.int64)
            yield from array_batches(span, self._start, rows, numbers)


def _form_of(image: Any, label: Label | None) -> _Form | None:
    """Returns what stacked images must have in common, or None if this one cannot be stacked."""
    is_small = type(image) is np.ndarray and image.ndim in (2, 3) and 0 < image.nbytes <= _MAX_BYTES
    if is_small and (label is None or (isinstance(label, int) and abs(label) < _MAX_LABEL)):
        return image.shape, image.dtype, label is None
    return None
