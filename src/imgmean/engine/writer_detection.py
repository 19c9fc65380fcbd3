"""Detects that a dataset is still being written, since a half-written one often looks valid.

Many programs open a dataset for writing only to read it. So a process counts as a writer only if it
has a file open for writing and the dataset was written recently.
"""

import heapq
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from imgmean.core.errors import ImgmeanError
from imgmean.records.formats.table import IMAGE_ENDINGS
from imgmean.sources.base import Source
from imgmean.storage import open_files
from imgmean.storage.file_sets import FileSet, status_of
from imgmean.storage.overlap import overlapped
from imgmean.storage.roots import ANYWHERE, Roots, StrPath

RECENT_SECONDS = 60

_MAX_LEASES = 32
# A source whose fingerprint takes longer than this has too many files to list again cheaply.
_MANY_FILES_SECONDS = 0.01
_DATA_ENDINGS = (*IMAGE_ENDINGS, ".h5", ".hdf5", ".hdf", ".npy", ".npz", ".txt", ".lst", ".csv")
_LEVELDB_LOG = re.compile(r"[0-9]{6,}\.log")
_DATABASE_FILE = re.compile(rf"data\.mdb|MANIFEST-[0-9]+|{_LEVELDB_LOG.pattern}")

_Files = dict[str, os.stat_result]


class WaitReason(NamedTuple):
    text: str  # a whole sentence
    seconds: float | None = None  # the shortest useful wait, if known


@dataclass(frozen=True)
class WriterDetector:
    """Detects a dataset's writers. Files that the process `caller` has open do not count."""

    caller: int
    roots: Roots = ANYWHERE
    settle_seconds: float = 0  # a write this recent is a reason to wait, even with no file open

    def check(self, source: Source[Any]) -> tuple[str, WaitReason | None]:
        """Returns the source's fingerprint, and any reason to wait.

        It opens the dataset, so it must run in a reader process.
        """
        started = time.thread_time()
        fingerprint = source.fingerprint()
        is_slow = time.thread_time() - started > _MANY_FILES_SECONDS
        has_many_files = is_slow and source.size_hint() is None
        if has_many_files and not (self.settle_seconds or self._may_have_writer(source.path)):
            return fingerprint, None
        paths = _telling_files(source.file_sets())
        files = _statuses(paths)
        # LevelDB opens a new, empty log for writing even for a program that only reads.
        written = {path: each for path, each in files.items() if not _is_empty_log(path, each)}
        wait_reason = self._writer_of(written)
        if self.settle_seconds and not wait_reason:
            written |= _statuses(_tables_beside(files.keys() - written))
            is_one_piece = _is_one_piece(source, paths)
            wait_reason = self._unsettled((_last_write if is_one_piece else _last_change)(written))
        return fingerprint, wait_reason

    def check_after_error(self, source: Source[Any], error: str) -> WaitReason | None:
        """Returns a reason to wait if a writer may explain an empty or unreadable source."""
        try:
            return self.check_paths([*source.files(), source.path])
        except (ImgmeanError, OSError):
            return self.check_paths([source.path], error)

    def check_paths(self, paths: Iterable[StrPath], error: str = "") -> WaitReason | None:
        """Returns any reason to wait for paths that may not yet be recognisable as a dataset."""
        if error:
            # The error names the unreadable file, which may be a list's entry or a pattern's match.
            named = (each.path for each in self._being_written() if _is_named(each.path, error))
            paths = [*paths, *named]
        files = _statuses(file for path in paths for file in _data_files(self.roots.base / path))
        return self._writer_of(files) or self._unsettled(_last_write(files))

    def _unsettled(self, since: float) -> WaitReason | None:
        left = since + self.settle_seconds - time.time()
        if not self.settle_seconds or left <= 0:
            return None
        reason = (
            f"The dataset has just been written, and must hold still for {self.settle_seconds:g} s."
        )
        return WaitReason(reason, min(left, self.settle_seconds))

    def _writer_of(self, files: _Files) -> WaitReason | None:
        last_write = _last_write(files)
        if time.time() - last_write >= RECENT_SECONDS:
            return None
        newest = heapq.nlargest(_MAX_LEASES, files, key=lambda path: files[path].st_mtime)
        leases = {path: open_files.has_any_writer(path, self.roots) for path in newest}
        if len(leases) == len(files) and all(answer is False for answer in leases.values()):
            return None
        paths = {_identity(status): path for path, status in files.items()}
        held_by_caller = set()
        for each in open_files.open_for_writing():
            if (path := paths.get(_identity(each.status))) and self._is_allowed(path):
                if not self._is_caller(each.pid):
                    return _held_by(f"Process {each.pid}")
                held_by_caller.add(_identity(each.status))
        for path, is_held in leases.items():
            is_unexplained = is_held and _identity(files[path]) not in held_by_caller
            # The lease is asked for again, since its writer may have finished meanwhile.
            if is_unexplained and open_files.has_any_writer(path, self.roots):
                return _held_by("Another process")
        unknown = {path: files[path] for path in leases if leases[path] is not False}
        return self._locker_of(unknown, last_write)

    def _locker_of(self, files: _Files, last_write: float) -> WaitReason | None:
        """Finds a writer by its locks.

        Lock files are never opened, since closing one would drop this process's own locks on it.
        """
        files = {path: status for path, status in files.items() if self._is_allowed(path)}
        lock_files = {each.st_ino for each in _statuses(map(_lock_file_of, files)).values()}
        for lock in open_files.hidden_locks(lock_files | {each.st_ino for each in files.values()}):
            # LMDB's readers take the same lock as its writers. But a process that started after the
            # last write cannot have made that write.
            may_write = lock.is_exclusive or (
                lock.inode in lock_files and open_files.started_at(lock.pid) <= last_write
            )
            if may_write and not self._is_caller(lock.pid):
                return _held_by(f"Process {lock.pid}")
        return None

    def _may_have_writer(self, dataset: Path) -> bool:
        """Whether any file that is being written looks like data.

        This is quicker than listing a large dataset, since few files are being written.
        """
        return any(
            each.path.lower().endswith(_DATA_ENDINGS)
            or each.path == str(dataset)
            # Among several sources, a database may come with the large folder.
            or _DATABASE_FILE.fullmatch(os.path.basename(each.path))
            for each in self._being_written()
        )

    def _being_written(self) -> Iterator[open_files.OpenFile]:
        for each in open_files.open_for_writing():
            is_recent = time.time() - _written_at(each.status) < RECENT_SECONDS
            if is_recent and not self._is_caller(each.pid):
                yield each

    def _is_caller(self, pid: int) -> bool:
        return pid in (self.caller, os.getpid())

    def _is_allowed(self, path: str) -> bool:
        with suppress(ImgmeanError):
            return bool(self.roots.resolve(path))
        return False


def _held_by(process: str) -> WaitReason:
    return WaitReason(
        f"{process} has the dataset open for writing, and it changed in the last minute."
    )


def _telling_files(sets: Sequence[FileSet]) -> list[StrPath]:
    """Returns the files that could tell of a writer: the newest, and those open for writing."""
    paths = [path for files in sets for path in files.paths]
    if len(paths) <= _MAX_LEASES:
        return paths
    stamps = [files.stamps() for files in sets]
    modified = np.concatenate([each.modified for each in stamps])
    changed = np.concatenate([each.changed for each in stamps])
    written, is_telling = np.minimum(modified, changed), np.zeros(len(paths), bool)
    # One more than can be leased shows that the leases do not cover the whole dataset.
    count = _MAX_LEASES + 1
    for times in (modified, changed, written):
        is_telling[np.argpartition(times, -count)[-count:]] = True
    if time.time() - written.max() < RECENT_SECONDS:
        held = np.array([each.status.st_ino for each in open_files.open_for_writing()], np.uint64)
        is_telling |= np.isin(np.concatenate([each.inodes for each in stamps]), held)
    return [paths[index] for index in np.flatnonzero(is_telling)]


def _statuses(paths: Iterable[StrPath]) -> _Files:
    """Returns the status of each path that is a regular file."""
    found = overlapped(lambda path: (os.fspath(path), status_of(path)), paths)
    return {path: status for path, status in found if status and stat.S_ISREG(status.st_mode)}


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _written_at(status: os.stat_result) -> float:
    """Returns the time of a file's last write.

    A copy may keep a modification time that lies in the future, but its change time cannot.
    """
    return min(status.st_mtime, status.st_ctime)


def _last_write(files: _Files) -> float:
    return max(map(_written_at, files.values()), default=0)


def _last_change(files: _Files) -> float:
    """Returns when a file last changed or arrived, even by a copy that kept its times."""
    return max((status.st_ctime for status in files.values()), default=0)


def _is_one_piece(source: Source[Any], files: Iterable[StrPath]) -> bool:
    """Whether the source is a single database or array file.

    A partial copy of those is detected as damage, so their modification time can be trusted. A
    partial copy of a folder, a list or a pattern looks like a smaller dataset.
    """
    dataset: Path = getattr(source, "dataset", source).path  # a net only names its dataset
    return all(
        dataset in (file, file.parent) and not file.name.lower().endswith(IMAGE_ENDINGS)
        for file in map(Path, files)
    )


def _is_empty_log(path: str, status: os.stat_result) -> bool:
    return not status.st_size and bool(_LEVELDB_LOG.fullmatch(os.path.basename(path)))


def _tables_beside(logs: Iterable[str]) -> Iterator[Path]:
    """Yields the tables beside these logs.

    Opening a LevelDB moves the last writes from its log into a new table.
    """
    for folder in {Path(log).parent for log in logs}:
        yield from (*folder.glob("*.ldb"), *folder.glob("*.sst"))


def _lock_file_of(path: str) -> str:
    folder, name = os.path.split(path)
    if name == "data.mdb":
        return f"{folder}/lock.mdb"
    return f"{folder}/LOCK" if _DATABASE_FILE.fullmatch(name) else f"{path}-lock"


def _data_files(path: Path) -> list[Path]:
    """Returns the database and image files in a folder, or else the path itself."""
    try:
        names = os.listdir(path)
    except (OSError, ValueError):
        return [] if path.name in ("LOCK", "lock.mdb") else [path]
    return [
        path / name
        for name in names
        if _DATABASE_FILE.fullmatch(name) or name.lower().endswith(IMAGE_ENDINGS)
    ]


def _is_named(path: str, error: str) -> bool:
    name = os.path.basename(path)
    is_data = name.lower().endswith(_DATA_ENDINGS)
    # A file of the same name in another folder does not count, if the error gives a folder.
    spellings = re.findall(rf"[^\s\"'(]*{re.escape(name)}", error) if is_data else []
    return any(path.endswith(os.path.join("/", os.path.normpath(each))) for each in spellings)
