"""Decodes a TIFF page to its samples, and makes up for the kinds that tifffile gets wrong."""

from collections.abc import Callable, Iterable
from io import BytesIO
from typing import Any

import cv2
import imagecodecs
import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG, TIFF

from imgmean.core.images import Array, check_size
from imgmean.records.formats.jpeg import check_jpeg
from imgmean.records.formats.tiff_samples import GRAY, ORIENTATION_TAG, RGB, nodata_of
from imgmean.records.picture import unsupported

# These are the tags for YCbCr's coefficients and its range, with the values that JPEG also uses.
_USUAL_YCBCR = {529: (0.299, 0.587, 0.114), 532: (0, 255, 128, 255, 128, 255)}


def check_readable(key: Any, pages: Iterable[Any], file: bytes) -> None:
    """Raises unless we can read these pages, which the page `key` describes."""
    check_size(key.samplesperpixel, key.imagelength, key.imagewidth)
    if key.photometric not in (*GRAY, *RGB, PHOTOMETRIC.PALETTE):
        raise unsupported(f"a TIFF in the colour space {_name_of(key.photometric)}")
    if key.compression != COMPRESSION.NONE and key.compression not in TIFF.DECOMPRESSORS:
        raise unsupported(f"a TIFF with the compression {_name_of(key.compression)}")
    if key.dtype is None or key.dtype.kind not in "biuf":
        kind = "complex" if key.sampleformat in (5, 6) else f"{key.bitspersample}-bit"
        raise unsupported(f"a TIFF with {kind} samples")
    for page in pages:
        ends = list(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True)))
        if not ends or max(ends) > len(file):
            raise ValueError("some of its pixels lie beyond its end")
        # tifffile's JPEG decoder makes up pixels for damage.
        for segment in _segments(page, file) if key.compression == COMPRESSION.JPEG else ():
            check_jpeg(key.jpegtables[:-2] + segment[2:] if key.jpegtables else segment)


def samples_of(page: Any, file: bytes) -> Array:
    """Decodes one page to height x width x samples."""
    needs_rgb = _stays_ycbcr(page)
    if needs_rgb and page.compression != COMPRESSION.NONE:
        return _rgb_by_pillow(page, file)
    _correct_decoding(page)
    try:
        samples = samples_last(page.asarray(maxworkers=1, squeeze=False))
    except NotImplementedError as error:
        raise unsupported(f"a rare kind of TIFF ({error})") from error
    return _rgb_of_ycbcr(samples, page) if needs_rgb else samples


def stack_of(series: Any) -> Array:
    """Decodes all the pages of a series to the series' shape."""
    if _stays_ycbcr(series.keyframe):
        raise unsupported("a TIFF with a stack of YCbCr channels")
    _correct_decoding(series.keyframe)
    return np.asarray(series.asarray(maxworkers=1)).reshape(series.shape)


def samples_last(samples: Array) -> Array:
    """Turns tifffile's planes x depth x height x width x samples into height x width x samples."""
    planes, _, height, width, _ = samples.shape
    return samples[0, 0] if planes == 1 else np.moveaxis(samples.reshape(-1, height, width), 0, 2)


def _correct_decoding(page: Any) -> None:
    if page.dtype.kind == "f" and (nodata := nodata_of(page)) is not None:
        # tifffile fills absent tiles with this, and resets it to 0 for GDAL's extreme floats.
        page.nodata = nodata
    if not any(page.databytecounts):
        page.is_contiguous = False  # tifffile would take the file's start for the absent tile
    if page.compression == COMPRESSION.LERC:
        _decode_segments_with(page, _lerc_segment)
    elif page.compression == COMPRESSION.JPEG and page.planarconfig == PLANARCONFIG.SEPARATE:
        # tifffile tells the decoder that each plane of an RGB page is RGB.
        _decode_segments_with(
            page, lambda data, _: imagecodecs.jpeg8_decode(data, tables=page.jpegtables)
        )


def _decode_segments_with(page: Any, decode: Callable[[bytes, tuple[int, ...]], Array]) -> None:
    """Replaces the page's decoder of strips and tiles. `decode` is also given a segment's shape."""
    its_own = page.decode

    def placed(data: bytes | None, index: int, **settings: Any) -> Any:
        _, place, shape = its_own(None, index)
        return data and decode(data, shape).reshape(1, -1, *shape[2:]), place, shape

    page.decode = placed


def _lerc_segment(data: bytes, shape: tuple[int, ...]) -> Array:
    """libtiff stores NaNs, and an alpha of only 0 and 255, as LERC's mask, which tifffile drops."""
    values, valid = imagecodecs.lerc_decode(data, masks=True)
    if valid is None:
        valid = np.ones(1, bool)
    elif valid.size > shape[1] * shape[2]:  # each band is a plane, with a mask of its own
        values, valid = np.moveaxis(values, 0, -1), np.moveaxis(valid, 0, -1)
    else:
        valid = valid.reshape(-1, shape[2], 1)
    values = values.reshape(shape[1], shape[2], -1)
    if values.dtype.kind == "f":
        return np.where(valid, values, np.nan)
    if values.shape[2] == shape[3] - 1:
        alpha = np.broadcast_to(valid * np.uint8(255), (*values.shape[:2], 1))
        return np.concatenate([values, alpha], axis=2)
    return np.asarray(values)


def _stays_ycbcr(page: Any) -> bool:
    """tifffile converts YCbCr to RGB only where the JPEG decoder does it."""
    is_converted = page.compression == COMPRESSION.JPEG and page.planarconfig == PLANARCONFIG.CONTIG
    return bool(page.photometric == PHOTOMETRIC.YCBCR and not is_converted)


def _rgb_of_ycbcr(samples: Array, page: Any) -> Array:
    for tag, usual in _USUAL_YCBCR.items():
        fractions = page.tags.valueof(tag)
        if fractions and not np.allclose(np.divide(fractions[::2], fractions[1::2]), usual, 0.01):
            raise unsupported("an uncompressed YCbCr TIFF with coefficients of its own")
    if samples.dtype != np.uint8 or samples.shape[2] != 3:
        raise unsupported("a YCbCr TIFF that is not of three 8-bit samples")
    return cv2.cvtColor(samples[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)


def _rgb_by_pillow(page: Any, file: bytes) -> Array:
    """Pillow hands a compressed page to libtiff, which upsamples and converts YCbCr."""
    from PIL import TiffImagePlugin

    for segment in _segments(page, file):  # libtiff would go on past a damaged one
        TIFF.DECOMPRESSORS[page.compression](segment)
    try:
        image = TiffImagePlugin.TiffImageFile(BytesIO(file))
        image.seek(page.index)
        image.tag_v2.pop(ORIENTATION_TAG, None)  # `as_picture` applies it
        return np.asarray(image.convert("RGB"))
    except (OSError, SyntaxError, ValueError) as error:
        raise unsupported(f"a YCbCr TIFF that is damaged or of a rare kind ({error})") from error


def _segments(page: Any, file: bytes) -> Iterable[bytes]:
    places = zip(page.dataoffsets, page.databytecounts, strict=True)
    return (file[start : start + size] for start, size in places if size)


def _name_of(code: Any) -> str:
    return str(getattr(code, "name", code))
