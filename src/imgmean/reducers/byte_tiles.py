"""Sums of large 8-bit images, a tile at a time, so that the counters stay in the core's cache."""

from collections.abc import Iterator

import cv2
import numpy as np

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
        self._planes = self._bytes.reshape(len(self._squares), -1)
        self._held, self._held_squares = 0, np.zeros(len(self._squares))

    def add(self, batch: Batch) -> None:
        for image in batch:
            # A copy is the quickest way to fetch from memory, and the rest then runs aligned.
            self._bytes[:] = image.ravel()[self._pixels]
            self._held_squares += byte_squares(self._planes)
            self._word_sums += self._words
            self._words >>= _ONE_BYTE
            self._high_sums += self._words
            self._held += 1
            if self._held == _BYTES_IN_UINT16:
                self.flush()

    def flush(self) -> None:
        if self._held:
            self._sums[0::2] += self._word_sums - (self._high_sums << _ONE_BYTE)
            self._sums[1::2] += self._high_sums[: len(self._sums) // 2]
            self._squares += as_integers(self._held_squares)
            self._word_sums[:] = self._high_sums[:] = self._held_squares[:] = self._held = 0


def byte_tiles(sums: Array, squares: Array) -> Iterator[ByteTile]:
    plane = len(sums) // len(squares)
    tile = _TILE_BYTES if plane >= _FEW_PIXELS else _TILE_BYTES // 4  # then it becomes floats
    step = max(1, tile // plane)
    for first in range(0, len(squares), step):
        end = (first + step) * plane
        for start in range(first * plane, end, tile):
            pixels = slice(start, min(start + tile, end))
            yield ByteTile(sums, squares, pixels, slice(first, first + step))


def byte_squares(channels: Array) -> Array:
    """The sum of squares under each index of the first axis, as a float64."""
    if channels.size < _FEW_PIXELS * len(channels):
        wide = channels.astype(np.float64, order="C").reshape(len(channels), -1)
        return np.asarray(np.vecdot(wide, wide))
    return np.array([cv2.norm(channel, cv2.NORM_L2SQR) for channel in channels])


def as_integers(squares: Array) -> Array:
    """They are far below 2**53, but some builds square a root to get one: round, never truncate."""
    return np.asarray(np.rint(squares).astype(np.int64), object)


def _words(size: int) -> Array:
    """Aligned, since vector code is slower across cache lines."""
    memory = np.zeros(2 * size + _CACHE_LINE, np.uint8)
    return np.ndarray(size, "<u2", memory, -memory.ctypes.data % _CACHE_LINE)
