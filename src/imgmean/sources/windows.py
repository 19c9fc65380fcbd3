"""The files of Caffe's WindowData layer: images, each with the windows that are cut from it."""

import math
import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from imgmean.errors import BadRecordError, UnknownFormatError, printable
from imgmean.options import Color, Options
from imgmean.records.image import Image, Pixels, from_picture
from imgmean.records.image_files import decode_image_file
from imgmean.sources.base import Record, Source
from imgmean.sources.files import FilesSnapshot, file_reader, fingerprint_of, is_among
from imgmean.sources.text_files import Lookup, as_path, read_text

# Its index, path, channels, height, width and number of windows.
IMAGE_HEADER = re.compile(r"\s*#\s*\d+\s+(\S.*?)\s+\d+\s+\d+\s+\d+\s+(\d{1,9})(?!\S)")

Window = tuple[int, int, int, int, int]  # label, then left, top, right and bottom, inclusive
Entry = tuple[str, list[Window]]
Entries = tuple[str, Sequence[Entry]]


@dataclass(frozen=True)
class Sampling:
    """The layer's settings, with Caffe's defaults."""

    fg_threshold: float = 0.5
    bg_threshold: float = 0.5
    fg_fraction: float = 0.25
    context_scale: float = 1  # the crop size over that less its context
    is_square: bool = False

    def label_of(self, label: int, overlap: float) -> int | None:
        """None if the layer never samples the window. It compares in float32."""
        if np.float32(overlap) >= np.float32(self.fg_threshold):
            return label if self.fg_fraction > 0 else None
        is_background = np.float32(overlap) < np.float32(self.bg_threshold)
        return 0 if is_background and self.fg_fraction < 1 else None

    def grown(self, left: int, top: int, right: int, bottom: int) -> list[int]:
        if self.context_scale == 1 and not self.is_square:
            return [left, top, right, bottom]
        half = np.array([right - left + 1, bottom - top + 1], np.float32) / 2
        centre = np.array([left, top], np.float32) + half
        reach = (half.max() if self.is_square else half) * np.float32(self.context_scale)
        # C's round; a negative corner is clipped anyway.
        return [math.floor(float(edge) + 0.5) for edge in (*(centre - reach), *(centre + reach))]


@dataclass(frozen=True)
class WindowSource(Source[Entries]):
    lookup: Lookup
    sampling: Sampling = field(default_factory=Sampling)
    format = "windows"

    def adjust(self, options: Options) -> Options:
        return replace(options, color=options.color or "color")

    def owns(self, real_path: Path) -> bool:
        return real_path == self.path or is_among(real_path, self._listed()[2])

    def fingerprint(self) -> str:
        return fingerprint_of("windows", [self.path, *self._listed()[2]])

    def snapshot(self, scratch: Path) -> FilesSnapshot[Entry]:
        base, entries, files = self._listed()
        snapshot = FilesSnapshot(base, entries, files)
        snapshot.records = sum(len(windows) for _, windows in entries)
        return snapshot

    def read(self, shard: Entries) -> Generator[Record]:
        (base, entries), read = shard, file_reader(self.lookup.roots)
        for path, windows in entries:
            picture = cache(partial(_picture, read, self.lookup.join(base, path)))
            for window in windows:
                key = f"{printable(path)} {' '.join(map(str, window[1:]))}"
                yield Record(key, partial(self._cut, picture, window))

    def labels(self) -> set[int]:
        """Those of its foreground windows, and 0 if it has a background one."""
        of_both_kinds = replace(self, sampling=replace(self.sampling, fg_fraction=0.5))
        return {window[0] for _, windows in of_both_kinds._listed()[1] for window in windows}

    def _cut(
        self, picture: Callable[[Color | None], Pixels], window: Window, options: Options
    ) -> Image:
        label, *corners = window
        left, top, right, bottom = self.sampling.grown(*corners)
        pixels = picture(options.color)[
            max(top, 0) : max(bottom + 1, 0), max(left, 0) : max(right + 1, 0)
        ]
        if not pixels.size:
            raise BadRecordError("is a window with no pixel inside its image")
        return from_picture(np.ascontiguousarray(pixels), label, options.resize)

    def _listed(self) -> tuple[Path, list[Entry], list[str]]:
        blocks = re.split(r"(?m)^(?=\s*#\s*\d)", read_text(self.name, self.path))
        entries = [entry for block in blocks if block.strip() and (entry := self._parse(block))[1]]
        paths = [path for path, _ in entries]
        base = self.lookup.base_for(paths)
        return base, entries, [self.lookup.join(base, path) for path in paths]

    def _parse(self, block: str) -> Entry:
        header = IMAGE_HEADER.match(block)
        try:
            if not header:
                raise ValueError
            rows = (
                np.array(block[header.end() :].split(), float).reshape(int(header[2]), 6).tolist()
            )
            labelled = ((self.sampling.label_of(int(row[0]), row[1]), row[2:]) for row in rows)
            return as_path(header[1]), [
                (label, int(left), int(top), int(right), int(bottom))
                for label, (left, top, right, bottom) in labelled
                if label is not None
            ]
        except (ValueError, OverflowError):
            start = printable(" ".join(block[:80].split()[:3]))
            raise UnknownFormatError(
                f'{self.name}: the entry "{start}" is cut short or garbled.\nEach has its path, '
                "channels, height, width and number of windows, then six numbers a window."
            ) from None


def _picture(read: Callable[[str], bytes], file: str, color: Color | None) -> Pixels:
    return decode_image_file(read(file), color)
