"""Several sources, or the matches of patterns, read as one dataset."""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from xxhash import xxh3_128_hexdigest

from imgmean.core.batches import Batch, Record
from imgmean.core.errors import (
    DatasetChangingError,
    EmptyDatasetError,
    InvalidOptionError,
    UndeclaredError,
    UnknownFormatError,
    brief_names,
    printable,
)
from imgmean.core.options import Options
from imgmean.core.output_marks import MARKED_BYTES, is_marked
from imgmean.records.unbatching import first_records
from imgmean.sources.arrays.blank_members import without_blank_members
from imgmean.sources.arrays.spans import ArraysSnapshot
from imgmean.sources.base import Snapshot, Source
from imgmean.sources.images.files import FilesSnapshot
from imgmean.sources.images.folder import ImageFilesSource
from imgmean.sources.images.unmatched import unmatched_in_all, with_pattern_notes
from imgmean.sources.members import Members, OpenOne, is_folder
from imgmean.storage.file_sets import FileSet
from imgmean.storage.files import reading
from imgmean.storage.patterns import Match, is_pattern, would_match
from imgmean.storage.roots import Roots, StrPath

# Opening the dataset looks at only so many members, so that it is quick for any number of them.
_GLANCED_MEMBERS = 16

_Listing = tuple[list[Match], list[Source[Any]]]


class Part(NamedTuple):
    """A shard of one member. A shard of the whole dataset is a list of these."""

    member: str  # the name that opens it again; empty for the single image files
    path: str  # the path that the name led to when the shard was cut
    shard: Any


@dataclass(frozen=True)
class SeveralSources(Source[list[Part]]):
    """One dataset made of several members.

    Unless it is pinned, it looks the members up on each use, since a pattern's matches may change.
    """

    given: tuple[str, ...]
    roots: Roots  # with an absolute base, since a reader may have another working directory
    options: Options
    open_one: OpenOne
    kept: _Listing | None = field(default=None, compare=False, repr=False)
    format = "several"

    @property
    def location(self) -> str:
        return printable(brief_names([os.path.join(self.roots.base, each) for each in self.given]))

    @property
    def lists_files(self) -> bool:
        return True

    def pinned(self) -> Self:
        matches, members = self._listing()
        return replace(self, kept=(matches, [member.pinned() for member in members]))

    def adjust(self, options: Options) -> Options:
        """Takes the defaults from a few members. The snapshot requires all others to agree."""
        return self._adjusted_for(self._some_members(), options)

    @staticmethod
    def _adjusted_for(members: list[Source[Any]], options: Options) -> Options:
        # Most members leave the options as they are, so only one member of each result is kept.
        readings: dict[tuple[object, ...], tuple[str, Options]] = {}
        for member in members:
            adjusted = member.adjust(options)
            defaults = adjusted.color or "native", adjusted.resize
            readings.setdefault(defaults, (member.name, adjusted))
        (name, first), *others = readings.values()
        if others:
            other_name, other = others[0]
            has_same_color = (first.color or "native") == (other.color or "native")
            option = "resize" if has_same_color else "color"
            raise UndeclaredError(
                f"{name} and {other_name} differ in their default {option}.\n"
                f"Pass `{option}` to read both alike."
            )
        return replace(first, color=first.color or "native")

    def owns(self, real_path: Path) -> bool:
        patterns = (name for name in self.given if is_pattern(name, self.roots))
        return any(would_match(each, real_path, self.roots) for each in patterns) or any(
            member.owns(real_path) for member in self._current()
        )

    def plainly_owns(self, real_path: Path) -> bool:
        # To try a pattern of any depth, all its folders must be listed.
        patterns = (
            name for name in self.given if "**" not in name and is_pattern(name, self.roots)
        )
        return any(would_match(each, real_path, self.roots) for each in patterns) or any(
            member.plainly_owns(real_path) for member in self._some_members()
        )

    def file_sets(self) -> list[FileSet]:
        return [files for member in self._current() for files in member.file_sets()]

    def files(self) -> list[StrPath]:
        return [file for member in self._current() for file in member.files()]

    def fingerprint(self) -> str:
        versions = [(str(member.path), member.fingerprint()) for member in self._current()]
        return f"several-{xxh3_128_hexdigest(ascii(versions).encode())}"

    def snapshot(self, scratch: Path) -> "SeveralSnapshots":
        matches, members = self._listing()
        self._adjusted_for(members, self.options)
        self._finder().refuse_overlap(matches, members)
        names = [name for name, _ in matches]
        self._refuse_means(names)
        snapshots = [member.member_snapshot(scratch) for member in members]
        unmatched = unmatched_in_all(list(zip(members, snapshots, strict=True)), self.roots)
        layouts = [self._layout_of(*pair) for pair in zip(members, snapshots, strict=True)]
        _require_one_layout(members, layouts)
        member_names = [member.name for member in members]
        snapshots = without_blank_members(member_names, snapshots, self.options.blank)
        # A plan takes the layout from the first record, so the databases go first.
        order = sorted(range(len(members)), key=lambda index: not layouts[index])
        if isinstance(images := members[-1], ImageFilesSource):
            excluded = set(images.given).difference(images.names)
            names = [name for name in names if name not in excluded]
        snapshot = SeveralSnapshots(names, [(members[index], snapshots[index]) for index in order])
        snapshot.base, snapshot.unmatched = self.roots.base, unmatched
        return with_pattern_notes(self.name, snapshot)

    def read(self, shard: list[Part]) -> Generator[Batch]:
        members = self._finder()
        for name, path, its_shard in shard:
            member = members.open(name) if name else members.images([])
            if str(member.path) != path:
                raise DatasetChangingError.of(name)
            prefix = _key_prefix(member)
            with closing(member.read(its_shard)) as batches:
                for batch in batches:
                    if isinstance(batch, Record):
                        yield batch._replace(key=prefix + batch.key) if prefix else batch
                    else:
                        yield replace(batch, prefix=prefix + batch.prefix)

    def check_members(self) -> None:
        """Raises if one of the first few members is missing, or is not a dataset."""
        self._some_members()

    def _finder(self) -> Members:
        return Members(self.roots, self.options, self.open_one)

    def _listing(self, most: int | None = None) -> _Listing:
        if self.kept:
            return self.kept
        finder = self._finder()
        matches = finder.find(self.given, most)
        return matches, finder.open_all(matches)

    def _current(self) -> list[Source[Any]]:
        return self._listing()[1]

    def _some_members(self) -> list[Source[Any]]:
        return self._listing(_GLANCED_MEMBERS)[1]

    def _refuse_means(self, names: list[str]) -> None:
        """Refuses a mean among the arrays, since a pattern also matches what an earlier run wrote.

        The scan passes over a picture that is a mean.
        """
        for name in names:
            if name.lower().endswith(".npy") and self.roots.is_file(name):
                with reading(name), self.roots.open_raw(name) as file:
                    if is_marked(file.read(MARKED_BYTES)):
                        raise InvalidOptionError(
                            f"{name}: this is a mean that imgmean wrote, not data.\n"
                            "Move it away from the dataset, or leave it out of the sources."
                        )

    def _layout_of(self, member: Source[Any], snapshot: Snapshot[Any]) -> str | None:
        """Returns the layout of a database's records, or None for another source.

        Raises for an empty member, which would otherwise go unnoticed.
        """
        # Arrays and image files have no layout, and there may be too many of them to try each.
        if snapshot.records and isinstance(snapshot, ArraysSnapshot | FilesSnapshot):
            return None
        for shard in snapshot.split(1):
            with closing(member.read(shard)) as batches:
                layout, records = first_records(member.name, batches, self.options)
                if layout or next(records, None):
                    return layout.name if layout else None
        raise EmptyDatasetError.of(member.name)


class SeveralSnapshots(Snapshot[list[Part]]):
    def __init__(self, names: list[str], members: list[tuple[Source[Any], Snapshot[Any]]]) -> None:
        self.sources, self._members = names, members
        snapshots = [snapshot for _, snapshot in members]
        self.records = _total([each.records for each in snapshots])
        self.stored_bytes = sum(each.stored_bytes for each in snapshots)
        self.notes = [
            f"{printable(member.name)}: {note}" for member, each in members for note in each.notes
        ]
        self.passed_over = sum(each.passed_over for each in snapshots)

    def count(self) -> int | None:
        return _total([snapshot.count() for _, snapshot in self._members])

    def split(self, parts: int) -> list[list[Part]]:
        return list(self._shards(-(-self.stored_bytes // parts), stably=False))

    def split_stably(self, parts: int) -> list[list[Part]]:
        # A power of two stays the same while the dataset grows a little.
        size = 1 << (self.stored_bytes // parts).bit_length()
        return list(self._shards(size, stably=True))

    def _shards(self, size: int, stably: bool) -> Iterator[list[Part]]:
        """Cuts large members into shards of about `size` bytes, and groups small members."""
        shard: list[Part] = []
        filled = 0
        for member, snapshot in self._members:
            name = "" if isinstance(member, ImageFilesSource) else member.name
            parts = max(round(snapshot.stored_bytes / max(size, 1)), 1)
            for each in snapshot.split_stably(parts) if stably else snapshot.split(parts):
                shard.append(Part(name, str(member.path), each))
                filled += snapshot.stored_bytes // parts
                if parts > 1 or filled >= size:
                    yield shard
                    shard, filled = [], 0
        if shard:
            yield shard


def _total(counts: Sequence[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))


def _key_prefix(member: Source[Any]) -> str:
    """Returns the prefix of a member's keys, so that an error tells which member holds a record."""
    if isinstance(member, ImageFilesSource):
        return ""
    return printable(os.path.join(member.name, "") if is_folder(member) else f"{member.name}: ")


def _require_one_layout(members: list[Source[Any]], layouts: list[str | None]) -> None:
    names = {layout: member.name for member, layout in zip(members, layouts, strict=True) if layout}
    if len(names) > 1:
        (layout, name), (other_layout, other), *_ = names.items()
        raise UnknownFormatError(
            f"{name} holds {layout} records, but {other} holds {other_layout}.\n"
            "Databases that are read as one dataset need the same layout."
        )
