"""TIFF files, through tifffile: which pages make up which images, and whether the file is whole."""

import logging
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
import tifffile

from imgmean.core.errors import AmbiguousRecordError, BadRecordError, ImgmeanError
from imgmean.core.images import Array, check_size
from imgmean.core.options import MAX_IMAGE_VALUES, Options
from imgmean.records.formats.tiff_decoding import check_readable, samples_of, stack_of
from imgmean.records.formats.tiff_samples import as_picture, nodata_of
from imgmean.records.formats.tiff_template import TiffTemplate
from imgmean.records.picture import Picture, damaged

# With these on, tifffile would open other files by the names that this one gives.
_THIS_FILE_ONLY = {"_multifile": False, "is_mmstack": False, "is_ndtiff": False}
_MAX_PLAIN_BANDS = 16
_MAX_STACK_BYTES = 8 * MAX_IMAGE_VALUES
# tifffile only logs these, and goes on without the pages or strips that it cannot find.
_DAMAGE = ("page offset", "corrupted", "circular", "incorrect Strip", "missing data offset")

_reading = threading.local()


class _Slice(NamedTuple):
    """What may be one image."""

    samples: Array  # height x width x samples
    page: Any  # the page that describes the samples
    joins_pages: bool = False  # the samples come from several pages


def read(file: bytes, options: Options) -> list[Picture]:
    if (template := getattr(_reading, "template", None)) and (picture := template.read(file)):
        return [picture]
    # An open stream would keep the file's bytes until tifffile's reference cycles are collected.
    with (
        _refusing_damage(),
        BytesIO(file) as stream,
        tifffile.TiffFile(stream, **_THIS_FILE_ONLY) as tiff,  # type: ignore[arg-type]
    ):
        first, template = tiff.pages.first, None
        if len(tiff.pages) == 1 and first.imagedepth == 1 and not _may_be_a_stack(tiff):
            check_readable(first, [first], file)
            pictures = [as_picture(samples_of(first, file), first)]
            template = TiffTemplate.of(first, file)
        else:
            pictures = _pictures_of_pages(tiff, file, options)
    _reading.template = template  # only now is the file known to be sound
    return pictures


def _pictures_of_pages(tiff: Any, file: bytes, options: Options) -> list[Picture]:
    slices, mask = list(_slices(tiff, file, options)), _mask_of(tiff)
    if len(slices) > 1 and options.pages == "channels":
        slices = [_joined(slices)]
    return [
        as_picture(each.samples, each.page, each.joins_pages, mask if len(slices) == 1 else None)
        for each in slices
    ]


def _may_be_a_stack(tiff: Any) -> bool:
    """ImageJ and tifffile may describe only the first page of a stack that lies in one piece."""
    description = tiff.pages.first.description
    return "images=" in description or '"truncated"' in description or bool(tiff.is_stk)


def _slices(tiff: Any, file: bytes, options: Options) -> Iterator[_Slice]:
    """Yields the images that `pages` asks for. Overviews and masks are none."""
    every = [each for each in tiff.series if not each.keyframe.is_mask]
    every = [each for each in every if not each.keyframe.is_reduced] or every[:1]
    axes = [_axes_of(series, options) for series in every]
    count = sum(_slice_count(*each) for each in zip(every, axes, strict=True))
    if count > 1 and not options.pages:
        raise AmbiguousRecordError(
            f"is a TIFF with {count:,} pages, which could be images or the channels of one.\n"
            'Pass `pages="images"`, `pages="channels"` or `pages="first"`' + _or_bands(every[0])
        )
    if sum(series.nbytes for series in every) > _MAX_STACK_BYTES:
        raise BadRecordError(
            f"is a TIFF whose pages are over the limit of {_MAX_STACK_BYTES:,} bytes"
        )
    for series, its_axes in zip(every, axes, strict=True):
        for each in _slices_of(series, its_axes, file):
            yield each
            if options.pages == "first":
                return


def _axes_of(series: Any, options: Options) -> str:
    """The series' axes by tifffile's letters: C is channels, and S a page's own samples."""
    if not _may_have_bands_last(series):
        return str(series.axes)
    height, width, bands = series.shape
    is_plain = 2 * bands <= min(height, width) and (bands <= _MAX_PLAIN_BANDS or height == width)
    has_bands_last = options.axes == "hwc" or (is_plain and options.pages in (None, "channels"))
    return "YXC" if has_bands_last else "QYX"


def _may_have_bands_last(series: Any) -> bool:
    """Given height x width x bands and no more, tifffile writes each row as a page."""
    return bool(series.axes == "QYX" and series.kind == "shaped")


def _or_bands(series: Any) -> str:
    if not _may_have_bands_last(series):
        return ""
    return '.\nIf it is one image of {}x{} with {} bands, pass `axes="hwc"`'.format(*series.shape)


def _slice_count(series: Any, axes: str) -> int:
    return math.prod(
        size for axis, size in zip(axes, series.shape, strict=True) if axis not in "YXCS"
    )


def _slices_of(series: Any, axes: str, file: bytes) -> Iterator[_Slice]:
    sizes, page = dict(zip(axes, series.shape, strict=True)), series.keyframe
    height, width, channels = sizes.get("Y", 1), sizes.get("X", 1), sizes.get("C", 1)
    check_size(channels * sizes.get("S", 1), height, width)
    if any(each is None for each in series.pages):
        raise ValueError("some of its planes are missing")
    check_readable(page, series.pages, file)
    if "C" not in axes and series.size == len(series.pages) * page.size and page.imagedepth == 1:
        for each in map(methodcaller("aspage"), series.pages):
            # Each page has its own tags, except that some writers declare nodata only once.
            inherits = nodata_of(each) is None and nodata_of(page) is not None
            yield _Slice(samples_of(each, file), page if inherits else each)
        return
    order = sorted(range(len(axes)), key=lambda place: "YXCS".find(axes[place]))
    stack = stack_of(series).transpose(order)
    for index in np.ndindex(stack.shape[: sum(axis not in "YXCS" for axis in axes)]):
        yield _Slice(stack[index].reshape(height, width, -1), page, channels > 1)


def _joined(slices: list[_Slice]) -> _Slice:
    kinds = {
        (each.samples.shape[:2], each.samples.dtype, str(nodata_of(each.page))) for each in slices
    }
    if len(kinds) > 1:
        raise BadRecordError(
            "is a TIFF whose pages differ in size, type or nodata, so they are no channels"
        )
    check_size(sum(each.samples.shape[2] for each in slices), *slices[0].samples.shape[:2])
    planes = np.concatenate([np.moveaxis(each.samples, 2, 0) for each in slices])
    return _Slice(np.moveaxis(planes, 0, 2), slices[0].page, joins_pages=True)


def _mask_of(tiff: Any) -> Array | None:
    """GDAL keeps a mask for all bands in a page of its own."""
    size = tiff.pages.first.imagelength, tiff.pages.first.imagewidth
    for series in tiff.series:
        if series.keyframe.is_mask and series.keyframe.shape == size:
            return np.asarray(series.keyframe.asarray(maxworkers=1) != 0)
    return None


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """Turns whatever tifffile and its codecs raise or log about damage into our error."""
    _reading.messages = messages = list[str]()
    try:
        yield
    except (ImgmeanError, MemoryError):
        if not _first_about_damage(messages):
            raise
    except Exception as error:  # a garbled tag can make tifffile raise nearly anything
        raise damaged("TIFF", error) from error
    finally:
        _reading.messages = None
    if message := _first_about_damage(messages):
        raise damaged("TIFF", message.rpartition("> ")[2])


def _first_about_damage(messages: list[str]) -> str | None:
    return next((each for each in messages if any(sign in each for sign in _DAMAGE)), None)


def _keep_message(record: logging.LogRecord) -> bool:
    """Takes tifffile's log messages while this thread reads a file, and lets all others pass."""
    if (messages := getattr(_reading, "messages", None)) is not None:
        messages.append(record.getMessage())
    return messages is None


tifffile.logger().addFilter(_keep_message)
