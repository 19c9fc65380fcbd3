"""Decodes an image file to the pixels that OpenCV, and so Caffe, sees."""

import struct
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from imgmean.core.errors import BadRecordError
from imgmean.core.images import Array, check_size
from imgmean.core.options import Color
from imgmean.core.output_marks import PNG_MAGIC
from imgmean.records.formats.jpeg import JPEG_MAGIC, decode_jpeg
from imgmean.records.picture import damaged

_FLAGS = {"native": cv2.IMREAD_UNCHANGED, "color": cv2.IMREAD_COLOR, "gray": cv2.IMREAD_GRAYSCALE}


def decode_as_opencv(file: bytes, color: Color) -> Array:
    """Returns height x width for grey, and else height x width x channels in BGR or BGRA."""
    if file.startswith(JPEG_MAGIC):
        return decode_jpeg(file, color, _imdecode)
    if file.startswith(PNG_MAGIC) and len(file) >= 24:
        width, height = struct.unpack_from(">II", file, 16)
        check_size(height, width)
        if (plain := _plain_png_decoder()(file, color)) is not None:
            return plain
    if (pixels := _imdecode(file, color)) is not None:
        return pixels
    if file.startswith(PNG_MAGIC):
        raise damaged("PNG")
    start = f"it starts {file[:8].hex(' ')}" if file else "it is empty"
    raise BadRecordError(f"is not a readable image file ({start})")


@cache
def _plain_png_decoder() -> Callable[[bytes, Color], Array | None]:
    from imgmean.records.formats.png import decode_plain_png  # only PNGs pay for its imports

    return decode_plain_png


def _imdecode(file: bytes, color: Color) -> Array | None:
    try:
        pixels = cv2.imdecode(np.frombuffer(file, np.uint8), _FLAGS[color])
    except cv2.error as error:
        if error.code == cv2.Error.StsNoMem:
            raise MemoryError from error
        return None
    if pixels is not None:
        check_size(*pixels.shape[2:], *pixels.shape[:2])
    return pixels
