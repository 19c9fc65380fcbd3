"""PGM and PPM files. OpenCV scales some of them by their maxval, and ignores it in the others."""

import re

import numpy as np

from imgmean.core.images import check_size
from imgmean.core.options import Options
from imgmean.records.picture import Picture, damaged, in_colors

_NUMBER = rb"(?:\s|#[^\r\n]*+)++(\d{1,10})"
_HEADER = re.compile(rb"P([2356])" + 3 * _NUMBER + rb"(?:#[^\r\n]*+)?\s")
_COMMENT = re.compile(rb"#[^\r\n]*+")


def read(file: bytes, options: Options) -> list[Picture]:
    if not (header := _HEADER.match(file)):
        raise damaged("PGM or PPM", "its header does not parse")
    kind, width, height, maxval = map(int, header.groups())
    if not (0 < maxval < 65536 and width and height):
        raise damaged("PGM or PPM", f"it is {height}x{width}, with a maxval of {maxval}")
    channels, dtype = 3 if kind in (3, 6) else 1, np.dtype(np.uint8 if maxval < 256 else np.uint16)
    check_size(channels, height, width)
    count = channels * height * width
    try:
        if kind in (5, 6):
            values = np.frombuffer(file, dtype.newbyteorder(">"), count, header.end())
        else:
            text = _COMMENT.sub(b"", file[header.end() :])
            values = np.fromstring(text, np.uint32, sep=" ")[:count]
        values = values.reshape(height, width, channels)
    except ValueError:
        raise damaged("PGM or PPM", f"it does not hold its {count:,} values") from None
    if values.max() > maxval:
        raise damaged("PGM or PPM", f"it has values above its maxval of {maxval}")
    white = None if maxval == 256**dtype.itemsize - 1 else float(maxval)
    return [Picture(in_colors(values.astype(dtype)), white=white)]
