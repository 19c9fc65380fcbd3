"""Sources know where records live. They are told apart by their contents."""

import os
from pathlib import Path
from typing import Any

from imgmean.errors import SourceNotFoundError, UnknownFormatError
from imgmean.roots import ANYWHERE, Roots, StrPath
from imgmean.sources.base import Source, reading
from imgmean.sources.leveldb import LevelDbSource
from imgmean.sources.lmdb import LmdbSource

_RECOGNISERS = (LmdbSource.recognise, LevelDbSource.recognise)


def open_source(location: StrPath, roots: Roots = ANYWHERE) -> Source[Any]:
    name, path = os.fspath(location), roots.resolve(location)
    with reading(name):
        if not name or not path.exists():
            looked = "" if name == str(path) else f" (looked for {path})"
            raise SourceNotFoundError(f"{name}: no such file or folder{looked}.")
        found = [source for recognise in _RECOGNISERS if (source := recognise(name, path, roots))]
    if len(found) > 1:
        raise UnknownFormatError(
            f"{name}: this folder holds both an LMDB and a LevelDB.\n"
            "Name its data.mdb for the LMDB, or move the two apart."
        )
    if not found:
        raise UnknownFormatError(
            f"{name}: this is neither an LMDB (a data.mdb file, or its folder) "
            f"nor a LevelDB (a folder with a CURRENT file).{_databases_inside(path)}"
        )
    return found[0]


def _databases_inside(folder: Path) -> str:
    """A hint for someone who named the folder above the one that they meant."""
    inside = {
        marker.parent.name
        for pattern in ("*/data.mdb", "*/CURRENT")
        for marker in folder.glob(pattern)
        if not marker.parent.is_symlink()
    }
    return f"\nName one of the databases in it: {', '.join(sorted(inside)[:5])}." if inside else ""
