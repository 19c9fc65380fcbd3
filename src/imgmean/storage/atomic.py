"""Writes a file so that it appears whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from imgmean.storage.roots import ANYWHERE, Roots


@contextmanager
def replacing(path: Path, data: bytes, writer: str = "", roots: Roots = ANYWHERE) -> Iterator[None]:
    """Puts `data` on the disk now, and under `path` when the block ends without an error.

    `path` is a real path. No step follows a link that takes the place of the file or its folder.
    """
    with roots.folder(path.parent) as folder:
        path, temporary = folder / path.name, folder / f".imgmean-{writer}{os.urandom(8).hex()}.tmp"
        try:
            with temporary.open("xb") as file:
                with suppress(FileNotFoundError, PermissionError):  # some mounts have no modes
                    if stat.S_ISREG(mode := path.lstat().st_mode):
                        os.fchmod(file.fileno(), stat.S_IMODE(mode))
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            yield
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
        with suppress(OSError):  # not every file system can sync a folder
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def discard_staged(folder: Path, writer: str, roots: Roots = ANYWHERE) -> None:
    """Removes the files that `writer` has staged in the folder.

    A writer that is only frozen then cannot put them in place when it resumes.
    """
    with suppress(OSError), roots.folder(folder) as held:
        for file in held.glob(f".imgmean-{writer}*.tmp"):
            file.unlink(missing_ok=True)


def holds(path: Path, data: bytes, roots: Roots = ANYWHERE) -> bool:
    with suppress(OSError), roots.open(path) as file:
        return file.read(len(data) + 1) == data
    return False
