"""Sums on the CPU: with our compiled loops once they are ready, and else with OpenCV and NumPy."""

import sys
from collections.abc import Iterator

import cv2
import numpy as np

from imgmean.core.images import Array, Images
from imgmean.cpu import kernels
from imgmean.stats.sums import Sums, channel_squares, origin_of, wide_type

_CACHED_BYTES = 512 * 1024
# With fewer images than this, adding them one by one is quicker than summing them first.
_MANY_IMAGES = 8
# The compiled loops take a channel at a time, so a shorter one would not fill their vectors.
_VECTOR_VALUES = 64
_INT32_MAX, _BYTES_IN_16_BITS = 2**31 - 1, 257


class CpuReducer:
    """Holds back images that come one by one, so that they too are summed several at once."""

    def __init__(self, like: Array) -> None:
        self._sums = _Float32Sums(like) if like.dtype == np.float32 else _OtherSums(like)
        places = _CACHED_BYTES // like.nbytes
        if like.dtype == np.uint8 and places:
            places = max(places, _MANY_IMAGES)
        self._waiting = np.empty((places, *like.shape), like.dtype)
        self._images = self._waiting_count = 0

    def add(self, batch: Images) -> None:
        self._images += len(batch)
        if len(batch) == 1 and len(self._waiting):
            self._waiting[self._waiting_count] = batch[0]
            self._waiting_count += 1
            if self._waiting_count == len(self._waiting):
                self._add_waiting()
        elif len(batch):
            self._add_waiting()
            self._sums.add(batch)

    def finish(self) -> Sums:
        self._add_waiting()
        return self._sums.finish(self._images)

    def _add_waiting(self) -> None:
        count, self._waiting_count = self._waiting_count, 0
        if count:
            self._sums.add(self._waiting[:count])


class _OtherSums:
    """The sums of integers, which are the same in any order, or of doubles, which have no loop."""

    def __init__(self, like: Array) -> None:
        self._shape, self._origin = like.shape, origin_of(like)
        self._squares = np.zeros_like(self._origin)
        self._is_byte = like.dtype == np.uint8
        self._has_loop = self._is_byte and like[0].size >= _VECTOR_VALUES
        # Adding a single 8-bit image is slow, so larger ones than fit in the cache go together.
        together = min(_MANY_IMAGES * like.nbytes, 4 * _CACHED_BYTES) * self._is_byte
        self._part_bytes = max(_CACHED_BYTES, together)
        # Values of 8 and 16 bits are summed in 32, which are carried over before they overflow.
        is_narrow = like.dtype.kind != "f" and like.itemsize <= 2
        self._sums = np.zeros(like.size, np.int32 if is_narrow else wide_type(like.dtype))
        self._capacity = _INT32_MAX // (256**like.itemsize - 1) if is_narrow else sys.maxsize
        self._room = self._capacity
        self._carried: list[Array] = []

    def add(self, batch: Images) -> None:
        while len(batch) > self._room:
            part, batch = batch[: self._room], batch[self._room :]
            self._add(part)
            self._carried.append(self._sums)
            self._sums, self._room = np.zeros_like(self._sums), self._capacity
        self._add(batch)

    def finish(self, images: int) -> Sums:
        sums = self._sums
        for carried in self._carried:
            sums = np.add(sums, carried, dtype=np.int64)
        if self._is_byte and images <= _BYTES_IN_16_BITS:
            sums = sums.astype(np.uint16)  # a short shard spends much of its time on sending them
        return Sums.of(images, sums.reshape(self._shape), self._squares, self._origin)

    def _add(self, batch: Images) -> None:
        self._room -= len(batch)
        if self._has_loop and kernels.are_ready(len(batch) * self._sums.size):
            self._squares += kernels.add_bytes(batch, self._sums, self._shape[0]).astype(object)
            return
        for rows in _as_rows(batch, self._part_bytes):
            if len(rows) == 1:
                self._sums += rows[0]
            elif rows.dtype == np.uint8:
                self._sums += cv2.reduce(rows, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
            else:
                self._sums += rows.sum(axis=0, dtype=self._sums.dtype)
            self._squares += channel_squares(rows, self._origin)


class _Float32Sums:
    """Each pixel's values and their squares are added in the order of the images.

    That fixes the rounding, so the compiled loop and NumPy agree to the last bit.
    """

    def __init__(self, like: Array) -> None:
        self._shape, self._origin = like.shape, origin_of(like)
        self._sums, self._squares = np.zeros(like.size), np.zeros(like.size)
        self._has_loop, self._is_shifted = like[0].size >= _VECTOR_VALUES, self._origin.any()

    def add(self, batch: Images) -> None:
        if self._has_loop and kernels.are_ready(len(batch) * 4 * self._sums.size):
            kernels.add_floats(batch, self._origin, self._sums, self._squares)
            return
        for rows in _as_rows(batch, _CACHED_BYTES // 4):
            if len(rows) == 1 and not self._is_shifted:
                cv2.accumulate(rows, self._sums[np.newaxis])
                cv2.accumulateSquare(rows, self._squares[np.newaxis])
            else:
                self._add_rows(rows)

    def finish(self, images: int) -> Sums:
        squares = self._squares.reshape(len(self._origin), -1).sum(axis=1)
        return Sums.of(images, self._sums.reshape(self._shape), squares, self._origin)

    def _add_rows(self, rows: Array) -> None:
        # NumPy adds the rows of a table from the top down, so the sums so far are its first row.
        table = np.empty((1 + len(rows), rows.shape[1]))
        table[0], table[1:] = self._sums, rows
        table.sum(axis=0, out=self._sums)
        distances = table[1:].reshape(len(rows), len(self._origin), -1)
        if self._is_shifted:
            distances -= self._origin[:, np.newaxis]
        distances *= distances
        table[0] = self._squares
        table.sum(axis=0, out=self._squares)


def _as_rows(images: Images, most_bytes: int) -> Iterator[Array]:
    """Yields the images as tables of at most this size, with an image flattened into each row."""
    if len(images) and (step := most_bytes // images[0].nbytes) >= _MANY_IMAGES:
        for start in range(0, len(images), step):
            yield np.asarray(images[start : start + step]).reshape(-1, images[0].size)
    else:
        for image in images:
            yield image.reshape(1, -1)
