"""Which values of an image are left out, because they stand for "no data"."""

import math

import numpy as np

from imgmean.core.channels import white_of_type
from imgmean.core.images import Array
from imgmean.core.options import Options
from imgmean.records.picture import Picture

# GIS programs use the greatest float32 for this, and write it in the file with too few digits.
_NEARLY_FLOAT32_MAX = 3.4028e38


def valid_values(
    pixels: Array,
    pixel_type: str,
    options: Options,
    declared: float | None = None,
    unmasked: Array | None = None,
) -> Array | None:
    """Returns an array like `pixels` that is true where a value counts, or None if all do.

    Args:
        pixel_type: the type in which the pixels were stored.
        declared: the nodata value that the dataset gives. The option overrides it.
        unmasked: false where a mask hides a value. It is broadcast to the pixels' shape.
    """
    if options.nodata == "none":
        return None
    nodata = declared if options.nodata is None else float(options.nodata)
    valid = None if nodata is None else _differs(pixels, nodata, np.dtype(pixel_type))
    if unmasked is not None:
        valid = np.broadcast_to(unmasked, pixels.shape) if valid is None else valid & unmasked
    return None if valid is None or valid.all() else valid


def valid_in_picture(picture: Picture, options: Options) -> Array | None:
    pixels, unmasked = picture.pixels, picture.valid
    if options.nodata is None and picture.nodata is None and unmasked is None:
        return None
    if unmasked is not None and pixels.ndim == 3:
        unmasked = unmasked[..., np.newaxis]
    if picture.is_converted:
        return None if unmasked is None else np.broadcast_to(unmasked, pixels.shape)
    valid = valid_values(pixels, pixels.dtype.name, options, picture.nodata, unmasked)
    nodata = picture.nodata if options.nodata is None else options.nodata
    has_alpha = picture.has_colors and pixels.shape[2:] == (4,)
    if valid is not None and has_alpha and nodata == white_of_type(pixels.dtype.name):
        # An opaque alpha equals this nodata everywhere, so it counts wherever a colour does.
        valid = np.concatenate([valid[..., :3], valid[..., :3].any(2, keepdims=True)], axis=2)
    return valid


def _differs(pixels: Array, nodata: float, stored: np.dtype[np.generic]) -> Array | None:
    if stored.kind != "f":
        return np.asarray(pixels != int(nodata)) if nodata.is_integer() else None
    if math.isnan(nodata):
        return ~np.isnan(pixels)
    if _NEARLY_FLOAT32_MAX <= abs(nodata) <= 1.0001 * _NEARLY_FLOAT32_MAX:
        return ~(pixels * np.float32(math.copysign(1, nodata)) >= np.float32(_NEARLY_FLOAT32_MAX))
    with np.errstate(over="ignore"):  # the writer stored it in the same type
        return np.asarray(pixels != np.array(nodata).astype(stored))
