"""Which database a path is."""

from pathlib import Path
from typing import Any

from imgmean.errors import UnknownFormatError
from imgmean.roots import Roots
from imgmean.sources.base import Source, reading
from imgmean.sources.leveldb import LevelDbSource
from imgmean.sources.lmdb import LmdbSource


def open_database(name: str, path: Path, roots: Roots) -> Source[Any]:
    with reading(name):
        if source := recognise_database(name, path, roots):
            return source
    raise UnknownFormatError(f"{name}: this is neither an LMDB nor a LevelDB.")


def recognise_database(name: str, path: Path, roots: Roots) -> Source[Any] | None:
    lmdb, leveldb = (kind.recognise(name, path, roots) for kind in (LmdbSource, LevelDbSource))
    if lmdb and leveldb:
        raise UnknownFormatError(
            f"{name}: this folder holds both an LMDB and a LevelDB.\n"
            "Name its data.mdb for the LMDB, or move the two apart."
        )
    return lmdb or leveldb
