"""Decodes JPEGs strictly. OpenCV gives the same pixels, but invents some for a damaged file."""

import os
import re
import struct
import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial
from tempfile import TemporaryFile

import numpy as np
import simplejpeg

from imgmean.core.images import Array, check_size
from imgmean.core.options import Color
from imgmean.records.picture import damaged, unsupported

JPEG_MAGIC = b"\xff\xd8\xff"

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd9\xff]")  # starts a segment that has a length
_START, _END = b"\xff\xd8", b"\xff\xd9"
_FRAMES = (0xC0, 0xC1, 0xC2)
_PROGRESSIVE_FRAME, _SCAN, _APP1, _COLOR_PROFILE = 0xC2, 0xDA, 0xE1, 0xE2
_ORIENTATION_TAG = 0x0112
_RARE_FRAMES = (0xC3, 0xC5, 0xC6, 0xC7, 0xCB, 0xCD, 0xCE, 0xCF, 0xF7)
_WARNINGS = ("Corrupt JPEG data", "Premature end", "Inconsistent progression", "Invalid SOS")

_stderr_lock = threading.Lock()


def decode_jpeg(
    data: bytes, color: Color, fallback: Callable[[bytes, Color], Array | None]
) -> Array:
    """`fallback` is OpenCV's decoder, which alone reads the rarest chroma samplings."""
    try:
        pixels = _despite_harmless_faults(_decode_strictly, data, color)
    except (KeyError, ValueError) as error:
        _refuse_rare_kinds(data)
        if isinstance(error, KeyError) or "subsampling" in str(error):
            return _decode_and_listen(partial(fallback, _without_harmless_faults(data, 2), color))
        raise damaged("JPEG", error) from error
    return oriented(pixels, data, color)


def check_jpeg(data: bytes) -> None:
    """Raises ValueError for damaged coded data. A JPEG that we cannot decode at all passes."""
    try:
        _despite_harmless_faults(_decode_an_eighth, data, "gray")
    except (KeyError, ValueError) as error:
        if str(error).startswith(_WARNINGS):
            raise


def _despite_harmless_faults(
    decode: Callable[[bytes, Color], Array], data: bytes, color: Color
) -> Array:
    try:
        return decode(data, color)
    except ValueError:
        pass
    try:
        return decode(_without_harmless_faults(data), color)
    except ValueError:  # the coded data itself may end in zeros
        return decode(_without_harmless_faults(data, zeros_kept=2), color)


def _decode_an_eighth(data: bytes, color: Color) -> Array:
    """This is the quickest way to have all the coded data read."""
    pixels: Array = simplejpeg.decode_jpeg(data, "GRAY", min_factor=8, min_height=1, min_width=1)
    return pixels


def _refuse_rare_kinds(data: bytes) -> None:
    for marker, start, _ in header_segments(data):
        if marker in _RARE_FRAMES:
            raise unsupported("a lossless or hierarchical JPEG")
        if marker in _FRAMES and data[start + 4 : start + 5] == b"\x0c":
            raise unsupported("a 12-bit JPEG")


def _decode_and_listen(decode: Callable[[], Array | None]) -> Array:
    """OpenCV makes up pixels for damage, and only its libjpeg's warning on stderr tells of that."""
    with _stderr_lock, TemporaryFile() as heard:
        stderr = os.dup(2)
        try:
            os.dup2(heard.fileno(), 2)
            pixels = decode()
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
        heard.seek(0)
        lines = heard.read().decode(errors="replace").splitlines()
    warning = next((line for line in lines if line.startswith(_WARNINGS)), None)
    if pixels is None or warning:
        raise damaged("JPEG", warning)
    if lines:  # another thread has written these meanwhile
        print(*lines, sep="\n", file=sys.stderr)
    return pixels


def oriented(pixels: Array, data: bytes, color: Color) -> Array:
    """Applies the file's EXIF orientation. As in OpenCV, an image read as stored ignores it."""
    return pixels if color == "native" else upright(pixels, _orientation(data))


def channels_for(stored_as: str, color: Color) -> int:
    return 1 if color == "gray" or (color == "native" and stored_as == "Gray") else 3


def _decode_strictly(data: bytes, color: Color) -> Array:
    height, width, stored_as, _ = simplejpeg.decode_jpeg_header(data)
    is_gray = channels_for(stored_as, color) == 1
    check_size(1 if is_gray else 3, height, width)
    pixels: Array = simplejpeg.decode_jpeg(data, "GRAY" if is_gray else "BGR")
    return pixels[..., 0] if is_gray else pixels


def header_segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Yields each segment's marker, start and end, up to and including the first scan's header."""
    end = len(_START)
    while match := _MARKER.search(data, end):
        start = match.start()
        end = match.end() + int.from_bytes(data[start + 2 : start + 4])
        yield data[start + 1], start, end
        if data[start + 1] == _SCAN:
            return


def _without_harmless_faults(data: bytes, zeros_kept: int = 0) -> bytes:
    """Repairs common defects that do not affect the pixels, so that only damage still fails."""
    segments = list(header_segments(data))  # without any junk between them
    frames = {marker: data[start:end] for marker, start, end in segments if marker in _FRAMES}
    has_four_channels = any(frame[9:10] == b"\x04" for frame in frames.values())
    header, end = _START, len(_START)
    for marker, start, end in segments:
        segment = data[start:end]
        if segment[4:9] == b"JFIF\0":  # the JFIF version does not affect the pixels
            segment = segment[:9] + b"\x01" + segment[10:]
        elif segment[4:9] == b"Adobe" and any(segment[15:16]):
            # Any nonzero code means a colour transform.
            segment = segment[:15] + (b"\x02" if has_four_channels else b"\x01") + segment[16:]
        header += segment if marker != _COLOR_PROFILE else b""
    if not frames or _PROGRESSIVE_FRAME in frames:
        # A progressive file without its end marker may lack whole scans, so add no marker.
        return header + data[end:]
    scan = data[end:].partition(_END)[0]
    scan = scan[: len(scan.rstrip(b"\0")) + zeros_kept]  # cameras pad the scan with zeros
    stuffing = b"\0" if scan.endswith(b"\xff") else b""
    # Some cameras also write zeros where the scan's header should declare all 64 coefficients.
    return header[:-3] + b"\x00\x3f\x00" + scan + stuffing + _END


def _orientation(data: bytes) -> int:
    for marker, start, end in header_segments(data):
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


def upright(pixels: Array, orientation: int) -> Array:
    """Turns a picture as this value of the EXIF or TIFF orientation tag says."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)
