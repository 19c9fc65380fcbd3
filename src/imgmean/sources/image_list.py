"""The lists of Caffe's ImageData layer and convert_imageset: a path and a label on each line."""

import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from imgmean.errors import printable
from imgmean.options import Options
from imgmean.records.image import Image, Label, from_picture
from imgmean.records.image_files import IMAGE_ENDINGS, decode_image_file
from imgmean.sources.base import Record, Source
from imgmean.sources.files import FilesSnapshot, file_reader, fingerprint_of, is_among
from imgmean.sources.text_files import Lookup, as_path, lines_of, read_text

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


@dataclass(frozen=True)
class ImageListSource(Source[Entries]):
    lookup: Lookup
    format = "image list"

    def adjust(self, options: Options) -> Options:
        return replace(options, color=options.color or "color")

    def owns(self, real_path: Path) -> bool:
        return real_path == self.path or is_among(real_path, self._listed()[2])

    def fingerprint(self) -> str:
        return fingerprint_of("list", [self.path, *self._listed()[2]])

    def snapshot(self, scratch: Path) -> FilesSnapshot[Entry]:
        return FilesSnapshot(*self._listed())

    def read(self, shard: Entries) -> Generator[Record]:
        base, entries = shard
        record = partial(image_record, file_reader(self.lookup.roots))
        return (record(self.lookup.join(base, entry[0]), entry) for entry in entries)

    def _listed(self) -> tuple[Path, list[Entry], list[str]]:
        entries = list(map(parse_line, lines_of(read_text(self.name, self.path))))
        paths = [path for path, _ in entries]
        base = self.lookup.base_for(paths)
        return base, entries, list(map(partial(self.lookup.join, str(base)), paths))
