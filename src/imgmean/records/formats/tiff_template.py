"""Reads an uncompressed TIFF without parsing it, if it is laid out exactly like an earlier one.

tifffile takes longer to parse a small tile's tags than we take to sum its pixels, and the tiles of
a dataset differ only in their pixels and their place on Earth.
"""

from typing import Any, NamedTuple

import numpy as np
from tifffile import PHOTOMETRIC

from imgmean.records.formats.tiff_decoding import samples_last
from imgmean.records.formats.tiff_samples import as_picture
from imgmean.records.picture import Picture

# A template keeps its file in memory, and saves nothing worth that on a large one.
_MAX_FILE_BYTES = 4 * 1024 * 1024
# These tags say nothing about the pixels: DateTime, and GeoTIFF's six.
_VARYING_TAGS = frozenset((306, 33550, 33922, 34264, 34735, 34736, 34737))


class TiffTemplate(NamedTuple):
    page: Any  # tifffile's description of the earlier file's only page
    size: int
    fixed: list[tuple[int, bytes]]  # the offset and bytes of every part that describes the pixels

    @staticmethod
    def of(page: Any, file: bytes) -> "TiffTemplate | None":
        """Returns a template, unless the pixels of the file's only page need decoding."""
        is_plain = page.is_final and page.photometric != PHOTOMETRIC.YCBCR
        if not is_plain or len(file) > _MAX_FILE_BYTES:
            return None
        format, tags = page.parent.tiff, page.tags.values()
        directory_end = max(tag.offset for tag in tags) + format.tagsize + format.offsetsize
        spans = [(0, format.offsetsize * 2), (page.offset, directory_end)] + [
            (tag.valueoffset, tag.valueoffset + tag.valuebytecount)
            for tag in tags
            if tag.code not in _VARYING_TAGS and not page.offset < tag.valueoffset < directory_end
        ]
        return TiffTemplate(page, len(file), [(start, file[start:end]) for start, end in spans])

    def read(self, file: bytes) -> Picture | None:
        """Returns the file's picture, or None if the file does not fit the template."""
        if len(file) != self.size or not all(file.startswith(part, at) for at, part in self.fixed):
            return None
        page = self.page
        stored = page.dtype.newbyteorder(page.parent.byteorder)
        samples = np.frombuffer(file, stored, page.size, page.dataoffsets[0]).reshape(page.shaped)
        return as_picture(samples_last(samples.astype(page.dtype, copy=False)), page)
