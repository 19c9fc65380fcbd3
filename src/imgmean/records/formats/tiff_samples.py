"""What the tags of a TIFF page say that its samples mean."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from imgmean.core.images import Array
from imgmean.records.formats.jpeg import upright
from imgmean.records.picture import Picture, in_colors, unsupported, white_for

ORIENTATION_TAG = 274
GRAY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
RGB = (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.SEPARATED)  # once they are decoded

_INK_SET_TAG, _GDAL_METADATA_TAG, _NODATA_TAG = 332, 42112, 42113
_CMYK = 1
_ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_NODATA_COLOR = re.compile(r'name="NODATA_VALUES">([^<]+)<')


def as_picture(
    samples: Array, page: Any, joins_pages: bool = False, valid: Array | None = None
) -> Picture:
    """Interprets samples that `page` describes. With `joins_pages`, they come from several."""
    nodata, white = nodata_of(page), None
    if color := _NODATA_COLOR.search(str(page.tags.valueof(_GDAL_METADATA_TAG))):
        # GDAL hides a pixel whose bands all have their value in this list.
        differs = (samples != np.array(color[1].split(), float)).any(axis=2)
        valid = differs if valid is None else valid & differs
    if page.photometric == PHOTOMETRIC.PALETTE and not joins_pages:
        indices = samples[..., 0].astype(np.intp)
        if nodata is not None:
            valid, nodata = (indices != nodata) & (True if valid is None else valid), None
        samples = _colors_of(page.colormap)[indices]
    elif samples.dtype.kind == "b":  # as in a 1-bit PNG, the two values become 0 and 255
        samples, nodata = samples * np.uint8(255), nodata and nodata * 255
    elif isinstance(page.bitspersample, int):
        white = white_for(page.bitspersample, samples)
    if page.photometric == PHOTOMETRIC.MINISWHITE and samples.dtype.kind == "u":
        top = int(white or np.iinfo(samples.dtype).max)
        samples, nodata = top - samples, None if nodata is None else top - nodata
    if page.photometric == PHOTOMETRIC.SEPARATED:
        samples = _rgb_of_inks(samples, page, white)
    has_colors = not joins_pages and _has_colors(samples.shape[2], page)
    pixels = in_colors(samples) if has_colors else samples
    if (orientation := page.tags.valueof(ORIENTATION_TAG, 1)) != 1:
        pixels = upright(pixels, orientation)
        valid = None if valid is None else upright(valid, orientation)
    return Picture(pixels, has_colors, white, nodata, valid)


def _has_colors(samples: int, page: Any) -> bool:
    """A further sample that is not declared as alpha is a band, such as near infrared."""
    colors = 1 if page.photometric in GRAY else 3
    has_alpha = samples == colors + 1 and all(each in _ALPHA for each in page.extrasamples)
    return samples == colors or (has_alpha and bool(page.extrasamples or colors == 3))


def nodata_of(page: Any) -> float | None:
    """`page.nodata` is 0 where the file declares none, so this reads the tag itself."""
    with suppress(TypeError, ValueError):
        return float(str(page.tags.valueof(_NODATA_TAG)).replace(",", "."))
    return None


def _colors_of(colormap: Array) -> Array:
    """A palette has 16 bits for each colour, but some writers fill only the lower 8."""
    return (colormap >> 8 if colormap.max() > 255 else colormap).astype(np.uint8).T


def _rgb_of_inks(samples: Array, page: Any, white: float | None) -> Array:
    inks = samples.shape[2] - len(page.extrasamples)
    if inks != 4 or page.tags.valueof(_INK_SET_TAG, _CMYK) != _CMYK or samples.dtype.kind != "u":
        raise unsupported("a TIFF of inks that are not plain CMYK")
    top = white or np.iinfo(samples.dtype).max
    rgb = np.rint((top - samples[..., :3]) * ((top - samples[..., 3:4]) / top))
    return np.concatenate([rgb.astype(samples.dtype), samples[..., 4:]], axis=2)
