"""Small arrays that come one by one, copied side by side to be summed many at once."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from imgmean.errors import ImgmeanError
from imgmean.options import Axes
from imgmean.records.axes import axes_of
from imgmean.records.image import Label
from imgmean.sources.arrays import batches, whole_span
from imgmean.sources.base import CHUNK_BYTES, Rows

_MIN_IMAGES = 8
_MAX_LABEL = 2**63


class Stack:
    """Of consecutive arrays with one shape and type, and either all or none with a number."""

    def __init__(self, axes: Axes | None) -> None:
        self._axes = axes
        self._expected: object = None
        self._prefix, self._start = "", 0
        self._labels: list[Label | None] = []

    def expect(self, image: Any, label: Label | None) -> None:
        """From now on it takes those like this one, if that is a small image."""
        self._expected = None
        if isinstance(image, np.ndarray) and 0 < image.nbytes <= CHUNK_BYTES // _MIN_IMAGES:
            self._rows = np.empty((CHUNK_BYTES // image.nbytes, *image.shape), image.dtype)
            try:
                axes = axes_of("", image.shape, self._axes) if image.ndim == 3 else "chw"
                self._span = whole_span("", Path(), "", self._rows, axes)
            except ImgmeanError:
                return
            self._expected = image.shape, image.dtype, label is None

    def takes(self, prefix: str, index: int, image: Any, label: Label | None) -> bool:
        """Copies it, if it fits and its key is the next."""
        if type(image) is not np.ndarray or not (label is None or _is_number(label)):
            return False
        if (image.shape, image.dtype, label is None) != self._expected:
            return False
        if not (count := len(self._labels)):
            self._prefix, self._start = prefix, index
        if count == len(self._rows) or prefix != self._prefix or index != self._start + count:
            return False
        self._rows[count] = image
        self._labels.append(label)
        return True

    def drain(self) -> Iterator[Rows]:
        if labels := self._labels:
            self._labels = []
            span, rows = self._span._replace(row_prefix=self._prefix), self._rows[: len(labels)]
            numbers = None if labels[0] is None else np.array(labels, np.int64)
            yield from batches(span, self._start, rows, numbers)


def _is_number(label: Label) -> bool:
    return isinstance(label, int) and abs(label) < _MAX_LABEL
