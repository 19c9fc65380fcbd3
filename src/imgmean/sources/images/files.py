"""The parts common to sources of many files: the listing, the fingerprint and the shards."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, pairwise
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

from imgmean.core.options import Options
from imgmean.sources.base import Snapshot, Source
from imgmean.sources.cuts import stable_cuts
from imgmean.sources.images.selection import Selection
from imgmean.sources.images.unmatched import unmatched_in_list, with_pattern_notes
from imgmean.sources.text_files import Lookup, as_text, read_text
from imgmean.storage.file_sets import FileSet, may_be_linked, status_of
from imgmean.storage.overlap import overlapped
from imgmean.storage.roots import Roots, StrPath

Entry = TypeVar("Entry", bound=tuple[str, Any])
Detail = TypeVar("Detail")
Found = TypeVar("Found")


@dataclass(frozen=True)
class FilesSource(Source[tuple[str, Sequence[Entry]]], Generic[Entry, Found]):
    """A source of image files. Its listing is their set, and what else was `Found` with them."""

    kept: tuple[FileSet, Found] | None = field(
        default=None, kw_only=True, compare=False, repr=False
    )
    kind: ClassVar[str]  # the start of its fingerprints
    has_paths = True

    @abstractmethod
    def list_afresh(self) -> tuple[FileSet, Found]: ...

    def listing(self) -> tuple[FileSet, Found]:
        return self.kept or self.list_afresh()

    @property
    def lists_files(self) -> bool:
        return True

    def pinned(self) -> Self:
        files, _ = listing = self.listing()
        files.stamps()
        return replace(self, kept=listing)

    def files(self) -> Sequence[StrPath]:
        return self.listing()[0].paths

    def file_sets(self) -> list[FileSet]:
        return [self.listing()[0]]

    def fingerprint(self) -> str:
        return self.listing()[0].fingerprint(self.kind)


class FilesSnapshot(Snapshot[tuple[str, Sequence[Entry]]], Generic[Entry]):
    """A snapshot whose shard is the base folder and some entries, one for each file."""

    def __init__(
        self,
        roots: Roots,
        base: Path,
        entries: Sequence[Entry],
        files: FileSet,
        records_each: Sequence[int] = (),
    ) -> None:
        self._roots, self.base, self._entries, self._files = roots, base, entries, files
        self._records_each = records_each or [1] * len(entries)
        self.records = sum(self._records_each)
        # Opening a file takes as long as decoding a page of it.
        self.stored_bytes = (files.usual_size() + 4096) * len(entries)

    def count(self) -> int:
        """Counts the records whose files exist, since a list may be copied before its files."""
        paths = self._files.paths
        images = paths[len(paths) - len(self._entries) :]  # a list's own file comes first
        return sum(compress(self._records_each, overlapped(self._roots.is_file, images)))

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
class _Parsed(Generic[Detail]):
    base: Path
    taken: list[tuple[str, Detail]]
    written: list[tuple[str, Detail]]  # also those that the selection leaves out


@dataclass(frozen=True)
class ListingSource(FilesSource[tuple[str, Detail], _Parsed[Detail]]):
    """A text file whose entries are each an image's path and a detail, such as its label."""

    lookup: Lookup
    selection: Selection = field(default=Selection(), kw_only=True)
    kind = "list"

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
        return may_be_listed and self.listing()[0].includes(real_path)

    def plainly_owns(self, real_path: Path) -> bool:
        return real_path == self.path

    def list_afresh(self) -> tuple[FileSet, _Parsed[Detail]]:
        # The stat comes first, so that a write during the parsing changes the next fingerprint.
        status = status_of(self.path)
        taken = written = self.parse(read_text(self.name, self.path, self.lookup.roots))
        if self.selection:
            taken = [entry for entry in written if self.selection.reaches(entry[0])]
        paths = [path for path, _ in taken]
        base = self.lookup.base_for(paths)
        files = [str(self.path), *map(partial(self.lookup.join, str(base)), paths)]
        return FileSet(files, [status]), _Parsed(base, taken, written)

    def snapshot(self, scratch: Path) -> FilesSnapshot[tuple[str, Detail]]:
        return with_pattern_notes(self.name, self.member_snapshot(scratch))

    def member_snapshot(self, scratch: Path) -> FilesSnapshot[tuple[str, Detail]]:
        files, parsed = self.listing()
        base, entries, listed = parsed.base, parsed.taken, parsed.written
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
        files, parsed = self.listing()
        return parsed.base, parsed.taken, list(map(str, files.paths[1:]))
