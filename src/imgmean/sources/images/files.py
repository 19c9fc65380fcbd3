"""The parts common to sources of many files: the fingerprint, the shards, and reading a file."""

import os
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, pairwise
from pathlib import Path
from typing import Any, Generic, TypeVar

from xxhash import xxh3_128_intdigest

from imgmean.core.errors import BadRecordError
from imgmean.core.options import MAX_IMAGE_VALUES, Options
from imgmean.sources.base import Snapshot, Source
from imgmean.sources.cuts import stable_cuts
from imgmean.sources.images.selection import Selection
from imgmean.sources.images.unmatched import unmatched_in_list, with_pattern_notes
from imgmean.sources.text_files import Lookup, as_text, read_text
from imgmean.storage.files import fingerprint_of, is_among, may_be_linked
from imgmean.storage.roots import Roots, StrPath

_MAX_FILE_BYTES = 8 * MAX_IMAGE_VALUES
_FILES_MEASURED = 64

Entry = TypeVar("Entry", bound=tuple[str, Any])
Detail = TypeVar("Detail")


def file_reader(roots: Roots) -> Callable[[str], bytes]:
    """Returns a function that reads a file inside the roots."""

    def read(file: str) -> bytes:
        try:
            with roots.open_raw(file) as opened:
                if os.fstat(opened.fileno()).st_size > _MAX_FILE_BYTES:
                    raise BadRecordError(f"is over the limit of {_MAX_FILE_BYTES:,} bytes a file")
                return opened.read()
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise BadRecordError(f"cannot be read: {cause} (looked for {file!r})") from error

    return read


class ImageFile:
    """An image file that is read only once, so that the bytes hashed are the bytes decoded."""

    def __init__(self, read: Callable[[str], bytes], path: str) -> None:
        self._read, self._path = read, path
        self._data: bytes | BadRecordError | None = None
        self._digest = 0

    def data(self) -> bytes:
        if self._data is None:
            try:
                self._data = self._read(self._path)
            except BadRecordError as error:
                self._data = error
        if isinstance(self._data, BadRecordError):
            raise self._data
        return self._data

    def digest(self) -> int:
        self._digest = self._digest or xxh3_128_intdigest(self.data())
        return self._digest


class FilesSnapshot(Snapshot[tuple[str, Sequence[Entry]]], Generic[Entry]):
    """A snapshot whose shard is the base folder and some entries, one for each file."""

    def __init__(
        self,
        roots: Roots,
        base: Path,
        entries: Sequence[Entry],
        files: Sequence[str],
        records_each: Sequence[int] = (),
    ) -> None:
        self._roots, self.base, self._entries, self._files = roots, base, entries, files
        self._records_each = records_each or [1] * len(entries)
        self.records = sum(self._records_each)
        sample = files[:: len(files) // _FILES_MEASURED + 1]
        sizes = [os.path.getsize(file) for file in sample if os.path.isfile(file)]
        # Opening a file takes as long as decoding a page of it.
        self.stored_bytes = (sum(sizes) // max(len(sizes), 1) + 4096) * len(files)

    def count(self) -> int:
        """Counts the records whose files exist, since a list may be copied before its files."""
        is_there = map(self._roots.is_file, self._files)
        return sum(compress(self._records_each, is_there))

    def split(self, parts: int) -> list[tuple[str, Sequence[Entry]]]:
        step = -(-len(self._entries) // parts) or 1
        return self._between(range(0, len(self._entries), step))

    def split_stably(self, parts: int) -> list[tuple[str, Sequence[Entry]]]:
        cuts = stable_cuts((os.fsencode(entry[0]) for entry in self._entries), parts)
        return self._between([0, *(index for index, _ in cuts)])

    def _between(self, starts: Iterable[int]) -> list[tuple[str, Sequence[Entry]]]:
        bounds = pairwise([*starts, len(self._entries)])
        return [(str(self.base), self._entries[start:stop]) for start, stop in bounds]


@dataclass(frozen=True)
class ListingSource(Source[tuple[str, Sequence[tuple[str, Detail]]]]):
    """A text file whose entries are each an image's path and a detail, such as its label."""

    lookup: Lookup
    selection: Selection = field(default=Selection(), kw_only=True)

    @abstractmethod
    def parse(self, text: str) -> list[tuple[str, Detail]]: ...

    def adjust(self, options: Options) -> Options:
        """Caffe's layers read a list in 8-bit colour. A loader with Pillow keeps grey and depth."""
        return (
            options
            if options.resizes_with_pillow
            else replace(options, color=options.color or "color")
        )

    def owns(self, real_path: Path) -> bool:
        if real_path == self.path:
            return True
        # Parsing a long list takes seconds, and searching it does not.
        name = as_text(real_path.name.removeprefix(os.path.basename(self.lookup.prefix)))
        may_be_listed = may_be_linked(real_path) or name in read_text(
            self.name, self.path, self.lookup.roots
        )
        return may_be_listed and is_among(real_path, self.listed()[2])

    def files(self) -> list[StrPath]:
        return [self.path, *self.listed()[2]]

    def fingerprint(self) -> str:
        return fingerprint_of("list", self.files())

    def snapshot(self, scratch: Path) -> FilesSnapshot[tuple[str, Detail]]:
        return with_pattern_notes(self.name, self.member_snapshot(scratch))

    def member_snapshot(self, scratch: Path) -> FilesSnapshot[tuple[str, Detail]]:
        listed = self._entries()
        base, entries, files = self._found(listed)
        if listed and not entries:
            raise self.selection.nothing_left(self.name)
        self.lookup.require_one_base(self.name, [path for path, _ in entries])
        counts = self.records_in(entries)
        snapshot = FilesSnapshot(self.lookup.roots, base, entries, files, counts)
        snapshot.passed_over = len(listed) - len(entries)
        paths, locate = [path for path, _ in listed], partial(self.lookup.join, base)
        snapshot.unmatched = unmatched_in_list(self.selection, paths, locate, self.lookup.roots)
        return snapshot

    def records_in(self, entries: list[tuple[str, Detail]]) -> list[int]:
        return [1] * len(entries)

    def listed(self) -> tuple[Path, list[tuple[str, Detail]], list[str]]:
        """Returns the base folder, the entries that are taken, and their files."""
        return self._found(self._entries())

    def _entries(self) -> list[tuple[str, Detail]]:
        return self.parse(read_text(self.name, self.path, self.lookup.roots))

    def _found(
        self, entries: list[tuple[str, Detail]]
    ) -> tuple[Path, list[tuple[str, Detail]], list[str]]:
        if self.selection:
            entries = [entry for entry in entries if self.selection.reaches(entry[0])]
        paths = [path for path, _ in entries]
        base = self.lookup.base_for(paths)
        return base, entries, list(map(partial(self.lookup.join, str(base)), paths))
