"""Small samples of a folder's names and pixels, whose cost does not grow with the folder."""

import os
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

Item = TypeVar("Item")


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


def starting_with(names: Sequence[str], start: str) -> Sequence[str]:
    """Returns those of the sorted names that begin with `start`."""
    return names[bisect_left(names, start) : bisect_left(names, start + "\U0010ffff")]


def stem_of(name: str) -> str:
    return name.rpartition(".")[0]


class Look(NamedTuple):
    is_grey: bool
    is_flat: bool  # it has few values or large even areas, as a mask has and a photo has not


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
    has_few_values = len(np.unique(rows)) <= min(32, rows[..., 0].size // 4)
    repeats = np.count_nonzero((rows[:, 1:] == rows[:, :-1]).all(axis=2))
    is_even = bool(repeats > 0.9 * rows[:, 1:, 0].size)
    return Look(bool((rows == rows[..., :1]).all()), has_few_values or is_even)
