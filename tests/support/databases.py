"""Databases to test on, written by the lmdb and LevelDB libraries themselves."""

import hashlib
from contextlib import closing
from pathlib import Path

import lmdb

from imgmean.sources.leveldb.view import plyvel


def keyed(values):
    """Keys 00000000, 00000001 and so on, unless they have their own."""
    if isinstance(values, dict):
        return values.items()
    return ((b"%08d" % index, value) for index, value in enumerate(values))


def write_lmdb(path, values, **settings):
    with (
        lmdb.open(str(path), map_size=1 << 34, sync=False, **settings) as database,
        database.begin(write=True) as transaction,
    ):
        transaction.cursor().putmulti(keyed(values))
    return path


def open_leveldb(path, **settings):
    return closing(plyvel.DB(str(path), create_if_missing=True, **settings))


def write_leveldb(path, values, compact=False, **settings):
    """With a small write buffer, so that the records end up in several tables and a log."""
    with open_leveldb(path, **{"write_buffer_size": 65536, **settings}) as database:
        for key, value in keyed(values):
            database.put(key, value)
        if compact:
            database.compact_range(start=b"\0", stop=b"\xff" * 99)
    return path


WRITERS = {
    "lmdb": write_lmdb,
    "lmdb-1.0": lambda path, values: write_lmdb(path, values, lib_version=1),
    "lmdb-0.9-file": lambda path, values: write_lmdb(path, values, subdir=False, lib_version=0),
    "leveldb": write_leveldb,
    "leveldb-compacted": lambda path, values: write_leveldb(path, values, compact=True),
}


def state_of(path):
    """All that a write to a file, or to anything in a folder, would change."""

    def state(file):
        stat = file.stat()
        content = hashlib.sha256(file.read_bytes()).digest() if file.is_file() else None
        return stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino, content

    return {file: state(file) for file in (path, *Path(path).glob("**/*"))}


def overwrite(file, offset, data):
    with open(file, "r+b") as opened:
        opened.seek(offset)
        opened.write(data)
