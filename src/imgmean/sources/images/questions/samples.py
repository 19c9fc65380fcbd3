"""Small samples of a folder's names and pixels, whose cost does not grow with the folder."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from imgmean.core.errors import ImgmeanError
from imgmean.core.images import EncodedImage
from imgmean.core.options import Options
from imgmean.records.formats.table import pictures_of
from imgmean.sources.images.tree import Tree

_FOLDERS, _RUNS, _RUN_LENGTH = 24, 6, 32
_MAX_BYTES_DECODED = 4 << 20
_SERIES = re.compile(r"(\D*)(?:.*\d)?(.*)", re.DOTALL)
_SUFFIXES_CUT = 2

Item = TypeVar("Item")
Pair = tuple[str, str]  # the paths of an image and its mask


def spread(items: Sequence[Item], count: int) -> Sequence[Item]:
    """Returns at most `count` items, evenly spaced."""
    return items[:: -(-len(items) // count) or 1]


def sampled_names(tree: Tree) -> Iterator[tuple[str, list[str]]]:
    """Yields some folders, each with runs of its names, since related files sort side by side."""
    prefixes = list(tree.images)
    largest = max(prefixes, key=lambda prefix: len(tree.images[prefix]))
    for prefix in dict.fromkeys([largest, *spread(prefixes, _FOLDERS)]):
        names = tree.images[prefix]
        starts = spread(range(0, len(names), _RUN_LENGTH), _RUNS)
        yield prefix, [name for start in starts for name in names[start : start + _RUN_LENGTH]]


def starting_with(names: Sequence[str], start: str, most: int | None = None) -> Sequence[str]:
    """Returns those of the sorted names that begin with `start`, or the first `most` of them."""
    first = bisect_left(names, start)
    if first == len(names) or not names[first].startswith(start):
        return ()
    end = len(names) if most is None else min(first + most, len(names))
    return names[first : bisect_left(names, start + "\U0010ffff", first, end)]


def common_start(texts: Sequence[str]) -> str:
    return os.path.commonprefix(texts)  # noqa: RUF071 (characters are meant, not folders)


def stem_of(name: str) -> str:
    return name.rpartition(".")[0]


def shortened(stem: str) -> list[str]:
    """Returns the stem, and the stem without its last suffixes: "a_1_seg", "a_1" and "a"."""
    cuts = [each.start() for each in re.finditer(r"(?<=.)[_. -]", stem)][-_SUFFIXES_CUT:]
    return [stem, *(stem[:cut] for cut in reversed(cuts))]


def series_of(name: str) -> tuple[str, str]:
    """Returns what stands before and after a name's numbers, which files of one kind share."""
    stem, dot, ending = name.rpartition(".")
    parts = _SERIES.match(stem)
    assert parts
    return parts[1], parts[2] + dot + ending


class Look(NamedTuple):
    size: tuple[int, ...]
    is_blank: bool
    is_grey: bool
    has_few_values: bool
    evenness: float  # the share of the pixels that equal their neighbour

    @property
    def is_flat(self) -> bool:
        """Whether it has few values or large even areas, as a mask has."""
        return self.has_few_values or self.evenness > 0.9

    @property
    def is_photo(self) -> bool:
        """Drawings and handwriting are neither flat nor photos."""
        return not self.has_few_values and self.evenness < 0.6


def look_at(tree: Tree, path: str) -> Look | None:
    """Returns None for a file that is slow to decode, or that the scan will report as bad."""
    try:
        with tree.roots.open_raw(tree.top / path) as file:
            if os.fstat(file.fileno()).st_size > _MAX_BYTES_DECODED:
                return None
            pixels = pictures_of(EncodedImage(file.read(), None), Options())[0][0].pixels
    except (ImgmeanError, OSError):
        return None
    rows = np.atleast_3d(pixels)[:: len(pixels) // 32 + 1, :, :3]
    values = np.unique(rows)
    repeats = np.count_nonzero((rows[:, 1:] == rows[:, :-1]).all(axis=2))
    return Look(
        size=pixels.shape[:2],
        is_blank=bool((rows == rows[0, 0]).all()),
        is_grey=bool((rows == rows[..., :1]).all()),
        has_few_values=len(values) <= min(32, rows[..., 0].size // 4),
        evenness=float(repeats / max(rows[:, 1:, 0].size, 1)),
    )
