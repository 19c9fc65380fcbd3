"""Chooses the JPEGs that the GPU decodes.

The GPU invents pixels for a damaged file, so every doubtful file goes to the CPU.
"""

import re
from itertools import cycle, islice

import simplejpeg

from imgmean.core.options import Color
from imgmean.records.formats.jpeg import JPEG_MAGIC, channels_for, header_segments

# A 12-megapixel photograph fits. The limit is fixed, since the choice of decoder affects pixels.
MAX_IMAGE_BYTES = 36 << 20

_END = b"\xff\xd9"
_BASELINE_FRAME, _SCAN, _RESTART_INTERVAL = 0xC0, 0xDA, 0xDD
_ALL_COEFFICIENTS = b"\x00\x3f\x00"
# The height and width of a unit of coded blocks, for the samplings that a GPU's engines take.
_UNITS = {"444": (8, 8), "440": (16, 8), "422": (8, 16), "420": (16, 16), "Gray": (8, 8)}
_MARKER = re.compile(rb"\xff[^\x00]")
_RESTARTS = [bytes([0xFF, 0xD0 + number]) for number in range(8)]
_WIPED = bytes(256)


def plain_shape(file: bytes, color: Color) -> tuple[int, int, int] | None:
    """Returns the picture's height, width and channels, or None unless it is baseline and whole."""
    if not (file.startswith(JPEG_MAGIC) and file.endswith(_END)):
        return None
    try:
        height, width, stored_as, sampling = simplejpeg.decode_jpeg_header(file)
    except (KeyError, ValueError):
        return None
    if stored_as not in ("YCbCr", "Gray") or sampling not in _UNITS:
        return None
    ends = {marker: end for marker, _, end in header_segments(file)}
    restarts = 0
    if (end := ends.get(_RESTART_INTERVAL)) and (interval := int.from_bytes(file[end - 2 : end])):
        rows, columns = -(-height // _UNITS[sampling][0]), -(-width // _UNITS[sampling][1])
        restarts = (rows * columns - 1) // interval
    if _BASELINE_FRAME not in ends or not _is_whole(file, ends.get(_SCAN, 0), restarts):
        return None
    fits = max(3 * height * width, len(file)) <= MAX_IMAGE_BYTES
    return (height, width, channels_for(stored_as, color)) if fits else None


def _is_whole(file: bytes, scan: int, restarts: int) -> bool:
    """Whether the scan at offset `scan` looks whole, as far as can be told without decoding."""
    if not file.endswith(_ALL_COEFFICIENTS, 0, scan) or file.find(_WIPED, scan) >= 0:
        return False
    markers = _MARKER.findall(file, scan, len(file) - len(_END))
    return len(markers) == restarts and markers == list(islice(cycle(_RESTARTS), restarts))
