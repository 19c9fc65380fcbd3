"""LMDB databases: a folder with a data.mdb, or a single file."""

from bisect import bisect_left
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import lmdb
import numpy as np

from imgmean.core.batches import BATCH_BYTES, BATCH_RECORDS, LEND_FROM_BYTES, ValueBatch
from imgmean.core.errors import (
    DamagedDatabaseError,
    UnknownFormatError,
    UnreadableSourceError,
    printable,
)
from imgmean.sources.base import Snapshot, Source
from imgmean.sources.candidate import Candidate
from imgmean.sources.cuts import stable_cuts
from imgmean.sources.lmdb.pages import LmdbPages, PageError, header_bytes
from imgmean.sources.lmdb.runs import IrregularError, RawRuns, look_raw
from imgmean.storage.files import reading, version_of
from imgmean.storage.roots import Roots, path_of

_SUBDATABASE_BYTES, _RECORDS_TRIED = 48, 3
# Large values are lent, not copied, so a batch holds several to spread its overhead. Floats are
# copied, so a batch's size is limited too.
_MIN_BATCH_RECORDS, _MAX_BATCH_BYTES = BATCH_BYTES // LEND_FROM_BYTES, 200 << 20


def recognise(candidate: Candidate) -> "LmdbSource | None":
    name, path, roots = candidate.name, candidate.path, candidate.roots
    data_file = roots.resolve(path / "data.mdb") if path.is_dir() else path
    if not data_file.is_file():
        return None
    with roots.open(data_file) as file:
        has_magic = header_bytes(file.read(32)) is not None
    # Without the magic, a data.mdb is a damaged LMDB and deserves that error.
    if not (has_magic or data_file.name == "data.mdb"):
        return None
    if path.is_dir() and roots.is_file(path / "CURRENT"):
        raise UnknownFormatError(
            f"{name}: this folder holds both an LMDB and a LevelDB.\n"
            "Name its data.mdb for the LMDB, or move the two apart."
        )
    return LmdbSource(name, path, data_file, roots)


class KeyRange(NamedTuple):
    """The keys from `start` up to `stop`, in hex. An empty key means no bound."""

    start: str
    stop: str


@dataclass(frozen=True)
class LmdbSource(Source[KeyRange]):
    data_file: Path
    roots: Roots
    format = "lmdb"

    def owns(self, real_path: Path) -> bool:
        data = self.data_file
        lock = data.with_name("lock.mdb" if data.name == "data.mdb" else f"{data.name}-lock")
        return real_path in (data, lock) or super().owns(real_path)

    def size_hint(self) -> int:
        with self.pages() as pages:
            return pages.used_bytes

    def files(self) -> list[Path]:
        return [self.data_file]

    def fingerprint(self) -> str:
        # A rebuilt database often has the same transaction and size, and a commit through a
        # writable mapping may leave the time unchanged. So the fingerprint includes all of them.
        with self.pages() as pages:
            return "-".join(map(str, ("lmdb", pages.transaction, *version_of(pages.stat))))

    def snapshot(self, scratch: Path) -> "LmdbSnapshot":
        with self.pages() as pages:
            pages.check_whole()
            return LmdbSnapshot(self, pages.records, pages.used_bytes)

    def read(self, shard: KeyRange) -> Generator[ValueBatch]:
        start, stop = map(bytes.fromhex, shard)
        with self.pages() as pages, _mapped(pages) as database:
            if not database:
                yield from self._read_pages(pages, start, stop)
                return
            done = 0
            if _starts_raw(database, start):
                with suppress(IrregularError):
                    for batch in RawRuns(pages).batches(start, stop):
                        done += len(batch.values)
                        yield batch
                    return
            yield from self._read_with_cursor(database, start, stop, pages.order, done)

    def _read_pages(self, pages: LmdbPages, start: bytes, stop: bytes) -> Iterator[ValueBatch]:
        places, count = pages.places(start, stop), 1
        while some := list(islice(places, count)):
            self._refuse_subdatabases([place.key for place in some if place.is_subdatabase])
            yield ValueBatch(list(map(pages.value, some)), [place.key for place in some].copy)
            count = _batch_records(max(place.size for place in some) + 1)

    def _read_with_cursor(
        self,
        database: lmdb.Environment,
        start: bytes,
        stop: bytes,
        order: Callable[[bytes], bytes],
        skipped: int,
    ) -> Iterator[ValueBatch]:
        """Reads with the lmdb package, from the record that is `skipped` after `start`."""
        with database.begin(buffers=True) as transaction:
            cursor = transaction.cursor()
            more = cursor.set_range(start) if start else cursor.first()
            more, count = more and all(cursor.next() for _ in range(skipped)), 1
            while more:
                first_key = bytes(cursor.key())
                values = list(islice(cursor.iternext(keys=False), count))
                # Past the end, `next` would start again from the first record.
                more = bool(cursor.key()) and cursor.next()
                if stop and (not more or order(bytes(cursor.key())) >= order(stop)):
                    keys = self._keys(transaction, first_key, len(values))
                    del values[bisect_left(keys, order(stop), key=order) :]
                    more = False
                if not values:
                    return
                sizes = set(map(len, values))
                batch = ValueBatch(values, partial(self._keys, transaction, first_key, len(values)))
                if _SUBDATABASE_BYTES in sizes:
                    self._refuse_subdatabases(_subdatabases(database, batch))
                yield batch
                count = _batch_records(max(sizes) + 1)

    def _keys(
        self, transaction: "lmdb.Transaction[memoryview]", first: bytes, count: int
    ) -> list[bytes]:
        with self._naming_damage():
            cursor = transaction.cursor()
            cursor.set_key(first)
            keys = list(map(bytes, islice(cursor.iternext(values=False), count)))
            if len(keys) < count or keys[0] != first:
                raise PageError("its keys are out of order")
            return keys

    def _refuse_subdatabases(self, keys: list[bytes]) -> None:
        if names := [f'"{printable(key)}"' for key in keys]:
            raise UnknownFormatError(
                f"{self.name}: it holds named sub-databases ({', '.join(names)}), which Caffe "
                "does not use.\nCopy the one with the images into a database of its own."
            )

    @contextmanager
    def pages(self) -> Iterator[LmdbPages]:
        with reading(self.name), self.roots.open_raw(self.data_file) as file, self._naming_damage():
            yield LmdbPages(file.fileno())

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (lmdb.Error, PageError) as error:
            if type(error) in (lmdb.Error, lmdb.MemoryError):  # the operating system refused
                raise UnreadableSourceError(f"{self.name}: cannot open this: {error}") from error
            raise DamagedDatabaseError.of(self.name, error) from error


@dataclass
class LmdbSnapshot(Snapshot[KeyRange]):
    source: LmdbSource
    records: int
    stored_bytes: int

    def split(self, parts: int) -> list[KeyRange]:
        with self.source.pages() as pages:
            return _ranges(pages.cut_keys(parts))

    def split_stably(self, parts: int) -> list[KeyRange]:
        with self.source.pages() as pages, _mapped(pages) as database:
            if database:
                with database.begin() as transaction:
                    cuts = stable_cuts(transaction.cursor().iternext(values=False), parts)
            else:
                cuts = stable_cuts((place.key for place in pages.places()), parts)
            return _ranges(sorted({key for _, key in cuts if key}, key=pages.order))


def _mapped(pages: LmdbPages) -> AbstractContextManager[lmdb.Environment | None]:
    """Opens the file with the lmdb package, or gives None if we must read its pages ourselves."""
    if pages.has_duplicates:  # a batch's first key would not lead back to its first record
        return nullcontext()
    try:
        # Without a lock nothing is written. The fingerprint catches a concurrent commit.
        name = path_of(pages.descriptor)
        return lmdb.open(name, subdir=False, readonly=True, lock=False, max_dbs=1)
    except lmdb.Error as error:
        if "already open" in str(error):  # the package opens a file only once in a process
            return nullcontext()
        raise


def _starts_raw(database: lmdb.Environment, start: bytes) -> bool:
    """Spares a shard of encoded records the cost of mapping the file and parsing its tree."""
    with database.begin(buffers=True) as transaction:
        cursor = transaction.cursor()
        has_any = cursor.set_range(start) if start else cursor.first()
        values = islice(cursor.iternext(keys=False), _RECORDS_TRIED if has_any else 0)
        return look_raw(np.fromiter(map(len, values), np.int64))


def _batch_records(record_bytes: int) -> int:
    fewest = min(_MIN_BATCH_RECORDS, _MAX_BATCH_BYTES // record_bytes + 1)
    return max(min(BATCH_BYTES // record_bytes, BATCH_RECORDS), fewest)


def _ranges(cuts: Iterable[bytes]) -> list[KeyRange]:
    return [KeyRange(*pair) for pair in pairwise(["", *(key.hex() for key in cuts), ""])]


def _subdatabases(database: lmdb.Environment, batch: ValueBatch) -> list[bytes]:
    # A sub-database shows as a record that starts with a zero, which no protobuf does.
    return [
        key
        for key, value in zip(batch.keys(), batch.values, strict=True)
        if len(value) == _SUBDATABASE_BYTES and not value[0] and _is_database(database, key)
    ]


def _is_database(database: lmdb.Environment, key: bytes) -> bool:
    try:
        with database.begin() as transaction:
            database.open_db(key, txn=transaction, create=False)
    except (lmdb.IncompatibleError, lmdb.NotFoundError):
        return False
    except lmdb.DbsFullError:
        pass  # the one slot is taken by a sub-database that we have already met
    return True
