"""The samples of a TIFF page, and what its tags say that they mean."""

from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from typing import Any

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF

from imgmean.core.images import Array, check_size
from imgmean.records.formats.jpeg import check_jpeg, upright
from imgmean.records.picture import Picture, in_colors, unsupported, white_for

_ORIENTATION_TAG, _INK_SET_TAG, _NODATA_TAG = 274, 332, 42113
_CMYK = 1
_ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_GRAY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_RGB = (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.SEPARATED)  # once they are decoded


def check_readable(key: Any, pages: Iterable[Any], file: bytes) -> None:
    """Raises unless we can read these pages, which the page `key` describes."""
    check_size(key.samplesperpixel, key.imagelength, key.imagewidth)
    if key.photometric not in (*_GRAY, *_RGB, PHOTOMETRIC.PALETTE):
        raise unsupported(f"a TIFF in the colour space {_name_of(key.photometric)}")
    if key.compression != COMPRESSION.NONE and key.compression not in TIFF.DECOMPRESSORS:
        raise unsupported(f"a TIFF with the compression {_name_of(key.compression)}")
    if key.dtype is None or key.dtype.kind not in "biuf":
        kind = "complex" if key.sampleformat in (5, 6) else f"{key.bitspersample}-bit"
        raise unsupported(f"a TIFF with {kind} samples")
    for page in pages:
        segments = list(zip(page.dataoffsets, page.databytecounts, strict=True))
        if not segments or any(start + size > len(file) for start, size in segments):
            raise ValueError("some of its pixels lie beyond its end")
        # tifffile's JPEG decoder makes up pixels for damage.
        for start, size in segments if key.compression == COMPRESSION.JPEG else ():
            tables, segment = key.jpegtables, file[start : start + size]
            check_jpeg(tables[:-2] + segment[2:] if tables and segment else segment)


def fill_gaps_with_nodata(page: Any) -> None:
    """Makes tifffile fill in the tiles that a sparse file leaves out."""
    if page.dtype.kind == "f" and (nodata := _nodata_of(page)) is not None:
        page.nodata = nodata  # tifffile resets it to 0 for the extreme floats that GDAL uses
    if not any(page.databytecounts):
        page.is_contiguous = False  # tifffile would take the file's start for the only tile


def samples_of(page: Any, file: bytes) -> Array:
    """Decodes one page to height x width x samples."""
    is_converted = page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
    if page.photometric == PHOTOMETRIC.YCBCR and not is_converted:
        return _rgb_by_pillow(page, file)
    fill_gaps_with_nodata(page)
    try:
        return samples_last(page.asarray(maxworkers=1, squeeze=False))
    except NotImplementedError as error:
        raise unsupported(f"a rare kind of TIFF ({error})") from error


def samples_last(samples: Array) -> Array:
    """Turns tifffile's planes x depth x height x width x samples into height x width x samples."""
    planes, _, height, width, _ = samples.shape
    return samples[0, 0] if planes == 1 else np.moveaxis(samples.reshape(-1, height, width), 0, 2)


def as_picture(
    samples: Array, page: Any, joins_pages: bool = False, valid: Array | None = None
) -> Picture:
    """Interprets samples that `page` describes. With `joins_pages`, they come from several."""
    nodata, white = _nodata_of(page), None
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
    if (orientation := page.tags.valueof(_ORIENTATION_TAG, 1)) != 1:
        pixels = upright(pixels, orientation)
        valid = None if valid is None else upright(valid, orientation)
    return Picture(pixels, has_colors, white, nodata, valid)


def _has_colors(samples: int, page: Any) -> bool:
    """A further sample that is not declared as alpha is a band, such as near infrared."""
    colors = 1 if page.photometric in _GRAY else 3
    has_alpha = samples == colors + 1 and all(each in _ALPHA for each in page.extrasamples)
    return samples == colors or (has_alpha and bool(page.extrasamples or colors == 3))


def _nodata_of(page: Any) -> float | None:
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


def _rgb_by_pillow(page: Any, file: bytes) -> Array:
    """tifffile neither upsamples nor converts YCbCr outside of JPEG. libtiff, in Pillow, does."""
    from PIL import TiffImagePlugin

    try:
        image = TiffImagePlugin.TiffImageFile(BytesIO(file))
        image.seek(page.index)
        image.use_load_libtiff = True
        image.tag_v2.pop(_ORIENTATION_TAG, None)  # `as_picture` applies it
        return np.asarray(image.convert("RGB"))
    except (OSError, SyntaxError, ValueError) as error:
        raise unsupported(f"a YCbCr TIFF that is damaged or of a rare kind ({error})") from error


def _name_of(code: Any) -> str:
    return str(getattr(code, "name", code))
