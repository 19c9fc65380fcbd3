"""A record that has been opened, but whose image file has not been decoded yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from imgmean.options import Options
from imgmean.records.image import Image, Label, Pixels, from_picture
from imgmean.records.image_files import decode_image_file


@dataclass(frozen=True)
class EncodedImage:
    file: bytes
    label: Label | None
    boxes: Mapping[int, int] = field(default_factory=dict)
    note: str | None = None

    def with_picture(self, picture: Pixels, options: Options) -> Image:
        """`picture` is what a decoder made of the file."""
        image = from_picture(picture, self.label, options.resize)
        is_annotated = self.boxes or self.note
        return replace(image, boxes=self.boxes, note=self.note) if is_annotated else image


Unpacked = Image | EncodedImage


def decoded(record: Unpacked, options: Options) -> Image:
    """On the CPU."""
    if isinstance(record, Image):
        return record
    return record.with_picture(decode_image_file(record.file, options.color), options)
