"""Which source a path is. They are told apart by their contents."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from imgmean.errors import SourceNotFoundError, UnknownFormatError, brief_names
from imgmean.options import Options
from imgmean.patterns import is_pattern
from imgmean.roots import ANYWHERE, Roots, StrPath
from imgmean.sources.base import Source, reading
from imgmean.sources.databases import recognise_database


def open_source(
    location: StrPath | Sequence[StrPath], roots: Roots = ANYWHERE, options: Options = Options()
) -> Source[Any]:
    """`location` is a path, a pattern, or several of those, which are read as one dataset."""
    several = [location] if isinstance(location, str | os.PathLike) else location
    names = tuple(os.fspath(each) for each in several)
    if len(names) == 1 and not is_pattern(names[0], roots):
        return _open_one(names[0], roots, options)
    from imgmean.sources.several import SeveralSources

    roots = replace(roots, base=roots.base.absolute())
    source = SeveralSources(brief_names(names), Path(os.devnull), names, roots, options, _open_one)
    source.members()  # raises if one is missing, or is no dataset
    return source


def _open_one(name: str, roots: Roots, options: Options) -> Source[Any]:
    path = roots.resolve(name)
    with reading(name):
        if not name or not path.exists():
            looked = "" if name == str(path) else f" (looked for {path})"
            raise SourceNotFoundError(f"{name}: no such file or folder{looked}.")
        if not (source := recognise_database(name, path, roots)):
            # Importing the other sources takes half as long as summing a small database.
            from imgmean.sources.opening_files import recognise_files

            source = recognise_files(name, path, roots, options)
    if not source:
        raise UnknownFormatError(
            f"{name}: this is no dataset that we read: neither an LMDB, a LevelDB, images or a "
            "list of them, HDF5, .npy or .npz, a window file, nor a net's prototxt."
        )
    return source
