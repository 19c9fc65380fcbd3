"""Sources for Python's arrays and iterables, such as those that Caffe's MemoryData layer takes."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from imgmean.core.batches import ArrayBatch, Batch, Record
from imgmean.core.errors import BadRecordError, InvalidOptionError
from imgmean.core.images import Array, Image, Label, check_size, shape_text
from imgmean.core.options import Options
from imgmean.records.axes import as_planes, axes_of_image, axes_of_item
from imgmean.records.geometry import from_picture, from_planes
from imgmean.records.picture import Picture
from imgmean.sources.arrays.batch_buffer import BatchBuffer
from imgmean.sources.arrays.rows import Rows
from imgmean.sources.arrays.spans import (
    ArraysSnapshot,
    Span,
    declared_nodata,
    span_batches,
    whole_span,
)
from imgmean.sources.base import Shard, Snapshot, Source
from imgmean.sources.images.selection import refuse_unused_patterns

_NOWHERE = Path(os.devnull)
_PIL_MODES_KEPT = ("L", "RGB", "RGBA", "I", "I;16", "I;16B", "F")


def memory_source(images: Any, options: Options) -> Source[Any]:
    source = _source_of(images, options)
    refuse_unused_patterns(source.name, source, options)
    return source


def _source_of(images: Any, options: Options) -> Source[Any]:
    name = f"<{type(images).__name__}>"
    if hasattr(images, "getbands"):
        images = [images]
    elif hasattr(images, "__array__") and hasattr(images, "shape"):
        try:
            array = _as_array(images)
        except BadRecordError as error:
            raise InvalidOptionError(f"The source {error}") from error
        if array.dtype != object:
            return ArraySource(name, _NOWHERE, array, options.axes, declared_nodata(images))
    if isinstance(images, Mapping) or not (isinstance(images, Iterable) or _is_indexed(images)):
        raise InvalidOptionError(
            f"source must be a path, an array or an iterable of images, not {name[1:-1]}."
        )
    return IterableSource(name, _NOWHERE, images, options.axes)


class _InMemory(Source[Shard]):
    @property
    def location(self) -> str:
        return self.name

    def owns(self, real_path: Path) -> bool:
        return False

    def files(self) -> list[Path]:
        return []

    def fingerprint(self) -> str:
        return "memory"


@dataclass(frozen=True)
class ArraySource(_InMemory[list[Span]]):
    array: Array  # it may be a masked array
    axes: str | None
    nodata: float | None
    format = "array"

    def snapshot(self, scratch: Path) -> ArraysSnapshot:
        return ArraysSnapshot([whole_span(self.name, self.path, "", self.array, self.axes)])

    def read(self, shard: list[Span]) -> Generator[ArrayBatch]:
        masked = _mask_of(self.array)
        for span in shard:
            mask = None if masked is None else Rows.of(masked, span.axes)
            yield from span_batches(span, Rows.of(self.array, span.axes), self.nodata, mask)


class _Once(Snapshot[None]):
    records, stored_bytes = None, 0

    def split(self, parts: int) -> list[None]:
        return [None]


@dataclass(frozen=True)
class IterableSource(_InMemory[None]):
    items: Any
    axes: str | None
    format = "iterable"
    decoded_order = "rgb"  # as PIL decodes
    can_reread = False

    def snapshot(self, scratch: Path) -> _Once:
        return _Once()

    def read(self, shard: None) -> Generator[Batch]:
        stack = BatchBuffer(self.axes)
        for prefix, index, image, label in self._images():
            if not stack.takes(prefix, index, image, label):
                yield from stack.drain()
                yield Record(f"{prefix}{index}", partial(_decode, image, label))
                stack.follow(prefix, index, image, label)
        yield from stack.drain()

    def _images(self) -> Iterator[tuple[str, int, Any, Label | None]]:
        """Yields each image's key prefix and index, the image, and its label."""
        items = self.items
        if not isinstance(items, Iterable):  # a PyTorch dataset need not end with an IndexError
            items = map(items.__getitem__, range(len(items)))
        for index, item in enumerate(items):
            is_pair = isinstance(item, tuple | list) and item and _is_image(item[0])
            image: Any
            image, label, *_ = (*item, None) if is_pair else (item, None)
            if hasattr(image, "detach"):
                with suppress(BadRecordError):  # decoding reports the error later
                    image = _as_array(image)
            shape, label_shape = _shape_of(image), _shape_of(label)
            axes = ""
            if 2 < len(shape) <= 5 and (self.axes or len(shape) > 3 or label_shape):
                axes = axes_of_item(shape, self.axes, label_shape == shape[:1])
            if "n" in axes or "d" in axes:
                yield from _images_in(index, image, label, axes)
            else:
                yield "item ", index, image, None if label is None else _label(label)


def _images_in(
    index: int, item: Any, label: Any, axes: str
) -> Iterator[tuple[str, int, Any, Label | None]]:
    """Yields the images of a volume, or of a batch such as a DataLoader gives."""
    outer = [axes.index(letter) for letter in "nd" if letter in axes]
    if outer != list(range(len(outer))):
        try:
            item = np.moveaxis(_as_array(item), outer, range(len(outer)))
        except BadRecordError as error:
            raise InvalidOptionError(f"Item {index} {error}") from error
    if "n" not in axes:
        for depth, image in enumerate(item):
            yield f"item {index} slice ", depth, image, _label(label)
        return
    labels = label if _shape_of(label)[:1] == _shape_of(item)[:1] else None
    for row, each in enumerate(item):
        its_label = None if labels is None else _label(labels[row])
        if "d" in axes:
            for depth, image in enumerate(each):
                yield f"batch {index} row {row} slice ", depth, image, its_label
        else:
            yield f"batch {index} row ", row, each, its_label


def _decode(image: Any, label: Label | None, options: Options) -> Image:
    if hasattr(image, "getbands"):
        return from_picture(Picture(np.asarray(_pil_in_mode(image, options))), label, options)
    if isinstance(image, Mapping):
        raise InvalidOptionError(
            f"The items are mappings, of {', '.join(map(str, image))}.\n"
            'Pass their images, as in (item["image"] for item in dataset).'
        )
    if isinstance(image, str | os.PathLike):
        raise InvalidOptionError(
            f"The items are paths, such as {os.fspath(image)!r}.\nPass paths alone, in a list."
        )
    array = _as_array(image)
    if array.dtype.kind not in "biuf" or array.ndim not in (2, 3) or not array.size:
        found = f"{type(image).__name__} of {shape_text(array.shape) or 'no'} dimensions"
        raise BadRecordError(f"is not an image, but a {found}")
    check_size(*array.shape)
    axes, masked = axes_of_image("An image", array.shape, options.axes), _mask_of(array)
    planes = np.ascontiguousarray(as_planes(np.asarray(array), axes))
    unmasked = None if masked is None else as_planes(~masked, axes)
    return from_planes(planes, label, options, unmasked=unmasked)


def _pil_in_mode(image: Any, options: Options) -> Any:
    mode = {"color": "RGB", "gray": "L"}.get(options.color or "")
    if not mode and image.mode not in _PIL_MODES_KEPT:
        mode = "L" if image.mode == "1" else "RGBA" if image.has_transparency_data else "RGB"
    try:
        image.load()
        if mode and image.mode.startswith("I;16"):  # PIL would clip it; OpenCV takes the high byte
            image = image.convert("I").point(lambda value: value / 256)
        return image.convert(mode) if mode else image
    except OSError as error:
        raise BadRecordError(f"cannot be decoded: {error}") from error


def _mask_of(array: Array) -> Array | None:
    """Returns an array that is true where a masked array hides a value, or None without a mask."""
    if type(array) is np.ndarray or np.ma.getmask(array) is np.ma.nomask:
        return None
    return np.ma.getmaskarray(array)


def _as_array(image: Any) -> Array:
    """Returns an array, which is a masked one if the image has a mask."""
    try:
        if isinstance(image, list | tuple) and _holds_a_mask(image):
            image = np.ma.stack([_as_array(each) for each in image])
        array: Array = np.asanyarray(image.detach() if hasattr(image, "detach") else image)
        return array
    except (TypeError, ValueError) as error:  # such as a tensor on a GPU
        raise BadRecordError(f"cannot be read as an array: {error}") from error


def _holds_a_mask(values: Any) -> bool:
    if not isinstance(values, list | tuple):
        return isinstance(values, np.ma.MaskedArray)
    return not set(map(type, values)) <= {int, float} and any(map(_holds_a_mask, values))


def _label(label: Any) -> Label | None:
    if isinstance(label, int | np.integer):  # the usual case needs none of the slower checks
        return int(label)
    if hasattr(label, "shape") and not _shape_of(label):  # a tensor or a NumPy scalar
        label = None if isinstance(label, np.ndarray) and np.ma.is_masked(label) else label.item()
    return int(label) if isinstance(label, Integral) else label if isinstance(label, str) else None


def _shape_of(item: Any) -> tuple[int, ...]:
    return tuple(getattr(item, "shape", ()))  # some tensors give a list


def _is_image(item: Any) -> bool:
    return hasattr(item, "getbands") or len(_shape_of(item)) > 1


def _is_indexed(items: Any) -> bool:
    return hasattr(items, "__getitem__") and hasattr(items, "__len__")
