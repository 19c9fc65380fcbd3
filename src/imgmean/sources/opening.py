"""Which source a path is. They are told apart by their contents."""

import os
from typing import Any

from imgmean.errors import SourceNotFoundError, UnknownFormatError
from imgmean.options import Options
from imgmean.roots import ANYWHERE, Roots, StrPath
from imgmean.sources.base import Source, reading
from imgmean.sources.databases import recognise_database


def open_source(
    location: StrPath, roots: Roots = ANYWHERE, options: Options = Options()
) -> Source[Any]:
    name, path = os.fspath(location), roots.resolve(location)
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
