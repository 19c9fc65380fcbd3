"""JPEG 2000 files, with any number of components and at their own depth."""

import struct
from collections.abc import Iterator

import imagecodecs

from imgmean.core.images import check_size
from imgmean.core.options import Options
from imgmean.records.picture import Picture, damaged, in_colors, unsupported, white_for

_CODESTREAM = b"\xff\x4f\xff\x51"
# The SIZ segment: the grid's size and origin, the number of components, and the first one's depth.
_SIZE = struct.Struct(">8x4I16xHB")
_GRAY, _SRGB, _SYCC = 17, 16, 18
_ALPHA_TYPES = (1, 2)


def read(file: bytes, options: Options) -> list[Picture]:
    try:
        boxes = {b"jp2c": file} if file.startswith(_CODESTREAM) else dict(_boxes(file))
        right, bottom, left, top, components, depth = _SIZE.unpack_from(boxes[b"jp2c"])
        header = dict(_boxes(boxes.get(b"jp2h", b"")))
        space = _color_space(header.get(b"colr", b""))
        if b"pclr" in header:  # the values are those of a palette
            depth = header[b"pclr"][3]
    except (KeyError, IndexError, struct.error):
        raise damaged("JPEG 2000", "its header does not parse") from None
    if space not in (None, _GRAY, _SRGB, _SYCC):
        raise unsupported("a JPEG 2000 file in CMYK, Lab or another rare colour space")
    check_size(components, bottom - top, right - left)
    try:
        pixels = imagecodecs.jpeg2k_decode(file, planar=False, numthreads=1)
    except NotImplementedError as error:
        raise unsupported(f"a rare kind of JPEG 2000 ({error})") from error
    except (RuntimeError, ValueError) as error:
        raise damaged("JPEG 2000", error) from error
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    colors = channels - _has_alpha(header.get(b"cdef", b""))
    has_colors = colors == 1 or (colors == 3 and space != _GRAY)
    white = white_for((depth & 0x7F) + 1, pixels)
    return [Picture(in_colors(pixels) if has_colors else pixels, has_colors, white)]


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yields the name and the start of each box. The codestream's start holds all that we need."""
    place = 0
    while place < len(data):
        (size, name), header = struct.unpack_from(">I4s", data, place), 8
        if size == 1:
            (size,), header = struct.unpack_from(">Q", data, place + 8), 16
        end = place + size if size >= header else len(data)
        yield name, data[place + header : min(end, place + 256) if name == b"jp2c" else end]
        place = end


def _color_space(box: bytes) -> int | None:
    """The space's number, or None where the file gives a profile or nothing."""
    return (int.from_bytes(box[3:7]) or None) if box.startswith(b"\x01") else None


def _has_alpha(definitions: bytes) -> bool:
    """Whether the last component is defined as opacity."""
    return int.from_bytes(definitions[-4:-2]) in _ALPHA_TYPES
