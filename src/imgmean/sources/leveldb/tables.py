"""Reads a LevelDB's tables through views, keeping their files inside the roots."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from imgmean.core.errors import DamagedDatabaseError, ScratchError, printable
from imgmean.sources.leveldb.log_format import Table
from imgmean.sources.leveldb.view import LevelDbError, TableFiles, open_view, replay_logs
from imgmean.storage.files import reading
from imgmean.storage.roots import ANYWHERE, Roots, path_of

# A view may hold a descriptor for each of its tables, and a process often has only 1,024.
TABLES_A_VIEW = 200


@dataclass(frozen=True)
class TableReader:
    """Reads tables. Its methods raise FileNotFoundError if a compaction has removed a file."""

    name: str
    path: Path
    roots: Roots
    scratch: Path
    sequence: int

    def replay(self, tables: TableFiles, logs: Sequence[Path]) -> dict[Table, Path]:
        """Returns `tables`, plus new tables in the scratch folder that hold the logs' writes."""
        with self._held(logs) as held:
            new = replay_logs(Path(mkdtemp(dir=self.scratch)), tables, held, self.sequence)
        return {**tables, **new}

    def items(
        self,
        tables: TableFiles,
        start: bytes,
        stop: bytes,
        *,
        at_once: int | None = None,
        reverse: bool = False,
        **options: bool,
    ) -> Generator[Any]:
        """Yields the items of plyvel's iterator with these options, from one view after another."""
        slices = _slices(tables, start, stop, at_once or TABLES_A_VIEW)
        for low, high, some in reversed(list(slices)) if reverse else slices:
            with (
                self.view({table: tables[table] for table in some}, high) as view,
                view.iterator(
                    start=low, stop=high, reverse=reverse, fill_cache=False, **options
                ) as items,
            ):
                yield from items

    @contextmanager
    def view(self, tables: TableFiles, stop: bytes) -> Iterator[Any]:
        with (
            self._held(list(tables.values())) as held,
            open_view(
                self.scratch, dict(zip(tables, held, strict=True)), self.sequence, stop
            ) as db,
        ):
            yield db

    @contextmanager
    def _held(self, files: Sequence[Path]) -> Iterator[Sequence[Path]]:
        """Yields safe targets for a view's symlinks.

        LevelDB follows the links later, when a file may have been swapped.
        """
        with ExitStack() as stack:
            held = files
            if self.roots.is_restricted:
                held = [Path(path_of(self._open(file, stack))) for file in files]
            try:
                yield held
            except (LevelDbError, OSError) as error:
                stack.close()
                raise self._explain(error, files) from error

    def _open(self, file: Path, stack: ExitStack) -> int:
        # Tables that we made from the logs lie in the scratch folder, which is outside the roots.
        is_ours = file.parent != self.path and file.is_relative_to(self.scratch)
        try:
            return stack.enter_context(
                (ANYWHERE if is_ours else self.roots).open_raw(file)
            ).fileno()
        except FileNotFoundError:
            raise
        except OSError:
            with reading(self.name):
                raise

    def _explain(self, error: Exception, files: Sequence[Path]) -> Exception:
        """Tells why a view of `files` failed: they moved, are damaged, or scratch is full."""
        for file in files:
            with ExitStack() as stack:
                self._open(file, stack)  # raises if it is gone or unreadable
        cause = printable(error.args[0] if isinstance(error, LevelDbError) else str(error))
        if isinstance(error, OSError) or re.search("No space|quota|too large", cause):
            return ScratchError.of(cause, self.scratch)
        cause = re.sub(rf"{re.escape(str(self.scratch))}/\w+/", "", cause)
        return DamagedDatabaseError.of(self.name, cause)


def end_of(tables: Iterable[Table]) -> bytes:
    """Returns a key that sorts after every key in the tables."""
    return max((table.last_key for table in tables), default=b"") + b"\0"


def _slices(
    tables: Iterable[Table], start: bytes, stop: bytes, at_once: int
) -> Iterator[tuple[bytes, bytes, list[Table]]]:
    """Yields consecutive key ranges with their tables, at most `at_once` of them new in each."""
    ordered = sorted(tables, key=lambda table: table.first_key)
    some: list[Table] = []
    for index in range(0, len(ordered), at_once):
        some = [
            table for table in some + ordered[index : index + at_once] if table.last_key >= start
        ]
        following = ordered[index + at_once : index + at_once + 1]
        end = min([stop, *(table.first_key for table in following)])
        if start < end:
            yield start, end, some
            start = end
