"""How each framework resizes and crops. They differ in their library, and in how they round."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Framework = Literal[
    "caffe", "torchvision", "timm", "mmengine", "opencv", "detectron2", "albumentations"
]


class Geometry(NamedTuple):
    uses_pillow: bool  # to decode and to resize; the others use OpenCV
    # This takes an image's longer and shorter sides, and the shorter one's new length.
    longer_side: Callable[[int, int, int], int]
    # This takes how many rows or columns a centre crop removes, and returns how many come first.
    margin: Callable[[int], int]
    pads: bool = False  # whether black is added around an image that is smaller than the crop


def _truncated(longer: int, shorter: int, size: int) -> int:
    return int(size * longer / shorter)


def _rounded_up(longer: int, shorter: int, size: int) -> int:
    return int(size / shorter * longer + 0.5)


def _rounded_to_even(longer: int, shorter: int, size: int) -> int:
    return round(size / shorter * longer)


def _lower_half(excess: int) -> int:
    return excess // 2


def _even_half(excess: int) -> int:
    return round(excess / 2)


_CAFFE = Geometry(False, _truncated, _lower_half)
_TORCHVISION = Geometry(True, _truncated, _even_half, pads=True)
GEOMETRIES: dict[Framework, Geometry] = {
    "caffe": _CAFFE,
    "torchvision": _TORCHVISION,
    "timm": _TORCHVISION,
    "mmengine": Geometry(False, _truncated, _even_half),
    "opencv": _CAFFE,
    "detectron2": Geometry(True, _rounded_up, _lower_half),
    "albumentations": Geometry(False, _rounded_to_even, _lower_half),
}
