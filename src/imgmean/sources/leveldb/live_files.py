"""The files that make up a LevelDB at this moment."""

import errno
import os
import re
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

from imgmean.core.errors import (
    DamagedDatabaseError,
    DatasetChangingError,
    UnknownFormatError,
    printable,
)
from imgmean.sources.leveldb.log_format import (
    BYTEWISE,
    FileFormatError,
    Table,
    last_sequence,
    read_manifest,
)
from imgmean.storage.files import reading
from imgmean.storage.roots import Roots

# A process that holds the database open replaces its files without changing its records.
TRIES_WHILE_FILES_MOVE = 20

T = TypeVar("T")


class LiveFile(NamedTuple):
    path: Path  # directly in the database's folder, and to be opened through the roots
    stat: os.stat_result


class LiveFiles(NamedTuple):
    manifest: LiveFile
    tables: dict[Table, LiveFile]
    logs: list[LiveFile]
    sequence: int

    @property
    def table_paths(self) -> dict[Table, Path]:
        return {table: file.path for table, file in self.tables.items()}

    @property
    def written_logs(self) -> list[LiveFile]:
        return [log for log in self.logs if log.stat.st_size]


def with_live_files(name: str, path: Path, roots: Roots, use: Callable[[LiveFiles], T]) -> T:
    """Calls `use` on the database's current files, and again if they are replaced meanwhile."""
    with reading(name):
        for _ in range(TRIES_WHILE_FILES_MOVE):
            listing = _listing(path, roots)
            try:
                return use(_live_files(name, path, roots, set(listing)))
            except FileNotFoundError as error:
                cause = f"{Path(error.filename).name} is missing"
            except FileFormatError as error:
                cause = str(error)
            time.sleep(0.05)
            if listing == _listing(path, roots):
                raise DamagedDatabaseError.of(name, cause)
    raise DatasetChangingError.of(name)


def parse(path: Path, roots: Roots, parser: Callable[[BinaryIO], T]) -> T:
    with roots.open(path) as file:
        try:
            return parser(file)
        except FileFormatError as error:
            raise FileFormatError(f"{path.name} {error}") from error


def _listing(path: Path, roots: Roots) -> dict[str, int]:
    """Returns each file's size. A log that is being written looks truncated, but it grows."""
    sizes = {}
    with roots.listing(path) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                sizes[entry.name] = entry.stat(follow_symlinks=False).st_size
    return sizes


def _live_files(name: str, path: Path, roots: Roots, listing: set[str]) -> LiveFiles:
    with roots.folder(path) as folder:

        def existing(*names: str) -> LiveFile:
            found = next((each for each in names if each in listing), names[0])
            status = os.lstat(f"{folder}/{found}")
            if stat.S_ISLNK(status.st_mode):
                with roots.open_raw(path / found) as file:
                    status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise FileNotFoundError(errno.ENOENT, "No such file", found)
            return LiveFile(path / found, status)

        current = parse(existing("CURRENT").path, roots, lambda file: file.read(64))
        if not re.fullmatch(rb"MANIFEST-\d+\n", current):
            raise FileFormatError("CURRENT does not name a MANIFEST")
        manifest_name = current.decode().strip()
        manifest = parse(existing(manifest_name).path, roots, read_manifest)
        if manifest.comparator != BYTEWISE:
            raise UnknownFormatError(
                f'{name}: its keys are sorted by "{printable(manifest.comparator)}", '
                "which only the program that wrote it can do."
            )
        first_log = manifest.log or 0
        numbers = {int(each[:-4]) for each in listing if re.fullmatch(r"[0-9]+\.log", each)}
        numbers = {number for number in numbers if number > first_log}
        # A MANIFEST that has lost its end still parses, but names no log, or one that is long
        # gone. A repair turns all logs into tables, and says so by naming log 0.
        if manifest.log != 0:
            numbers.add(first_log)
        logs = [existing(f"{number:06}.log") for number in sorted(numbers)]
        tables = {
            table: existing(f"{table.number:06}.ldb", f"{table.number:06}.sst")
            for table in manifest.tables.values()
        }
        for table, file in tables.items():
            if file.stat.st_size < table.size:
                raise FileFormatError(f"{file.path.name} is truncated")
        sequence = max(
            [manifest.sequence, *(parse(log.path, roots, last_sequence) for log in logs)]
        )
        # The MANIFEST's times are taken last, so that they cover every table that it listed.
        return LiveFiles(existing(manifest_name), tables, logs, sequence)
