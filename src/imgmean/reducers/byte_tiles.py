"""Sums of large 8-bit images, a tile at a time, so that the counters stay in the core's cache."""

from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from imgmean.reducers import Batch
from imgmean.sums import Array

_TILE_BYTES = 192 * 1024
# Below this, a call for each channel costs more than OpenCV's vector code saves.
_FEW_PIXELS = 2048
_BYTES_IN_UINT16 = 0xFFFF // 0xFF
_CACHE_LINE = 64
_ONE_BYTE = np.uint16(8)


class ByteTile:
    """Some whole channels, or a piece of one. It adds to its part of flat `sums` and `squares`.

    Widening bytes is NumPy's slow step, so they are added in pairs, as 16-bit words. The words'
    sum, less that of their high bytes, is that of the low ones, wrap as it may.
    """

    def __init__(self, sums: Array, squares: Array, pixels: slice, channels: slice) -> None:
        self._pixels, self._sums, self._squares = pixels, sums[pixels], squares[channels]
        size = len(self._sums)
        self._words, self._word_sums, self._high_sums = (_words(-(-size // 2)) for _ in range(3))
        self._bytes = self._words.view(np.uint8)[:size]
        self._square = squarer(self._bytes.reshape(len(self._squares), -1))
        self._held_squares: list[Any] = []  # of each image since the last flush

    def add(self, batch: Batch) -> None:
        words, word_sums, high_sums = self._words, self._word_sums, self._high_sums
        for image in batch:
            # A copy is the quickest way to fetch from memory, and the rest then runs aligned.
            self._bytes[:] = image.ravel()[self._pixels]
            self._held_squares.append(self._square())
            word_sums += words
            words >>= _ONE_BYTE
            high_sums += words
            if len(self._held_squares) == _BYTES_IN_UINT16:
                self.flush()

    def flush(self) -> None:
        if self._held_squares:
            self._word_sums -= self._high_sums << _ONE_BYTE
            interleaved = cv2.merge([self._word_sums[np.newaxis], self._high_sums[np.newaxis]])
            self._sums += interleaved.ravel()[: len(self._sums)]
            self._squares += as_integers(np.sum(self._held_squares, axis=0))
            self._word_sums[:] = self._high_sums[:] = 0
            self._held_squares.clear()


def byte_tiles(sums: Array, squares: Array) -> Iterator[ByteTile]:
    plane = len(sums) // len(squares)
    tile = _TILE_BYTES if plane >= _FEW_PIXELS else _TILE_BYTES // 4  # then it becomes floats
    step = max(1, tile // plane)
    for first in range(0, len(squares), step):
        end = (first + step) * plane
        for start in range(first * plane, end, tile):
            pixels = slice(start, min(start + tile, end))
            yield ByteTile(sums, squares, pixels, slice(first, first + step))


def squarer(channels: Array) -> Callable[[], ArrayLike]:
    """What sums the squares of the bytes that are then under each index of the first axis."""
    if channels.size >= _FEW_PIXELS * len(channels):
        planes = list(channels)
        return lambda: [cv2.norm(plane, cv2.NORM_L2SQR) for plane in planes]

    def as_floats() -> ArrayLike:
        wide = channels.astype(np.float64, order="C").reshape(len(channels), -1)
        return np.asarray(np.vecdot(wide, wide))

    return as_floats


def as_integers(squares: ArrayLike) -> Array:
    """Sums of squares are far below 2**53. Round them: some builds square a root."""
    return np.asarray(np.rint(squares).astype(np.int64), object)


def _words(size: int) -> Array:
    """Aligned, since vector code is slower across cache lines."""
    memory = np.zeros(2 * size + _CACHE_LINE, np.uint8)
    return np.ndarray(size, "<u2", memory, -memory.ctypes.data % _CACHE_LINE)
