"""The lists of Caffe's ImageData layer and convert_imageset: a path and a label on each line."""

import re
from collections.abc import Callable, Generator, Sequence
from functools import partial

from imgmean.errors import printable
from imgmean.options import Options
from imgmean.records.image import Image, Label, from_picture
from imgmean.records.image_files import IMAGE_ENDINGS, decode_image_file
from imgmean.sources.base import Record
from imgmean.sources.files import ListingSource, file_reader
from imgmean.sources.text_files import as_path, lines_of

Entry = tuple[str, Label | None]
Entries = tuple[str, Sequence[Entry]]

# The ending tells where a path with spaces in it stops. Without one, Caffe's rule holds.
_BY_ENDING = re.compile(
    rf"""(.+(?:{"|".join(map(re.escape, IMAGE_ENDINGS))})"?)(?:[\s,;]+(.*))?""", re.IGNORECASE
)
_AT_LAST_SPACE = re.compile(r"(.+?)(?:\s+([-+]?\d+))?")
_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")


def parse_line(line: str) -> Entry:
    match = _BY_ENDING.fullmatch(line) or _AT_LAST_SPACE.fullmatch(line)
    assert match, "the second pattern takes any line"
    path, label = match.groups()
    return as_path(path), int(label) if label and _NUMBER.fullmatch(label) else None


def names_an_image(line: str) -> bool:
    return bool(_BY_ENDING.fullmatch(line))


def image_record(read: Callable[[str], bytes], file: str, entry: Entry) -> Record:
    def decode(options: Options) -> Image:
        return from_picture(decode_image_file(read(file), options.color), entry[1], options.resize)

    return Record(printable(entry[0]), decode)


class ImageListSource(ListingSource[Label | None]):
    format = "image list"

    def parse(self, text: str) -> list[Entry]:
        return list(map(parse_line, lines_of(text)))

    def read(self, shard: Entries) -> Generator[Record]:
        base, entries = shard
        record = partial(image_record, file_reader(self.lookup.roots))
        return (record(self.lookup.join(base, entry[0]), entry) for entry in entries)
