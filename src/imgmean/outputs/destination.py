"""Where a result is written: whole or not at all, and never over a file that matters."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imgmean.errors import OutputError
from imgmean.outputs.formats import About, encode, ending_of, is_report
from imgmean.outputs.mean_files import Mean
from imgmean.outputs.replaceable import is_replaceable
from imgmean.roots import ANYWHERE, Roots, StrPath
from imgmean.sources.base import Source


@dataclass(frozen=True)
class Destination:
    name: StrPath
    overwrite: bool = False
    roots: Roots = ANYWHERE
    is_binaryproto: bool = False  # whatever its name
    unless_same: bool = False  # a file that has these bytes is left alone

    @property
    def ending(self) -> str:
        return "" if self.is_binaryproto else ending_of(self.name)

    @property
    def needs_mean_image(self) -> bool:
        return not is_report(self.ending)

    def check(
        self,
        source: Source[Any] | None,
        channels: int | None = None,
        size: tuple[int, ...] | None = None,
    ) -> Path:
        """The real path, if a mean of this shape, as far as that is known, may be written to it."""
        path = self.roots.resolve(self.name)
        with _writing(self.name):
            if source and source.owns(path):
                problem = f"it would be part of the dataset {source.name}.\nName a file outside it"
            elif not path.parent.is_dir():
                problem = f"the folder {path.parent} does not exist.\nCreate it first"
            elif os.fspath(self.name).endswith("/") or (path.exists() and not path.is_file()):
                problem = "it is a folder or a device.\nName a file"
            elif not os.access(path.parent, os.W_OK | os.X_OK):
                problem = f"the folder {path.parent} is not writable.\nName another"
            elif path.exists() and not self.overwrite and not os.access(path, os.W_OK):
                problem = "a write-protected file is there.\nName another, or pass --overwrite"
            elif path.exists() and not self.overwrite and not is_replaceable(path, channels, size):
                problem = (
                    "a file is there that is not a report or a mean like this one.\n"
                    "Name another, or pass --overwrite"
                )
            else:
                return path
        raise OutputError(f"{self.name}: cannot write this: {problem}.")


def save(
    outputs: Sequence[Destination], mean: Mean | None, about: About, source: Source[Any] | None
) -> None:
    with saving(outputs, mean, about, source):
        pass


@contextmanager
def saving(
    outputs: Sequence[Destination],
    mean: Mean | None,
    about: About,
    source: Source[Any] | None,
    writer: str = "",
) -> Iterator[None]:
    """Has all the files checked and on the disk. They appear if the block ends without an error."""
    # Without a mean image, no existing picture or array is "of the same shape".
    channels, *size = (0, 0, 0) if mean is None else mean.shape
    with ExitStack() as staged:
        for output in outputs:
            data = encode(output.ending, mean, about)
            path = output.check(source, channels, tuple(size))
            staged.enter_context(_writing(output.name))
            if not (output.unless_same and holds(path, data)):
                staged.enter_context(replacing(path, data, writer))
        yield


@contextmanager
def replacing(path: Path, data: bytes, writer: str = "") -> Iterator[None]:
    """Puts `data` on the disk now, and under `path` when the block ends without an error."""
    temporary = path.with_name(f".imgmean-{writer}{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            with suppress(FileNotFoundError, PermissionError):  # some mounts have no modes
                shutil.copymode(path, temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    with suppress(OSError):  # not every file system can sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def discard_staged(folder: Path, writer: str) -> None:
    """Removes what `writer` has yet to put in place there. If it is only frozen, it never can."""
    with suppress(OSError):
        for file in folder.glob(f".imgmean-{writer}*.tmp"):
            file.unlink(missing_ok=True)


def holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


@contextmanager
def _writing(name: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{name}: cannot write this: {error.strerror}.") from error
