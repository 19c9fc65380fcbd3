"""The versions of files, and the errors of reading them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from xxhash import xxh3_128

from imgmean.core.errors import UnreadableSourceError
from imgmean.storage.roots import StrPath

# This number rises when unchanged files come to give another result, so that schedules run again.
_READING_RULES = 2


def version_of(file: os.stat_result) -> tuple[int, int, int, int]:
    """Returns a file's version.

    It includes the change time, which moves even if a tool keeps the size and modification time.
    """
    return file.st_size, file.st_ino, file.st_mtime_ns, file.st_ctime_ns


def fingerprint_of(kind: str, files: Iterable[StrPath]) -> str:
    digest = xxh3_128()
    for file in files:
        digest.update(os.fsencode(file))
        try:
            digest.update(b"\0%d %d %d %d\0" % version_of(os.stat(file)))
        except (OSError, ValueError):  # reading the file will report the error
            continue
    return f"{kind}-{_READING_RULES}-{digest.hexdigest()}"


def is_among(real_path: Path, files: Iterable[str]) -> bool:
    """Whether `real_path` is one of the files, or where one that is missing would be."""
    follows_links = may_be_linked(real_path)
    return any(
        os.path.realpath(file) == str(real_path)
        for file in files
        if file.endswith(real_path.name) or (follows_links and os.path.islink(file))
    )


def may_be_linked(real_path: Path) -> bool:
    """Whether a link under another name could lead to this file and expose it to overwriting.

    Only an existing file can be lost that way.
    """
    return real_path.exists() and real_path.suffix != ".binaryproto"


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns the system's refusal to read a dataset's file into our error."""
    try:
        yield
    except OSError as error:
        raise UnreadableSourceError(
            f"{name}: cannot read {error.filename or 'it'}: {error.strerror}."
        ) from error
