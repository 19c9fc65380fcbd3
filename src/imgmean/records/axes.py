"""Decides what each axis of an array is, and asks where two readings are likely.

Axes are named by letters: n is images, d is depth, c is channels, h is height and w is width.
"""

import math
from functools import lru_cache

from imgmean.core.errors import InvalidOptionError, UndeclaredError
from imgmean.core.images import Array, channels_first, shape_text, summable

FEW_CHANNELS = 4
_MULTISPECTRAL_BANDS, _HYPERSPECTRAL_BANDS = 16, 499  # the most that such sensors usually have
_MIN_SIDE = 16  # a shorter axis is seldom the side of a picture or the depth of a volume
_WITHOUT_ROWS = ("chw", "hwc")  # these also describe an array that has rows before them

Shape = tuple[int, ...]


def axes_of_array(subject: str, shape: Shape, declared: str | None) -> str:
    """Returns a letter for each axis of a whole dataset.

    Without `declared`, the array must have three to five axes.
    """
    if not declared:
        return _only_reading(subject, shape, _readings(shape))
    if len(shape) == 4 and declared in _WITHOUT_ROWS:
        return "n" + declared
    if len(shape) == 3 and declared == "chw" and shape[0] > _MULTISPECTRAL_BANDS:
        # These letters may also describe each row, which is then a grey image.
        if shape[0] > _HYPERSPECTRAL_BANDS:
            return "nhw"
        raise UndeclaredError(
            f'{subject} is {shape_text(shape)}, which `axes="chw"` fits in two ways.\n'
            f'Pass `axes="nchw"` for {_described(shape, "chw")}, '
            f'or `axes="nhw"` for {_described(shape, "nhw")}.'
        )
    if len(shape) == 3 and declared in ("nchw", "nhwc"):
        return declared[1:]
    return _counted(subject, shape, declared, declared)


def axes_of_blob(subject: str, shape: Shape, declared: str | None) -> str:
    """Returns a letter for each axis of an array that Caffe reads, whose rows always come first."""
    if declared in (None, "chw") and len(shape) in (3, 4):
        return "nchw" if len(shape) == 4 else "nhw"
    if not (axes := axes_of_array(subject, shape, declared)).startswith("n"):
        raise InvalidOptionError(
            f"{subject} is {shape_text(shape)}, and an HDF5Data layer reads its first axis as the "
            f'images, which `axes="{declared}"` does not.\n'
            "Pass a letter for each axis, with n first."
        )
    return axes


@lru_cache(64)  # this runs for every item
def axes_of_item(shape: Shape, declared: str | None, has_row_labels: bool) -> str:
    """Returns a letter for each axis of an iterable's item: an image, a volume or a batch."""
    if declared in (None, *_WITHOUT_ROWS):
        if len(shape) > 3:
            return axes_of_array("An item", shape, declared)
        if len(shape) == 3 and has_row_labels and shape[0] > FEW_CHANNELS:
            return "nhw"
    elif declared and len(shape) > 2:
        # Letters for one axis more than the item has take n to run along the iterable.
        axes = declared if len(declared) == len(shape) else declared.replace("n", "")
        return _counted("An item", shape, axes, declared)
    return axes_of_image("An image", shape, declared)


def axes_of_image(subject: str, shape: Shape, declared: str | None) -> str:
    """Returns a letter for each axis of one image, which has two or three."""
    if not declared:
        return "hw" if len(shape) == 2 else _only_reading(subject, shape, _image_readings(shape))
    axes = image_part(declared)
    return _counted(subject, shape, axes.replace("c", "") if len(shape) == 2 else axes, declared)


def image_part(axes: str) -> str:
    """Returns the letters of the axes that lie within one image."""
    return axes.replace("n", "").replace("d", "")


def may_be_one_image(height: int, width: int) -> bool:
    """Whether an array of two axes looks like a picture, and not like rows of flattened images."""
    holds_squares = any(count * math.isqrt(width // count) ** 2 == width for count in (1, 3))
    return height == width or (_are_alike(height, width, 3) and not holds_squares)


def as_planes(image: Array, axes: str) -> Array:
    """Returns one image as channels x height x width, in its own type."""
    if "c" not in axes:
        image, axes = image[None], "c" + axes
    if axes == "hwc":
        return channels_first(summable(image)).astype(image.dtype, copy=False)
    return image if axes == "chw" else image.transpose([axes.index(letter) for letter in "chw"])


def _counted(subject: str, shape: Shape, axes: str, declared: str) -> str:
    if len(axes) != len(shape):
        raise InvalidOptionError(
            f'{subject} is {shape_text(shape)}, which `axes="{declared}"` does not fit.\n'
            f"Pass one letter for each of its {len(shape)} axes: n (images), d (depth), "
            "c (channels), h (height) and w (width)."
        )
    return axes


def _readings(shape: Shape) -> list[str]:
    """Returns the likely readings of a dataset's axes."""
    if len(shape) == 5:
        return ["ncdhw", "ndhwc", "ndchw"]
    return _readings_of_three(*shape) if len(shape) == 3 else _readings_of_four(*shape)


def _readings_of_three(first: int, middle: int, last: int) -> list[str]:
    # An airborne scan is a long strip, so more is allowed if the last two axes fit even worse.
    ratio = 8 if middle > 8 * last else 3
    starts_with_picture = min(first, middle) >= _MIN_SIDE and _are_alike(first, middle, ratio)
    starts_with_icon = FEW_CHANNELS < first == middle < last / 2
    ends_in_images = FEW_CHANNELS < last != middle and (starts_with_picture or starts_with_icon)
    likely = {
        "nhw": True,
        "chw": 1 < first <= FEW_CHANNELS,
        "hwn": ends_in_images,
        "hwc": ends_in_images or last <= FEW_CHANNELS < middle,
    }
    return [axes for axes, is_likely in likely.items() if is_likely]


def _readings_of_four(first: int, second: int, third: int, last: int) -> list[str]:
    starts_with_picture = min(first, second) > FEW_CHANNELS and _are_alike(first, second, 4)
    has_few_third = third <= FEW_CHANNELS and third * last > 1
    has_bands_third = first == second >= 2 * third and last > 2 * third
    has_picture_inside = min(second, third, last) > FEW_CHANNELS and third != last
    likely = {
        "hwcn": starts_with_picture and (has_few_third or has_bands_third),
        "chwn": first <= FEW_CHANNELS
        and has_picture_inside
        and (second == third or last > 2 * max(second, third)),
        "ndhw": min(second, third, last) >= _MIN_SIDE and second <= 2 * max(third, last),
    }
    rows_first = ["n" + axes for axes in _image_readings((second, third, last))]
    return rows_first + [axes for axes, is_likely in likely.items() if is_likely]


def _image_readings(shape: Shape) -> list[str]:
    first, middle, last = shape
    # A vector of features is channels x 1 x 1.
    fits_first, fits_last = first <= FEW_CHANNELS, last <= FEW_CHANNELS and middle * last > 1
    if fits_first != fits_last:
        return ["chw" if fits_first else "hwc"]
    # With many channels, Caffe's order holds unless the other would give a likelier picture.
    looks_last = first == middle != last or 2 * last <= min(first, middle)
    return ["chw", "hwc"] if fits_first or looks_last else ["chw"]


def _are_alike(side: int, other: int, ratio: int) -> bool:
    return max(side, other) <= ratio * min(side, other)


def _only_reading(subject: str, shape: Shape, readings: list[str]) -> str:
    if len(readings) == 1:
        return readings[0]
    *others, last = (f'`axes="{axes}"` for {_described(shape, axes)}' for axes in readings)
    raise UndeclaredError(
        f"{subject} is {shape_text(shape)}, which can be read in more than one way.\n"
        f"Pass {', '.join(others)}, or {last}."
    )


def _described(shape: Shape, axes: str) -> str:
    sizes = {"n": 1, "c": 1} | dict(zip(axes, shape, strict=True))
    size = f"{sizes['h']}x{sizes['w']}"
    grey, channels = ("grey ", "") if sizes["c"] == 1 else ("", f" with {sizes['c']:,} channels")
    count, plural = ("one", "") if sizes["n"] == 1 else (f"{sizes['n']:,}", "s")
    if "d" in axes:
        return f"{count} volume{plural} of {sizes['d']:,} {grey}slices of {size}{channels}"
    return f"{count} {grey}image{plural} of {size}{channels}"
