"""HDF5 files, and the lists of them that Caffe's HDF5Data layer reads."""

import math
import os
import posixpath
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from imgmean.errors import (
    DamagedDatabaseError,
    ImgmeanError,
    SourceNotFoundError,
    UnknownFormatError,
    printable,
)
from imgmean.options import Axes
from imgmean.records.image import Pixels
from imgmean.roots import Roots
from imgmean.sources.arrays import (
    ArraysSnapshot,
    Span,
    batches,
    choose_key,
    rows_a_batch,
    whole_span,
)
from imgmean.sources.base import Rows, Source
from imgmean.sources.files import fingerprint_of, is_among
from imgmean.sources.text_files import Lookup, as_path, lines_of, read_text

HDF5_ENDINGS = (".h5", ".hdf5", ".hdf", ".he5")
_MAGIC = b"\x89HDF\r\n\x1a\n"
_MAX_READ_BYTES = 256 << 20
_MAX_LINKS = 16


def is_hdf5(start_of_file: bytes) -> bool:
    """The magic may follow a block of the writer's own, as in MATLAB's files."""
    return any(start_of_file.startswith(_MAGIC, offset) for offset in (0, 512, 1024, 2048))


@dataclass(frozen=True)
class Hdf5Source(Source[list[Span]]):
    lookup: Lookup
    is_list: bool
    axes: Axes | None
    key: str | None
    format = "hdf5"

    def owns(self, real_path: Path) -> bool:
        # Any HDF5 file may be behind a link, and only a worker may open this one to see.
        if real_path.is_file():
            with real_path.open("rb") as file:
                if is_hdf5(file.read(4096)):
                    return True
        return real_path == self.path or is_among(real_path, self.listed()[1])

    def shape_of(self, file: str, key: str) -> tuple[int, ...]:
        """Empty if there is no such array."""
        with _Files.opened(self.name, self.lookup.roots) as files:
            return getattr(files.find(file, key), "shape", None) or ()

    def files(self) -> list[Path]:
        return [self.path, *self._survey()[1]]

    def fingerprint(self) -> str:
        return fingerprint_of("hdf5", self.files())

    def snapshot(self, scratch: Path) -> ArraysSnapshot:
        return ArraysSnapshot(self._survey()[0], self.listed()[0])

    def read(self, shard: list[Span]) -> Generator[Rows]:
        for span in (Span(*each) for each in shard):
            with _Files.opened(self.name, self.lookup.roots) as files:
                array, labels = files.find(span.file, span.key), files.find(span.file, "label")
                # A compressed chunk is unpacked whole for any row of it, so read it in one go.
                step = -(-rows_a_batch(span) // span.step) * span.step
                step = max(1, min(step, _MAX_READ_BYTES // span.row_bytes))
                for start in range(span.start, span.stop, step):
                    rows = slice(start, min(start + step, span.stop))
                    yield from batches(span, start, array[rows], _labels(labels, len(array), rows))

    def listed(self) -> tuple[Path | None, list[str]]:
        if not self.is_list:
            return None, [str(self.path)]
        if "\0" in (text := read_text(self.name, self.path, self.lookup.roots)):
            raise UnknownFormatError(
                f"{self.name}: this is no text.\nName a text file that lists the HDF5 files."
            )
        paths = list(map(as_path, lines_of(text)))
        base = self.lookup.base_for(paths)
        return base, [self.lookup.join(base, path) for path in paths]

    def _survey(self) -> tuple[list[Span], list[Path]]:
        """Each file's images, and all the files that those lie in."""
        spans: list[Span] = []
        touched: list[Path] = []
        for file in self.listed()[1]:
            short = printable(os.path.basename(file)) if self.is_list else ""
            name = f"{self.name}: {short}" if short else self.name
            with _Files.opened(name, self.lookup.roots) as files:
                key = choose_key(name, files.shapes(file, self.key), self.key)
                array = files.find(file, key)
                span = whole_span(name, Path(file), key, array, self.axes, (array.chunks or [1])[0])
                if not _is_filled(array):
                    raise ValueError(f"parts of {printable(key)} have never been written")
                spans.append(span._replace(row_prefix=f"{short} {span.row_prefix}".lstrip()))
                touched += files.touched
        return spans, touched


class _Files:
    """Open HDF5 files. It follows their links itself, to hold each to the roots."""

    def __init__(self, name: str, roots: Roots, closing: ExitStack) -> None:
        import h5py  # it takes longer to import than a small LMDB takes to sum

        self._h5py, self._name, self._roots, self._closing = h5py, name, roots, closing
        self.touched: dict[Path, Any] = {}

    @classmethod
    @contextmanager
    def opened(cls, name: str, roots: Roots) -> Iterator["_Files"]:
        with ExitStack() as closing:
            try:
                yield cls(name, roots, closing)
            except ImgmeanError:
                raise
            except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
                raise DamagedDatabaseError.of(name, error) from error

    def shapes(self, file: str, key: str | None) -> dict[str, tuple[int, ...]]:
        """Of the array that is wanted, if it is there. Else of all, to choose from."""
        names = [(key or "data").strip("/")]
        if not hasattr(self.find(file, names[0]), "shape"):
            names.clear()
            self._open(file).visit_links(names.append)
        found = {name: self.find(file, name) for name in names}
        return {name: each.shape or () for name, each in found.items() if hasattr(each, "shape")}

    def find(self, file: str | Path, key: str, links: int = 0) -> Any:
        """The array or group at `key`, or None."""
        if links > _MAX_LINKS:
            raise ValueError("its links form a loop")
        node = self._open(file)
        for part in filter(None, key.split("/")):
            link = node.get(part, getlink=True) if isinstance(node, self._h5py.Group) else None
            if link is None:
                return None
            here = Path(node.file.filename)
            if isinstance(link, self._h5py.ExternalLink):
                node = self.find(here.parent / link.filename, link.path, links + 1)
            elif isinstance(link, self._h5py.SoftLink):
                node = self.find(here, posixpath.join(node.name, link.path), links + 1)
            else:
                node = node[part]
        if isinstance(node, self._h5py.Dataset):
            self._check_storage(node, links)
        return node

    def _check_storage(self, array: Any, links: int) -> None:
        """HDF5 opens these files itself, and reads zeros in place of one that is missing."""
        here = Path(array.file.filename)
        for part in array.virtual_sources() if array.is_virtual else ():
            if "%" in part.file_name + part.dset_name:  # HDF5 would open other names than these
                raise UnknownFormatError(
                    f"{self._name}: a virtual array names its parts by pattern."
                )
            file = here if part.file_name == "." else here.parent / part.file_name
            if self.find(file, part.dset_name, links + 1) is None:
                raise KeyError(f"{part.file_name} lacks the array {part.dset_name}")
        for file, _, _ in array.external or ():
            self._roots.resolve(os.path.abspath(file))
            raise UnknownFormatError(f"{self._name}: an array is stored in the raw file {file}.")

    def _open(self, file: str | Path) -> Any:
        real = self._existing(file)
        if real not in self.touched:
            self.touched[real] = self._closing.enter_context(self._h5py.File(real, locking=False))
        return self.touched[real]

    def _existing(self, file: str | Path) -> Path:
        if not (real := self._roots.resolve(file)).is_file():
            raise SourceNotFoundError(f"{self._name}: it needs {real}, and there is no such file.")
        return real


def _is_filled(array: Any) -> bool:
    """HDF5 reads zeros for what a writer has not reached."""
    if array.is_virtual or not array.size:
        return True
    if not array.chunks:
        return bool(array.id.get_storage_size())
    chunks = math.prod(
        -(-size // chunk) for size, chunk in zip(array.shape, array.chunks, strict=True)
    )
    return bool(array.id.get_num_chunks() >= chunks)


def _labels(array: Any, images: int, rows: slice) -> Pixels | None:
    """If `array` has one whole number for each image."""
    if getattr(array, "size", None) != images or array.shape[:1] != (images,):
        return None
    if array.dtype.kind not in "iuf":
        return None
    labels = array[rows].ravel()
    with np.errstate(invalid="ignore"):
        whole = labels.astype(np.int64)
    return whole if (whole == labels).all() else None
