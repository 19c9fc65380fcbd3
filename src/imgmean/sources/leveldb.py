"""LevelDB databases, read through private views while anyone else may hold them open."""

import os
import re
import time
from bisect import bisect_left
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, BinaryIO, NamedTuple, TypeVar

from imgmean.errors import (
    DamagedDatabaseError,
    DatasetChangingError,
    ScratchError,
    UnknownFormatError,
    printable,
)
from imgmean.roots import Roots
from imgmean.sources.base import (
    CHUNK_BYTES,
    CHUNK_RECORDS,
    Chunk,
    Snapshot,
    Source,
    reading,
    version_of,
)
from imgmean.sources.cuts import even_cuts, stable_cuts
from imgmean.sources.leveldb_files import (
    BYTEWISE,
    FileFormatError,
    Table,
    last_sequence,
    read_manifest,
)
from imgmean.sources.leveldb_view import LevelDbError, open_view, replay_logs

# A process that holds the database open replaces its files without changing its records.
_TRIES_WHILE_FILES_MOVE = 20

T = TypeVar("T")


class TableRange(NamedTuple):
    """The keys from `start` up to `stop`, in hex, with the tables that hold them."""

    start: str
    stop: str
    tables: list[tuple[Table, str]]
    sequence: int
    scratch: str


class _LiveFiles(NamedTuple):
    tables: dict[Table, Path]
    logs: list[Path]
    sequence: int


@dataclass(frozen=True)
class LevelDbSource(Source[TableRange]):
    roots: Roots
    format = "leveldb"

    @classmethod
    def recognise(cls, name: str, path: Path, roots: Roots) -> "LevelDbSource | None":
        is_leveldb = path.is_dir() and roots.resolve(path / "CURRENT").is_file()
        return cls(name, path, roots) if is_leveldb else None

    def size_hint(self) -> int:
        def measure(live: _LiveFiles) -> int:
            logs = sum(log.stat().st_size for log in live.logs)
            return logs + sum(table.size for table in live.tables)

        return self._with_live_files(measure)

    def files(self) -> list[Path]:
        """Its logs. A reader rewrites all other files too, but leaves its log empty."""
        return self._with_live_files(lambda live: live.logs)

    def fingerprint(self) -> str:
        # Every open renames the files. Only a write moves the sequence number, and only a
        # rebuild makes a new LOCK.
        sequence = self._with_live_files(lambda live: live.sequence)
        with reading(self.name):
            try:
                marker = (self.path / "LOCK").lstat()
            except FileNotFoundError:  # a copy that nobody has opened yet
                marker = (self.path / "CURRENT").lstat()
        return "-".join(map(str, ("leveldb", sequence, *version_of(marker))))

    def snapshot(self, scratch: Path) -> "LevelDbSnapshot":
        def replay(live: _LiveFiles) -> LevelDbSnapshot:
            tables, sequence = live.tables, live.sequence
            if logs := [log for log in live.logs if log.stat().st_size]:
                with self.explaining(scratch, [*logs, *tables.values()]):
                    tables = replay_logs(Path(mkdtemp(dir=scratch)), tables, logs, sequence)
            return LevelDbSnapshot(self, tables, sequence, scratch)

        return self._with_live_files(replay)

    def read(self, shard: TableRange) -> Generator[Chunk]:
        shard = TableRange(*shard)
        start, stop = bytes.fromhex(shard.start), bytes.fromhex(shard.stop)
        for _ in range(_TRIES_WHILE_FILES_MOVE):
            try:
                for chunk in self._read_tables(shard, start, stop):
                    yield chunk
                    start = chunk.keys()[-1] + b"\0"
                return
            except FileNotFoundError:
                shard = self.snapshot(Path(shard.scratch)).between(start, stop)
        raise DatasetChangingError.of(self.name)

    def _read_tables(self, shard: TableRange, start: bytes, stop: bytes) -> Iterator[Chunk]:
        with (
            self.view(shard) as view,
            view.iterator(start=start, stop=stop, verify_checksums=True, fill_cache=False) as items,
        ):
            # The first record comes alone: it shows how to sum the others many at once.
            keys, values, size = [], [], CHUNK_BYTES
            for key, value in items:
                keys.append(key)
                values.append(value)
                size += len(value)
                if size >= CHUNK_BYTES or len(keys) == CHUNK_RECORDS:
                    yield Chunk(values, set(map(len, values)), keys.copy)
                    keys, values, size = [], [], 0
            if keys:
                yield Chunk(values, set(map(len, values)), keys.copy)

    @contextmanager
    def view(self, shard: TableRange) -> Iterator[Any]:
        tables = {Table(*table): Path(file) for table, file in shard.tables}
        scratch = Path(shard.scratch)
        with (
            self.explaining(scratch, list(tables.values())),
            open_view(scratch, tables, shard.sequence, bytes.fromhex(shard.stop)) as view,
        ):
            yield view

    @contextmanager
    def explaining(self, scratch: Path, files: list[Path]) -> Iterator[None]:
        """Tells apart why a view of `files` failed: they moved, are damaged, or found no room."""
        try:
            yield
        except (LevelDbError, OSError) as error:
            for file in files:
                file.stat()  # raises if it is gone
                with reading(self.name):
                    file.open("rb").close()
            cause = error.args[0] if isinstance(error, LevelDbError) else str(error)
            cause = printable(cause)
            if isinstance(error, OSError) or re.search("No space|quota|too large", cause):
                raise ScratchError.of(cause, scratch) from error
            cause = re.sub(rf"{re.escape(str(scratch))}/\w+/", "", cause)
            raise DamagedDatabaseError.of(self.name, cause) from error

    def _with_live_files(self, use: Callable[[_LiveFiles], T]) -> T:
        """Calls `use` on the files that now make up the database, again if they move meanwhile."""
        with reading(self.name):
            for _ in range(_TRIES_WHILE_FILES_MOVE):
                listing = self._listing()
                try:
                    return use(self._live_files(set(listing)))
                except FileNotFoundError as error:
                    cause = f"{Path(error.filename).name} is missing"
                except FileFormatError as error:
                    cause = str(error)
                time.sleep(0.05)
                if listing == self._listing():
                    raise DamagedDatabaseError.of(self.name, cause)
        raise DatasetChangingError.of(self.name)

    def _listing(self) -> dict[str, int]:
        """Each file's size. A log that is being written looks truncated, but it grows."""
        sizes = {}
        for entry in os.scandir(self.path):
            with suppress(FileNotFoundError):
                sizes[entry.name] = entry.stat(follow_symlinks=False).st_size
        return sizes

    def _live_files(self, listing: set[str]) -> _LiveFiles:
        def existing(*names: str) -> Path:
            name = next((name for name in names if name in listing), names[0])
            file = self.path / name
            file = self.roots.resolve(file) if file.is_symlink() else file
            if not file.is_file():
                raise FileNotFoundError(2, "No such file", name)
            return file

        current = _parse(existing("CURRENT"), lambda file: file.read(64))
        if not re.fullmatch(rb"MANIFEST-\d+\n", current):
            raise FileFormatError("CURRENT does not name a MANIFEST")
        manifest = _parse(existing(current.decode().strip()), read_manifest)
        if manifest.comparator != BYTEWISE:
            raise UnknownFormatError(
                f'{self.name}: its keys are sorted by "{printable(manifest.comparator)}", '
                "which only the program that wrote it can do."
            )
        # A MANIFEST that has lost its end still parses, but names a log that is long gone.
        numbers = {int(name[:-4]) for name in listing if re.fullmatch(r"[0-9]+\.log", name)}
        numbers = {manifest.log, *(number for number in numbers if number > manifest.log)}
        logs = [existing(f"{number:06}.log") for number in sorted(numbers)]
        tables = {
            table: existing(f"{table.number:06}.ldb", f"{table.number:06}.sst")
            for table in manifest.tables.values()
        }
        for table, file in tables.items():
            if file.stat().st_size < table.size:
                raise FileFormatError(f"{file.name} is truncated")
        sequence = max(manifest.sequence, *(_parse(log, last_sequence) for log in logs))
        return _LiveFiles(tables, logs, sequence)


@dataclass
class LevelDbSnapshot(Snapshot[TableRange]):
    source: LevelDbSource
    tables: dict[Table, Path]
    sequence: int
    scratch: Path

    def __post_init__(self) -> None:
        self.records = None  # LevelDB keeps no count
        self.stored_bytes = sum(table.size for table in self.tables)

    def split(self, parts: int) -> list[TableRange]:
        """By the sizes of small tables, and by the indexes of large ones. No record is read."""
        if parts == 1 or not self.tables:
            return self._ranges([])
        share = self.stored_bytes // parts
        large = {table: file for table, file in self.tables.items() if table.size >= share / 4}
        small = sorted((table.last_key, table.size) for table in self.tables.keys() - large)
        small_bytes = [0, *accumulate(size for _, size in small)]
        first, last = min(table.first_key for table in self.tables), self._last_key
        try:
            with (
                self.source.explaining(self.scratch, list(large.values())),
                open_view(self.scratch, large, self.sequence, last + b"\0") as view,
            ):

                def bytes_before(key: bytes) -> int:
                    in_large: int = view.approximate_size(b"", key)
                    return in_large + small_bytes[bisect_left(small, (key, 0))]

                return self._ranges(even_cuts(first, last, bytes_before, share, parts))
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
        for whole in self._ranges([]):
            stop = bytes.fromhex(whole.stop)
            # Without checksums, few of the values' pages are touched. The scan checks them all.
            with (
                self.source.view(whole) as view,
                view.iterator(stop=stop, include_value=False, fill_cache=False) as keys,
            ):
                yield from keys

    def _ranges(self, cuts: Iterable[bytes]) -> list[TableRange]:
        if not self.tables:
            return []
        end = self._last_key + b"\0"
        return [self.between(start, stop) for start, stop in pairwise(sorted({b"", *cuts, end}))]

    def between(self, start: bytes, stop: bytes) -> TableRange:
        tables = [
            (table, str(file))
            for table, file in self.tables.items()
            if table.first_key < stop and table.last_key >= start
        ]
        return TableRange(start.hex(), stop.hex(), tables, self.sequence, str(self.scratch))

    @property
    def _last_key(self) -> bytes:
        return max(table.last_key for table in self.tables)


def _parse(path: Path, parser: Callable[[BinaryIO], T]) -> T:
    with path.open("rb") as file:
        try:
            return parser(file)
        except FileFormatError as error:
            raise FileFormatError(f"{path.name} {error}") from error
