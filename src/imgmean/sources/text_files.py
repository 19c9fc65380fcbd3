"""Text files that name other files, and where those are looked for."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import TextIOWrapper
from pathlib import Path

from imgmean.core.errors import ForbiddenPathError, UndeclaredError, UnknownFormatError, printable
from imgmean.core.options import Options
from imgmean.storage.files import reading
from imgmean.storage.roots import Roots

MAX_LIST_BYTES = 2 << 30
_PATHS_TRIED = 20
_COMMENT = re.compile(r"#(\s.*|[^.]*)")  # "#1.jpg" is a file's name, not a comment


def read_text(name: str, path: Path, roots: Roots, limit: int = MAX_LIST_BYTES) -> str:
    """Reads a text file. Bytes that are not UTF-8 are preserved, as they are in file names."""
    with reading(name):
        if path.exists() and not path.is_file():
            raise UnknownFormatError(f"{name}: this should be a text file, but is not a file.")
        with TextIOWrapper(roots.open(path), "utf-8-sig", "surrogateescape") as file:
            if (size := os.fstat(file.fileno()).st_size) > limit:
                raise UnknownFormatError(
                    f"{name}: its {size:,} bytes are over the limit of {limit:,}."
                )
            return file.read()


def lines_of(text: str) -> list[str]:
    """Returns the stripped lines, without blank lines and comments."""
    lines = map(str.strip, text.split("\n"))
    return [line for line in lines if line and not _COMMENT.fullmatch(line)]


def as_path(written: str) -> str:
    """Normalises a listed path, which Windows or a spreadsheet may have written."""
    path = written.strip('"').replace("\\", "/")
    # The path must have the bytes that the list has, even where the locale is not UTF-8.
    return path if path.isascii() else os.fsdecode(path.encode(errors="surrogateescape"))


def as_text(path: str) -> str:
    """Returns a name from the file system as a UTF-8 text file would hold it."""
    return os.fsencode(path).decode(errors="surrogateescape")


@dataclass(frozen=True)
class Lookup:
    """Finds the paths in a text file: each is joined to `prefix`, then to one of the `bases`."""

    roots: Roots
    bases: tuple[Path, ...]
    prefix: str = ""
    trusts_first: bool = False  # whether Caffe's own rule names the first base

    @classmethod
    def near(cls, file: Path, roots: Roots) -> "Lookup":
        """Searches the working directory, as Caffe does, and then the folders above `file`."""
        return cls(roots, (roots.base.absolute(), *file.parents))

    @classmethod
    def for_list(cls, file: Path, roots: Roots, options: Options) -> "Lookup":
        if not (prefix := options.root_folder):
            return cls.near(file, roots)
        if roots.resolve(prefix).is_dir():
            prefix = f"{prefix.rstrip('/')}/"
        return cls(roots, (roots.base.absolute(),), prefix)

    def base_for(self, paths: Sequence[str]) -> Path:
        """Returns the first base under which any of the first few paths exists."""
        sample = [self.prefix + path for path in paths[:_PATHS_TRIED]]
        return next((base for base in self.bases if self._has_any(base, sample)), self.bases[0])

    def require_one_base(self, name: str, paths: Sequence[str]) -> None:
        """Asks for `root_folder` if another base fits the paths as well, and has other files."""
        base = self.base_for(paths)
        if self.trusts_first and base == self.bases[0]:
            return
        some = paths[:: len(paths) // _PATHS_TRIED + 1]
        sample = [path for path in some if not (self.prefix + path).startswith("/")]
        found = [self._identity(self.join(base, path)) for path in sample]
        for other in dict.fromkeys(self.bases[self.bases.index(base) + 1 :]):
            theirs: list[tuple[int, int] | None] = []
            while len(theirs) < len(sample) and theirs.count(None) <= found.count(None):
                theirs.append(self._identity(self.join(other, sample[len(theirs)])))
            differing = (
                path
                for path, one, its in zip(sample, found, theirs, strict=False)
                if its and its != one
            )
            if theirs.count(None) <= found.count(None) and (path := next(differing, None)):
                first, second = (
                    printable(os.path.join(each, self.prefix)) for each in (base, other)
                )
                raise UndeclaredError(
                    f"{name}: its paths, such as {printable(path)}, fit two folders that hold "
                    f'different files.\nPass `root_folder="{first}"` or `root_folder="{second}"`.'
                )

    def _identity(self, file: str) -> tuple[int, int] | None:
        """Returns a value that is equal for all paths to one file, or None if there is no file."""
        with suppress(ForbiddenPathError, OSError, ValueError):
            status = self.roots.status(file)
            return status.st_dev, status.st_ino
        return None

    def join(self, base: Path | str, path: str) -> str:
        path = self.prefix + path
        return path if path.startswith("/") else f"{base}/{path}"

    def find(self, path: str) -> Path | None:
        file = self.join(self.base_for([path]), path)
        return self.roots.resolve(file) if self._has_any(Path(), [file]) else None

    def _has_any(self, base: Path, paths: Iterable[str]) -> bool:
        return any(self._identity(os.path.join(base, path)) for path in paths)
