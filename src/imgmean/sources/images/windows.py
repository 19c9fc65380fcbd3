"""The files of Caffe's WindowData layer: images, each with the windows that are cut from it."""

import math
import re
from collections.abc import Callable, Generator, Sequence
from ctypes import c_float
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from imgmean.core.batches import Record
from imgmean.core.errors import BadRecordError, UnknownFormatError, printable
from imgmean.core.images import EncodedImage, Image
from imgmean.core.options import Options
from imgmean.records.decoding import with_picture
from imgmean.records.formats.table import pictures_of
from imgmean.records.picture import Picture
from imgmean.sources.candidate import Candidate
from imgmean.sources.images.files import ListingSource
from imgmean.sources.images.image_files import ImageFile, image_files
from imgmean.sources.images.selection import Selection
from imgmean.sources.text_files import Lookup, as_path

# The header has the image's index, path, channels, height, width and number of windows.
IMAGE_HEADER = re.compile(r"\s*+#\s*+\d++\s++(\S.{0,4096}?)(?:\s++\d++){3}\s++(\d{1,9})(?!\S)")
_LIMIT = 2.0**31  # of a number's magnitude

Window = tuple[int, int, int, int, int]  # label, then left, top, right and bottom, inclusive
Entry = tuple[str, list[Window]]
Entries = tuple[str, Sequence[Entry]]


def recognise(candidate: Candidate) -> "WindowSource | None":
    if not IMAGE_HEADER.match(candidate.text):
        return None
    lookup = Lookup.for_list(candidate.path, candidate.roots, candidate.options)
    selection = Selection.of(candidate.options)
    return WindowSource(candidate.name, candidate.path, lookup, selection=selection)


@dataclass(frozen=True)
class Sampling:
    """The layer's settings, with Caffe's defaults."""

    fg_threshold: float = 0.5
    bg_threshold: float = 0.5
    fg_fraction: float = 0.25
    context_scale: float = 1  # crop_size / (crop_size - 2 * context_pad)
    is_square: bool = False

    def label_of(self, label: int, overlap: float) -> int | None:
        """Returns a window's label, or None if the layer never samples it.

        Caffe compares in float32.
        """
        if (overlap := c_float(overlap).value) >= c_float(self.fg_threshold).value:
            return label if self.fg_fraction > 0 else None
        is_background = overlap < c_float(self.bg_threshold).value
        return 0 if is_background and self.fg_fraction < 1 else None

    def grown(self, left: int, top: int, right: int, bottom: int) -> list[int]:
        if self.context_scale == 1 and not self.is_square:
            return [left, top, right, bottom]
        half = np.array([right - left + 1, bottom - top + 1], np.float32) / 2
        centre = np.array([left, top], np.float32) + half
        reach = (half.max() if self.is_square else half) * np.float32(self.context_scale)
        # This matches C's `round` except for negative corners, which are clipped anyway.
        return [math.floor(float(edge) + 0.5) for edge in (*(centre - reach), *(centre + reach))]


@dataclass(frozen=True)
class WindowSource(ListingSource[list[Window]]):
    sampling: Sampling = field(default_factory=Sampling)
    format = "windows"

    def parse(self, text: str) -> list[Entry]:
        blocks = filter(str.strip, re.split(r"(?m)^(?=[ \t]*#\s*\d)", text))
        return [entry for entry in map(self._parse_block, blocks) if entry[1]]

    def records_in(self, entries: list[Entry]) -> list[int]:
        return [len(windows) for _, windows in entries]

    def read(self, shard: Entries) -> Generator[Record]:
        base, entries = shard
        files = image_files(
            self.lookup.roots, (self.lookup.join(base, path) for path, _ in entries)
        )
        for (path, windows), file in zip(entries, files, strict=True):
            picture = cache(partial(_picture, file))
            for window in windows:
                key = f"{printable(path)} {' '.join(map(str, window[1:]))}"
                yield Record(
                    key, partial(self._cut, picture, window), partial(self._content, file, window)
                )

    def labels(self) -> set[int]:
        """Returns the labels of the foreground windows, and 0 if there is a background window."""
        of_both_kinds = replace(self, sampling=replace(self.sampling, fg_fraction=0.5), kept=None)
        return {window[0] for _, windows in of_both_kinds.listed()[1] for window in windows}

    def _content(self, file: ImageFile, window: Window) -> object:
        return window[0], self.sampling, file.digest()

    def _cut(
        self,
        decode: Callable[[Options], tuple[Picture, str | None]],
        window: Window,
        options: Options,
    ) -> Image:
        label, *corners = window
        left, top, right, bottom = self.sampling.grown(*corners)
        inside = np.s_[max(top, 0) : max(bottom + 1, 0), max(left, 0) : max(right + 1, 0)]
        picture, note = decode(options)
        if not (pixels := picture.pixels[inside]).size:
            raise BadRecordError("is a window with no pixel inside its image")
        valid = None if picture.valid is None else picture.valid[inside]
        picture = picture._replace(pixels=np.ascontiguousarray(pixels), valid=valid)
        return with_picture(EncodedImage(b"", label), picture, options, note)

    def _parse_block(self, block: str) -> Entry:
        header = IMAGE_HEADER.match(block)
        try:
            if not header:
                raise ValueError
            numbers = list(map(float, block[header.end() :].split()))
            if len(numbers) != 6 * int(header[2]) or not all(map(_LIMIT.__gt__, map(abs, numbers))):
                raise ValueError
            windows: list[Window] = []
            for row in range(0, len(numbers), 6):
                written, overlap, left, top, right, bottom = numbers[row : row + 6]
                if (label := self.sampling.label_of(int(written), overlap)) is not None:
                    windows.append((label, int(left), int(top), int(right), int(bottom)))
            return as_path(header[1]), windows
        except ValueError:
            start = printable(" ".join(block[:80].split()[:3]))
            raise UnknownFormatError(
                f'{self.name}: the entry "{start}" is cut short or garbled.\nEach has its path, '
                "channels, height, width and number of windows, then six numbers a window."
            ) from None


def _picture(file: ImageFile, options: Options) -> tuple[Picture, str | None]:
    pictures, note = pictures_of(
        EncodedImage(file.data(), None, options.color != "native"), options
    )
    return pictures[0], note
