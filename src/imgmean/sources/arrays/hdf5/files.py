"""Opens HDF5 files and follows their links, keeping every file inside the roots.

HDF5 opens a linked file by its name, and a name can be made to lead anywhere. So HDF5 is only ever
given a file that is already open, and it is never asked to cross a link.
"""

import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple
from weakref import WeakValueDictionary

from imgmean.core.errors import DamagedDatabaseError, ImgmeanError, SourceNotFoundError
from imgmean.storage.files import reading
from imgmean.storage.roots import Roots, StrPath, path_of

MAX_LINKS = 16
_MAGIC = b"\x89HDF\r\n\x1a\n"
_SMALLEST_USER_BLOCK = 512


def is_hdf5(file: IO[bytes]) -> bool:
    """Whether the file has HDF5's magic.

    The magic may follow a user block, whose size is a power of two and which may hold anything.
    """
    offset = 0
    while found := os.pread(file.fileno(), len(_MAGIC), offset):
        if found == _MAGIC:
            return True
        offset = 2 * offset or _SMALLEST_USER_BLOCK
    return False


class Node(NamedTuple):
    """An array or a group. Its file stays open for as long as the node is referenced."""

    item: Any
    file: Any
    path: Path  # the file's real path, from which the links in it start


class Hdf5Files:
    def __init__(self, name: str, roots: Roots) -> None:
        import h5py  # it takes longer to import than a small LMDB takes to sum

        self.h5py, self.name, self.roots = h5py, name, roots
        self.touched: dict[Path, None] = {}
        self._resolve = cache(roots.resolve)
        self._in_use: WeakValueDictionary[Path, Any] = WeakValueDictionary()

    @classmethod
    @contextmanager
    def opened(cls, name: str, roots: Roots) -> Iterator["Hdf5Files"]:
        """Yields the files, and closes them when the block ends.

        It turns h5py's errors into ours.
        """
        files = cls(name, roots)
        try:
            yield files
        except ImgmeanError:
            raise
        except (OSError, LookupError, RuntimeError, TypeError, ValueError) as error:
            raise DamagedDatabaseError.of(name, error) from error
        finally:
            for file in list(files._in_use.values()):
                file.close()

    def root(self, file: StrPath) -> Node:
        real = self._resolve(os.fspath(file))
        if (opened := self._in_use.get(real)) is None:
            if not real.is_file():
                raise SourceNotFoundError(
                    f"{self.name}: it needs {real}, and there is no such file."
                )
            opened = self._in_use[real] = self._open(real)
            self.touched[real] = None
        return Node(opened, opened, real)

    def find(self, root: Node, key: str, links: int = 0) -> Node | None:
        """Returns the node at `key` in the file of `root`, following links.

        None if it is missing.
        """
        if links > MAX_LINKS:
            raise ValueError("its links form a loop")
        h5py, node = self.h5py, root._replace(item=root.file)
        for part in filter(None, key.split("/")):
            link = node.item.get(part, getlink=True) if isinstance(node.item, h5py.Group) else None
            if isinstance(link, h5py.ExternalLink):
                found = self.find(self.root(node.path.parent / link.filename), link.path, links + 1)
            elif isinstance(link, h5py.SoftLink):
                found = self.find(node, posixpath.join(node.item.name, link.path), links + 1)
            else:
                found = None if link is None else node._replace(item=node.item[part])
            if found is None:
                return None
            node = found
        return node

    def _open(self, real: Path) -> Any:
        with reading(self.name):
            file = self.roots.open_raw(real)
        with file:  # HDF5 takes a descriptor of its own
            name = path_of(file.fileno())
            try:
                return self.h5py.File(name, locking=False)
            except OSError as error:
                # If this process has the file open already, HDF5 shares that handle, but only
                # with an opener that asks for the same locking.
                for locking in (None, True, "best-effort") if "locking" in str(error) else ():
                    with suppress(OSError):
                        return self.h5py.File(name, locking=locking)
                raise
