"""HDF5 files, and the lists of them that Caffe's HDF5Data layer reads."""

import math
import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from imgmean.core.batches import ArrayBatch
from imgmean.core.errors import UnknownFormatError, printable
from imgmean.core.images import Array
from imgmean.core.options import Blank
from imgmean.sources.arrays.blank import note_of_skipping
from imgmean.sources.arrays.blank_members import without_blank_members
from imgmean.sources.arrays.hdf5.files import Hdf5Files, is_hdf5
from imgmean.sources.arrays.hdf5.stored import Hdf5Array
from imgmean.sources.arrays.hdf5.unfinished import blanks_of
from imgmean.sources.arrays.hdf5.virtual import Hdf5Arrays, VirtualArray
from imgmean.sources.arrays.rows import Rows
from imgmean.sources.arrays.spans import (
    ArraysSnapshot,
    Span,
    array_batches,
    bytes_along_first_axis,
    choose_key,
    rows_a_read,
    whole_span,
)
from imgmean.sources.base import Source
from imgmean.sources.candidate import Candidate
from imgmean.sources.text_files import Lookup, as_path, lines_of, read_text
from imgmean.storage.files import fingerprint_of, is_among

_MAX_READ_BYTES = 256 << 20
_INTERLEAVED_READ_BYTES = 64 << 20


def recognise(candidate: Candidate) -> "Hdf5Source | None":
    path, roots, options = candidate.path, candidate.roots, candidate.options
    if not holds_hdf5(candidate):
        return None
    lookup = Lookup.near(path, roots)
    return Hdf5Source(candidate.name, path, lookup, False, options.axes, options.key, options.blank)


def holds_hdf5(candidate: Candidate) -> bool:
    if not candidate.path.is_file():
        return False
    with candidate.roots.open_raw(candidate.path) as file:
        return is_hdf5(file)


@dataclass(frozen=True)
class Hdf5Source(Source[list[Span]]):
    lookup: Lookup
    is_list: bool
    axes: str | None
    key: str | None
    blank: Blank | None
    is_blob: bool = False  # whether a net reads it, and so takes the first axis as the images
    format = "hdf5"

    def owns(self, real_path: Path) -> bool:
        # Any HDF5 file may be the target of a link, and only a reader process may open the dataset
        # to find out. So every HDF5 file counts as owned.
        if real_path.is_file():
            with suppress(OSError), self.lookup.roots.open_raw(real_path) as file:
                if is_hdf5(file):
                    return True
        return real_path == self.path or is_among(real_path, self.listed()[1])

    def shape_of(self, file: str, key: str) -> tuple[int, ...]:
        """Returns the shape of an array, or () if there is no such array."""
        with self._arrays(self.name) as arrays:
            if isinstance(array := arrays.find(file, key), VirtualArray):
                array.open_parts()
            return array.shape if array else ()

    def files(self) -> list[Path]:
        touched = [self.path]
        for file in self.listed()[1]:
            with self._arrays(self._name_of(file)) as arrays:
                if isinstance(array := self._images(arrays, file)[0], VirtualArray):
                    array.open_parts()
                touched += arrays.files.touched
        return touched

    def fingerprint(self) -> str:
        return fingerprint_of("hdf5", self.files())

    def snapshot(self, scratch: Path) -> ArraysSnapshot:
        base, files = self.listed()
        if self.is_list:
            text = read_text(self.name, self.path, self.lookup.roots)
            self.lookup.require_one_base(self.name, list(map(as_path, lines_of(text))))
        members = [self._snapshot_of(file) for file in files]
        is_blank = partial(bool, all(member.is_blank() for member in members))
        kept = without_blank_members(list(map(self._name_of, files)), members, self.blank)
        spans = [span for each in kept if isinstance(each, ArraysSnapshot) for span in each.spans]
        return ArraysSnapshot(spans, base, [note for each in kept for note in each.notes], is_blank)

    def _snapshot_of(self, file: str) -> ArraysSnapshot:
        with self._arrays(name := self._name_of(file)) as arrays:
            array, span = self._images(arrays, file)
            rows, batch = array.images(span.axes), _chunked_rows_a_read(span)
            blanks = blanks_of(name, span.key, array, rows, batch, self.blank)
        spans, notes = [], []
        for run in blanks.runs:
            notes.append(note_of_skipping(name, run, span.stop, self.blank))
            spans.append(span._replace(stop=run.start))
            span = span._replace(start=run.stop)
        return ArraysSnapshot([*spans, span], None, notes, partial(bool, blanks.is_all))

    def read(self, shard: list[Span]) -> Generator[ArrayBatch]:
        for span in (Span(*each) for each in shard):
            with self._arrays(self.name) as arrays:
                if (array := arrays.find(span.file, span.key)) is None:
                    raise ValueError(f"the array {printable(span.key)} is gone")
                labels, step = arrays.find(span.file, "label"), _chunked_rows_a_read(span)
                if isinstance(array, VirtualArray) and array.is_interleaved():
                    step = max(step, _INTERLEAVED_READ_BYTES // span.row_bytes)
                rows = array.images(span.axes)
                for start in range(span.start, span.stop, step):
                    stop = min(start + step, span.stop)
                    images, its_labels = rows.read(start, stop), _labels(labels, rows, start, stop)
                    yield from array_batches(span, start, images, its_labels, array.nodata)

    def listed(self) -> tuple[Path | None, list[str]]:
        if not self.is_list:
            return None, [str(self.path)]
        if "\0" in (text := read_text(self.name, self.path, self.lookup.roots)):
            raise UnknownFormatError(
                f"{self.name}: this is no text file.\nName a text file that lists the HDF5 files."
            )
        paths = list(map(as_path, lines_of(text)))
        base = self.lookup.base_for(paths)
        return base, [self.lookup.join(base, path) for path in paths]

    @contextmanager
    def _arrays(self, name: str) -> Iterator[Hdf5Arrays]:
        with Hdf5Files.opened(name, self.lookup.roots) as files:
            arrays = Hdf5Arrays(files)
            try:
                yield arrays
            finally:
                arrays.find.cache_clear()

    def _name_of(self, file: str) -> str:
        return f"{self.name}: {printable(os.path.basename(file))}" if self.is_list else self.name

    def _images(self, arrays: Hdf5Arrays, file: str) -> tuple[Hdf5Array, Span]:
        """Returns the array of images in one file, and all its rows."""
        name, keys = self._name_of(file), [(self.key or "data").strip("/")]
        if arrays.find(file, keys[0]) is None:
            keys.clear()
            arrays.files.root(file).item.visit_links(keys.append)
        shapes = {key: array.shape for key in keys if (array := arrays.find(file, key))}
        array = arrays.find(file, key := choose_key(name, shapes, self.key, self.axes))
        span = whole_span(name, Path(file), key, array, self.axes, self.is_blob)
        assert array is not None
        short = printable(os.path.basename(file)) if self.is_list else ""
        row_prefix = f"{short} {span.row_prefix}".lstrip()
        return array, span._replace(row_prefix=row_prefix, step=_step(name, array, span))


def _step(name: str, array: Hdf5Array, span: Span) -> int:
    """Returns the fewest rows that can be read without unpacking others."""
    if not isinstance(array, VirtualArray):
        if not (array.chunks and "n" in span.axes):
            return 1
        return array.chunks[span.axes.index("n")] * span.depth
    held = bytes_along_first_axis(span)
    if held > max(_MAX_READ_BYTES, span.row_bytes):
        raise UnknownFormatError(
            f"{name}: a virtual array with the axes {span.axes} cannot be read image by image, "
            "and this one is over the limit of 256 MiB.\nCopy its images to a plain array."
        )
    return max(held // span.row_bytes, 1)


def _chunked_rows_a_read(span: Span) -> int:
    """Returns how many rows to read at once.

    HDF5 unpacks a whole compressed chunk for any row of it, so a chunk is read in one go.
    """
    step = -(-rows_a_read(span) // span.step) * span.step
    return max(1, min(step, _MAX_READ_BYTES // span.row_bytes))


def _labels(array: Hdf5Array | None, rows: Rows, start: int, stop: int) -> Array | None:
    """Returns the rows' labels, if `array` has one whole number for each image or volume."""
    images, depth = rows.size("n"), rows.size("d")
    if array is None or math.prod(array.shape) != images or array.shape[:1] != (images,):
        return None
    if array.dtype.kind not in "iuf":
        return None
    of_volumes = array.rows(start // depth, -(-stop // depth)).ravel()
    labels = of_volumes[np.arange(start, stop) // depth - start // depth]
    with np.errstate(invalid="ignore"):
        whole = labels.astype(np.int64)
    return whole if (whole == labels).all() else None
