"""Decoded pictures, laid side by side so that the statistics see several at once."""

from collections.abc import Iterator

import numpy as np

from imgmean.core.batches import BATCH_BYTES, BATCH_RECORDS, ImageBatch
from imgmean.core.images import EncodedImage, Image, Label, split_channels
from imgmean.core.options import Options
from imgmean.records.geometry import centre, resized, size_after_resize
from imgmean.records.picture import Picture

_IMAGES_A_PASS = 8  # of the compiled loop


class PictureBuffer:
    """Takes pictures that give an image like `first`, which the statistics have already accepted.

    They are 8-bit, so the order in which they are summed does not matter.
    """

    def __init__(self, first: Image, options: Options) -> None:
        self._options, self._kind = options, first.kind
        self._is_resized, self._has_label = first.is_resized, first.label is not None
        channels, *size = first.pixels.shape
        self._size, self._channel_axis = tuple(size), (channels,) * (channels > 1)
        passes = max(BATCH_BYTES // (_IMAGES_A_PASS * first.pixels.nbytes), 1)
        places = min(passes * _IMAGES_A_PASS, BATCH_RECORDS)
        self._pixels = np.empty((places, *first.pixels.shape), np.uint8)
        self._labels: list[Label] = []
        self._count = 0

    @classmethod
    def like(cls, first: Image, options: Options) -> "PictureBuffer | None":
        is_plain = first.encoded and first.has_colors and first.pixel_type == "uint8"
        is_whole = first.white is None and first.valid is None and options.nodata is None
        is_small = first.pixels.nbytes <= BATCH_BYTES
        return cls(first, options) if is_plain and is_whole and is_small else None

    def takes(self, record: EncodedImage, picture: Picture) -> bool:
        """Copies the picture in if it is like the first, and returns whether it did."""
        pixels, options = picture.pixels, self._options
        size = size_after_resize(pixels.shape[:2], options)
        if not (
            picture.is_plain
            and pixels.dtype == np.uint8
            and pixels.shape[2:] == self._channel_axis
            and (options.crop or size) == self._size
            and (pixels.shape[:2] != size) == self._is_resized
            and (record.label is not None) == self._has_label
            and not (record.boxes or record.notes)
        ):
            return False
        kept = centre(size, options) if options.crop else ...
        if not kept:
            return False
        if self._is_resized:
            pixels = resized(pixels, size, options)
        split_channels(pixels[kept], self._pixels[self._count])
        if record.label is not None:
            self._labels.append(record.label)
        self._count += 1
        return True

    @property
    def is_full(self) -> bool:
        return self._count == len(self._pixels)

    def drain(self) -> Iterator[ImageBatch]:
        pixels, labels, self._count, self._labels = self._pixels[: self._count], self._labels, 0, []
        if len(pixels):
            yield ImageBatch(pixels, self._kind, labels, is_resized=self._is_resized)
