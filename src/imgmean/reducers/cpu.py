"""Sums on the CPU, with OpenCV's and NumPy's vector code, and a loop of ours for large images."""

import sys

import cv2
import numpy as np

from imgmean import kernels
from imgmean.reducers import Batch
from imgmean.sums import Array, Sums, origin_of, wide_type

_LARGE_BYTE_IMAGE, _CACHED_BYTES = 8 * 1024, 512 * 1024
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
        self._is_compiled = is_byte and like.nbytes >= _LARGE_BYTE_IMAGE
        # Bytes are summed in 32 bits, which are carried over before they overflow.
        self._sums = np.zeros(like.size, np.int32 if is_byte else wide_type(like.dtype))
        self._room = _BYTES_IN_INT32 if is_byte else sys.maxsize
        self._carried: list[Array] = []
        # Small images that come one by one wait here, to be summed in one call.
        self._waiting = np.empty((_CACHED_BYTES // like.nbytes, *like.shape), like.dtype)
        self._waiting_count = 0

    def add(self, batch: Batch) -> None:
        while len(batch) > self._room:
            part, batch = batch[: self._room], batch[self._room :]
            self._add(part)
            self._add_waiting()
            self._carried.append(self._sums)
            self._sums, self._room = np.zeros_like(self._sums), _BYTES_IN_INT32
        self._add(batch)

    def finish(self) -> Sums:
        self._add_waiting()
        sums = self._sums
        for carried in self._carried:
            sums = np.add(sums, carried, dtype=np.int64)
        return Sums.of(self._images, sums.reshape(self._shape), self._squares, self._origin)

    def _add(self, batch: Batch) -> None:
        self._images, self._room = self._images + len(batch), self._room - len(batch)
        if self._is_compiled:
            self._squares += kernels.add_bytes(batch, self._sums, self._shape[0]).astype(object)
        elif len(self._waiting) < _MANY_IMAGES:
            for image in batch:
                self._add_rows(image.reshape(1, -1))
        elif isinstance(batch, np.ndarray) and len(batch):
            self._add_rows(batch.reshape(len(batch), -1))
        else:
            for image in batch:
                self._waiting[self._waiting_count] = image
                self._waiting_count += 1
                if self._waiting_count == len(self._waiting):
                    self._add_waiting()

    def _add_waiting(self) -> None:
        if count := self._waiting_count:
            self._add_rows(self._waiting[:count].reshape(count, -1))
            self._waiting_count = 0

    def _add_rows(self, rows: Array) -> None:
        """Each row is an image."""
        if rows.dtype == np.uint8:
            self._sums += cv2.reduce(rows, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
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
        # OpenCV sums them as doubles. Those of bytes need rounding: some builds square a root.
        squares = np.array([cv2.norm(each, cv2.NORM_L2SQR) for each in planes.swapaxes(0, 1)])
        return squares if is_float else np.rint(squares).astype(np.int64).astype(object)
    squares, step = np.zeros_like(origin), max(_WIDE_VALUES // rows.shape[1], 1)
    for start in range(0, len(rows), step):
        wide = planes[start : start + step].astype(wide_type(rows.dtype))
        if is_shifted:
            wide -= origin[:, np.newaxis]
        # Not a dot product, whose rounding would depend on how many threads BLAS has.
        squares += np.einsum("icp,icp->c", wide, wide).astype(origin.dtype)
    return squares
