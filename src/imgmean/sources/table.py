"""The table of sources, which tells from its contents what kind of dataset a path is."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from imgmean.core.errors import (
    EmptyDatasetError,
    ImgmeanError,
    SourceNotFoundError,
    UnknownFormatError,
    brief_names,
)
from imgmean.core.options import Options
from imgmean.sources.base import Source
from imgmean.sources.candidate import Candidate
from imgmean.sources.images.selection import refuse_unused_patterns
from imgmean.storage.files import reading
from imgmean.storage.patterns import is_pattern, names_of
from imgmean.storage.roots import ANYWHERE, Roots, StrPath

# Each of these modules has `recognise(candidate)`, which returns a source or None. They are asked
# in this order. Each is imported only when it is asked, since importing them all takes half as long
# as summing a small database.
SOURCES = (
    "lmdb.source",
    "leveldb.source",
    "arrays.hdf5.source",  # before other files, since its user block may look like any of them
    "other_formats",  # before the rest, since such a file may start as a zip, a TIFF or a list
    "arrays.numpy_files",
    "images.folder",
    "nets.recognition",
    "images.windows",
    "arrays.hdf5.lists",
    "images.image_list",
)
# These take milliseconds to import, so they are asked only about a path that passes a quick test.
_WORTH_ASKING: dict[str, Callable[[Path], bool]] = {
    "leveldb.source": lambda path: os.path.lexists(path / "CURRENT"),
    "arrays.hdf5.source": Path.is_file,
    "arrays.numpy_files": Path.is_file,
}


def open_source(
    location: StrPath | Sequence[StrPath], roots: Roots = ANYWHERE, options: Options = Options()
) -> Source[Any]:
    """Opens a path, a pattern, or several of those, which are read as one dataset."""
    names = names_of(location)
    if len(names) == 1 and not is_pattern(names[0], roots):
        return _open_one(names[0], roots, options)
    from imgmean.sources.several import SeveralSources

    roots = replace(roots, base=roots.base.absolute())
    source = SeveralSources(brief_names(names), Path(os.devnull), names, roots, options, _open_one)
    source.check_members()
    return source


def _open_one(name: str, roots: Roots, options: Options, path: Path | None = None) -> Source[Any]:
    """Opens one path. `path` is its real path, if the caller has already resolved it."""
    path = path or roots.resolve(name)
    with reading(name):
        if not name or not path.exists():
            looked = "" if name == str(path) else f" (looked for {path})"
            raise SourceNotFoundError(f"{name}: no such file or folder{looked}.")
        candidate = Candidate(name, path, roots, options)
        for module in SOURCES:
            if module in _WORTH_ASKING and not _WORTH_ASKING[module](path):
                continue
            source: Source[Any] | None = _imported(module).recognise(candidate)
            if source:
                refuse_unused_patterns(name, getattr(source, "dataset", source), options)
                return source
        _imported("other_formats").refuse_folder(candidate)
        raise _refusal(candidate)


@cache
def _imported(module: str) -> ModuleType:
    return import_module(f".{module}", __package__)


def _refusal(candidate: Candidate) -> ImgmeanError:
    name = candidate.name
    if candidate.path.is_file() and not candidate.start.strip():
        return EmptyDatasetError(f"{name}: the file is empty.")
    if candidate.is_utf16:
        return UnknownFormatError(f"{name}: this text is in UTF-16.\nSave it as UTF-8.")
    return UnknownFormatError(
        f"{name}: this is no dataset that we read: neither an LMDB, a LevelDB, images or a "
        "list of them, HDF5, .npy or .npz, a window file, nor a net's prototxt."
    )
