"""Estimates from a dataset's first image how much memory its scan will take."""

from typing import NamedTuple

from imgmean.core.images import Image

# A reader holds the file, the decoder's output, a reordered copy, and the image before this one.
_COPIES = 4
# Later files are taken to be compressed as well as the first, but no better than this.
_MAX_COMPRESSION = 16
# The following are bytes for each value of an image, rounded up from measured peaks. They cover the
# per-pixel sums and their temporaries, in a reader and in the process that merges.
_OF_BYTES, _OF_OTHERS, _WITH_GAPS = (5, 8), (16, 16), (54, 40)
# Resizing around nodata works on doubles, and floats have per-pixel squares beside their sums.
_TO_RESIZE_GAPS, _TO_SQUARE_FLOATS = 12, 24


class MemoryNeeds(NamedTuple):
    """The bytes that are needed on top of what an idle process takes."""

    reader: int = 0  # for each shard that is being scanned
    merge: int = 0


class FirstImage(NamedTuple):
    image: Image  # as it is summed
    decoded_bytes: int  # of all the record's pages, before any resize
    file_bytes: int  # 0 for a raw record
    may_have_gaps: bool


def memory_needs(first: FirstImage, mean_record_bytes: int) -> MemoryNeeds:
    pixels, decoded = first.image.pixels, first.decoded_bytes
    if first.file_bytes:  # a folder may begin with a thumbnail
        compression = min(decoded / first.file_bytes, _MAX_COMPRESSION)
        decoded = max(decoded, round(mean_record_bytes * compression))
    to_sum, to_merge = (
        _WITH_GAPS if first.may_have_gaps else _OF_BYTES if pixels.itemsize == 1 else _OF_OTHERS
    )
    to_decode = _COPIES * pixels.itemsize
    if first.may_have_gaps and first.image.is_resized:
        to_decode += _TO_RESIZE_GAPS
    if pixels.dtype == "float32":
        to_sum += _TO_SQUARE_FLOATS
    values = max(decoded // pixels.itemsize, pixels.size)
    return MemoryNeeds(to_decode * values + to_sum * pixels.size, to_merge * pixels.size)
