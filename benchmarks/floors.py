"""The least that any program must do with a dataset, on all cores: read it, or decode it."""

import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import lmdb
import loky
import numpy as np
import simplejpeg

from benchmarks.datasets import Dataset
from imgmean.engine.processes import READER_ENVIRONMENT, reuse_freed_memory
from imgmean.records.layouts.messages_pb2 import Datum
from imgmean.sources.leveldb.view import plyvel


def floor_seconds(dataset: Dataset, path: Path) -> float:
    """The slowest core's time for its equal share. It leaves out starting the processes."""
    cores, records = loky.cpu_count(), int(path.name.rpartition("-")[2])
    share = -(-records // cores)
    pool = loky.get_reusable_executor(cores, timeout=600, env=READER_ENVIRONMENT)
    read = _read_lmdb if dataset.backend == "lmdb" else _read_leveldb
    first_keys = _first_keys(dataset, records, share)
    start_at = time.time() + 0.5  # together, so they compete for memory as reader processes do
    shares = [pool.submit(read, path, key, share, start_at) for key in first_keys]
    return max(share.result() for share in shares)


@cache
def _first_keys(dataset: Dataset, records: int, share: int) -> list[bytes]:
    return sorted(map(dataset.key, range(records)))[::share]


def _timed(start_at: float, work: Callable[[], object]) -> float:
    reuse_freed_memory()
    time.sleep(max(0, start_at - time.time()))
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _read_lmdb(path: Path, first_key: bytes, count: int, start_at: float) -> float:
    def read() -> None:
        with (
            lmdb.open(str(path), readonly=True, lock=False) as database,
            database.begin() as records,
        ):
            cursor = records.cursor()
            cursor.set_range(first_key)
            values = islice(cursor.iternext(keys=False), count)
            deque(map(_decode, values) if Datum.FromString(cursor.value()).encoded else values, 0)

    return _timed(start_at, read)


def _decode(value: bytes) -> np.ndarray:
    data = Datum.FromString(value).data
    if simplejpeg.is_jpeg(data):
        return simplejpeg.decode_jpeg(data, "BGR")
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)


def _read_leveldb(path: Path, first_key: bytes, count: int, start_at: float) -> float:
    # Only one process can open a LevelDB, so each gets a copy, with the tables linked.
    with TemporaryDirectory(dir=path.parent) as copy:
        for file in path.iterdir():
            if file.suffix == ".ldb":
                os.link(file, Path(copy, file.name))
            else:
                Path(copy, file.name).write_bytes(file.read_bytes())
        with closing(plyvel.DB(copy)) as database:
            items = database.iterator(start=first_key, verify_checksums=True, fill_cache=False)
            return _timed(start_at, lambda: deque(islice(items, count), 0))
