"""Makes an `Image` of pixels: channels first, at the size asked for, and with nodata marked."""

from functools import cache
from typing import Any

import cv2
import numpy as np

from imgmean.core.errors import BadRecordError
from imgmean.core.images import (
    Array,
    Image,
    Label,
    channels_first,
    check_size,
    is_finite,
    shape_text,
    summable,
)
from imgmean.core.options import Options, Size
from imgmean.records.nodata import valid_in_picture, valid_values
from imgmean.records.picture import Picture


def from_planes(
    planes: Array,
    label: Label | None,
    options: Options,
    declared_nodata: float | None = None,
    unmasked: Array | None = None,
    pixel_type: str | None = None,
) -> Image:
    """Makes an image of raw channels x height x width.

    `pixel_type` is the type in which they were stored, if that is not their own.
    """
    pixels, pixel_type = summable(planes), pixel_type or _name_of(planes.dtype)
    valid = valid_values(pixels, pixel_type, options, declared_nodata, unmasked)
    image = Image(pixels, pixel_type, label, encoded=False, valid=valid, full_values=pixels.size)
    return _finished(image, options)


def from_picture(picture: Picture, label: Label | None, options: Options) -> Image:
    pixels, valid = summable(picture.pixels), valid_in_picture(picture, options)
    size, is_resized = size_after_resize(pixels.shape[:2], options), False
    # Colours are quicker to resize while they are still side by side.
    if pixels.shape[:2] != size and valid is None and picture.has_colors:
        pixels, is_resized = resized(pixels, size, options), True
    image = Image(
        pixels[np.newaxis] if pixels.ndim == 2 else channels_first(pixels),
        _name_of(picture.pixels.dtype),
        label,
        encoded=True,
        has_colors=picture.has_colors,
        white=None if options.value_max else picture.white,
        valid=None if valid is None else np.moveaxis(np.atleast_3d(valid), 2, 0),
        is_resized=is_resized,
        full_values=picture.pixels.size,
    )
    return _finished(image, options)


def _finished(image: Image, options: Options) -> Image:
    if image.valid is not None:
        image.pixels = np.where(image.valid, image.pixels, 0)
    if (size := size_after_resize(image.pixels.shape[1:], options)) != image.pixels.shape[1:]:
        check_size(len(image.pixels), *size)
        if image.valid is None:
            image.pixels = _resized_planes(image.pixels, size, options)
        else:
            image.pixels, image.valid = _resized_around_gaps(
                image.pixels, image.valid, size, options
            )
        image.is_resized = True
    if options.crop:
        _crop(image, options.crop, options)
    if not is_finite(image.pixels):
        hint = ' (pass `nodata="nan"` if NaN means no data)' * bool(np.isnan(image.pixels).any())
        raise BadRecordError(f"holds a NaN or an infinity{hint}")
    image.pixels = np.ascontiguousarray(image.pixels)
    return image


def size_after_resize(size: tuple[int, ...], options: Options) -> Size:
    height, width = size
    if not isinstance(options.resize, int):
        return options.resize or (height, width)
    longer = options.geometry.longer_side(max(size), min(size), options.resize)
    return (options.resize, longer) if height <= width else (longer, options.resize)


def keeps_size(size: tuple[int, ...], options: Options) -> bool:
    """Whether an image of this size is neither resized nor cropped."""
    return size_after_resize(size, options) == size and options.crop in (None, size)


def centre(size: tuple[int, ...], options: Options) -> tuple[slice, slice] | None:
    """Returns the rows and columns that the crop keeps, or None if this size is too small."""
    (height, width), (rows, columns) = size, options.crop or size
    if rows > height or columns > width:
        return None
    top, left = options.geometry.margin(height - rows), options.geometry.margin(width - columns)
    return slice(top, top + rows), slice(left, left + columns)


def _crop(image: Image, crop: Size, options: Options) -> None:
    shape = image.pixels.shape
    if options.geometry.pads and not centre(shape[1:], options):
        lacking = [max(wanted - side, 0) for wanted, side in zip(crop, shape[1:], strict=True)]
        check_size(shape[0], shape[1] + lacking[0], shape[2] + lacking[1])
        borders = [(0, 0), *((each // 2, each - each // 2) for each in lacking)]
        image.pixels = np.pad(image.pixels, borders)
        if image.valid is not None:
            image.valid = np.pad(image.valid, borders, constant_values=True)
    if not (kept := centre(image.pixels.shape[1:], options)):
        raise BadRecordError(
            f"is {shape_text(shape)}{' after the resize' * image.is_resized}, too small to crop to "
            f'{shape_text(crop)} (`resize="{max(crop)}"` would make it fit)'
        )
    image.pixels = image.pixels[:, *kept]
    image.valid = None if image.valid is None else image.valid[:, *kept]


def _resized_around_gaps(
    planes: Array, valid: Array, size: Size, options: Options
) -> tuple[Array, Array]:
    """Each new value is the weighted mean of the valid ones, and valid if they weigh half or more.

    The invalid values in `planes` must be zero.
    """
    weights = _resized_planes(valid.astype(np.float64), size, options)
    sums = _resized_planes(planes.astype(np.float64), size, options)
    valid = weights >= 0.5
    means = np.divide(sums, weights, np.zeros_like(sums), where=valid)
    return (means if planes.dtype.kind == "f" else np.rint(means)).astype(planes.dtype), valid


def _resized_planes(planes: Array, size: Size, options: Options) -> Array:
    return np.stack([resized(plane, size, options) for plane in planes])


def resized(pixels: Array, size: Size, options: Options) -> Array:
    """Resizes height x width, or height x width x channels, exactly as the framework does."""
    check_size(*pixels.shape[2:], *size)
    if options.resizes_with_pillow:
        return _resized_by_pillow(pixels, size)
    return cv2.resize(pixels, size[::-1], interpolation=cv2.INTER_LINEAR)


def _resized_by_pillow(pixels: Array, size: Size) -> Array:
    """Pillow's bilinear filter widens as it shrinks, so it smooths where OpenCV's skips pixels."""
    import PIL.Image

    is_bytes = pixels.dtype == np.uint8
    if pixels.ndim == 3 and not (is_bytes and pixels.shape[2] == 3):
        # Pillow would weigh the colours by alpha, which a loader drops before it resizes.
        planes = np.moveaxis(pixels, 2, 0)
        return np.stack([_resized_by_pillow(plane, size) for plane in planes], axis=2)
    wide = np.uint8 if is_bytes else np.float32 if pixels.dtype.kind == "f" else np.int32
    image = PIL.Image.fromarray(np.ascontiguousarray(pixels, wide))
    return np.asarray(image.resize(size[::-1], PIL.Image.Resampling.BILINEAR), pixels.dtype)


@cache  # NumPy takes microseconds to name a type, and this runs for every record.
def _name_of(dtype: np.dtype[Any]) -> str:
    return dtype.name
