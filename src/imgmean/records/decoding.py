"""Decodes an unpacked record on the CPU."""

from imgmean.core.images import EncodedImage, Image, Unpacked
from imgmean.core.options import Options
from imgmean.records.formats.table import pictures_of
from imgmean.records.geometry import from_picture
from imgmean.records.picture import Picture


def decoded(record: Unpacked, options: Options) -> list[Image]:
    """Returns the record's image. There are several only where `pages` makes one of each page."""
    if isinstance(record, Image):
        return [record]
    pictures, note = pictures_of(record, options)
    return [with_picture(record, picture, options, note) for picture in pictures]


def with_picture(
    record: EncodedImage, picture: Picture, options: Options, note: str | None = None
) -> Image:
    """Returns the record's image, given the picture that a decoder has made of its file."""
    image = from_picture(picture, record.label, options)
    image.boxes, image.notes = record.boxes, (*record.notes, note) if note else record.notes
    return image
