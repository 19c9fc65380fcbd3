"""Mergeable sums over images of one pixel type, and the only place where means are derived."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_NEAR_ZERO_STDS = 16


@dataclass
class Sums:
    """For integer pixels, the per-channel arrays hold Python's unbounded integers, so all is exact.

    For floats they hold float64, and the squares are of the distance from an `origin` near
    the data, so that a large offset does not swamp a small spread.
    """

    images: int
    values: int  # in one channel, over all the images
    channel_sums: Array
    squares: Array
    origin: Array
    pixel_sums: Array | None  # channels x height x width; None where sizes differ

    @classmethod
    def of(cls, images: int, pixel_sums: Array, squares: Array, origin: Array) -> "Sums":
        channel_sums = pixel_sums.sum((1, 2), wide_type(pixel_sums.dtype)).astype(origin.dtype)
        values = images * pixel_sums[0].size
        if (
            pixel_sums.dtype == np.int64
            and -(2**31) <= pixel_sums.min() <= pixel_sums.max() < 2**31
        ):
            pixel_sums = pixel_sums.astype(np.int32)  # half as much to send; a merge widens it
        return cls(images, values, channel_sums, squares.astype(origin.dtype), origin, pixel_sums)

    def merge(self, other: "Sums") -> None:
        shift = other.origin - self.origin
        spread = other.channel_sums - other.values * other.origin
        self.squares = self.squares + other.squares + shift * (2 * spread + other.values * shift)
        self.channel_sums = self.channel_sums + other.channel_sums
        self.images += other.images
        self.values += other.values
        mine, theirs = self.pixel_sums, other.pixel_sums
        if mine is None or theirs is None or mine.shape != theirs.shape:
            self.pixel_sums = None
        else:
            self.pixel_sums = mine.astype(wide_type(mine.dtype), copy=False)
            self.pixel_sums += theirs

    def with_channels(self, channels: list[int]) -> "Sums":
        """As if each image had been made of these of its channels. It may share their memory."""
        pixel_sums = self.pixel_sums
        if pixel_sums is not None and channels != list(range(len(pixel_sums))):
            pixel_sums = pixel_sums[channels]
        return replace(
            self,
            channel_sums=self.channel_sums[channels],
            squares=self.squares[channels],
            origin=self.origin[channels],
            pixel_sums=pixel_sums,
        )

    def mean(self) -> NDArray[np.float32] | None:
        if self.pixel_sums is None:
            return None
        mean = np.empty(self.pixel_sums.shape, np.float32)
        np.divide(self.pixel_sums, self.images, mean, dtype=np.float64)
        return mean

    def channel_mean(self) -> list[float]:
        return list(map(float, self.channel_sums / self.values))

    def channel_std(self) -> list[float]:
        """The population std over all the pixels of each channel."""
        spread = self.channel_sums - self.values * self.origin
        variances = (self.values * self.squares - spread * spread) / self.values**2
        return [float(np.sqrt(max(variance, 0.0))) for variance in variances]


def wide_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type in which pixels of this type are summed."""
    return np.dtype(np.float64 if dtype.kind == "f" else np.int64)


def origin_of(image: Array) -> Array:
    """The origin for the squares of this image and of those that follow it."""
    if image.dtype.kind == "f":
        means = np.asarray(image.mean(axis=(1, 2), dtype=np.float64))
        # Zero saves a subtraction, and so near the data it costs 8 of a double's 53 bits.
        is_near = np.abs(means) <= _NEAR_ZERO_STDS * image.std(axis=(1, 2), dtype=np.float64)
        return np.zeros_like(means) if is_near.all() else means
    return np.zeros(len(image), object)
