"""Finds a few pictures, such as a logo, beside the files that hold the real images."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader
from itertools import islice

from imgmean.core.errors import ForbiddenPathError, brief_names, printable
from imgmean.core.output_marks import MARKED_BYTES, is_marked
from imgmean.sources.images.questions.samples import spread, stem_of
from imgmean.sources.images.tree import ARCHIVE_ENDINGS, Tree

_FEW_PICTURES, _FILES_OPENED, _MEMBERS_READ = 20, 8, 64
_MAX_ARCHIVE_BYTES = 64 << 20
_ABOUT_THE_IMAGES = re.compile(
    r"(?<![a-z])(labels?|targets?|y|classes|meta(data)?|annotations?|annos|splits?|mean|std|stats"
    r"|embeddings?|features?|model|weights|poses|cameras?|calib(ration)?)(?![a-z])"
)
_NPY_SHAPE = re.compile(rb"\x93NUMPY.*?'shape': \(([\d, ]*)\)", re.DOTALL)


def question(tree: Tree) -> str | None:
    count = sum(map(len, tree.images.values()))
    if not tree.data_files or count > max(_FEW_PICTURES, len(tree.data_files) // 10):
        return None
    pictures = tree.paths()
    names = set(map(os.path.basename, pictures))
    stems = set(map(stem_of, names))
    files = sorted(
        path
        for path in tree.data_files
        if not _ABOUT_THE_IMAGES.search(os.path.basename(path).lower())
    )
    # A file with a picture's own name describes that picture, unless most files have no picture.
    unpaired = [path for path in files if stem_of(os.path.basename(path)) not in stems]
    if 2 * len(unpaired) < len(files):
        files = unpaired
    tried = spread(files, _FILES_OPENED)
    if not (data := [path for path in tried if _may_hold_others(tree, path, names)]):
        return None
    scale = len(files) / len(tried)
    is_larger = scale * _size(tree, data) > 4 * _size(tree, pictures)
    if scale * len(data) < count and not is_larger:
        return None
    folder, name = os.path.split(data[0])
    source = f"*.{name.rpartition('.')[2]}" if len(files) > 1 and "." in name else name
    source = re.sub(r"-\d{5}-of-\d{5}$", "-*", source)
    return (
        f"its few pictures ({printable(brief_names(pictures))}) lie beside data files that would "
        f"be passed over ({printable(brief_names(data, round(scale * len(data))))}).\n"
        f"For the data, name '{printable(os.path.join(tree.name, folder, source))}' as the source. "
        'For the pictures, pass `include="*"`.'
    )


def _size(tree: Tree, paths: list[str]) -> int:
    total = 0
    for path in paths:
        with suppress(OSError, ForbiddenPathError), tree.roots.open_raw(tree.top / path) as file:
            total += os.fstat(file.fileno()).st_size
    return total


def _may_hold_others(tree: Tree, path: str, pictures: set[str]) -> bool:
    """Whether the file may hold images, other than the pictures or a mean of them."""
    try:
        with tree.roots.open(tree.top / path) as file:
            if path.lower().endswith(ARCHIVE_ENDINGS):
                return pictures.isdisjoint(map(os.path.basename, _first_members(file)))
            start = file.read(max(MARKED_BYTES, 256))
    except (OSError, ForbiddenPathError):
        return True
    if shape := _NPY_SHAPE.match(start):
        sides = [int(side) for side in re.findall(rb"\d+", shape[1])]
        is_a_table = len(sides) < 2 or (len(sides) == 2 and min(sides) < 16)
        return not (is_a_table or is_marked(start))
    return True


def _first_members(file: BufferedReader) -> Iterator[str]:
    """Yields nothing for a large archive, which cannot be where a few pictures came from."""
    import tarfile
    import zipfile

    if os.fstat(file.fileno()).st_size > _MAX_ARCHIVE_BYTES:
        return
    # A damaged archive raises its compressor's own errors, and only its names are wanted here.
    with suppress(Exception):
        if file.peek(2).startswith(b"PK"):
            with zipfile.ZipFile(file) as archive:
                yield from archive.namelist()
        else:
            with tarfile.open(fileobj=file) as members:
                for member in islice(members, _MEMBERS_READ):
                    yield member.name
                    if member.offset_data + member.size > _MAX_ARCHIVE_BYTES:
                        return
