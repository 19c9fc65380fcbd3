"""LevelDB's bookkeeping files: the MANIFEST, which lists the live tables, and the logs.

Both are in its log format (doc/log_format.md in LevelDB's source). Tables are left to LevelDB.
"""

import io
import os
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

import google_crc32c

_BLOCK_BYTES = 32768
_HEADER = struct.Struct("<IHB")  # checksum, length, kind
_WHOLE, _FIRST, _MIDDLE, _LAST = 1, 2, 3, 4
_BATCH = struct.Struct("<QI")  # first sequence number, count
_DELETE, _PUT = 0, 1
# Old versions write through a mapping, and lengthen the file by one region when the last is full.
# Each region is twice the size of the one before, up to a limit (PosixMmapFile, in env_posix.cc).
_FIRST_REGION_BYTES, _MAX_REGION_BYTES = 64 << 10, 1 << 20

# The fields of a MANIFEST record (db/version_edit.cc).
_COMPARATOR, _LOG, _NEXT_FILE, _SEQUENCE, _COMPACT_POINTER, _REMOVED, _ADDED = range(1, 8)
_PREVIOUS_LOG = 9
BYTEWISE = b"leveldb.BytewiseComparator"


class FileFormatError(Exception):
    """The file is cut short or garbled."""


class Table(NamedTuple):
    level: int
    number: int
    size: int
    smallest: str  # internal keys, in hex: the user's key and an 8-byte tag
    largest: str

    @property
    def first_key(self) -> bytes:
        return bytes.fromhex(self.smallest)[:-8]

    @property
    def last_key(self) -> bytes:
        return bytes.fromhex(self.largest)[:-8]


@dataclass
class Manifest:
    comparator: bytes = BYTEWISE
    log: int | None = None  # this log and all later ones hold writes that are in no table yet
    sequence: int = 0
    tables: dict[tuple[int, int], Table] = field(default_factory=dict)


def read_manifest(file: BinaryIO) -> Manifest:
    manifest = Manifest()
    for record in _records(file, "fails its checksum"):
        _apply(record, manifest)
    return manifest


def read_writes(log: BinaryIO) -> dict[bytes, bytes | None]:
    """Returns the last value that a log gives each key, or None where it deletes the key."""
    writes: dict[bytes, bytes | None] = {}
    for batch in _records(log, "has a checksum mismatch"):
        batch.seek(_BATCH.size)
        while kind := batch.read(1):
            if kind[0] not in (_DELETE, _PUT):
                raise FileFormatError("is garbled")
            key = _string(batch)
            writes[key] = _string(batch) if kind[0] == _PUT else None
    return writes


def manifest_bytes(tables: Iterable[Table], sequence: int, next_file: int) -> bytes:
    edit = [_COMPARATOR, BYTEWISE, _LOG, 0, _NEXT_FILE, next_file, _SEQUENCE, sequence]
    for level, number, size, smallest, largest in tables:
        edit += [_ADDED, level, number, size, bytes.fromhex(smallest), bytes.fromhex(largest)]
    return _log_bytes(b"".join(map(_encode, edit)))


def last_sequence(log: BinaryIO) -> int:
    """Returns the sequence number of a log's last write, or 0. It reads only the headers."""
    sequence, batch = 0, b""
    for kind, _, size in _fragments(log):
        if kind in (_WHOLE, _FIRST):
            batch = b""
        if len(batch) < _BATCH.size:
            batch += log.read(min(size, _BATCH.size - len(batch)))
        if kind in (_WHOLE, _LAST):
            if len(batch) < _BATCH.size:
                raise FileFormatError("is garbled")
            sequence = sum(_BATCH.unpack(batch)) - 1
    return sequence


def log_of_one_key(key: bytes, sequence: int) -> bytes:
    put = b"\x01" + _encode(key) + _encode(b"")
    return _log_bytes(_BATCH.pack(sequence, 1) + put)


def _records(file: BinaryIO, mismatch: str) -> Iterator[BinaryIO]:
    fragments: list[bytes] = []
    for kind, checksum, size in _fragments(file):
        fragments.append(file.read(size))
        if checksum != _checksum(kind, fragments[-1]):
            raise FileFormatError(mismatch)
        if kind in (_WHOLE, _LAST):
            yield io.BytesIO(b"".join(fragments))
            fragments.clear()


def _fragments(file: BinaryIO) -> Iterator[tuple[int, int, int]]:
    """Yields each fragment's kind, checksum and size, with the file placed at its contents.

    LevelDB takes a record that stops short for the end of the data. We call it damage.
    """
    end, offset, inside_record = os.fstat(file.fileno()).st_size, 0, False
    while offset < end:
        room = _BLOCK_BYTES - offset % _BLOCK_BYTES - _HEADER.size
        if room >= 0:
            file.seek(offset)
            checksum, size, kind = _HEADER.unpack(
                file.read(_HEADER.size).ljust(_HEADER.size, b"\0")
            )
            if offset + _HEADER.size + size > end:
                raise FileFormatError("is truncated")
            if size > room or kind > _LAST or (kind and inside_record != (kind > _FIRST)):
                raise FileFormatError(f"is garbled at byte {offset:,}")
            if kind:
                yield kind, checksum, size
                inside_record, room = kind in (_FIRST, _MIDDLE), size
            elif not _only_zeros_follow(file):
                raise FileFormatError(f"is overwritten at byte {offset:,}")
            elif not _may_be_preallocated(offset, end):
                raise FileFormatError(f"is overwritten with zeros from byte {offset:,} on")
            else:
                break
        offset += _HEADER.size + room
    if inside_record:
        raise FileFormatError("is truncated")


def _may_be_preallocated(start: int, end: int) -> bool:
    """Whether an old version may have left the zeros from `start` to the file's `end` unused."""
    if not start:
        return end == _FIRST_REGION_BYTES
    region = region_end = _FIRST_REGION_BYTES
    while region_end <= start and region < _MAX_REGION_BYTES:
        region *= 2
        region_end += region
    return end - start <= region


def _only_zeros_follow(file: BinaryIO) -> bool:
    return not any(block.strip(b"\0") for block in iter(lambda: file.read(_BLOCK_BYTES), b""))


def _apply(edit: BinaryIO, manifest: Manifest) -> None:
    while tag := edit.read(1):
        if tag[0] == _COMPARATOR:
            manifest.comparator = _string(edit)
        elif tag[0] == _LOG:
            manifest.log = _varint(edit)
        elif tag[0] == _SEQUENCE:
            manifest.sequence = _varint(edit)
        elif tag[0] in (_NEXT_FILE, _PREVIOUS_LOG):
            _varint(edit)
        elif tag[0] == _COMPACT_POINTER:
            _varint(edit), _string(edit)
        elif tag[0] == _REMOVED:
            manifest.tables.pop((_varint(edit), _varint(edit)), None)
        elif tag[0] == _ADDED:
            level, number, size = _varint(edit), _varint(edit), _varint(edit)
            table = Table(level, number, size, _string(edit).hex(), _string(edit).hex())
            manifest.tables[level, number] = table
        else:
            raise FileFormatError("is not LevelDB's (is this a RocksDB?)")


def _varint(stream: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        if not (byte := stream.read(1)):
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise FileFormatError("is garbled")


def _string(stream: BinaryIO) -> bytes:
    return stream.read(min(_varint(stream), 1 << 32))


def _encode(value: object) -> bytes:
    if isinstance(value, bytes):
        return _encode(len(value)) + value
    assert isinstance(value, int)
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _encode(value >> 7)


def _log_bytes(record: bytes) -> bytes:
    """Returns a file that holds this one record."""
    room = _BLOCK_BYTES - _HEADER.size
    fragments = [record[start : start + room] for start in range(0, len(record), room)]
    kinds = [_FIRST, *[_MIDDLE] * (len(fragments) - 2), _LAST] if fragments[1:] else [_WHOLE]
    return b"".join(
        _HEADER.pack(_checksum(kind, fragment), len(fragment), kind) + fragment
        for kind, fragment in zip(kinds, fragments, strict=True)
    )


def _checksum(kind: int, fragment: bytes) -> int:
    crc: int = google_crc32c.value(bytes([kind]) + fragment)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
