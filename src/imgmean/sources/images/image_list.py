"""The lists of Caffe's ImageData layer and convert_imageset: a path and a label on each line."""

import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial

from imgmean.core.batches import Record
from imgmean.core.errors import printable
from imgmean.core.images import EncodedImage, Label
from imgmean.core.options import Options
from imgmean.records.formats.table import IMAGE_ENDINGS, is_image_file
from imgmean.sources.candidate import Candidate
from imgmean.sources.images.files import ListingSource
from imgmean.sources.images.image_files import ImageFile, image_files
from imgmean.sources.images.selection import Selection
from imgmean.sources.text_files import Lookup, as_path, lines_of
from imgmean.storage.roots import Roots

Entry = tuple[str, Label | None]
Entries = tuple[str, Sequence[Entry]]

_ENDING = f"(?:{'|'.join(map(re.escape, IMAGE_ENDINGS))})"
# The ending tells where a path with spaces in it stops, if only numbers follow.
_BY_ENDING = re.compile(
    rf"""(.{{1,4096}}{_ENDING}"?)(?:[\s,;]++([-+.\deE\s,;]*+))?""", re.IGNORECASE
)
_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")


def recognise(candidate: Candidate) -> "ImageListSource | None":
    if not candidate.text:
        return None
    lookup = Lookup.for_list(candidate.path, candidate.roots, candidate.options)
    _, first = first_listed(candidate, lookup)
    is_list = any(map(names_an_image, _first_lines(candidate)[:2]))
    is_list = is_list or bool(first and is_image_file(first.start))
    if not is_list:
        return None
    selection = Selection.of(candidate.options)
    return ImageListSource(candidate.name, candidate.path, lookup, selection=selection)


def first_listed(candidate: Candidate, lookup: Lookup) -> tuple[str, Candidate | None]:
    """Returns the first path in a list as it is written, and its file if that exists."""
    lines = _first_lines(candidate)
    written = parse_line(lines[0])[0] if lines else ""
    path = lookup.find(written)
    return written, replace(candidate, name=written, path=path) if path else None


def _first_lines(candidate: Candidate) -> list[str]:
    return lines_of(candidate.text.replace("\r", "\n"))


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


def image_records(
    roots: Roots, locate: Callable[[str], str], entries: Sequence[Entry], in_list: bool = False
) -> Generator[Record]:
    """Yields a record for each entry. `locate` tells where an entry's path leads."""
    files = image_files(roots, (locate(path) for path, _ in entries))
    for entry, file in zip(entries, files, strict=True):
        yield _record(file, *entry, in_list)


def _record(image: ImageFile, path: str, label: Label | None, in_list: bool) -> Record:
    def unpack(options: Options) -> EncodedImage:
        # Caffe's layers always ask for colour or grey, so "native" asks for the file's own pixels.
        return EncodedImage(image.data(), label, in_list and options.color != "native")

    return Record(printable(path), unpack, lambda: (label, in_list, image.digest()))


class ImageListSource(ListingSource[Label | None]):
    format = "image list"

    def parse(self, text: str) -> list[Entry]:
        return list(map(parse_line, lines_of(text)))

    def read(self, shard: Entries) -> Generator[Record]:
        base, entries = shard
        locate = partial(self.lookup.join, base)
        return image_records(self.lookup.roots, locate, entries, in_list=True)
