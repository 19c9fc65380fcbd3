"""Finds a few pictures, such as a logo, beside the files that hold the real images."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BufferedReader
from itertools import islice

from imgmean.core.errors import ForbiddenPathError, brief_names, printable
from imgmean.core.output_marks import MARKED_BYTES, is_marked
from imgmean.sources.images.questions.samples import common_start, shortened, spread, stem_of
from imgmean.sources.images.tree import ARCHIVE_ENDINGS, Tree

_FEW_PICTURES, _FILES_OPENED, _MEMBERS_READ = 20, 8, 64
_MAX_ARCHIVE_BYTES = 64 << 20
_MIN_UNKNOWN_BYTES = 64 << 10
_ARRAY_ENDINGS = (".npy", ".npz", ".h5", ".hdf5", ".he5")
_DATABASE_ENDINGS = (".mdb", ".ldb")
_ABOUT_THE_IMAGES = re.compile(
    r"(?<![a-z])(labels?|targets?|y|classes|meta(data)?|annotations?|annos|splits?|mean|std|stats"
    r"|embeddings?|features?|model|weights|poses|cameras?|calib(ration)?)(?![a-z])"
)
_NPY_SHAPE = re.compile(rb"\x93NUMPY.*?'shape': \(([\d, ]*)\)", re.DOTALL)


def question(tree: Tree) -> str | None:
    return _about(tree, tree.data_files, is_known=True) or _about(
        tree, tree.unknown_files, is_known=False
    )


def _about(tree: Tree, all_files: list[str], is_known: bool) -> str | None:
    count = sum(map(len, tree.images.values()))
    if not all_files or count > max(_FEW_PICTURES, len(all_files) // 10):
        return None
    pictures = tree.paths()
    names = set(map(os.path.basename, pictures))
    files = _not_about_the_pictures(all_files, set(map(stem_of, names)))
    tried = spread(files, _FILES_OPENED)
    if not (data := [path for path in tried if _may_hold_others(tree, path, names)]):
        return None
    scale = len(files) / len(tried)
    number, size = round(scale * len(data)), scale * _size(tree, data)
    sized = spread(pictures, _FEW_PICTURES)
    is_larger = size > 4 * _size(tree, sized) * count / len(sized)
    if is_known:
        is_likely = number >= count or is_larger
    else:  # one large file beside several pictures may be a model, or the video they came from
        is_likely = number > 4 * count or (
            number >= count and is_larger and size > _MIN_UNKNOWN_BYTES
        )
    if not is_likely:
        return None
    if source := _source(data, files, all_files):
        advice = f"For the data, name '{printable(os.path.join(tree.name, source))}' as the source."
    else:
        advice = "imgmean does not read such files: unpack them, or convert them to images or .npy."
    return (
        f"its few pictures ({printable(brief_names(pictures))}) lie beside data files that would "
        f"be passed over ({printable(brief_names(data, number))}).\n"
        f'{advice} For the pictures, pass `include="*"`.'
    )


def _not_about_the_pictures(paths: list[str], stems: set[str]) -> list[str]:
    names = {path: os.path.basename(path) for path in sorted(paths)}
    files = [path for path, name in names.items() if not _ABOUT_THE_IMAGES.search(name.lower())]
    # A file named after a picture describes that picture, unless most files have no picture.
    unpaired = [path for path in files if stems.isdisjoint(shortened(stem_of(names[path])))]
    return unpaired if 2 * len(unpaired) < len(files) else files


def _source(data: list[str], files: list[str], all_files: list[str]) -> str | None:
    """Returns a path or pattern for all files of the data's kind, if imgmean reads that kind."""
    for path in data:
        ending = os.path.splitext(path)[1]
        if ending.lower() in _DATABASE_ENDINGS:
            return os.path.dirname(path)
        if ending.lower() not in _ARRAY_ENDINGS:
            continue
        if len(alike := [each for each in files if each.endswith(ending)]) == 1:
            return path
        folders, names = zip(*map(os.path.split, alike), strict=True)
        # The names' common start keeps out the labels, which may have the same ending.
        has_others = sum(each.endswith(ending) for each in all_files) > len(alike)
        start = common_start(names) if has_others else ""
        below = "**" if len(set(folders)) > 1 else ""
        return os.path.join(os.path.commonpath(folders), below, f"{start}*{ending}")
    return None


def _size(tree: Tree, paths: Sequence[str]) -> int:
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
