"""Decodes an unpacked record on the CPU."""

from collections.abc import Callable

from imgmean.core.images import EncodedImage, Image, Unpacked
from imgmean.core.options import Options
from imgmean.records.formats.table import pictures_of
from imgmean.records.geometry import from_picture
from imgmean.records.picture import Picture


def decoded(
    record: Unpacked, options: Options, takes: Callable[[EncodedImage, Picture], bool] | None = None
) -> list[Image]:
    """Returns the record's image. There are several only where `pages` makes one of each page.

    A file's only picture is first offered to `takes`. If that returns True, there is no image.
    """
    if isinstance(record, Image):
        return [record]
    pictures, note = pictures_of(record, options)
    if takes and len(pictures) == 1 and not note and takes(record, pictures[0]):
        return []
    return [with_picture(record, picture, options, note) for picture in pictures]


def with_picture(
    record: EncodedImage, picture: Picture, options: Options, note: str | None = None
) -> Image:
    """Returns the record's image, given the picture that a decoder has made of its file."""
    image = from_picture(picture, record.label, options)
    image.boxes, image.notes = record.boxes, (*record.notes, note) if note else record.notes
    return image
