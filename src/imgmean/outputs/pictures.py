"""Turns an array of any type and channel count into an 8-bit picture, for people to look at."""

import cv2
import numpy as np

from imgmean.core.channels import red_and_blue_swapped
from imgmean.core.images import Array


def picture_of(planes: Array, order: str, white: float | None) -> Array:
    """Returns height x width x channels, in grey, BGR or BGRA.

    An unknown colour order is shown as Caffe's, BGR. Without a value of `white`, the picture runs
    from the least value to the greatest.
    """
    if len(planes) not in (3, 4):  # it is neither grey nor colour, so show the channels' average
        planes = planes.mean(axis=0, keepdims=True, dtype=np.float64)
    elif order.startswith("rgb"):
        planes = planes[red_and_blue_swapped(len(planes))]
    levels = planes.astype(np.float64)  # the steps below work in place, since this may be large
    black, white = (0, white) if white else (levels.min(), levels.max())
    levels -= black
    levels *= 255 / ((white - black) or 1)
    np.rint(levels, levels).clip(0, 255, levels)
    return np.ascontiguousarray(levels.transpose(1, 2, 0), np.uint8)


def png_of(picture: Array) -> bytes:
    return cv2.imencode(".png", picture)[1].tobytes()
