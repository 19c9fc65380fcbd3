"""Reads a zip's member, with a quicker checksum than the one that zipfile computes."""

import copy
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO


class CheckedMember:
    """Raises BadZipFile when its end is read, if its CRC is wrong."""

    def __init__(self, file: IO[bytes], info: zipfile.ZipInfo) -> None:
        # libdeflate uses the processor's own instructions. zlib would take most of a scan's time.
        from imagecodecs import deflate_crc32

        self._file, self._info, self._crc32 = file, info, deflate_crc32
        self._crc = self._bytes_read = 0

    def read(self, size: int = -1, /) -> bytes:
        data = self._file.read(size)
        self._crc, self._bytes_read = self._crc32(data, self._crc), self._bytes_read + len(data)
        has_ended = len(data) < size or self._bytes_read == self._info.file_size
        if has_ended and self._crc != self._info.CRC:
            raise zipfile.BadZipFile(f"Bad CRC-32 for file {self._info.filename!r}")
        return data


@contextmanager
def checked_member(archive: zipfile.ZipFile, name: str) -> Iterator[CheckedMember]:
    info = archive.getinfo(name)
    unchecked = copy.copy(info)
    del unchecked.CRC  # zipfile computes no checksum for a member without one
    with archive.open(unchecked) as file:
        yield CheckedMember(file, info)
