"""What every source gives: a fingerprint, a plan of shards, and the records of one shard."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from imgmean.core.batches import Batch
from imgmean.core.errors import printable
from imgmean.core.options import Options
from imgmean.storage.roots import StrPath

Shard = TypeVar("Shard")


class Snapshot(ABC, Generic[Shard]):
    """A dataset made ready for reading. Shards are small JSON-able values."""

    records: int | None  # where the dataset knows
    stored_bytes: int
    passed_over: int = 0  # files that are no images
    sources: Sequence[str] = ()  # the paths, if it is made of several
    base: Path | None = None  # where the relative paths in a list were found
    notes: Sequence[str] = ()  # for the report

    @abstractmethod
    def split(self, parts: int) -> list[Shard]:
        """At most `parts` shards of about equal size, which hold every record once."""

    def split_stably(self, parts: int) -> list[Shard]:
        """About `parts` shards, most of which stay the same when some records change."""
        return self.split(parts)

    def count(self) -> int | None:
        """The records that are there, even if that takes a pass over the keys."""
        return self.records


@dataclass(frozen=True)
class Source(ABC, Generic[Shard]):
    """Where records live.

    The abstract methods may enter native code that damage could crash, so they run in workers.
    The others are plain Python.
    """

    name: str  # the path as the user wrote it
    path: Path

    format: ClassVar[str]
    decoded_order: ClassVar[str] = "bgr"
    can_reread: ClassVar[bool] = True

    @property
    def location(self) -> str:
        """Where it is, for the report."""
        return printable(bytes(self.path))

    def adjust(self, options: Options) -> Options:
        """The options with this source's own defaults filled in."""
        return options

    def owns(self, real_path: Path) -> bool:
        """Whether writing this file would write to the dataset."""
        return real_path.is_relative_to(self.path)

    def size_hint(self) -> int | None:
        """About how many bytes it has, if that is quick to tell."""
        return None

    def files(self) -> Sequence[StrPath]:
        """The files that its records are written to. It may open the dataset, like those below."""
        return [self.path]

    @abstractmethod
    def fingerprint(self) -> str:
        """Changes when the records do, and not when they are only read."""

    @abstractmethod
    def snapshot(self, scratch: Path) -> Snapshot[Shard]:
        """Its shards can be read for as long as the folder `scratch` exists."""

    @abstractmethod
    def read(self, shard: Shard) -> Generator[Batch]: ...
