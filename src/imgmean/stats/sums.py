"""Mergeable sums over images of one pixel type, and the only place where means are derived."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from imgmean.core.images import Array

_NEAR_ZERO_STDS = 16
# Below these, a call for each channel costs more than OpenCV's vector code saves.
_VECTOR_VALUES, _VALUES_A_CALL = 32, 2048
# A widened copy of some images holds about this many values, to stay in the core's cache.
_WIDE_VALUES = 64 * 1024
# The squares of this many 16-bit values stay under 2**50, which a double's rounding cannot change.
_EXACT_WORDS = 2**18
_BYTES_IN_32_BITS = (2**31 - 1) // 255


@dataclass
class Sums:
    """The sums of some images, per pixel and per channel.

    For integer pixels, the per-channel arrays hold Python's unbounded integers, so they are exact.
    For floats they hold float64, and the squares are of the distance from an `origin` near the
    data, so that a large offset does not swamp a small spread.
    """

    images: int
    pixels: int  # in one channel, over all the images
    values: Array  # how many of those are valid in each channel
    channel_sums: Array
    squares: Array
    origin: Array
    pixel_sums: Array | None  # channels x height x width; None where sizes differ
    pixel_gaps: Array | None = None  # how many images have no data at each pixel, if any has none

    @classmethod
    def of(cls, images: int, pixel_sums: Array, squares: Array, origin: Array) -> "Sums":
        channel_sums = pixel_sums.sum((1, 2), wide_type(pixel_sums.dtype)).astype(origin.dtype)
        pixels = images * pixel_sums[0].size
        values = np.full(len(origin), pixels, origin.dtype)
        if (
            pixel_sums.dtype == np.int64
            and -(2**31) <= pixel_sums.min() <= pixel_sums.max() < 2**31
        ):
            pixel_sums = pixel_sums.astype(np.int32)  # this is half as much to send
        return cls(
            images, pixels, values, channel_sums, squares.astype(origin.dtype), origin, pixel_sums
        )

    @classmethod
    def load(cls, dumped: Any) -> "Sums":
        images, pixels, channels, is_float, *per_pixel = dumped
        values, sums, squares, origin = np.array(channels, np.float64 if is_float else object)
        return cls(images, pixels, values, sums, squares, origin, *per_pixel)

    def dump(self) -> Any:
        """Returns the per-channel values as JSON numbers, since integers may need over 64 bits."""
        channels = self.values, self.channel_sums, self.squares, self.origin
        as_lists, is_float = [each.tolist() for each in channels], self.origin.dtype.kind == "f"
        return self.images, self.pixels, as_lists, is_float, self.pixel_sums, self.pixel_gaps

    def merge(self, other: "Sums", are_bytes: bool = False) -> None:
        """With `are_bytes`, sums keep to 32 bits while they can, which halves their memory."""
        if not self.values.all():  # such a channel has no origin near its data yet
            self.origin = np.where(self.values == 0, other.origin, self.origin)
        shift = other.origin - self.origin
        spread = other.channel_sums - other.values * other.origin
        self.squares = self.squares + other.squares + shift * (2 * spread + other.values * shift)
        self.channel_sums = self.channel_sums + other.channel_sums
        self.images += other.images
        self.pixels += other.pixels
        self.values = self.values + other.values
        mine, theirs = self.pixel_sums, other.pixel_sums
        if mine is None or theirs is None or mine.shape != theirs.shape:
            self.pixel_sums = self.pixel_gaps = None
            return
        is_narrow = are_bytes and self.images <= _BYTES_IN_32_BITS
        dtype = np.result_type(mine, theirs, np.int32) if is_narrow else wide_type(mine.dtype)
        self.pixel_sums = mine = mine.astype(dtype, copy=False)
        mine += theirs
        if self.pixel_gaps is None:
            self.pixel_gaps = other.pixel_gaps
        elif other.pixel_gaps is not None:
            self.pixel_gaps += other.pixel_gaps

    def with_channels(self, channels: list[int]) -> "Sums":
        """Returns the sums of just these channels. The result may share memory with `self`."""
        pixel_sums = self.pixel_sums
        if pixel_sums is not None and channels != list(range(len(pixel_sums))):
            pixel_sums = pixel_sums[channels]
        return replace(
            self,
            channel_sums=self.channel_sums[channels],
            squares=self.squares[channels],
            origin=self.origin[channels],
            pixel_sums=pixel_sums,
            values=self.values[channels],
            pixel_gaps=None if self.pixel_gaps is None else self.pixel_gaps[channels],
        )

    def mean(self) -> NDArray[np.float32] | None:
        """Returns the mean image. A pixel that is never valid gets its channel's mean."""
        if self.pixel_sums is None:
            return None
        mean = np.empty(self.pixel_sums.shape, np.float32)
        if self.pixel_gaps is None:
            return np.divide(self.pixel_sums, self.images, mean, dtype=np.float64)
        mean[:] = np.reshape(self.channel_mean(), (-1, 1, 1))
        counts = self.images - self.pixel_gaps
        np.divide(self.pixel_sums, counts, mean, where=counts > 0, dtype=np.float64)
        return mean

    def channel_mean(self) -> list[float]:
        return list(map(float, self.channel_sums / self.values))

    def channel_std(self) -> list[float]:
        """Returns the population std over all the pixels of each channel."""
        spread = self.channel_sums - self.values * self.origin
        variances = (self.values * self.squares - spread * spread) / self.values**2
        return [float(np.sqrt(max(variance, 0.0))) for variance in variances]


def wide_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Returns the type in which pixels of this type are summed."""
    return np.dtype(np.float64 if dtype.kind == "f" else np.int64)


def origin_of(image: Array) -> Array:
    """Returns the origin for the squares of this image and of those that follow it."""
    if image.dtype.kind == "f":
        means = np.asarray(image.mean(axis=(1, 2), dtype=np.float64))
        # An origin of zero saves a subtraction. This near the data, it costs only 8 of a double's
        # 53 bits.
        is_near = np.abs(means) <= _NEAR_ZERO_STDS * image.std(axis=(1, 2), dtype=np.float64)
        return np.zeros_like(means) if is_near.all() else means
    return np.zeros(len(image), object)


def channel_sums(image: Array) -> Sums:
    """Returns one image's sums without the per-pixel ones, for a dataset of many sizes."""
    planes = image.reshape(len(image), -1)
    if image.dtype == np.uint8:
        sums = np.array([round(cv2.norm(plane, cv2.NORM_L1)) for plane in planes], object)
    else:
        sums = planes.sum(axis=1, dtype=wide_type(image.dtype))
    if image.dtype.kind == "f":
        origin = sums / planes.shape[1]
    else:
        sums, origin = sums.astype(object), origin_of(image)
    values = np.full(len(origin), planes.shape[1], origin.dtype)
    squares = channel_squares(image.reshape(1, -1), origin)
    return Sums(1, planes.shape[1], values, sums, squares, origin, None)


def sums_with_gaps(images: Array, valid: Array, per_pixel: bool) -> Sums:
    """Returns the sums of images x channels x height x width whose invalid values are zero."""
    pixel_sums = images.sum(axis=0, dtype=wide_type(images.dtype))
    gaps = len(images) - valid.sum(axis=0, dtype=np.int64)
    pixels = len(images) * gaps[0].size
    values, sums = pixels - gaps.sum(axis=(1, 2)), pixel_sums.sum(axis=(1, 2))
    if images.dtype.kind == "f":
        origin = sums / np.maximum(values, 1)
        distances = (images - origin[:, np.newaxis, np.newaxis]) * valid
        squares = np.einsum("ichw,ichw->c", distances, distances)
    else:
        origin = origin_of(images[0])
        squares = channel_squares(images.reshape(len(images), -1), origin)
    per_channel = values.astype(origin.dtype), sums.astype(origin.dtype), squares, origin
    if per_pixel:
        return Sums(len(images), pixels, *per_channel, pixel_sums, gaps)
    return Sums(len(images), pixels, *per_channel, None)


def channel_squares(rows: Array, origin: Array) -> Array:
    """Returns each channel's sum of squared distances from `origin`."""
    planes = rows.reshape(len(rows), len(origin), -1)
    is_float = rows.dtype.kind == "f"
    is_shifted = is_float and origin.any()
    has_long_runs = planes.shape[2] >= _VECTOR_VALUES and planes[:, 0].size >= _VALUES_A_CALL
    is_exact = rows.dtype == np.uint8 or (rows.itemsize == 2 and planes[:, 0].size <= _EXACT_WORDS)
    if has_long_runs and (is_float or is_exact) and not is_shifted:
        # OpenCV sums the squares as doubles. For integers they need rounding, since some builds
        # compute the norm and then square it.
        squares = np.array([cv2.norm(each, cv2.NORM_L2SQR) for each in planes.swapaxes(0, 1)])
        return squares if is_float else np.rint(squares).astype(np.int64).astype(object)
    squares, step = np.zeros_like(origin), max(_WIDE_VALUES // rows.shape[1], 1)
    for start in range(0, len(rows), step):
        wide = planes[start : start + step].astype(wide_type(rows.dtype))
        if is_shifted:
            wide -= origin[:, np.newaxis]
        # A dot product is avoided, since its rounding would depend on how many threads BLAS has.
        squares += np.einsum("icp,icp->c", wide, wide).astype(origin.dtype)
    return squares
