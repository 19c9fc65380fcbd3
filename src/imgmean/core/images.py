"""An image as the stages pass it on, and the few operations on pixels that all of them need."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from imgmean.core.errors import BadRecordError
from imgmean.core.options import MAX_IMAGE_VALUES
from imgmean.core.slices import ScatteredImages

Array = NDArray[Any]
Label = int | str
# An array of images x channels x height x width, or a sequence of images that lie apart in memory.
# Each image is dense. `np.asarray` makes the first of any of them.
Images = Array | list[Array] | ScatteredImages

_FLOAT32_MAX = np.float64(np.finfo(np.float32).max)


class Kind(NamedTuple):
    """Images of one kind can be summed together."""

    has_colors: bool  # whether the channels are known to be grey or colours, perhaps with alpha
    channels: int
    pixel_type: str
    white: float | None = None  # where the file gives another than its pixels' type has
    has_bands: bool = False  # whether the channels are those of a file that names no colours


@dataclass(slots=True)
class Image:
    pixels: Array  # channels x height x width, dense, and of a type that `summable` returns
    pixel_type: str  # the type in which it was stored
    label: Label | None
    encoded: bool  # whether it was an image file
    has_colors: bool = False
    white: float | None = None
    # Like `pixels`, and false where there is no data. Those pixels are zero. None if all are valid.
    valid: Array | None = None
    is_resized: bool = False
    boxes: Mapping[int, int] | None = None  # how many boxes have each label
    notes: tuple[str, ...] = ()  # remarks for the report
    full_values: int = 0  # how many values it had before any resize or crop

    @property
    def kind(self) -> Kind:
        has_bands = self.encoded and not self.has_colors
        return Kind(self.has_colors, len(self.pixels), self.pixel_type, self.white, has_bands)


@dataclass(slots=True)
class EncodedImage:
    """An image file that has been taken out of its record, but not decoded yet."""

    file: bytes
    label: Label | None
    is_for_caffe: bool = False  # whether it comes from a dataset in one of Caffe's formats
    boxes: Mapping[int, int] | None = None
    notes: tuple[str, ...] = ()


Unpacked = Image | EncodedImage


def summable(pixels: Array) -> Array:
    """Returns the same values in one of the five types that are summed and resized."""
    kind, size = pixels.dtype.kind, pixels.dtype.itemsize
    if kind == "b":
        return pixels.astype(np.uint8)
    if kind == "f":
        return pixels.astype(np.float32 if size <= 4 else np.float64, copy=False)
    # The squares of wider integers overflow. As doubles, their sums are exact up to 2**53.
    narrow = np.int16 if kind == "i" else np.uint8 if size == 1 else np.uint16
    return pixels.astype(narrow if size <= 2 else np.float64, copy=False)


def is_finite(pixels: Array) -> bool:
    """Whether a float32, the type of the mean, can hold every value."""
    return pixels.dtype.kind != "f" or bool(
        # This quick test nearly always decides.
        cv2.norm(pixels.reshape(1, -1), cv2.NORM_L1) <= _FLOAT32_MAX
        or -_FLOAT32_MAX <= pixels.min() <= pixels.max() <= _FLOAT32_MAX
    )


def channels_first(pixels: Array) -> Array:
    """Returns a dense copy with the last axis moved to the front. The type must be summable."""
    channels = pixels.shape[-1]
    if channels > 4 and pixels.flags.c_contiguous:
        return cv2.transpose(pixels.reshape(-1, channels)).reshape(channels, *pixels.shape[:-1])
    if not 1 < channels <= 4:
        return np.ascontiguousarray(np.moveaxis(pixels, -1, 0))
    planes = np.empty((channels, 1, pixels.size // channels), pixels.dtype)
    split_channels(np.ascontiguousarray(pixels).reshape(1, -1, channels), planes)
    return planes.reshape(channels, *pixels.shape[:-1])


def split_channels(pixels: Array, planes: Array) -> None:
    """Copies height x width, with up to four channels or none, into these dense planes."""
    cv2.split(pixels, list(planes))


def shape_text(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))


def check_size(*shape: int) -> None:
    """Raises if an image of this shape is over the limit. Call it before taking the memory."""
    if math.prod(shape) > MAX_IMAGE_VALUES:
        raise BadRecordError(
            f"is {shape_text(shape)}, over the limit of {MAX_IMAGE_VALUES:,} values an image"
        )
