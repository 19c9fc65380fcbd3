"""Sums of large 8-bit images, a tile at a time, so that the counters stay in the core's cache."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from imgmean.reducers import Batch
from imgmean.sums import Array

_TILE_BYTES = 192 * 1024
# Below this, a call for each channel costs more than a square for each pixel does.
_FEW_PIXELS = 8192
# So many bytes fit in 16 bits, and their squares in the 24 that a float32 holds exactly.
_IMAGES_A_FLUSH = 0xFFFF // 0xFF
_CACHE_LINE = 64
_ONE_BYTE = np.array(8, np.uint16)


class ByteTile:
    """Some whole channels, or a piece of one.

    Widening bytes is NumPy's slow step, so they are added in pairs, as 16-bit words. The words'
    sum, less that of their high bytes, is that of the low ones, wrap as it may.
    """

    def __init__(self, pixels: slice, channels: slice, by_pixel: bool) -> None:
        self.pixels, self.channels = pixels, channels
        size = pixels.stop - pixels.start
        self._words, self._word_sums, self._high_sums = (
            _aligned(-(-size // 2), "<u2") for _ in range(3)
        )
        self._bytes = self._words.view(np.uint8)[:size]
        self._planes = self._bytes.reshape(channels.stop - channels.start, -1)
        self._pixel_squares = (
            _aligned(size, np.float32).reshape(self._planes.shape) if by_pixel else None
        )
        self._plane_squares: list[float] = []

    def add(self, images: list[Array]) -> None:
        """Of flat images."""
        words, word_sums, high_sums = self._words, self._word_sums, self._high_sums
        planes = list(self._planes) if self._pixel_squares is None else []
        for image in images:
            # A copy is the quickest way to fetch from memory, and the rest then runs aligned.
            self._bytes[:] = image[self.pixels]
            if self._pixel_squares is not None:
                cv2.accumulateSquare(self._planes, self._pixel_squares)
            for plane in planes:
                self._plane_squares.append(cv2.norm(plane, cv2.NORM_L2SQR))
            word_sums += words
            words >>= _ONE_BYTE
            high_sums += words

    def flush(self, sums: Array, squares: Array) -> None:
        """Moves its counts into its part of an image's."""
        self._word_sums -= self._high_sums << _ONE_BYTE
        interleaved = cv2.merge([self._word_sums[np.newaxis], self._high_sums[np.newaxis]])
        sums[self.pixels] += interleaved.ravel()[: len(self._bytes)]
        self._word_sums[:] = self._high_sums[:] = 0
        if self._pixel_squares is None:
            held = np.reshape(self._plane_squares, (-1, len(self._planes))).sum(axis=0)
            self._plane_squares.clear()
        else:
            held = self._pixel_squares.sum(axis=1, dtype=np.float64)
            self._pixel_squares[:] = 0
        squares[self.channels] += as_integers(held)


class ByteTiles:
    """Adds images to flat `sums` and to each channel's `squares`, at the latest on a flush."""

    def __init__(self, like: Array) -> None:
        self._tiles, self._held = list(_tiles(len(like), like[0].size)), 0

    def add(self, batch: Batch, sums: Array, squares: Array) -> None:
        images = [image.ravel() for image in batch]
        while images:
            room = _IMAGES_A_FLUSH - self._held
            part, images = images[:room], images[room:]
            for tile in self._tiles:
                tile.add(part)
            self._held += len(part)
            if self._held == _IMAGES_A_FLUSH:
                self.flush(sums, squares)

    def flush(self, sums: Array, squares: Array) -> None:
        for tile in self._tiles if self._held else ():
            tile.flush(sums, squares)
        self._held = 0


def as_integers(squares: ArrayLike) -> Array:
    """Sums of squares are far below 2**53. Round them: some builds square a root."""
    return np.asarray(np.rint(squares).astype(np.int64), object)


def _tiles(channels: int, plane: int) -> Iterator[ByteTile]:
    by_pixel = plane < _FEW_PIXELS and channels > 1
    tile = _TILE_BYTES // 2 if by_pixel else _TILE_BYTES
    step = max(1, tile // plane)
    for first in range(0, channels, step):
        last = min(first + step, channels)
        for start in range(first * plane, last * plane, tile):
            pixels = slice(start, min(start + tile, last * plane))
            yield ByteTile(pixels, slice(first, last), by_pixel)


def _aligned(size: int, dtype: DTypeLike) -> Array:
    """Zeros. Vector code is slower across cache lines."""
    memory = np.zeros(size * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(size, dtype, memory, -memory.ctypes.data % _CACHE_LINE)
