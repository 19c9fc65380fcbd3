"""Sums on the CPU, with NumPy's and OpenCV's vector code."""

import cv2
import numpy as np

from imgmean.reducers import Batch
from imgmean.sums import Array, Sums, origin_of, wide_type

# Below these, a call for each batch or channel costs more than its vector code saves.
_FEW_IMAGES = 8
_FEW_PIXELS = 2048
_BYTES_IN_UINT16 = 0xFFFF // 0xFF
_BYTES_IN_INT32 = 0x7FFFFFFF // 0xFF
_CACHE_LINE = 64
_ONE_BYTE = np.uint16(8)


class CpuReducer:
    def __init__(self, like: Array) -> None:
        self._shape, self._images = like.shape, 0
        self._origin = origin_of(like)
        self._squares = np.zeros_like(self._origin)
        self._sums = _aligned_zeros(like.size, wide_type(like.dtype))
        self._bytes = _ByteSums(self._sums) if like.dtype == np.uint8 else None

    def add(self, batch: Batch) -> None:
        channels = len(self._origin)
        if isinstance(batch, np.ndarray) and len(batch) >= _FEW_IMAGES:
            self._add_rows(batch.reshape(len(batch), -1))
        elif self._bytes and self._sums.size >= _FEW_PIXELS * channels:
            squares = []
            for image in batch:
                # Squares first: they read memory at full speed, and leave the image in the cache.
                squares.append([_byte_squares(plane) for plane in image.reshape(channels, -1)])
                self._bytes.add(image.ravel())
            self._squares += [sum(channel) for channel in zip(*squares, strict=True)]
        else:
            for image in batch:
                self._add_rows(image.reshape(1, -1))
        self._images += len(batch)

    def finish(self) -> Sums:
        if self._bytes:
            self._bytes.flush()
        return Sums.of(self._images, self._sums.reshape(self._shape), self._squares, self._origin)

    def _add_rows(self, rows: Array) -> None:
        """Each row is an image."""
        if self._bytes:
            for start in range(0, len(rows), _BYTES_IN_INT32):
                part = rows[start : start + _BYTES_IN_INT32]
                self._sums += cv2.reduce(part, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
        else:
            rows = rows.astype(self._sums.dtype)
            self._sums += rows[0] if len(rows) == 1 else rows.sum(axis=0)
        self._squares += _squares(rows, self._origin)


class _ByteSums:
    """Adds large 8-bit images to `sums`, through 16-bit counters that stay in the cache.

    Widening bytes is NumPy's slow step, so they are added in pairs, as words. The words' sum,
    less that of their high bytes, is that of the low ones, wrap as it may.
    """

    def __init__(self, sums: Array) -> None:
        self._sums, self._paired = sums, sums.size // 2 * 2
        self._words, self._highs, self._scratch = (
            _aligned_zeros(sums.size // 2, np.dtype("<u2")) for _ in range(3)
        )
        self._held = 0

    def add(self, image: Array) -> None:
        if self._paired < len(image):
            self._sums[-1] += image[-1]
        words = image[: self._paired].view("<u2")
        self._words += words
        self._highs += np.right_shift(words, _ONE_BYTE, out=self._scratch)
        self._held += 1
        if self._held == _BYTES_IN_UINT16:
            self.flush()

    def flush(self) -> None:
        if self._held:
            self._sums[0 : self._paired : 2] += self._words - (self._highs << _ONE_BYTE)
            self._sums[1 : self._paired : 2] += self._highs
            self._words[:] = self._highs[:] = self._held = 0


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
    """Each channel's sum of squared distances from `origin`. It overwrites float64 rows."""
    planes = rows.reshape(len(rows), len(origin), -1)
    if rows.dtype == np.uint8 and rows.size >= _FEW_PIXELS * len(origin):
        return np.array([_byte_squares(channel) for channel in planes.swapaxes(0, 1)], object)
    planes = planes.astype(wide_type(rows.dtype), copy=False)
    if rows.dtype.kind == "f":
        planes -= origin[:, np.newaxis]
    return np.asarray(np.vecdot(planes, planes).sum(axis=0), origin.dtype)


def _byte_squares(values: Array) -> int:
    # The norm is a float64, and some builds square a root to get it: round, never truncate.
    return round(cv2.norm(values, cv2.NORM_L2SQR))


def _aligned_zeros(size: int, dtype: np.dtype[np.generic]) -> Array:
    """Vector code is slower on an array whose items straddle cache lines."""
    memory = np.zeros(size * dtype.itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(size, dtype, memory, -memory.ctypes.data % _CACHE_LINE)
