"""The parts of an HDF5 array that a virtual array maps, as the indices taken on each axis."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

Axis = range | tuple[int, ...]  # in rising order
Selection = tuple[Axis, ...]

_UNLIMITED = 2**64 - 1
_SELECTS_NONE, _SELECTS_ALL = 0, 3


def everything(shape: Sequence[int]) -> Selection:
    return tuple(map(range, shape))


def size_of(selection: Sequence[Axis]) -> int:
    return math.prod(map(len, selection))


def is_contiguous(axis: Axis) -> bool:
    return axis[-1] - axis[0] + 1 == len(axis)


def slice_of(axis: Axis) -> slice:
    """Returns the shortest slice that holds every index. For a range, the slice is exact."""
    return slice(axis[0], axis[-1] + 1, axis.step if isinstance(axis, range) else 1)


def index_of(selection: Selection) -> tuple[Any, ...]:
    """Returns the NumPy index that selects the same values."""
    if all(isinstance(axis, range) for axis in selection):
        return tuple(map(slice_of, selection))
    return np.ix_(*selection)


def unlimited_axis(space: Any) -> int | None:
    """Returns the axis along which an h5py dataspace's selection grows with its array."""
    if space.get_select_type() in (_SELECTS_NONE, _SELECTS_ALL) or not space.is_regular_hyperslab():
        return None
    counts, blocks = space.get_regular_hyperslab()[2:]
    pairs = zip(counts, blocks, strict=True)
    return next((axis for axis, pair in enumerate(pairs) if _UNLIMITED in pair), None)


def selection_of(space: Any, shape: Sequence[int], taken: int | None = None) -> Selection | None:
    """Returns what an h5py dataspace selects in an array of `shape`, or None if it is no grid.

    An unlimited axis has `taken` indices, or else reaches to the array's end.
    """
    if (kind := space.get_select_type()) in (_SELECTS_NONE, _SELECTS_ALL):
        return everything(shape if kind == _SELECTS_ALL else [0] * len(shape))
    if space.is_regular_hyperslab():
        slabs = zip(*space.get_regular_hyperslab(), shape, strict=True)
        return tuple(_axis(*slab, taken=taken) for slab in slabs)
    corners = space.get_select_hyper_blocklist().transpose(2, 0, 1).tolist()
    selection = tuple(
        tuple(sorted({index for first, last in axis for index in range(first, last + 1)}))
        for axis in corners
    )
    return selection if size_of(selection) == space.get_select_npoints() else None


def _axis(start: int, stride: int, count: int, block: int, size: int, *, taken: int | None) -> Axis:
    is_unlimited = _UNLIMITED in (count, block)
    if count == 1 or stride == block:
        stride, count, block = 1, count * block, 1
    if not is_unlimited:
        stop = start + (count - 1) * stride + block
    else:
        stop = size if taken is None else start + taken // block * stride + taken % block
    firsts = range(start, stop, stride)
    if block == 1:
        return firsts
    return tuple(index for first in firsts for index in range(first, min(first + block, stop)))


def covers(selections: Collection[Selection], shape: Sequence[int]) -> bool:
    """Whether every value of an array of that shape is in at least one of the selections."""
    if sum(map(size_of, selections)) < math.prod(shape):
        return False
    if not shape or 0 in shape or everything(shape) in selections:
        return True
    # Selections that agree on the later axes are one selection, with the rows of them all.
    rows: defaultdict[Selection, Any] = defaultdict(lambda: np.zeros(shape[0], bool))
    for selection in selections:
        rows[selection[1:]][index_of(selection[:1])] = True
    table = np.array(list(rows.values()))
    changes = np.flatnonzero((table[:, 1:] != table[:, :-1]).any(axis=0)) + 1
    kinds_of_row = {
        frozenset(rest for rest, has in zip(rows, table[:, row], strict=True) if has)
        for row in (0, *changes)
    }
    return all(covers(kind, shape[1:]) for kind in kinds_of_row)
