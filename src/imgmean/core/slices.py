"""Records and images that lie in one buffer, and are known by arrays of offsets.

Python then runs once for a whole batch, and compiled loops read the records where they lie.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]


def bytes_at(buffer: Bytes, offsets: Offsets, size: int) -> Bytes:
    """Returns a table whose rows are copies of the `size` bytes at each offset."""
    if not size:
        return np.empty((len(offsets), 0), np.uint8)
    from_every_byte = np.ndarray(max(len(buffer) - size + 1, 0), f"V{size}", buffer, strides=(1,))
    return from_every_byte[offsets].view(np.uint8).reshape(-1, size)


def read_at(buffer: Bytes, offsets: Offsets, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Returns a copy of the item that starts at each offset, whatever its alignment."""
    return bytes_at(buffer, offsets, dtype.itemsize).view(dtype).ravel()


@dataclass(frozen=True, eq=False)
class Slices(Sequence[memoryview]):
    """Byte strings in one buffer, as in a binary column of Arrow."""

    buffer: Bytes
    offsets: Offsets
    lengths: Offsets

    @staticmethod
    def joined(values: Sequence[bytes | memoryview]) -> "Slices":
        lengths = np.fromiter(map(len, values), np.int64, len(values))
        buffer = np.frombuffer(b"".join(values), np.uint8)
        return Slices(buffer, lengths.cumsum() - lengths, lengths)

    def __len__(self) -> int:
        return len(self.offsets)

    @overload
    def __getitem__(self, index: int) -> memoryview: ...
    @overload
    def __getitem__(self, index: slice) -> "Slices": ...
    def __getitem__(self, index: int | slice) -> "memoryview | Slices":
        if isinstance(index, slice):
            return Slices(self.buffer, self.offsets[index], self.lengths[index])
        start = self.offsets[index]
        return self.buffer.data[start : start + self.lengths[index]]

    def __iter__(self) -> Iterator[memoryview]:
        stops = self.offsets + self.lengths
        spans = map(slice, self.offsets.tolist(), stops.tolist())
        return map(self.buffer.data.__getitem__, spans)

    def copies(self) -> list[bytes]:
        return list(map(bytes, self))


@dataclass(frozen=True, eq=False)
class ScatteredImages(Sequence[Bytes]):
    """Dense 8-bit images of one shape, which start at these offsets in one buffer."""

    buffer: Bytes
    offsets: Offsets
    image_shape: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.offsets)

    @overload
    def __getitem__(self, index: int) -> Bytes: ...
    @overload
    def __getitem__(self, index: slice) -> "ScatteredImages": ...
    def __getitem__(self, index: int | slice) -> "Bytes | ScatteredImages":
        if isinstance(index, slice):
            return ScatteredImages(self.buffer, self.offsets[index], self.image_shape)
        return np.ndarray(self.image_shape, np.uint8, self.buffer, self.offsets[index])

    def __array__(self, dtype: None = None, copy: bool | None = None) -> Bytes:
        """Returns a copy of the images, side by side."""
        rows = bytes_at(self.buffer, self.offsets, math.prod(self.image_shape))
        return rows.reshape(-1, *self.image_shape)
