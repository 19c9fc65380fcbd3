"""The lists of Caffe's ImageData layer and convert_imageset: a path and a label on each line."""

import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import partial

from imgmean.errors import printable
from imgmean.options import Options
from imgmean.records.encoded import EncodedImage, decoded
from imgmean.records.image import Image, Label
from imgmean.records.image_files import IMAGE_ENDINGS
from imgmean.sources.base import Record
from imgmean.sources.files import ImageFile, ListingSource, file_reader
from imgmean.sources.text_files import as_path, lines_of

Entry = tuple[str, Label | None]
Entries = tuple[str, Sequence[Entry]]

_ENDING = f"(?:{'|'.join(map(re.escape, IMAGE_ENDINGS))})"
# The ending tells where a path with spaces in it stops, if only numbers follow.
_BY_ENDING = re.compile(
    rf"""(.{{1,4096}}{_ENDING}"?)(?:[\s,;]++([-+.\deE\s,;]*+))?""", re.IGNORECASE
)
_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")


@dataclass(frozen=True, kw_only=True)
class FileRecord(Record):
    """A record that is one whole image file."""

    unpack: Callable[[], EncodedImage]


def parse_line(line: str) -> Entry:
    if match := _BY_ENDING.fullmatch(line):
        path, label = match[1], match[2] or ""
    else:  # Caffe's rule, where the last word is a label
        path, label = [*line.rsplit(None, 1), ""][:2]
        has_named_label = _BY_ENDING.fullmatch(path) and not names_an_image(label)
        path = path if _NUMBER.fullmatch(label) or has_named_label else line
    return as_path(path), int(label) if _NUMBER.fullmatch(label) else None


def names_an_image(line: str) -> bool:
    return bool(re.search(rf"{_ENDING}\b", line, re.IGNORECASE))


def image_record(read: Callable[[str], bytes], file: str, entry: Entry) -> Record:
    image, (path, label) = ImageFile(read, file), entry

    def unpack() -> EncodedImage:
        return EncodedImage(image.data(), label)

    def decode(options: Options) -> Image:
        return decoded(unpack(), options)

    return FileRecord(printable(path), decode, lambda: (label, image.digest()), unpack=unpack)


class ImageListSource(ListingSource[Label | None]):
    format = "image list"

    def parse(self, text: str) -> list[Entry]:
        return list(map(parse_line, lines_of(text)))

    def read(self, shard: Entries) -> Generator[Record]:
        base, entries = shard
        record = partial(image_record, file_reader(self.lookup.roots))
        return (record(self.lookup.join(base, entry[0]), entry) for entry in entries)
