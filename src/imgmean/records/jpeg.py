"""JPEGs, decoded strictly: OpenCV gives the same pixels, but also makes some up for damage."""

import re
import struct
from collections.abc import Iterator

import numpy as np
import simplejpeg

from imgmean.errors import BadRecordError
from imgmean.options import Color
from imgmean.records.image import Pixels, check_size

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd9\xff]")  # of a segment that has a length
_START, _END = b"\xff\xd8", b"\xff\xd9"
_SEQUENTIAL_FRAMES = (0xC0, 0xC1)
_SCAN, _APP1 = 0xDA, 0xE1
_ORIENTATION_TAG = 0x0112


def decode_jpeg(data: bytes, color: Color) -> Pixels:
    try:
        pixels = _decode_strictly(data, color)
    except ValueError as error:
        try:
            pixels = _decode_strictly(_without_harmless_faults(data), color)
        except ValueError:
            raise BadRecordError(f"is a truncated or damaged JPEG ({error})") from error
    # As in OpenCV, an image that is read as it is stored ignores EXIF.
    return pixels if color == "native" else _upright(pixels, _orientation(data))


def _decode_strictly(data: bytes, color: Color) -> Pixels:
    height, width, stored_as, _ = simplejpeg.decode_jpeg_header(data)
    is_gray = color == "gray" or (color == "native" and stored_as == "Gray")
    check_size(1 if is_gray else 3, height, width)
    pixels: Pixels = simplejpeg.decode_jpeg(data, "GRAY" if is_gray else "BGR")
    return pixels[..., 0] if is_gray else pixels


def _header_segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Marker, start and end of each segment, up to and with the first scan's header."""
    end = len(_START)
    while match := _MARKER.search(data, end):
        start = match.start()
        end = match.end() + int.from_bytes(data[start + 2 : start + 4])
        yield data[start + 1], start, end
        if data[start + 1] == _SCAN:
            return


def _without_harmless_faults(data: bytes) -> bytes:
    """Mends what real files get wrong without losing a pixel, so that only damage still fails."""
    header, end, is_sequential = _START, len(_START), False
    for marker, start, end in _header_segments(data):  # drops any junk between them
        segment = data[start:end]
        if segment[4:9] == b"JFIF\0":  # its version means nothing, and some writers get it wrong
            segment = segment[:9] + b"\x01" + segment[10:]
        header += segment
        is_sequential |= marker in _SEQUENTIAL_FRAMES
    if not is_sequential:  # a progressive file without its end may also lack whole scans
        return header + data[end:]
    # Some cameras leave zeros where a sequential scan states that it has all 64 coefficients.
    return header[:-3] + b"\x00\x3f\x00" + data[end:] + _END


def _orientation(data: bytes) -> int:
    for marker, start, end in _header_segments(data):
        if marker == _APP1 and data[start + 4 : start + 10] == b"Exif\0\0":
            tiff = data[start + 10 : end]
            order = "<" if tiff.startswith(b"II") else ">"
            try:
                (directory,) = struct.unpack_from(f"{order}I", tiff, 4)
                (count,) = struct.unpack_from(f"{order}H", tiff, directory)
                for entry in range(directory + 2, directory + 2 + 12 * count, 12):
                    tag, value = struct.unpack_from(f"{order}H6xH", tiff, entry)
                    if tag == _ORIENTATION_TAG:
                        return int(value)
            except struct.error:
                break  # broken EXIF leaves the picture as it is
    return 1


def _upright(pixels: Pixels, orientation: int) -> Pixels:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)
