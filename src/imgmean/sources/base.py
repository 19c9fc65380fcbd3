"""The interface of every source: a fingerprint, a split into shards, and a shard's records."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

from imgmean.core.batches import Batch
from imgmean.core.errors import printable
from imgmean.core.options import Options
from imgmean.storage.file_sets import FileSet
from imgmean.storage.roots import StrPath

Shard = TypeVar("Shard")


class Unmatched(NamedTuple):
    """A pattern of `include` or `exclude` that matches nothing."""

    option: str
    pattern: str
    meant: str = ""  # another spelling of the same path, which does match


class Snapshot(ABC, Generic[Shard]):
    """A dataset made ready for reading. Shards are small JSON-able values."""

    records: int | None  # None if the dataset keeps no count
    stored_bytes: int
    passed_over: int = 0  # files that are not images
    sources: Sequence[str] = ()  # the paths, if it is made of several
    base: Path | None = None  # where the relative paths in a list were found
    notes: Sequence[str] = ()  # for the report
    unmatched: Sequence[Unmatched] = ()

    @abstractmethod
    def split(self, parts: int) -> list[Shard]:
        """Returns at most `parts` shards of about equal size, which hold every record once."""

    def split_stably(self, parts: int) -> list[Shard]:
        """Returns about `parts` shards, most of which stay the same when some records change."""
        return self.split(parts)

    def count(self) -> int | None:
        """Counts the records that exist now, even if that takes a pass over the keys."""
        return self.records


@dataclass(frozen=True)
class Source(ABC, Generic[Shard]):
    """A dataset of one format, from which records are read.

    The abstract methods may enter native code that damaged data could crash, so they run in reader
    processes. The other methods are plain Python.
    """

    name: str  # the path as the user wrote it
    path: Path

    format: ClassVar[str]
    decoded_order: ClassVar[str] = "bgr"  # of encoded images; `adjust` may declare that of raw ones
    has_paths: ClassVar[bool] = False  # whether `include` and `exclude` choose among its records
    can_reread: ClassVar[bool] = True

    @property
    def location(self) -> str:
        """The dataset's location, for the report."""
        return printable(bytes(self.path))

    @property
    def lists_files(self) -> bool:
        """Whether its files must be listed, which may take seconds and so is worth `pinned`."""
        return False

    def pinned(self) -> Self:
        """Lists the files, and returns a copy whose methods all answer from that one listing.

        The copy's fingerprint may never change, so only the original can tell of a later write.
        """
        return self

    def adjust(self, options: Options) -> Options:
        """Returns the options with this source's own defaults filled in."""
        return options

    def owns(self, real_path: Path) -> bool:
        """Whether writing this file would write to the dataset."""
        return real_path.is_relative_to(self.path)

    def plainly_owns(self, real_path: Path) -> bool:
        """Like `owns`, but false wherever only a listing could tell."""
        return self.owns(real_path)

    def size_hint(self) -> int | None:
        """Returns the approximate size in bytes, or None if that is slow to find out."""
        return None

    def files(self) -> Sequence[StrPath]:
        """Returns the files that the records are written to.

        Like the abstract methods, it may open the dataset.
        """
        return [self.path]

    def file_sets(self) -> list[FileSet]:
        """Returns the same files as `files`. A pinned source has already taken their stats."""
        return [FileSet(self.files())]

    @abstractmethod
    def fingerprint(self) -> str:
        """Returns a string that changes when the records do, and not when they are only read."""

    @abstractmethod
    def snapshot(self, scratch: Path) -> Snapshot[Shard]:
        """Prepares the dataset for reading. The shards stay valid while `scratch` exists."""

    def member_snapshot(self, scratch: Path) -> Snapshot[Shard]:
        """Like `snapshot`, but does not judge unmatched patterns, which may suit another member."""
        return self.snapshot(scratch)

    @abstractmethod
    def read(self, shard: Shard) -> Generator[Batch]: ...
