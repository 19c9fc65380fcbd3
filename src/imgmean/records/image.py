"""A decoded record."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from imgmean.errors import BadRecordError
from imgmean.options import MAX_IMAGE_VALUES

Pixels = NDArray[Any]


@dataclass(frozen=True)
class Image:
    pixels: Pixels  # channels x height x width
    label: int
    encoded: bool  # it was an image file, so its channels are gray, bgr or bgra


def shape_text(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))


def check_size(*shape: int) -> None:
    """Call before memory is taken for an image of this shape."""
    if math.prod(shape) > MAX_IMAGE_VALUES:
        raise BadRecordError(
            f"is {shape_text(shape)}, over the limit of {MAX_IMAGE_VALUES:,} values an image"
        )


def resized(pixels: Pixels, size: tuple[int, int] | None) -> Pixels:
    """One plane or interleaved channels at `size`, exactly as convert_imageset makes them."""
    if size is None or pixels.shape[:2] == size:
        return pixels
    check_size(*pixels.shape[2:], *size)
    return cv2.resize(pixels, size[::-1], interpolation=cv2.INTER_LINEAR)


def planar(pixels: Pixels) -> Pixels:
    """OpenCV's height x width (x channels) as channels x height x width."""
    if pixels.ndim == 2:
        return pixels[np.newaxis]
    planes = np.empty((pixels.shape[2], *pixels.shape[:2]), pixels.dtype)
    cv2.split(pixels, list(planes))
    return planes
