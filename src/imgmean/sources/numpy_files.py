"""NumPy's .npy and .npz files. Neither is loaded whole, and no pickle in them is loaded."""

import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, NamedTuple

import numpy as np

from imgmean.errors import DamagedDatabaseError, ImgmeanError, UnknownFormatError
from imgmean.options import Axes
from imgmean.roots import Roots
from imgmean.sources.arrays import (
    ArraysSnapshot,
    Span,
    batches,
    choose_key,
    rows_a_batch,
    whole_span,
)
from imgmean.sources.base import Rows, Source, reading
from imgmean.sources.files import fingerprint_of

_MAX_COLUMN_ORDER_BYTES = 1 << 30


class _Header(NamedTuple):
    shape: tuple[int, ...]
    is_column_order: bool
    dtype: np.dtype[Any]


@dataclass(frozen=True)
class NpySource(Source[list[Span]]):
    roots: Roots
    axes: Axes | None
    format = "npy"

    def size_hint(self) -> int:
        with reading(self.name):
            return self.path.stat().st_size

    def fingerprint(self) -> str:
        return fingerprint_of("npy", [self.path])

    def snapshot(self, scratch: Path) -> ArraysSnapshot:
        with _naming_damage(self.name), self.path.open("rb") as file:
            span = whole_span(self.name, self.path, "", _read_header(file), self.axes)
            if file.tell() + span.stop * span.row_bytes > self.size_hint():
                raise EOFError("the file is truncated")
        return ArraysSnapshot([span])

    def read(self, shard: list[Span]) -> Generator[Rows]:
        [span] = (Span(*each) for each in shard)
        with _naming_damage(self.name):
            array = np.load(self.path, mmap_mode="r")
        yield from batches(span, span.start, array[span.start : span.stop])


@dataclass(frozen=True)
class NpzSource(Source[list[Span]]):
    roots: Roots
    axes: Axes | None
    key: str | None
    format = "npz"

    def size_hint(self) -> int:
        return 0  # a zip's member can only be read from its start, so one worker does it

    def fingerprint(self) -> str:
        return fingerprint_of("npz", [self.path])

    def snapshot(self, scratch: Path) -> ArraysSnapshot:
        with _naming_damage(self.name), zipfile.ZipFile(self.path) as archive:
            members = (name for name in archive.namelist() if name.endswith(".npy"))
            headers = {name[:-4]: _read_header(archive.open(name)) for name in members}
        if not headers:
            raise UnknownFormatError(f"{self.name}: this zip holds no arrays.\nUnpack it first.")
        key = choose_key(self.name, {key: each.shape for key, each in headers.items()}, self.key)
        span = whole_span(self.name, self.path, key, headers[key], self.axes)
        if headers[key].is_column_order and span.stop * span.row_bytes > _MAX_COLUMN_ORDER_BYTES:
            raise UnknownFormatError(
                f"{self.name}: the array is in Fortran order, which cannot be streamed from a zip, "
                "and is over the limit of 1 GiB.\nUnpack it, and name the .npy."
            )
        return ArraysSnapshot([span._replace(step=span.stop or 1)])

    def read(self, shard: list[Span]) -> Generator[Rows]:
        [span] = (Span(*each) for each in shard)
        with (
            _naming_damage(self.name),
            zipfile.ZipFile(self.path) as archive,
            archive.open(f"{span.key}.npy") as member,  # it checks the CRC at the end
        ):
            shape, is_column_order, dtype = _read_header(member)
            step = span.stop if is_column_order else rows_a_batch(span)
            for start in range(0, span.stop, step):
                count = min(step, span.stop - start)
                rows = np.frombuffer(member.read(count * span.row_bytes), dtype)
                rows = rows.reshape(count, *shape[1:], order="F" if is_column_order else "C")
                yield from batches(span, start, rows)


def _read_header(file: IO[bytes]) -> _Header:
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
