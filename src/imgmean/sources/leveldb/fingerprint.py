"""A LevelDB's fingerprint, which changes after a write, a rebuild or a swap of its files.

A program that only reads also replaces files: it turns logs into tables, and compacts those. So the
fingerprint hashes the first and last records instead of the files. If the files were copied in, or
the logs are too large to parse, it uses the files' versions. The next program to open the database
ends both cases. That changes the fingerprint once; compactions never change it.
"""

import heapq
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from xxhash import xxh3_64, xxh3_64_hexdigest, xxh3_128_digest

from imgmean.core.errors import ScratchError
from imgmean.sources.leveldb.live_files import LiveFiles, parse
from imgmean.sources.leveldb.log_format import read_writes
from imgmean.sources.leveldb.tables import TableReader, end_of
from imgmean.storage.files import version_of
from imgmean.storage.roots import Roots
from imgmean.storage.scratch import scratch_folder

_SAMPLE_BYTES, _SAMPLE_RECORDS, _SAMPLE_TABLES = 512 << 10, 1024, 8  # at each end
# Parsing larger logs would slow down every computation.
_MAX_LOG_BYTES = 16 << 20

# The latest samples are cached, so that a poll of unchanged files reads no record.
_samples: dict[tuple[Path, str], str] = {}
_samples_lock, _SAMPLES_KEPT = threading.Lock(), 4096


def leveldb_fingerprint(name: str, path: Path, roots: Roots, live: LiveFiles) -> str:
    files = [live.manifest, *live.tables.values(), *live.written_logs]
    versions = [(file.path.name, version_of(file.stat)) for file in files]
    files_version = xxh3_64_hexdigest(ascii(versions).encode())
    contents = files_version
    if not _was_copied_in(live) and sum(log.stat.st_size for log in live.logs) <= _MAX_LOG_BYTES:
        with suppress(ScratchError):  # a job has a scratch folder of its own, and may lack TMPDIR
            contents = _samples.get((path, files_version)) or _sample(name, path, roots, live)
        with _samples_lock:
            _samples[path, files_version] = contents
            if len(_samples) > _SAMPLES_KEPT:
                del _samples[next(iter(_samples))]
    # Only a write moves the sequence number, and only a rebuild makes a new LOCK.
    with roots.folder(path) as folder:
        try:
            marker = os.lstat(folder / "LOCK")
        except FileNotFoundError:  # a copy that nobody has opened yet
            marker = os.lstat(folder / "CURRENT")
    return "-".join(map(str, ("leveldb", live.sequence, *version_of(marker), contents)))


def _was_copied_in(live: LiveFiles) -> bool:
    """Whether another program than LevelDB has touched the files since it last wrote the MANIFEST.

    LevelDB finishes a table before it lists it, and never renames these files or sets their times.
    """
    listed_at = live.manifest.stat.st_mtime_ns
    return any(table.stat.st_ctime_ns > listed_at for table in live.tables.values()) or any(
        file.stat.st_ctime_ns != file.stat.st_mtime_ns
        for file in (live.manifest, *live.written_logs)
    )


def _sample(name: str, path: Path, roots: Roots, live: LiveFiles) -> str:
    """Returns a hash of the first and last records, whichever files hold them."""
    writes: dict[bytes, bytes | None] = {}
    for log in live.written_logs:
        writes |= parse(log.path, roots, read_writes)
    digest, tables = xxh3_64(), live.table_paths
    with scratch_folder() as scratch:
        reader = TableReader(name, path, roots, scratch, live.sequence)
        read = partial(reader.items, tables, b"", end_of(tables))
        for reverse in (False, True):
            logged = sorted(writes.items(), reverse=reverse)
            stored = read(at_once=_SAMPLE_TABLES, reverse=reverse, verify_checksums=True)
            with closing(stored):
                # Of equal keys, the merge gives the log's value first, and that is the newer one.
                merged = heapq.merge(logged, stored, key=itemgetter(0), reverse=reverse)
                newest = (next(same) for _, same in groupby(merged, itemgetter(0)))
                digest.update(b"".join(map(xxh3_128_digest, _first_few(newest))))
    return digest.hexdigest()


def _first_few(items: Iterable[tuple[bytes, bytes | None]]) -> Iterator[bytes]:
    size = count = 0
    for key, value in items:
        if value is not None:
            yield from (key, value)
            size, count = size + len(value), count + 1
            if size >= _SAMPLE_BYTES or count == _SAMPLE_RECORDS:
                return
