"""The folders in which files may be read and written.

Whoever can write inside a root can swap a folder for a link at any moment, so a name that has been
checked proves nothing a moment later. Files are therefore opened here, and the kernel is asked
where the open file really is.
"""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from io import BufferedReader, FileIO
from pathlib import Path

from imgmean.core.errors import ForbiddenPathError

StrPath = str | os.PathLike[str]

_DESCRIPTORS = "/proc/self/fd" if sys.platform == "linux" else "/dev/fd"
# An O_PATH descriptor only points at a file. Opening it reads nothing, and wakes no device or pipe.
_POINTER = getattr(os, "O_PATH", os.O_RDONLY | os.O_NONBLOCK)


def path_of(descriptor: int) -> str:
    """Returns a path for an open file or folder, for a library that takes only names."""
    return f"{_DESCRIPTORS}/{descriptor}"


@dataclass(frozen=True)
class Roots:
    """The allowed folders, as real paths. If `allowed` is empty, every folder is allowed."""

    allowed: tuple[Path, ...] = ()
    private: Path | None = None
    base: Path = Path()  # where relative paths start

    def starting_at(self, base: bytes) -> "Roots":
        return replace(self, base=Path(os.fsdecode(base)))

    def resolve(self, path: StrPath) -> Path:
        """Returns the real path if it is allowed now. A refusal does not tell whether it exists.

        Never open the result by its name: use `open`, `folder` or `listing`.
        """
        try:
            # Each call of realpath may fail, if a link is swapped while the call follows it.
            real = os.path.realpath(name := str(self.base / path))
            # At a loop, realpath gives up and leaves the links that follow unresolved.
            has_loop = real != name and os.path.realpath(real) != real
            makes_detour = bool(self.allowed) and self._makes_detour(path)
        except (ValueError, OSError) as error:
            raise ForbiddenPathError(
                f"{os.fspath(path)!r} is not a valid path: {error}."
            ) from error
        if has_loop:
            raise ForbiddenPathError(f"{path}: this leads through a loop of symlinks.")
        self._check(path, real)
        if makes_detour:
            raise self._outside(path)
        return Path(real)

    def open(self, path: StrPath) -> BufferedReader:
        """Opens a regular file for reading. Raises OSError or ForbiddenPathError."""
        return BufferedReader(self.open_raw(path))

    def open_raw(self, path: StrPath) -> FileIO:
        """Opens a regular file as `open` does, but without a buffer."""
        pointer = self._point_at(path)
        try:
            if not stat.S_ISREG(os.fstat(pointer).st_mode):
                raise OSError(errno.EINVAL, "Not a regular file")
            return FileIO(path_of(pointer) if self.is_restricted else self._in_full(path))
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        finally:
            os.close(pointer)

    @contextmanager
    def folder(self, path: StrPath) -> Iterator[Path]:
        """Yields a path that means this very folder until the block ends, despite any renaming.

        It is valid in this process only. A name inside the folder may still be a link.
        """
        pointer = self._point_at(path, os.O_DIRECTORY)
        try:
            yield Path(path_of(pointer)) if self.is_restricted else self.base / path
        finally:
            os.close(pointer)

    @contextmanager
    def listing(self, path: StrPath) -> Iterator[Iterator[os.DirEntry[str]]]:
        """Yields a folder's entries. Their methods and `path` are valid until the block ends."""
        with self.folder(path) as folder:
            try:
                entries = os.scandir(folder)
            except OSError as error:
                raise OSError(error.errno, error.strerror, os.fspath(path)) from None
            with entries:
                yield entries

    def is_file(self, path: StrPath) -> bool:
        """Whether a regular file is there. Raises ForbiddenPathError outside the roots."""
        if not self.is_restricted:
            return os.path.isfile(self._in_full(path))
        try:
            return stat.S_ISREG(self.status(path).st_mode)
        except (OSError, ValueError):
            return False

    def status(self, path: StrPath) -> os.stat_result:
        """Returns what `os.stat` would. Raises ForbiddenPathError outside the roots."""
        pointer = self._point_at(path)
        try:
            return os.fstat(pointer)
        finally:
            os.close(pointer)

    @property
    def is_restricted(self) -> bool:
        return bool(self.allowed or self.private)

    def _in_full(self, path: StrPath) -> str:
        name = os.fspath(path)
        return name if name.startswith("/") else os.path.join(self.base, name)

    def _point_at(self, path: StrPath, flags: int = 0) -> int:
        name = self._in_full(path)
        if not self.is_restricted:
            return os.open(name, _POINTER | flags)
        if "/.." in name:
            self.resolve(path)  # refuses a detour
        try:
            pointer = os.open(name, _POINTER | flags)
        except OSError:
            self.resolve(path)  # outside the roots, a missing file is refused like any other
            raise
        try:
            self._check(path, os.readlink(path_of(pointer)))
        except BaseException:
            os.close(pointer)
            raise
        return pointer

    def _check(self, path: StrPath, real: str) -> None:
        """Refuses a path that is off limits.

        This runs for every file of a dataset, so it compares strings, not Paths.
        """
        if self.private and f"{real}/".startswith(f"{self.private}/"):
            raise ForbiddenPathError(f"{path}: the service's own state is off limits.")
        if self.allowed and not f"{real}/".startswith(self._prefixes):
            raise self._outside(path)

    @cached_property
    def _prefixes(self) -> tuple[str, ...]:
        return tuple(os.path.join(root, "") for root in self.allowed)

    def _outside(self, path: StrPath) -> ForbiddenPathError:
        return ForbiddenPathError(
            f"{path}: this leads outside the service's folders "
            f"({', '.join(map(str, self.allowed))}).\nStart it with --root to add one."
        )

    def _allows(self, real: Path) -> bool:
        return any(map(real.is_relative_to, self.allowed))

    def _makes_detour(self, path: StrPath) -> bool:
        """Whether the path passes through a folder outside the roots and returns by "..".

        Where it returned to would reveal whether that folder is a link.
        """
        parts, here = (self.base / path).parts, Path()
        for part in parts if ".." in parts else ():
            is_above = any(root.is_relative_to(here) for root in self.allowed)
            if part == ".." and not (is_above or self._allows(here)):
                return True
            here = Path(os.path.realpath(here / part))
        return False


ANYWHERE = Roots()
