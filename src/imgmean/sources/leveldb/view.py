"""Private views of a LevelDB.

LevelDB cannot open a folder without locking and rewriting it. So it only ever opens a view: a
scratch folder with a MANIFEST that we wrote and links to just the files that are to be read.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from imgmean.sources.leveldb.log_format import (
    Table,
    log_of_one_key,
    manifest_bytes,
    read_manifest,
)

if sys.version_info >= (3, 13):
    import plyvel_next as plyvel
else:
    import plyvel

LevelDbError: type[Exception] = plyvel.Error
TableFiles = Mapping[Table, Path]

_LAST_LEVEL = 6


def replay_logs(
    folder: Path, tables: TableFiles, logs: Sequence[Path], sequence: int
) -> dict[Table, Path]:
    """Turns the logs into tables in `folder`, once for all readers. It reads none of `tables`."""
    first_log = max((table.number for table in tables), default=0) + 2
    # A compaction before the close would drop the logs' deletions if it knew of no older table
    # with their keys. One empty file at the last level claims the keys of all the old tables.
    stand_in = {}
    if tables:
        smallest = min(tables, key=lambda table: table.first_key).smallest
        largest = max(tables, key=lambda table: table.last_key).largest
        stand_in[Table(_LAST_LEVEL, first_log - 1, 0, smallest, largest)] = folder / "empty"
        (folder / "empty").touch()
    _write_view(folder, stand_in, sequence, first_log + len(logs))
    for number, log in enumerate(logs, first_log):
        (folder / f"{number:06}.log").symlink_to(log)
    _open(folder, write_buffer_size=64 << 20).close()
    with (folder / (folder / "CURRENT").read_text().strip()).open("rb") as file:
        live = read_manifest(file).tables.values()
    # The new tables overlap the old ones, which only level 0 allows.
    return {
        table._replace(level=0): folder / f"{table.number:06}.ldb"
        for table in live
        if table not in stand_in
    }


@contextmanager
def open_view(scratch: Path, tables: TableFiles, sequence: int, stop: bytes) -> Iterator[Any]:
    """Yields a plyvel database of `tables`, in which keys below `stop` may be read."""
    with TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        log = max((table.number for table in tables), default=0) + 1
        _write_view(folder, tables, sequence, log + 1)
        # plyvel looks for an error only when it lands on a key, so damage in the last block
        # would pass for the end of the data. This gives it a key to land on.
        (folder / f"{log:06}.log").write_bytes(log_of_one_key(stop, sequence + 1))
        # Opening takes three numbers: a MANIFEST, a table for that log, and a new log. A folder
        # under the next one makes a compaction fail at once, and LevelDB never tries another.
        (folder / f"{log + 4:06}.ldb").mkdir()
        with closing(_open(folder)) as database:
            yield database


def _write_view(folder: Path, tables: TableFiles, sequence: int, next_file: int) -> None:
    for table, file in tables.items():
        (folder / f"{table.number:06}.ldb").symlink_to(file)
    (folder / "MANIFEST-000000").write_bytes(manifest_bytes(tables, sequence, next_file))
    (folder / "CURRENT").write_text("MANIFEST-000000\n")


def _open(folder: Path, **options: int) -> Any:
    return plyvel.DB(
        str(folder), paranoid_checks=True, compression=None, max_open_files=100, **options
    )
