"""The marks that tell the pictures and arrays that imgmean wrote from a user's own.

Each mark stays within its format's rules, so every other program reads the file as usual.
"""

import re
import struct
import zlib

NPY_MAGIC = b"\x93NUMPY"
PNG_MAGIC = b"\x89PNG\r\n\x1a\n"

_PNG_HEADER_BYTES = 33  # the magic and the IHDR chunk, which must come first
_TEXT = b"tEXtSoftware\0imgmean"
_TEXT_CHUNK = struct.pack(">I", len(_TEXT) - 4) + _TEXT + struct.pack(">I", zlib.crc32(_TEXT))

# A .npy header may be padded with spaces to any multiple of 64 bytes. Other writers pad it as
# little as they can, or to a power of two, so this length is the mark.
_NPY_HEADER_BYTES = 13 * 64
_NPY_START = NPY_MAGIC + b"\x01\x00" + struct.pack("<H", _NPY_HEADER_BYTES - 10)
_NPY_FIELDS = "{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}, {}), }}"
_NPY_SHAPE = re.compile(rb"\((\d{1,10}), (\d{1,10}), (\d{1,10})\)")

# `is_marked` needs this much of the start of a file.
MARKED_BYTES = _NPY_HEADER_BYTES


def marked_png(png: bytes) -> bytes:
    return png[:_PNG_HEADER_BYTES] + _TEXT_CHUNK + png[_PNG_HEADER_BYTES:]


def marked_npy_header(shape: tuple[int, ...]) -> bytes:
    """Returns the header for little-endian float32 values of this three-dimensional shape."""
    return (_NPY_START + _NPY_FIELDS.format(*shape).encode()).ljust(_NPY_HEADER_BYTES - 1) + b"\n"


def is_marked_png(start: bytes) -> bool:
    return start.startswith(_TEXT_CHUNK, _PNG_HEADER_BYTES) and start.startswith(PNG_MAGIC)


def is_marked(start: bytes) -> bool:
    """Whether the file that starts with these bytes is a picture or an array that we wrote."""
    if is_marked_png(start):
        return True
    shape = _NPY_SHAPE.search(start[:MARKED_BYTES])
    return bool(shape and start.startswith(marked_npy_header(tuple(map(int, shape.groups())))))
