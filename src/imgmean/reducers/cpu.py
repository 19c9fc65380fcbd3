"""Sums on the CPU, with NumPy's and OpenCV's vector code."""

import cv2
import numpy as np

from imgmean.sums import Array, Sums, origin_of, wide_type

# Below these, a call for each batch or channel costs more than its vector code saves.
_FEW_IMAGES = 8
_FEW_PIXELS = 64
_BYTES_IN_UINT16 = 0xFFFF // 0xFF
_BYTES_IN_INT32 = 0x7FFFFFFF // 0xFF


class CpuReducer:
    def __init__(self, like: Array) -> None:
        self._shape = like.shape
        self._images = 0
        self._origin = origin_of(like)
        self._squares = np.zeros_like(self._origin)
        self._sums = np.zeros(like.size, wide_type(like.dtype))
        # Large 8-bit images go through a narrow accumulator, which stays in the cache.
        self._narrow = np.zeros(like.size, np.uint16)
        self._in_narrow = 0

    def add(self, batch: Array) -> None:
        rows = batch.reshape(len(batch), -1)
        if batch.dtype != np.uint8:
            wide = rows.astype(self._sums.dtype)
            self._sums += wide[0] if len(wide) == 1 else wide.sum(axis=0)
            self._squares += _squares_in_place(wide, self._origin)
        else:
            self._add_bytes(rows)
            self._squares += _squares(rows, self._origin)
        self._images += len(batch)

    def finish(self) -> Sums:
        self._flush_narrow()
        return Sums.of(self._images, self._sums.reshape(self._shape), self._squares, self._origin)

    def _add_bytes(self, rows: Array) -> None:
        if len(rows) >= _FEW_IMAGES:
            for start in range(0, len(rows), _BYTES_IN_INT32):
                part = rows[start : start + _BYTES_IN_INT32]
                self._sums += cv2.reduce(part, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
            return
        for row in rows:
            if self._in_narrow == _BYTES_IN_UINT16:
                self._flush_narrow()
            self._narrow += row
            self._in_narrow += 1

    def _flush_narrow(self) -> None:
        if self._in_narrow:
            self._sums += self._narrow
            self._narrow[:] = self._in_narrow = 0


def channel_sums(image: Array) -> Sums:
    """The sums of one image without its per-pixel ones, for a dataset of many sizes."""
    origin, planes = origin_of(image), image.reshape(len(image), -1)
    if image.dtype == np.uint8:
        sums = np.array([round(cv2.norm(plane, cv2.NORM_L1)) for plane in planes], object)
    else:
        sums = planes.sum(axis=1, dtype=wide_type(image.dtype)).astype(origin.dtype)
    return Sums(1, planes.shape[1], sums, _squares(image.reshape(1, -1), origin), origin, None)


def _squares(rows: Array, origin: Array) -> Array:
    """For each channel, the sum of squared distances from `origin`. A row is an image."""
    plane = rows.shape[1] // len(origin)
    if rows.dtype != np.uint8 or plane < _FEW_PIXELS:
        return _squares_in_place(rows.astype(wide_type(rows.dtype)), origin)
    # The norm is a float64, and some builds square a root to get it: round, never truncate.
    starts = range(0, rows.shape[1], plane)
    norms = [round(cv2.norm(rows[:, at : at + plane], cv2.NORM_L2SQR)) for at in starts]
    return np.array(norms, object)


def _squares_in_place(wide_rows: Array, origin: Array) -> Array:
    planes = wide_rows.reshape(len(wide_rows), len(origin), -1)
    if planes.dtype.kind == "f":
        planes -= origin[:, np.newaxis]
    return np.asarray(np.einsum("ncp,ncp->c", planes, planes), origin.dtype)
