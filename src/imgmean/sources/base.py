"""What every source gives: a fingerprint, a plan of shards, and the records of one shard."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from imgmean.errors import UnreadableSourceError

Value = bytes | memoryview

# A chunk is summed while it is still in the core's own cache.
CHUNK_BYTES = 1024 * 1024
CHUNK_RECORDS = 2048
# Records from this size up are summed where they lie; smaller ones are copied side by side.
LEND_FROM_BYTES = 32 * 1024

Shard = TypeVar("Shard")


@dataclass(frozen=True)
class Chunk:
    """Consecutive records. They are lent: use neither field after asking for the next chunk."""

    values: Sequence[Value]
    sizes: set[int]  # the lengths that the values have
    keys: Callable[[], Sequence[bytes]]  # on demand: most chunks are summed without them


class Snapshot(Protocol[Shard]):
    """A dataset made ready for reading. Shards are small JSON-able values."""

    @property
    def records(self) -> int | None:
        """How many there are, where the dataset knows."""

    def split(self, parts: int) -> list[Shard]:
        """At most `parts` shards of about equal size, which hold every record once."""


class Source(Protocol[Shard]):
    """Where records live.

    `snapshot` and `read` enter native code that damage could crash, so they run in workers.
    The rest is plain Python and quick.
    """

    @property
    def name(self) -> str:
        """The path as the user wrote it."""

    @property
    def path(self) -> Path: ...

    @property
    def format(self) -> str: ...

    def owns(self, real_path: Path) -> bool:
        """Whether writing this file would write to the dataset."""

    def stored_bytes(self) -> int: ...

    def fingerprint(self) -> str:
        """Changes when the records do, and not when they are only read."""

    def snapshot(self, scratch: Path) -> Snapshot[Shard]:
        """Its shards can be read for as long as the folder `scratch` exists."""

    def read(self, shard: Shard) -> Generator[Chunk]: ...


def shard_count(work_bytes: float) -> int:
    """How many shards to cut from a dataset that takes as long as `work_bytes` raw ones.

    Each shard costs a little, and the last one leaves cores idle: a square root balances the two.
    A power of two spreads evenly over the usual core counts.
    """
    return 1 << max(0, round(math.log2(max(work_bytes, 1) / (8 << 20)) / 2))


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns the system's refusal to read a dataset's file into our error."""
    try:
        yield
    except OSError as error:
        raise UnreadableSourceError(
            f"{name}: cannot read {error.filename or 'it'}: {error.strerror}."
        ) from error
