"""Reads a zip's member, with a quicker checksum than the one that zipfile computes."""

import copy
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

_READ_BYTES = 1 << 20


class CheckedMember:
    """A member whose bytes may be trusted only once `check` has returned."""

    def __init__(self, file: IO[bytes], info: zipfile.ZipInfo) -> None:
        # libdeflate uses the processor's own instructions. zlib would take most of a scan's time.
        from imagecodecs import deflate_crc32

        self._file, self._info, self._crc32, self._crc = file, info, deflate_crc32, 0

    def read(self, size: int = -1, /) -> bytes:
        data = self._file.read(size)
        self._crc = self._crc32(data, self._crc)
        return data

    def check(self) -> None:
        """Reads any bytes that are left, and raises BadZipFile if the CRC is wrong."""
        while self.read(_READ_BYTES):
            pass
        if self._crc != self._info.CRC:
            raise zipfile.BadZipFile(f"Bad CRC-32 for file {self._info.filename!r}")


@contextmanager
def checked_member(archive: zipfile.ZipFile, name: str) -> Iterator[CheckedMember]:
    info = archive.getinfo(name)
    unchecked = copy.copy(info)
    del unchecked.CRC  # zipfile computes no checksum for a member without one
    with archive.open(unchecked) as file:
        yield CheckedMember(file, info)
