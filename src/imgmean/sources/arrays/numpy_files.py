"""NumPy's .npy and .npz files. Neither is loaded whole, and no pickle in them is loaded."""

import math
import os
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, Literal, NamedTuple

import numpy as np

from imgmean.core.batches import ArrayBatch
from imgmean.core.errors import DamagedDatabaseError, ImgmeanError, UnknownFormatError
from imgmean.core.images import Array
from imgmean.core.options import Blank
from imgmean.core.output_marks import NPY_MAGIC
from imgmean.sources.arrays.blank import (
    blank_at_end,
    end_of_volume,
    looks_unfinished,
    note_of_skipping,
    start_of_run,
)
from imgmean.sources.arrays.rows import Rows
from imgmean.sources.arrays.spans import (
    ArraysSnapshot,
    Span,
    array_batches,
    bytes_along_first_axis,
    choose_key,
    rows_a_batch,
    rows_a_read,
    span_batches,
    whole_span,
)
from imgmean.sources.arrays.zip_member import CheckedMember, checked_member
from imgmean.sources.base import Source
from imgmean.sources.candidate import Candidate
from imgmean.storage.files import fingerprint_of, reading
from imgmean.storage.roots import Roots

_MAX_UNPACKED_BYTES = 1 << 30


def recognise(candidate: Candidate) -> "NpySource | NpzSource | None":
    name, path, roots, options = candidate.name, candidate.path, candidate.roots, candidate.options
    if candidate.start.startswith(NPY_MAGIC):
        return NpySource(name, path, roots, options.axes, options.blank)
    if candidate.start.startswith(b"PK\x03\x04"):
        return NpzSource(name, path, roots, options.axes, options.key, options.blank)
    return None


class _Header(NamedTuple):
    shape: tuple[int, ...]
    is_column_order: bool
    dtype: np.dtype[Any]


@dataclass(frozen=True)
class NpySource(Source[list[Span]]):
    roots: Roots
    axes: str | None
    blank: Blank | None
    format = "npy"

    def size_hint(self) -> int:
        with reading(self.name):
            return self.path.stat().st_size

    def fingerprint(self) -> str:
        return fingerprint_of("npy", [self.path])

    def snapshot(self, scratch: Path) -> ArraysSnapshot:
        array, span = self._mapped()
        stop = span.stop
        if self.blank != "keep":
            stop = start_of_run(Rows.of(array, span.axes), stop, rows_a_read(span))
        return _snapshot(self.name, span, stop, self.blank, partial(bool, not stop))

    def read(self, shard: list[Span]) -> Generator[ArrayBatch]:
        [span] = (Span(*each) for each in shard)
        yield from span_batches(span, Rows.of(self._mapped()[0], span.axes))

    def _mapped(self) -> tuple[Array, Span]:
        """Maps the array. It checks the header each time, since the file may have been replaced."""
        with _naming_damage(self.name), self.roots.open(self.path) as file:
            header = _read_header(file)
            span, offset = whole_span(self.name, self.path, "", header, self.axes), file.tell()
            if offset + span.stop * span.row_bytes > os.fstat(file.fileno()).st_size:
                raise EOFError("the file is truncated")
            if not span.stop:
                return np.empty(header.shape, header.dtype), span
            order: Literal["F", "C"] = "F" if header.is_column_order else "C"
            return np.memmap(file, header.dtype, "r", offset, header.shape, order), span


@dataclass(frozen=True)
class NpzSource(Source[list[Span]]):
    roots: Roots
    axes: str | None
    key: str | None
    blank: Blank | None
    format = "npz"

    def size_hint(self) -> int:
        return 0  # a zip's member can only be read from its start, so one reader does it

    def fingerprint(self) -> str:
        return fingerprint_of("npz", [self.path])

    def snapshot(self, scratch: Path) -> ArraysSnapshot:
        with self._archive() as archive:
            members = (name for name in archive.namelist() if name.endswith(".npy"))
            headers = {name[:-4]: _read_header(archive.open(name)) for name in members}
        if not headers:
            raise UnknownFormatError(f"{self.name}: this zip holds no arrays.\nUnpack it first.")
        shapes = {key: each.shape for key, each in headers.items()}
        key = choose_key(self.name, shapes, self.key, self.axes)
        span = whole_span(self.name, self.path, key, headers[key], self.axes)
        if headers[key].is_column_order:
            held, order = span.stop * span.row_bytes, "is in Fortran order"
        else:
            held, order = bytes_along_first_axis(span), f"has the axes {span.axes}"
        if held > _MAX_UNPACKED_BYTES and (headers[key].is_column_order or held > span.row_bytes):
            raise UnknownFormatError(
                f"{self.name}: the array {order}, which cannot be streamed from a zip, "
                "and is over the limit of 1 GiB.\nUnpack it, and name the .npy."
            )
        stop = span.stop
        if self.blank == "skip":
            # Otherwise `read` finds the blank run, to unpack the zip only once.
            stop = 0
            for start, rows in self._unpacked(span):
                stop = _end_of_images(stop, start, rows)
        span = span._replace(step=span.stop or 1)
        return _snapshot(self.name, span, stop, self.blank, partial(self._is_blank, span))

    def read(self, shard: list[Span]) -> Generator[ArrayBatch]:
        [span] = (Span(*each) for each in shard)
        end = 0
        with closing(self._unpacked(span)) as unpacked:
            for start, rows in unpacked:
                if start >= span.stop:
                    break
                if self.blank is None:
                    end = _end_of_images(end, start, rows)
                    if start + len(rows) == span.stop:
                        # This raises if the array looks unfinished.
                        _snapshot(self.name, span, end, None, lambda: False)
                yield from array_batches(span, start, rows[: span.stop - start])

    def _is_blank(self, span: Span) -> bool:
        with closing(self._unpacked(span)) as unpacked:
            return all(blank_at_end(rows) == len(rows) for _, rows in unpacked)

    def _unpacked(self, span: Span) -> Generator[tuple[int, Array]]:
        """Yields all the array's rows in batches, each with the index of its first row."""
        with self._archive() as archive, checked_member(archive, f"{span.key}.npy") as member:
            shape, is_column_order, dtype = _read_header(member)
            order: Literal["F", "C"] = "F" if is_column_order else "C"
            is_streamed = span.axes.startswith("n") and not is_column_order
            step = max(rows_a_batch(span) // span.depth if is_streamed else shape[0], 1)
            for first in range(0, shape[0], step):
                its_shape = (min(step, shape[0] - first), *shape[1:])
                values = np.frombuffer(member.read(math.prod(its_shape) * dtype.itemsize), dtype)
                if first + step >= shape[0]:  # the caller may stop once it has the last rows
                    member.check()
                rows = Rows.of(values.reshape(its_shape, order=order), span.axes)
                for start in range(0, rows.count, batch := rows_a_read(span)):
                    stop = min(start + batch, rows.count)
                    yield first * span.depth + start, rows.read(start, stop)

    @contextmanager
    def _archive(self) -> Iterator[zipfile.ZipFile]:
        with (
            _naming_damage(self.name),
            self.roots.open(self.path) as file,
            zipfile.ZipFile(file) as archive,
        ):
            yield archive


def _end_of_images(so_far: int, start: int, rows: Array) -> int:
    """Returns the row after the last image that is not blank, given these further rows."""
    end = len(rows) - blank_at_end(rows)
    return start + end if end else so_far


def _snapshot(
    name: str, span: Span, end: int, blank: Blank | None, is_blank: Callable[[], bool]
) -> ArraysSnapshot:
    """Returns the snapshot of an array whose images are blank from row `end` on."""
    end = end_of_volume(end, span.depth)
    if not looks_unfinished(run := range(end, span.stop), span.stop):
        return ArraysSnapshot([span], is_blank=is_blank)
    note = note_of_skipping(name, run, span.stop, blank)
    return ArraysSnapshot([span._replace(stop=end)], notes=[note])


def _read_header(file: IO[bytes] | CheckedMember) -> _Header:
    is_first_version = np.lib.format.read_magic(file) == (1, 0)
    formats = np.lib.format
    read = formats.read_array_header_1_0 if is_first_version else formats.read_array_header_2_0
    return _Header(*read(file))


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    with reading(name):
        try:
            yield
        except ImgmeanError:
            raise
        except (
            ValueError,
            EOFError,
            RuntimeError,
            TokenError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise DamagedDatabaseError.of(name, error) from error
