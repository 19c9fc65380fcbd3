"""Takes the images out of an array whose axes are in any order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from imgmean.core.images import Array, channels_first

Box = tuple[range, ...]  # the indices taken on each axis


@dataclass(frozen=True)
class Rows:
    """An array as a sequence of images. Volumes give their slices in turn."""

    shape: tuple[int, ...]
    axes: str  # a letter for each axis; it has d only if it has n
    read_box: Callable[[Box], Array]

    @staticmethod
    def of(array: Array, axes: str) -> "Rows":
        plain = np.asarray(array)  # a memmap's own indexing is slow
        return Rows(
            plain.shape, axes, lambda box: plain[tuple(slice(at.start, at.stop) for at in box)]
        )

    def size(self, letter: str) -> int:
        return self.shape[self.axes.index(letter)] if letter in self.axes else 1

    @property
    def count(self) -> int:
        return self.size("n") * self.size("d")

    def box(self, **taken: range) -> Box:
        """Returns the box with these indices on the named axes, and all of the other axes."""
        sizes = zip(self.axes, self.shape, strict=True)
        return tuple(taken.get(letter, range(size)) for letter, size in sizes)

    def read(self, start: int, stop: int) -> Array:
        """Returns one or more images along a new first axis. Their own axes keep their order."""
        if self.axes[0] == "n" and "d" not in self.axes:  # the usual order needs no rearranging
            return self.read_box((range(start, stop), *map(range, self.shape[1:])))
        blocks = [self._block(box) for box in self._boxes(start, stop)]
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def _boxes(self, start: int, stop: int) -> Iterator[Box]:
        depth = self.size("d")
        while start < stop:
            volume, first = divmod(start, depth)
            whole = 0 if first else (stop - start) // depth
            slices = range(first, min(first + stop - start, depth))
            yield self.box(n=range(volume, volume + (whole or 1)), d=slices)
            start += (whole or 1) * len(slices)

    def _block(self, box: Box) -> Array:
        outer = [self.axes.index(letter) for letter in "nd" if letter in self.axes]
        inner = [axis for axis in range(len(self.axes)) if axis not in outer]
        values = self.read_box(box)
        image_shape = [values.shape[axis] for axis in inner]
        if outer and self.axes[-1] == "n" and "d" not in self.axes:
            return _transposed(values.reshape(-1, values.shape[-1])).reshape(-1, *image_shape)
        return values.transpose(outer + inner).reshape(-1, *image_shape)


def as_batch(rows: Array, image_axes: str) -> Array:
    """Returns rows of a summable type as dense images x channels x height x width."""
    if "c" not in image_axes:
        rows, image_axes = rows[:, np.newaxis], "c" + image_axes
    if image_axes == "hwc":
        rows = channels_first(rows).swapaxes(0, 1)
    elif image_axes != "chw":
        rows = rows.transpose(0, *(1 + image_axes.index(letter) for letter in "chw"))
    return np.ascontiguousarray(rows)


def _transposed(table: Array) -> Array:
    """Returns a dense transpose. OpenCV works in tiles, so it is faster than NumPy."""
    same_size: dict[int, Any] = {1: np.uint8, 2: np.uint16, 4: np.int32, 8: np.float64}
    if table.itemsize not in same_size or table.strides[1] != table.itemsize:
        return table.T
    return np.asarray(cv2.transpose(table.view(same_size[table.itemsize]))).view(table.dtype)
