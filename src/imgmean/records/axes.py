"""Decides which axis of an array holds the channels."""

from imgmean.core.errors import UndeclaredError
from imgmean.core.images import shape_text
from imgmean.core.options import Axes

FEW_CHANNELS = 4


def axes_of(name: str, image_shape: tuple[int, ...], declared: Axes | None) -> Axes:
    """Returns the axis order of a three-dimensional image. Raises if both orders are likely."""
    if declared:
        return declared
    first, middle, last = image_shape
    # A vector of features is channels x 1 x 1.
    fits_first, fits_last = first <= FEW_CHANNELS, last <= FEW_CHANNELS and middle * last > 1
    if fits_first != fits_last:
        return "chw" if fits_first else "hwc"
    # With many channels, Caffe's order holds unless the other would give a likelier picture.
    looks_last = first == middle != last or 2 * last <= min(first, middle)
    if not (fits_first or fits_last or looks_last):
        return "chw"
    raise UndeclaredError(
        f"{name} is {shape_text(image_shape)}, and its channels could be first or last.\n"
        'Pass `axes="chw"` or `axes="hwc"`.'
    )
