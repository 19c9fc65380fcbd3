"""Image files, decoded to the pixels that OpenCV, and so Caffe, would see."""

import re
import struct
from dataclasses import replace

import cv2
import numpy as np

from imgmean.core.errors import BadRecordError
from imgmean.core.images import Array, EncodedImage, Image, Unpacked, check_size
from imgmean.core.options import Color, Options
from imgmean.records.geometry import from_picture
from imgmean.records.jpeg import decode_jpeg

_FLAGS = {"native": cv2.IMREAD_UNCHANGED, "color": cv2.IMREAD_COLOR, "gray": cv2.IMREAD_GRAYSCALE}
_JPEG = b"\xff\xd8\xff"
_PNG = b"\x89PNG\r\n\x1a\n"
_MAGIC = re.compile(
    rb"\xff\xd8\xff|\x89PNG|BM.{4}\0{4}|II[*+]\0|MM\0[*+]|RIFF.{4}WEBP|GIF8[79]a|P[1-6]\s+[#\d]"
    rb"|\0\0\0\x0cjP  |.{4}ftypavif",
    re.DOTALL,
)
# These include formats that OpenCV cannot decode, since an error is better than a mean that
# silently leaves such files out.
IMAGE_ENDINGS = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".jp2"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".avif", ".heic", ".heif", ".jxl", ".exr", ".hdr"),
)


def is_image_file(data: bytes | memoryview) -> bool:
    return bool(_MAGIC.match(data))


def decoded(record: Unpacked, options: Options) -> Image:
    """Decodes the record on the CPU, unless it is raw."""
    if isinstance(record, Image):
        return record
    return with_picture(record, decode_image_file(record.file, options.color), options)


def with_picture(record: EncodedImage, picture: Array, options: Options) -> Image:
    """Returns the record's image, given the picture that a decoder has made of its file."""
    image = from_picture(picture, record.label, options.resize)
    is_annotated = record.boxes or record.note
    return replace(image, boxes=record.boxes, note=record.note) if is_annotated else image


def decode_image_file(data: bytes, color: Color | None) -> Array:
    """Returns height x width for grey, or else height x width x channels in BGR or BGRA order."""
    color = color or "native"
    if data.startswith(_JPEG) and (decoded := decode_jpeg(data, color)) is not None:
        return decoded
    if data.startswith(_PNG) and len(data) >= 24:
        width, height = struct.unpack_from(">II", data, 16)
        check_size(height, width)
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), _FLAGS[color])
    except cv2.error as error:
        if error.code == cv2.Error.StsNoMem:
            raise MemoryError from error
        pixels = None
    if pixels is None:
        for name, magic in (("JPEG", _JPEG), ("PNG", _PNG)):
            if data.startswith(magic):
                raise BadRecordError(f"is a truncated or damaged {name}")
        start = f"it starts {data[:8].hex(' ')}" if data else "it is empty"
        raise BadRecordError(f"is not a readable image file ({start})")
    check_size(*pixels.shape[2:], *pixels.shape[:2])
    return pixels
