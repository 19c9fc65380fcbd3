"""Reads a shard's image files in order, and several at once where opening one is slow."""

import os
from collections.abc import Generator, Iterable
from functools import partial

from xxhash import xxh3_128_intdigest

from imgmean.core.errors import BadRecordError, ImgmeanError
from imgmean.core.options import MAX_IMAGE_VALUES
from imgmean.storage.overlap import overlapped
from imgmean.storage.roots import Roots

_MAX_FILE_BYTES = 8 * MAX_IMAGE_VALUES
# A larger file is read only when it is needed, which bounds the memory of the files that wait.
READ_AHEAD_BYTES = 2 << 20


def image_files(roots: Roots, paths: Iterable[str]) -> Generator["ImageFile"]:
    return overlapped(partial(ImageFile, roots), paths)


class ImageFile:
    """An image file that is read only once, so that the bytes hashed are the bytes decoded.

    An error is kept until the bytes are asked for, since it belongs to the file's record.
    """

    def __init__(self, roots: Roots, path: str) -> None:
        self._roots, self._path = roots, path
        self._data = self._read(READ_AHEAD_BYTES)
        self._digest = 0

    def data(self) -> bytes:
        if self._data is None:
            self._data = self._read(_MAX_FILE_BYTES)
        if self._data is None:
            raise BadRecordError(f"is over the limit of {_MAX_FILE_BYTES:,} bytes a file")
        if isinstance(self._data, ImgmeanError):
            raise self._data
        return self._data

    def digest(self) -> int:
        self._digest = self._digest or xxh3_128_intdigest(self.data())
        return self._digest

    def _read(self, most: int) -> bytes | ImgmeanError | None:
        """Returns None if the file has more than `most` bytes."""
        try:
            with self._roots.open_raw(self._path) as file:
                return file.read() if os.fstat(file.fileno()).st_size <= most else None
        except ImgmeanError as error:
            return error
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            return BadRecordError(f"cannot be read: {cause} (looked for {self._path!r})")
