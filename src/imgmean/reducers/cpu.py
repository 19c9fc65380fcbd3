"""Sums on the CPU, with NumPy's and OpenCV's vector code."""

import cv2
import numpy as np

from imgmean.reducers import Batch
from imgmean.reducers.byte_tiles import as_integers, byte_tiles, squarer
from imgmean.sums import Array, Sums, origin_of, wide_type

# Fewer are quicker to add one by one than to sum among themselves first.
_MANY_IMAGES = 8
_BYTES_IN_INT32 = 0x7FFFFFFF // 0xFF


class CpuReducer:
    def __init__(self, like: Array) -> None:
        self._shape, self._images = like.shape, 0
        self._origin = origin_of(like)
        self._squares = np.zeros_like(self._origin)
        self._sums = np.zeros(like.size, wide_type(like.dtype))
        self._tiles = list(byte_tiles(self._sums, self._squares)) if like.dtype == np.uint8 else []

    def add(self, batch: Batch) -> None:
        if isinstance(batch, np.ndarray) and len(batch) >= _MANY_IMAGES:
            self._add_rows(batch.reshape(len(batch), -1))
        elif self._tiles:
            for tile in self._tiles:
                tile.add(batch)
        else:
            for image in batch:
                self._add_rows(image.reshape(1, -1))
        self._images += len(batch)

    def finish(self) -> Sums:
        for tile in self._tiles:
            tile.flush()
        return Sums.of(self._images, self._sums.reshape(self._shape), self._squares, self._origin)

    def _add_rows(self, rows: Array) -> None:
        """Each row is an image."""
        if rows.dtype == np.uint8:
            for start in range(0, len(rows), _BYTES_IN_INT32):
                part = rows[start : start + _BYTES_IN_INT32]
                self._sums += cv2.reduce(part, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
        else:
            rows = rows.astype(self._sums.dtype)
            self._sums += rows[0] if len(rows) == 1 else rows.sum(axis=0)
        self._squares += _squares(rows, self._origin)


def channel_sums(image: Array) -> Sums:
    """The sums of one image without its per-pixel ones, for a dataset of many sizes."""
    origin = origin_of(image)
    if image.dtype == np.uint8:
        planes = image.reshape(len(image), -1)
        sums = np.array([round(cv2.norm(plane, cv2.NORM_L1)) for plane in planes], object)
    else:
        image = image.astype(wide_type(image.dtype))
        sums = image.sum(axis=(1, 2)).astype(origin.dtype)
    return Sums(1, image[0].size, sums, _squares(image.reshape(1, -1), origin), origin, None)


def _squares(rows: Array, origin: Array) -> Array:
    """Each channel's sum of squared distances from `origin`, of 8-bit rows or of a wide copy."""
    planes = rows.reshape(len(rows), len(origin), -1)
    if rows.dtype == np.uint8:
        return as_integers(squarer(planes.swapaxes(0, 1))())
    if rows.dtype.kind == "f":
        planes -= origin[:, np.newaxis]
    return np.asarray(np.vecdot(planes, planes).sum(axis=0), origin.dtype)
