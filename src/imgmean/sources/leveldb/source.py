"""LevelDB databases, read through private views while anyone else may hold them open."""

import heapq
from bisect import bisect_left
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

from imgmean.core.batches import BATCH_BYTES, BATCH_RECORDS, ValueBatch
from imgmean.core.errors import DatasetChangingError
from imgmean.sources.base import Snapshot, Source
from imgmean.sources.candidate import Candidate
from imgmean.sources.cuts import even_cuts, stable_cuts
from imgmean.sources.leveldb.fingerprint import leveldb_fingerprint
from imgmean.sources.leveldb.live_files import TRIES_WHILE_FILES_MOVE, LiveFiles, with_live_files
from imgmean.sources.leveldb.log_format import Table
from imgmean.sources.leveldb.tables import TABLES_A_VIEW, TableReader, end_of
from imgmean.storage.roots import Roots

T = TypeVar("T")

# The compiled loop adds eight images in one pass, so a batch may grow to reach a multiple of that.
_IMAGES_A_PASS, _MAX_BATCH_BYTES = 8, 8 * BATCH_BYTES


def recognise(candidate: Candidate) -> "LevelDbSource | None":
    path, roots = candidate.path, candidate.roots
    is_leveldb = path.is_dir() and roots.is_file(path / "CURRENT")
    return LevelDbSource(candidate.name, path, roots) if is_leveldb else None


class TableRange(NamedTuple):
    """The keys from `start` up to `stop`, in hex, with the tables that hold them."""

    start: str
    stop: str
    tables: list[tuple[Table, str]]
    sequence: int
    scratch: str


@dataclass(frozen=True)
class LevelDbSource(Source[TableRange]):
    roots: Roots
    format = "leveldb"

    def size_hint(self) -> int:
        live = self._with_live_files(lambda live: live)
        return sum(log.stat.st_size for log in live.logs) + sum(table.size for table in live.tables)

    def files(self) -> list[Path]:
        """Returns only the logs.

        A program that only reads rewrites the other files too, but leaves its log empty.
        """
        return self._with_live_files(lambda live: [log.path for log in live.logs])

    def fingerprint(self) -> str:
        return self._with_live_files(partial(leveldb_fingerprint, self.name, self.path, self.roots))

    def snapshot(self, scratch: Path) -> "LevelDbSnapshot":
        def replay(live: LiveFiles) -> LevelDbSnapshot:
            reader, tables = self._reader(scratch, live.sequence), live.table_paths
            if logs := [log.path for log in live.written_logs]:
                tables = reader.replay(tables, logs)
            return LevelDbSnapshot(reader, tables)

        return self._with_live_files(replay)

    def read(self, shard: TableRange) -> Generator[ValueBatch]:
        shard = TableRange(*shard)
        start, stop = bytes.fromhex(shard.start), bytes.fromhex(shard.stop)
        for _ in range(TRIES_WHILE_FILES_MOVE):
            reader = self._reader(Path(shard.scratch), shard.sequence)
            tables = {Table(*table): Path(file) for table, file in shard.tables}
            try:
                with closing(reader.items(tables, start, stop, verify_checksums=True)) as items:
                    for batch in _batches(items):
                        yield batch
                        start = batch.keys()[-1] + b"\0"
                return
            except FileNotFoundError:
                shard = self.snapshot(reader.scratch).between(start, stop)
        raise DatasetChangingError.of(self.name)

    def _reader(self, scratch: Path, sequence: int) -> TableReader:
        return TableReader(self.name, self.path, self.roots, scratch, sequence)

    def _with_live_files(self, use: Callable[[LiveFiles], T]) -> T:
        return with_live_files(self.name, self.path, self.roots, use)


@dataclass
class LevelDbSnapshot(Snapshot[TableRange]):
    reader: TableReader
    tables: dict[Table, Path]

    def __post_init__(self) -> None:
        self.records = None  # LevelDB keeps no count
        self.stored_bytes = sum(table.size for table in self.tables)

    @property
    def sequence(self) -> int:
        return self.reader.sequence

    def split(self, parts: int) -> list[TableRange]:
        """Cuts by the sizes of small tables and the indexes of large ones, reading no record."""
        if parts == 1 or not self.tables:
            return self._ranges([])
        shard_bytes = self.stored_bytes // parts
        largest = heapq.nlargest(TABLES_A_VIEW, self.tables, key=lambda table: table.size)
        large = {table: self.tables[table] for table in largest if table.size >= shard_bytes / 4}
        small = sorted((table.last_key, table.size) for table in self.tables.keys() - large)
        small_bytes = [0, *accumulate(size for _, size in small)]
        first, end = min(table.first_key for table in self.tables), end_of(self.tables)
        try:
            with self.reader.view(large, end) as view:

                def bytes_before(key: bytes) -> int:
                    in_large: int = view.approximate_size(b"", key)
                    return in_large + small_bytes[bisect_left(small, (key, 0))]

                return self._ranges(even_cuts(first, end[:-1], bytes_before, shard_bytes, parts))
        except FileNotFoundError:  # a table has been replaced; any cuts are correct
            return self._ranges(table.first_key for table in large)

    def split_stably(self, parts: int) -> list[TableRange]:
        try:
            return self._ranges(key for _, key in stable_cuts(self._keys(), parts))
        except FileNotFoundError:  # a table has been replaced; any cuts are correct
            return self.split(parts)

    def count(self) -> int | None:
        with suppress(FileNotFoundError):
            return sum(1 for _ in self._keys())
        return None

    def _keys(self) -> Iterator[bytes]:
        # Without checksums, few of the values' pages are touched. The scan checks them all.
        return self.reader.items(self.tables, b"", end_of(self.tables), include_value=False)

    def _ranges(self, cuts: Iterable[bytes]) -> list[TableRange]:
        if not self.tables:
            return []
        keys = sorted({b"", *cuts, end_of(self.tables)})
        return [self.between(start, stop) for start, stop in pairwise(keys)]

    def between(self, start: bytes, stop: bytes) -> TableRange:
        tables = [
            (table, str(file))
            for table, file in self.tables.items()
            if table.first_key < stop and table.last_key >= start
        ]
        return TableRange(start.hex(), stop.hex(), tables, self.sequence, str(self.reader.scratch))


def _batches(items: Iterable[tuple[bytes, bytes]]) -> Iterator[ValueBatch]:
    # The first record is a batch of its own, since it is the template for summing the others.
    keys, values, size = [], [], _MAX_BATCH_BYTES
    for key, value in items:
        keys.append(key)
        values.append(value)
        size += len(value)
        limit = _MAX_BATCH_BYTES if len(keys) % _IMAGES_A_PASS else BATCH_BYTES
        if size >= limit or len(keys) == BATCH_RECORDS:
            yield ValueBatch(values, keys.copy)
            keys, values, size = [], [], 0
    if keys:
        yield ValueBatch(values, keys.copy)
