"""AVIF files. OpenCV decodes them rightly, but does not tell how many bits their pixels have."""

from imgmean.core.options import Options
from imgmean.records.formats.opencv import decode_as_opencv
from imgmean.records.picture import Picture, white_for

_TWELVE_BITS = 0x20  # in the third byte of the AV1 configuration


def read(file: bytes, options: Options) -> list[Picture]:
    pixels = decode_as_opencv(file, "native")
    flags = int.from_bytes(file.partition(b"av1C")[2][2:3])
    return [Picture(pixels, white=white_for(12 if flags & _TWELVE_BITS else 10, pixels))]
