"""The versions of files, and the errors of reading them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from imgmean.core.errors import UnreadableSourceError
from imgmean.storage.file_sets import FileSet
from imgmean.storage.roots import StrPath


def version_of(file: os.stat_result) -> tuple[int, int, int, int]:
    """Returns a file's version.

    It includes the change time, which moves even if a tool keeps the size and modification time.
    """
    return file.st_size, file.st_ino, file.st_mtime_ns, file.st_ctime_ns


def fingerprint_of(kind: str, files: Sequence[StrPath]) -> str:
    return FileSet(files).fingerprint(kind)


def is_among(real_path: Path, files: Sequence[StrPath]) -> bool:
    return FileSet(files).includes(real_path)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns the system's refusal to read a dataset's file into our error."""
    try:
        yield
    except OSError as error:
        raise UnreadableSourceError(
            f"{name}: cannot read {error.filename or 'it'}: {error.strerror}."
        ) from error
