"""The table of image formats, and the choice between a file's own pixels and Caffe's."""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module

import cv2
import numpy as np

from imgmean.core.channels import white_of_type
from imgmean.core.errors import AmbiguousRecordError, BadRecordError, UnsupportedFileError
from imgmean.core.images import Array, EncodedImage
from imgmean.core.options import Color, Options
from imgmean.core.output_marks import PNG_MAGIC
from imgmean.records.formats.opencv import decode_as_opencv
from imgmean.records.nodata import valid_in_picture
from imgmean.records.picture import Picture, unsupported

# OpenCV misreads some files of these formats, so each has a module here with `read(file, options)`.
# A module is imported when its format is first met. OpenCV reads all other formats.
_DECODERS = {
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "bmp": rb"BM(?!.{12}[\x28\x6c\x7c]\0{3}.{10}\x18\0)",  # but for the common 24-bit kind
    "netpbm": rb"P[2356][\s#]",
    "jpeg2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "avif": rb".{4}ftypavi[fs]",
}
_NOT_READ = {
    "a HEIC file": rb".{4}ftyp(hei[cxms]|hev[cx])",
    "a JPEG XL file": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "an OpenEXR file": rb"v/1\x01",
    "a PAM file": rb"P7\s",
}
_SPECIAL = [*_DECODERS, *_NOT_READ]
_SPECIAL_MAGIC = re.compile(
    b"|".join(
        b"(?P<_%d>%s)" % each for each in enumerate([*_DECODERS.values(), *_NOT_READ.values()])
    ),
    re.DOTALL,
)
# This tells an image file from any other file or record, so it is stricter than the above.
_MAGIC = re.compile(
    rb"\xff\xd8\xff|\x89PNG|BM.{4}\0{4}|II[*+]\0|MM\0[*+]|RIFF.{4}WEBP|GIF8[79]a|P[1-6]\s+[#\d]"
    rb"|\0\0\0\x0c(jP  |JXL )|\xff\x4f\xff\x51|.{4}ftyp(avif|heic)|v/1\x01|#\?(RADIANCE|RGBE)",
    re.DOTALL,
)
# Formats that we do not read are among them, since an error is better than a mean without them.
IMAGE_ENDINGS = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".jp2"),
    *(".j2k", ".pbm", ".pgm", ".ppm", ".pnm", ".avif", ".heic", ".heif", ".jxl", ".exr", ".hdr"),
)

CUT_TO_8_BITS = (
    "Images of more than 8 bits were cut to 8, as Caffe reads them. For their own values, "
    'name their folder, or pass `color="native"`.'
)
NOT_THE_FILES_OWN = (
    "Caffe does not read some of these files as they are stored, and this result has Caffe's "
    'pixels. For their own, name their folder, or pass `color="native"` with a list.'
)


def is_image_file(data: bytes | memoryview) -> bool:
    return bool(_MAGIC.match(data))


def pictures_of(image: EncodedImage, options: Options) -> tuple[list[Picture], str | None]:
    """Decodes the file, and returns its pictures and a note for the report.

    There is one picture, unless `pages` makes an image of each page.
    """
    file, color = image.file, options.color or "native"
    as_caffe = image.is_for_caffe and not (options.resizes_with_pillow or options.pages)
    if not (special := _SPECIAL_MAGIC.match(file)):
        is_cut = (
            as_caffe and color != "native" and file.startswith(PNG_MAGIC) and file[24:25] > b"\x08"
        )
        return [Picture(decode_as_opencv(file, color))], CUT_TO_8_BITS if is_cut else None
    read = _decoder(_SPECIAL[int(str(special.lastgroup)[1:])])
    if as_caffe and (caffes := _as_caffe_reads(file, read, options)):
        return caffes
    return [_in_color(picture, color, options) for picture in read(file, options)], None


@cache
def _decoder(format: str) -> Callable[[bytes, Options], list[Picture]]:
    if format in _NOT_READ:
        raise unsupported(format)
    read: Callable[[bytes, Options], list[Picture]] = import_module(f".{format}", __package__).read
    return read


def _as_caffe_reads(
    file: bytes, read: Callable[[bytes, Options], list[Picture]], options: Options
) -> tuple[list[Picture], str | None] | None:
    """Caffe's picture, with a note if it is not the file's own. None if Caffe cannot read it."""
    color = options.color or "native"
    try:  # our own decoder comes first, since OpenCV makes up pixels for a damaged file
        [own] = read(file, options)
    except (AmbiguousRecordError, UnsupportedFileError):
        own = None
    try:
        pixels = decode_as_opencv(file, color)
    except BadRecordError:
        return None
    if pixels.dtype != np.uint8:  # Caffe aborts on these
        return None
    if own and own.pixels.itemsize > 1:
        return [Picture(pixels)], CUT_TO_8_BITS if own.has_colors else NOT_THE_FILES_OWN
    is_own = bool(
        own and own.has_colors and _looks_the_same(_in_color(own, color, options), pixels)
    )
    return [Picture(pixels)], None if is_own else NOT_THE_FILES_OWN


def _looks_the_same(own: Picture, caffes: Array) -> bool:
    """Decoders may round differently where they convert colours."""
    is_alike = (own.pixels.shape, own.pixels.dtype) == (caffes.shape, caffes.dtype)
    return own.is_plain and is_alike and cv2.norm(own.pixels.copy(), caffes, cv2.NORM_INF) <= 1


def _in_color(picture: Picture, color: Color, options: Options) -> Picture:
    """Brings a picture to 8-bit BGR or grey, if `color` asks for that."""
    if color == "native":
        return picture
    pixels = picture.pixels
    if not picture.has_colors:
        raise AmbiguousRecordError(
            f"has {pixels.shape[2]} bands, and does not say which are red, green and blue.\n"
            'Pass `color="native"` to keep them all'
        )
    if not (white := picture.white or white_of_type(pixels.dtype.name)):
        raise AmbiguousRecordError(
            f"has {pixels.dtype} pixels, which cannot be scaled to 8 bits.\n"
            'Pass `color="native"` to keep them as they are'
        )
    valid = valid_in_picture(picture, options)
    if white != 255:
        pixels = np.rint(pixels * (255 / white)).clip(0, 255).astype(np.uint8)
    if pixels.ndim == 3:
        pixels = pixels[..., :3]
        valid = None if valid is None else np.asarray(valid[..., :3].all(axis=2))
    if (pixels.ndim == 3) != (color == "color"):
        conversion = cv2.COLOR_GRAY2BGR if color == "color" else cv2.COLOR_BGR2GRAY
        pixels = cv2.cvtColor(np.ascontiguousarray(pixels), conversion)
    return Picture(pixels, valid=valid, is_converted=True)
