"""Brings pixels to the size that the options ask for, with their channels first."""

from functools import cache
from typing import Any

import cv2
import numpy as np

from imgmean.core.errors import BadRecordError
from imgmean.core.images import Array, Image, Label, channels_first, check_size, is_finite, summable


def from_planes(planes: Array, label: Label | None, size: tuple[int, int] | None) -> Image:
    """Makes an image of raw channels x height x width."""
    pixels = summable(planes)
    if size and pixels.shape[1:] != size:
        check_size(len(pixels), *size)
        pixels = np.stack([_resized(plane, size) for plane in pixels])
    return Image(_checked(pixels), _name_of(planes.dtype), label, encoded=False)


def from_picture(picture: Array, label: Label | None, size: tuple[int, int] | None) -> Image:
    """Makes an image of a decoder's height x width, or height x width x channels."""
    pixels = summable(picture)
    if size and pixels.shape[:2] != size:
        check_size(*pixels.shape[2:], *size)
        pixels = _resized(pixels, size)
    pixels = pixels[np.newaxis] if pixels.ndim == 2 else channels_first(pixels)
    return Image(_checked(pixels), _name_of(picture.dtype), label, encoded=True)


@cache  # NumPy takes microseconds to name a type, and this runs for every record.
def _name_of(dtype: np.dtype[Any]) -> str:
    return dtype.name


def _checked(pixels: Array) -> Array:
    if not is_finite(pixels):
        raise BadRecordError("holds a NaN or an infinity")
    return np.ascontiguousarray(pixels)


def _resized(pixels: Array, size: tuple[int, int]) -> Array:
    """Resizes exactly as convert_imageset does."""
    return cv2.resize(pixels, size[::-1], interpolation=cv2.INTER_LINEAR)
