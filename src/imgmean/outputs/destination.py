"""Writes a result whole or not at all, and never over a file that matters."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from imgmean.core.errors import OutputError
from imgmean.outputs.formats import FOREIGN_ENDINGS, About, encode, ending_of, format_of, is_report
from imgmean.outputs.mean_files import Mean
from imgmean.outputs.replaceable import is_replaceable
from imgmean.sources.base import Source
from imgmean.storage.atomic import holds, replacing
from imgmean.storage.roots import ANYWHERE, Roots, StrPath


@dataclass(frozen=True)
class Destination:
    name: StrPath
    overwrite: bool = False
    roots: Roots = ANYWHERE
    is_binaryproto: bool = False  # write that format whatever the name's ending
    unless_same: bool = False  # leave the file alone if it already has the same bytes
    deferred_path: Path | None = None  # the real path that is left to `check_deferred`

    @property
    def ending(self) -> str:
        return "" if self.is_binaryproto else ending_of(self.name)

    @property
    def needs_mean_image(self) -> bool:
        return not is_report(self.ending)

    def deferred(self) -> "Destination":
        """Returns a copy whose `check` lists no dataset, unless its name comes to lead elsewhere.

        The caller must have `check_deferred` run on the dataset's listing before it writes.
        """
        return replace(self, deferred_path=self.roots.resolve(self.name))

    def check(self, source: Source[Any] | None) -> Path:
        """Returns the real path. Raises OutputError unless a result may be written there."""
        path = self.roots.resolve(self.name)
        with _writing(self.name):
            is_deferred = path == self.deferred_path
            if source and (source.plainly_owns(path) if is_deferred else source.owns(path)):
                raise _part_of(source, self)
            if not path.parent.is_dir():
                problem = f"the folder {path.parent} does not exist.\nCreate it first"
            elif os.fspath(self.name).endswith("/") or (path.exists() and not path.is_file()):
                problem = "it is a folder or a device.\nName a file"
            elif self.ending in FOREIGN_ENDINGS:
                problem = (
                    f"imgmean writes no {self.ending} files.\n"
                    "End the name in .binaryproto, .npy, .png or .json"
                )
            elif not os.access(path.parent, os.W_OK | os.X_OK):
                problem = f"the folder {path.parent} is not writable.\nName another"
            elif path.exists() and not self.overwrite and not os.access(path, os.W_OK):
                problem = "a write-protected file is there.\nName another, or pass `overwrite=True`"
            elif not (self.overwrite or self.is_free()):
                problem = (
                    "a file is there that is not known to be a mean or a report.\n"
                    "Name another, or pass `overwrite=True`"
                )
            else:
                return path
            # No error may suggest `overwrite` for one of the dataset's files.
            if source and is_deferred and "`overwrite" in problem and source.owns(path):
                raise _part_of(source, self)
        raise OutputError(f"{self.name}: cannot write this: {problem}.")

    def is_free(self) -> bool:
        """Whether the name is new, or holds only an earlier result."""
        try:
            with self.roots.open(self.name) as file:
                return is_replaceable(file)
        except FileNotFoundError:
            return True

    def content(self) -> bytes:
        with self.roots.open(self.name) as file:
            return file.read()


def check_all(outputs: Sequence[Destination], source: Source[Any] | None) -> list[Path]:
    """Returns the real paths. Raises OutputError unless a result may be written to them all."""
    # This comes first, so that no error suggests `overwrite` for a shell's list of files.
    _refuse_several_existing(outputs)
    paths = [output.check(source) for output in outputs]
    formats: dict[Path, str] = {}
    for output, path in zip(outputs, paths, strict=True):
        if formats.setdefault(path, format_of(output.ending)) != format_of(output.ending):
            raise OutputError(f"{output.name}: another output is the same file.\nName another.")
    return paths


def check_deferred(outputs: Sequence[Destination], source: Source[Any]) -> None:
    """Raises OutputError if one of the deferred outputs would be part of the dataset."""
    for output in outputs:
        with _writing(output.name):
            if output.deferred_path and source.owns(output.deferred_path):
                raise _part_of(source, output)


def _part_of(source: Source[Any], output: Destination) -> OutputError:
    return OutputError(
        f"{output.name}: cannot write this: it would be part of the dataset {source.name}.\n"
        "Name a file outside it."
    )


def _refuse_several_existing(outputs: Sequence[Destination]) -> None:
    """Refuses several existing outputs of one format.

    They would all get the same bytes, so they are more likely a shell pattern's matches. Copies of
    one earlier result are the exception: the same command has been run before.
    """
    by_format: dict[str, dict[Path, Destination]] = {}
    for output in outputs:
        if os.path.isfile(path := output.roots.resolve(output.name)):
            by_format.setdefault(format_of(output.ending), {})[path] = output
    for first, *others in (existing.values() for existing in by_format.values()):
        with _writing(first.name):
            if all(
                first.is_free() and other.is_free() and first.content() == other.content()
                for other in others
            ):
                continue
        more = f" and {len(others) - 1:,} more" * (len(others) > 1)
        raise OutputError(
            f"{first.name}, {others[0].name}{more}: these files exist, and several of one format "
            "are never overwritten together.\nName one output of each format."
        )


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
    """Checks and stages all the files. They are put in place if the block ends without an error."""
    formats = [format_of(output.ending) for output in outputs]
    encoded = {format: encode(format, mean, about) for format in dict.fromkeys(formats)}
    contents = [encoded[format] for format in formats]
    with ExitStack() as staged:
        for output, path, data in zip(outputs, check_all(outputs, source), contents, strict=True):
            staged.enter_context(_writing(output.name))
            if not (output.unless_same and holds(path, data, output.roots)):
                staged.enter_context(replacing(path, data, writer, output.roots))
        yield


@contextmanager
def _writing(name: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{name}: cannot write this: {error.strerror}.") from error
