"""Sums on the CPU, with NumPy's and OpenCV's vector code."""

import cv2
import numpy as np

from imgmean.reducers import Batch
from imgmean.reducers.byte_tiles import ByteTiles, as_integers
from imgmean.sums import Array, Sums, origin_of, wide_type

_LARGE_BYTE_IMAGE, _CACHED_BYTES = 32 * 1024, 512 * 1024
# Fewer are quicker to add one by one than to sum among themselves first.
_MANY_IMAGES = 8
# Below these, a call for each channel costs more than OpenCV's vector code saves.
_VECTOR_VALUES, _VALUES_A_CALL = 32, 2048
_BYTES_IN_INT32 = 0x7FFFFFFF // 0xFF
# Of a wide copy of some images, which should stay in the core's cache.
_WIDE_VALUES = 64 * 1024


class CpuReducer:
    def __init__(self, like: Array) -> None:
        self._shape, self._images = like.shape, 0
        self._origin = origin_of(like)
        self._squares = np.zeros_like(self._origin)
        is_byte = like.dtype == np.uint8
        self._sums = np.zeros(like.size, np.int32 if is_byte else wide_type(like.dtype))
        self._tiles = ByteTiles(like) if is_byte and like.nbytes >= _LARGE_BYTE_IMAGE else None
        # Small images that come one by one wait here, to be summed in one call.
        room = 0 if self._tiles else _CACHED_BYTES // like.nbytes
        self._waiting = np.empty((room, *like.shape), like.dtype)
        self._waiting_count = 0

    def add(self, batch: Batch) -> None:
        self._images += len(batch)
        if self._images > _BYTES_IN_INT32:
            self._sums = self._sums.astype(wide_type(self._sums.dtype), copy=False)
        if self._tiles:
            self._tiles.add(batch, self._sums, self._squares)
        elif len(self._waiting) < _MANY_IMAGES:
            for image in batch:
                self._add_rows(image.reshape(1, -1))
        elif isinstance(batch, np.ndarray):
            self._add_rows(batch.reshape(len(batch), -1))
        else:
            for image in batch:
                self._waiting[self._waiting_count] = image
                self._waiting_count += 1
                if self._waiting_count == len(self._waiting):
                    self._add_waiting()

    def finish(self) -> Sums:
        if self._tiles:
            self._tiles.flush(self._sums, self._squares)
        if self._waiting_count:
            self._add_waiting()
        return Sums.of(self._images, self._sums.reshape(self._shape), self._squares, self._origin)

    def _add_waiting(self) -> None:
        self._add_rows(self._waiting[: self._waiting_count].reshape(self._waiting_count, -1))
        self._waiting_count = 0

    def _add_rows(self, rows: Array) -> None:
        """Each row is an image."""
        if rows.dtype == np.uint8:
            for start in range(0, len(rows), _BYTES_IN_INT32):
                part = rows[start : start + _BYTES_IN_INT32]
                self._sums += cv2.reduce(part, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
        elif rows.dtype.kind != "f":
            self._sums += rows[0] if len(rows) == 1 else rows.sum(axis=0, dtype=np.int64)
        elif len(rows) == 1:
            cv2.accumulate(rows, self._sums[np.newaxis])
        else:
            self._sums += cv2.reduce(rows, 0, cv2.REDUCE_SUM, dtype=cv2.CV_64F).ravel()
        self._squares += _squares(rows, self._origin)


def channel_sums(image: Array) -> Sums:
    """The sums of one image without its per-pixel ones, for a dataset of many sizes."""
    planes = image.reshape(len(image), -1)
    if image.dtype == np.uint8:
        sums = np.array([round(cv2.norm(plane, cv2.NORM_L1)) for plane in planes], object)
    else:
        sums = planes.sum(axis=1, dtype=wide_type(image.dtype))
    if image.dtype.kind == "f":
        origin = sums / planes.shape[1]
    else:
        sums, origin = sums.astype(object), origin_of(image)
    return Sums(1, planes.shape[1], sums, _squares(image.reshape(1, -1), origin), origin, None)


def _squares(rows: Array, origin: Array) -> Array:
    """Each channel's sum of squared distances from `origin`."""
    planes = rows.reshape(len(rows), len(origin), -1)
    is_float = rows.dtype.kind == "f"
    is_shifted = is_float and origin.any()
    has_long_runs = planes.shape[2] >= _VECTOR_VALUES and planes[:, 0].size >= _VALUES_A_CALL
    if has_long_runs and (is_float or rows.dtype == np.uint8) and not is_shifted:
        # OpenCV sums them as doubles.
        squares = np.array([cv2.norm(each, cv2.NORM_L2SQR) for each in planes.swapaxes(0, 1)])
        return squares if is_float else as_integers(squares)
    squares, step = np.zeros_like(origin), max(_WIDE_VALUES // rows.shape[1], 1)
    for start in range(0, len(rows), step):
        wide = planes[start : start + step].astype(wide_type(rows.dtype))
        if is_shifted:
            wide -= origin[:, np.newaxis]
        # Not a dot product, whose rounding would depend on how many threads BLAS has.
        squares += np.einsum("icp,icp->c", wide, wide).astype(origin.dtype)
    return squares
