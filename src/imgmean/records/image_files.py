"""Image files, decoded to the pixels that OpenCV, and so Caffe, would see."""

import struct

import cv2
import numpy as np

from imgmean.errors import BadRecordError
from imgmean.options import Color
from imgmean.records.image import Pixels, check_size
from imgmean.records.jpeg import decode_jpeg

_FLAGS = {"native": cv2.IMREAD_UNCHANGED, "color": cv2.IMREAD_COLOR, "gray": cv2.IMREAD_GRAYSCALE}
_JPEG = b"\xff\xd8\xff"
_PNG = b"\x89PNG\r\n\x1a\n"


def decode_image_file(data: bytes, color: Color) -> Pixels:
    """Height x width for grey, else height x width x channels in BGR or BGRA order."""
    if data.startswith(_JPEG) and (decoded := decode_jpeg(data, color)) is not None:
        return decoded
    if data.startswith(_PNG) and len(data) >= 24:
        width, height = struct.unpack_from(">II", data, 16)
        check_size(height, width)
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), _FLAGS[color])
    except cv2.error:
        pixels = None
    if pixels is None:
        for name, magic in (("JPEG", _JPEG), ("PNG", _PNG)):
            if data.startswith(magic):
                raise BadRecordError(f"is a truncated or damaged {name}")
        raise BadRecordError(f"is not a readable image file (it starts {data[:8].hex(' ')})")
    check_size(*pixels.shape[2:], *pixels.shape[:2])
    return pixels
