"""Sums on the CPU, with OpenCV's and NumPy's vector code, and a loop of ours for large images."""

import sys

import cv2
import numpy as np

from imgmean.core.images import Array, Images
from imgmean.cpu import kernels
from imgmean.stats.sums import Sums, channel_squares, origin_of, wide_type

_LARGE_BYTE_IMAGE, _CACHED_BYTES = 8 * 1024, 512 * 1024
# With fewer images than this, adding them one by one is quicker than summing them first.
_MANY_IMAGES = 8
# The compiled loop adds this many images in one pass over the sums.
_IMAGES_A_PASS = 4
_INT32_MAX = 2**31 - 1


class CpuReducer:
    def __init__(self, like: Array) -> None:
        self._shape, self._images = like.shape, 0
        self._origin = origin_of(like)
        self._squares = np.zeros_like(self._origin)
        is_byte = like.dtype == np.uint8
        self._is_compiled = is_byte and like.nbytes >= _LARGE_BYTE_IMAGE
        # Values of 8 and 16 bits are summed in 32, which are carried over before they overflow.
        is_narrow = like.dtype.kind != "f" and like.itemsize <= 2
        self._sums = np.zeros(like.size, np.int32 if is_narrow else wide_type(like.dtype))
        self._capacity = _INT32_MAX // (256**like.itemsize - 1) if is_narrow else sys.maxsize
        self._room = self._capacity
        self._carried: list[Array] = []
        # Small images that come one by one wait here, to be summed in one call.
        places = _CACHED_BYTES // like.nbytes
        if self._is_compiled:
            places = _IMAGES_A_PASS if places else 0
        self._waiting = np.empty((places, *like.shape), like.dtype)
        self._waiting_count = 0

    def add(self, batch: Images) -> None:
        while len(batch) > self._room:
            part, batch = batch[: self._room], batch[self._room :]
            self._add(part)
            self._add_waiting()
            self._carried.append(self._sums)
            self._sums, self._room = np.zeros_like(self._sums), self._capacity
        self._add(batch)

    def finish(self) -> Sums:
        self._add_waiting()
        sums = self._sums
        for carried in self._carried:
            sums = np.add(sums, carried, dtype=np.int64)
        return Sums.of(self._images, sums.reshape(self._shape), self._squares, self._origin)

    def _add(self, batch: Images) -> None:
        self._images, self._room = self._images + len(batch), self._room - len(batch)
        if self._is_compiled:
            if len(batch) == 1 and len(self._waiting):
                self._add_later(batch[0])
            else:
                self._add_compiled(batch)
        elif len(self._waiting) < _MANY_IMAGES:
            for image in batch:
                self._add_rows(image.reshape(1, -1))
        elif isinstance(batch, np.ndarray) and len(batch):
            self._add_rows(batch.reshape(len(batch), -1))
        else:
            for image in batch:
                self._add_later(image)

    def _add_later(self, image: Array) -> None:
        self._waiting[self._waiting_count] = image
        self._waiting_count += 1
        if self._waiting_count == len(self._waiting):
            self._add_waiting()

    def _add_waiting(self) -> None:
        count, self._waiting_count = self._waiting_count, 0
        if count and self._is_compiled:
            self._add_compiled(self._waiting[:count])
        elif count:
            self._add_rows(self._waiting[:count].reshape(count, -1))

    def _add_compiled(self, batch: Images) -> None:
        self._squares += kernels.add_bytes(batch, self._sums, self._shape[0]).astype(object)

    def _add_rows(self, rows: Array) -> None:
        """Adds images, each of which is flattened into one row."""
        if rows.dtype == np.uint8:
            self._sums += cv2.reduce(rows, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
        elif rows.dtype.kind != "f":
            self._sums += rows[0] if len(rows) == 1 else rows.sum(axis=0, dtype=self._sums.dtype)
        elif len(rows) == 1:
            cv2.accumulate(rows, self._sums[np.newaxis])
        else:
            self._sums += cv2.reduce(rows, 0, cv2.REDUCE_SUM, dtype=cv2.CV_64F).ravel()
        self._squares += channel_squares(rows, self._origin)
