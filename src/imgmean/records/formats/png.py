"""A quicker way to the pixels of plain PNGs.

Most of a decoder's time goes into zlib, and libdeflate inflates in about half of it. So libdeflate
unpacks the data, and libpng gets it in blocks that are merely stored. Any file that is unusual or
damaged is left to OpenCV, which decides what it means.
"""

import struct
from typing import Any

import cv2
import imagecodecs

from imgmean.core.images import Array
from imgmean.core.options import Color
from imgmean.core.output_marks import PNG_MAGIC

_HEADER = struct.Struct(">8x8sIIBB3s4x")  # the magic and the IHDR chunk
_CHUNK_START, _CHECKSUM = struct.Struct(">I4s"), struct.Struct(">I")
_END = b"\0\0\0\0IEND\xaeB`\x82"
_CHANNELS = {0: 1, 2: 3, 6: 4}  # by colour type
# With these depths and channels, OpenCV converts nothing but the order of the colours.
_AS_STORED = {
    "native": {(depth, channels) for depth in (8, 16) for channels in (1, 3, 4)},
    "color": {(8, 3)},
    "gray": {(8, 1)},
}
_TO_BGR = {3: cv2.COLOR_RGB2BGR, 4: cv2.COLOR_RGBA2BGRA}
# OpenCV's pixels do not depend on these chunks, as long as it converts nothing.
_IGNORED = set(b"gAMA cHRM sRGB iCCP sBIT bKGD pHYs tIME tEXt zTXt iTXt".split())
# This way gains nothing on a smaller image, and holds one more copy of a larger one.
_MIN_BYTES, _MAX_BYTES = 16 << 10, 16 << 20
_MAX_SIDE, _LAST_FILTER = 1_000_000, 4  # libpng refuses more


def decode_plain_png(file: bytes, color: Color) -> Array | None:
    """Returns the pixels that OpenCV would, or None if OpenCV has to decode this file."""
    if len(file) < _HEADER.size:
        return None
    start, width, height, depth, color_type, methods = _HEADER.unpack_from(file)
    channels = _CHANNELS.get(color_type, 0)
    size = height * (1 + width * channels * depth // 8)  # each row starts with its filter's number
    if start != b"\0\0\0\rIHDR" or any(methods) or (depth, channels) not in _AS_STORED[color]:
        return None
    if not (_MIN_BYTES <= size <= _MAX_BYTES and max(width, height) <= _MAX_SIDE):
        return None
    try:
        pixels: Array = imagecodecs.png_decode(_uncompressed(file, size, height))
    except (ValueError, imagecodecs.DeflateError):
        return None
    return pixels if channels == 1 else cv2.cvtColor(pixels, _TO_BGR[channels], pixels)


def _uncompressed(file: bytes, size: int, height: int) -> bytes:
    """Returns a PNG whose data is only stored, and which libpng has no reason to refuse.

    imagecodecs garbles libpng's errors, so any cause of one raises ValueError here.
    """
    data = imagecodecs.deflate_decode(_image_data(file), out=size)
    if len(data) != size or max(data[:: size // height]) > _LAST_FILTER:
        raise ValueError("the rows are damaged")
    data = imagecodecs.deflate_encode(data, 0)
    checksum = imagecodecs.deflate_crc32(data, imagecodecs.deflate_crc32(b"IDAT"))
    chunk = _CHUNK_START.pack(len(data), b"IDAT"), data, _CHECKSUM.pack(checksum)
    return b"".join((file[: _HEADER.size], *chunk, _END))


def _image_data(file: bytes) -> bytes:
    """Joins the IDAT chunks. Raises ValueError if a chunk is damaged, or may affect the pixels."""
    view: Any = memoryview(file)  # imagecodecs takes any buffer, though its types say otherwise
    parts, at, data_end = [], len(PNG_MAGIC), 0
    while not file.startswith(_END, at):
        if at + _CHUNK_START.size > len(file):
            raise ValueError("the file is truncated")
        length, name = _CHUNK_START.unpack_from(file, at)
        end = at + _CHUNK_START.size + length
        if not file.startswith(_CHECKSUM.pack(imagecodecs.deflate_crc32(view[at + 4 : end])), end):
            raise ValueError("a checksum is wrong")
        if name == b"IDAT" and data_end in (0, at):  # these chunks must be consecutive
            parts.append(view[at + _CHUNK_START.size : end])
            data_end = end + _CHECKSUM.size
        elif name not in _IGNORED and end + _CHECKSUM.size != _HEADER.size:
            raise ValueError("a chunk is unusual")
        at = end + _CHECKSUM.size
    return b"".join(parts)
