"""What every source gives: a fingerprint, a plan of shards, and the records of one shard."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from imgmean.errors import UnreadableSourceError, printable
from imgmean.options import Options
from imgmean.records.datum import Value
from imgmean.records.image import Image, Pixels
from imgmean.roots import StrPath

# A chunk is summed while it is still in the core's own cache.
CHUNK_BYTES = 1024 * 1024
CHUNK_RECORDS = 2048
# Records from this size up are summed where they lie; smaller ones are copied side by side.
LEND_FROM_BYTES = 32 * 1024

Shard = TypeVar("Shard")


@dataclass(frozen=True)
class Chunk:
    """Consecutive records of a database. They are lent: use none after asking for more."""

    values: Sequence[Value]
    sizes: set[int]  # the lengths that the values have
    keys: Callable[[], Sequence[bytes]]  # on demand: most chunks are summed without them
    prefix: str = ""  # with a key, it makes that record's name in errors

    def name_of(self, key: bytes) -> str:
        return self.prefix + printable(key)


@dataclass(frozen=True)
class Record:
    """One image, still to be decoded. That may raise BadRecordError."""

    key: str
    decode: Callable[[Options], Image]
    # For the cache: a value that, with the key and the options, decides what `decode` gives.
    content: Callable[[], object] | None = None


@dataclass(frozen=True)
class Rows:
    """Consecutive images of an array: images x channels x height x width. They are lent too."""

    prefix: str  # with a row's index, it makes that row's key
    start: int
    pixels: Pixels  # of a type that the reducers take
    pixel_type: str  # as it was stored
    labels: Pixels | None


Piece = Chunk | Record | Rows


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
    def read(self, shard: Shard) -> Generator[Piece]: ...


def version_of(file: os.stat_result) -> tuple[int, int, int, int]:
    """Tools that keep a file's size and modification time still move its change time."""
    return file.st_size, file.st_ino, file.st_mtime_ns, file.st_ctime_ns


def ideal_shard_count(work_bytes: float) -> float:
    """How many shards to cut from a dataset that takes as long as `work_bytes` raw ones.

    Each shard costs a little, and the last one leaves cores idle: a square root balances the two.
    """
    return math.sqrt(max(work_bytes / (8 << 20), 1))


def shard_count(work_bytes: float) -> int:
    """A power of two spreads evenly over the usual core counts."""
    return 1 << round(math.log2(ideal_shard_count(work_bytes)))


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns the system's refusal to read a dataset's file into our error."""
    try:
        yield
    except OSError as error:
        raise UnreadableSourceError(
            f"{name}: cannot read {error.filename or 'it'}: {error.strerror}."
        ) from error
