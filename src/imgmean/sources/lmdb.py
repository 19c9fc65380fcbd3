"""LMDB databases: a folder with a data.mdb, or a single file."""

import os
from bisect import bisect_left
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import lmdb

from imgmean.errors import DamagedDatabaseError, UnknownFormatError, printable
from imgmean.roots import Roots
from imgmean.sources.base import CHUNK_BYTES, CHUNK_RECORDS, Chunk, reading
from imgmean.sources.lmdb_pages import LmdbPages, PageError, header_bytes

_SUBDATABASE_BYTES = 48


class KeyRange(NamedTuple):
    """From `start` up to `stop`, in hex. An empty one is the database's end."""

    start: str
    stop: str


@dataclass(frozen=True)
class LmdbSource:
    name: str
    path: Path
    data_file: Path
    format = "lmdb"

    @classmethod
    def recognise(cls, name: str, path: Path, roots: Roots) -> "LmdbSource | None":
        data_file = roots.resolve(path / "data.mdb") if path.is_dir() else path
        if not data_file.is_file():
            return None
        with data_file.open("rb") as file:
            has_magic = header_bytes(file.read(32)) is not None
        # Without the magic, a data.mdb is a damaged LMDB and deserves that error.
        return cls(name, path, data_file) if has_magic or data_file.name == "data.mdb" else None

    def owns(self, real_path: Path) -> bool:
        data = self.data_file
        lock = data.with_name("lock.mdb" if data.name == "data.mdb" else f"{data.name}-lock")
        return real_path in (data, lock) or real_path.is_relative_to(self.path)

    def stored_bytes(self) -> int:
        with self.pages() as pages:
            return pages.used_bytes

    def fingerprint(self) -> str:
        # A rebuilt database often has the same transaction and size, and a commit through a
        # writable mapping may leave the time as it was: it takes all of them.
        with self.pages() as pages:
            stat = pages.stat
            return f"lmdb-{pages.transaction}-{stat.st_size}-{stat.st_ino}-{stat.st_mtime_ns}"

    def snapshot(self, scratch: Path) -> "LmdbSnapshot":
        with self.pages() as pages:
            pages.check_whole()
            return LmdbSnapshot(self, pages.records)

    def read(self, shard: KeyRange) -> Generator[Chunk]:
        start, stop = map(bytes.fromhex, shard)
        with self._transaction() as transaction:
            cursor = transaction.cursor()
            more = cursor.set_range(start) if start else cursor.first()
            count = 1
            while more:
                first_key = bytes(cursor.key())
                values = list(islice(cursor.iternext(keys=False), count))
                # Past the end, `next` would start again from the first record.
                more = bool(cursor.key()) and cursor.next()
                if stop and (not more or bytes(cursor.key()) >= stop):
                    del values[bisect_left(_keys(transaction, first_key, len(values)), stop) :]
                    more = False
                if not values:
                    return
                chunk = Chunk(values, partial(_keys, transaction, first_key, len(values)))
                sizes = list(map(len, values))
                if _SUBDATABASE_BYTES in sizes:
                    self._refuse_subdatabases(transaction, chunk)
                yield chunk
                count = min(CHUNK_BYTES * len(sizes) // (sum(sizes) + 1) + 1, CHUNK_RECORDS)

    def _refuse_subdatabases(
        self, transaction: "lmdb.Transaction[memoryview]", chunk: Chunk
    ) -> None:
        # A sub-database shows as a record that starts with a zero, which no protobuf does.
        names = [
            f'"{printable(key)}"'
            for key, value in zip(chunk.keys(), chunk.values, strict=True)
            if len(value) == _SUBDATABASE_BYTES and not value[0] and _is_database(transaction, key)
        ]
        if names:
            raise UnknownFormatError(
                f"{self.name}: it holds named sub-databases ({', '.join(names)}), which Caffe "
                "does not use.\nCopy the one with the images into a database of its own."
            )

    @contextmanager
    def pages(self) -> Iterator[LmdbPages]:
        with reading(self.name), self.data_file.open("rb") as file:
            try:
                yield LmdbPages(file.fileno())
            except PageError as error:
                raise DamagedDatabaseError.of(self.name, error) from error

    @contextmanager
    def _transaction(self) -> Iterator["lmdb.Transaction[memoryview]"]:
        file = os.fsencode(self.data_file)
        try:
            # Without a lock nothing is written. The fingerprint catches a concurrent commit.
            with (
                lmdb.open(file, subdir=False, readonly=True, lock=False, max_dbs=1) as env,
                env.begin(buffers=True) as transaction,
            ):
                yield transaction
        except lmdb.Error as error:
            raise DamagedDatabaseError.of(self.name, error) from error


@dataclass(frozen=True)
class LmdbSnapshot:
    source: LmdbSource
    records: int

    def split(self, parts: int) -> list[KeyRange]:
        with self.source.pages() as pages:
            cuts = [key.hex() for key in pages.cut_keys(parts)]
        return [KeyRange(*pair) for pair in pairwise(["", *cuts, ""])]


def _keys(transaction: "lmdb.Transaction[memoryview]", first: bytes, count: int) -> list[bytes]:
    cursor = transaction.cursor()
    cursor.set_range(first)
    return list(map(bytes, islice(cursor.iternext(values=False), count)))


def _is_database(transaction: "lmdb.Transaction[memoryview]", key: bytes) -> bool:
    try:
        transaction.env.open_db(key, txn=transaction, create=False)
    except (lmdb.IncompatibleError, lmdb.NotFoundError):
        return False
    except lmdb.DbsFullError:
        pass  # the one slot is taken by a sub-database that we have already met
    return True
