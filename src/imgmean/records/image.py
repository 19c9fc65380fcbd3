"""A decoded record, and the steps that every kind of record shares."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from imgmean.errors import BadRecordError
from imgmean.options import MAX_IMAGE_VALUES

Pixels = NDArray[Any]
Label = int | str

_FLOAT32_MAX = np.float64(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Image:
    pixels: Pixels  # channels x height x width, dense, of a type that the reducers take
    pixel_type: str  # as it was stored
    label: Label | None
    encoded: bool  # it was an image file, so its channels have a known meaning
    boxes: Mapping[int, int] = field(default_factory=dict)  # how many of each label
    note: str | None = None  # for the report


def from_planes(planes: Pixels, label: Label | None, size: tuple[int, int] | None) -> Image:
    """From raw channels x height x width."""
    pixels = summable(planes)
    if size and pixels.shape[1:] != size:
        check_size(len(pixels), *size)
        pixels = np.stack([_resized(plane, size) for plane in pixels])
    return Image(_checked(pixels), _name_of(planes.dtype), label, encoded=False)


def from_picture(picture: Pixels, label: Label | None, size: tuple[int, int] | None) -> Image:
    """From a decoder's height x width, or height x width x channels."""
    pixels = summable(picture)
    if size and pixels.shape[:2] != size:
        check_size(*pixels.shape[2:], *size)
        pixels = _resized(pixels, size)
    pixels = pixels[np.newaxis] if pixels.ndim == 2 else channels_first(pixels)
    return Image(_checked(pixels), _name_of(picture.dtype), label, encoded=True)


def summable(pixels: Pixels) -> Pixels:
    """The same values in one of the five types that are summed and resized."""
    kind, size = pixels.dtype.kind, pixels.dtype.itemsize
    if kind == "b":
        return pixels.astype(np.uint8)
    if kind == "f":
        return pixels.astype(np.float32 if size <= 4 else np.float64, copy=False)
    # The squares of wider integers overflow. As doubles, their sums are exact up to 2**53.
    narrow = np.int16 if kind == "i" else np.uint8 if size == 1 else np.uint16
    return pixels.astype(narrow if size <= 2 else np.float64, copy=False)


def is_finite(pixels: Pixels) -> bool:
    """Whether the mean, a float32, can hold every value."""
    return pixels.dtype.kind != "f" or bool(
        cv2.norm(pixels.reshape(1, -1), cv2.NORM_L1) <= _FLOAT32_MAX  # one pass nearly always tells
        or -_FLOAT32_MAX <= pixels.min() <= pixels.max() <= _FLOAT32_MAX
    )


def channels_first(pixels: Pixels) -> Pixels:
    """An array with its last axis moved to the front, and dense. Of a type from `summable`."""
    channels = pixels.shape[-1]
    if not 1 < channels <= 4:
        return np.ascontiguousarray(np.moveaxis(pixels, -1, 0))
    planes = np.empty((channels, 1, pixels.size // channels), pixels.dtype)
    cv2.split(np.ascontiguousarray(pixels).reshape(1, -1, channels), list(planes))
    return planes.reshape(channels, *pixels.shape[:-1])


def shape_text(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))


def check_size(*shape: int) -> None:
    """Call before memory is taken for an image of this shape."""
    if math.prod(shape) > MAX_IMAGE_VALUES:
        raise BadRecordError(
            f"is {shape_text(shape)}, over the limit of {MAX_IMAGE_VALUES:,} values an image"
        )


@cache  # NumPy takes microseconds over it
def _name_of(dtype: np.dtype[Any]) -> str:
    return dtype.name


def _checked(pixels: Pixels) -> Pixels:
    if not is_finite(pixels):
        raise BadRecordError("holds a NaN or an infinity")
    return np.ascontiguousarray(pixels)


def _resized(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    """Exactly as convert_imageset does it."""
    return cv2.resize(pixels, size[::-1], interpolation=cv2.INTER_LINEAR)
