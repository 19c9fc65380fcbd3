"""HDF5's virtual arrays, which are put together from parts of other arrays.

HDF5 would open each part's file by its name, and would give the fill value for a part that it
cannot open. So the parts are opened and read here.
"""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from imgmean.core.errors import UnknownFormatError, printable
from imgmean.core.images import Array
from imgmean.sources.arrays.hdf5.files import MAX_LINKS, Hdf5Files, Node
from imgmean.sources.arrays.hdf5.selections import (
    Selection,
    covers,
    everything,
    index_of,
    is_contiguous,
    selection_of,
    size_of,
    unlimited_axis,
)
from imgmean.sources.arrays.hdf5.stored import Hdf5Array, StoredArray
from imgmean.storage.roots import StrPath

# Each open array takes a descriptor, and a process often has only 1,024.
_ARRAYS_KEPT_OPEN = 128


class Hdf5Arrays:
    """Finds the arrays in HDF5 files, and keeps open those that were used last."""

    def __init__(self, files: Hdf5Files) -> None:
        self.files = files
        self.find = lru_cache(_ARRAYS_KEPT_OPEN)(self._find)

    def _find(self, file: StrPath, key: str, depth: int = 0) -> Hdf5Array | None:
        if depth > MAX_LINKS:
            raise ValueError("its virtual arrays form a loop")
        node = self.files.find(self.files.root(file), key)
        if node is None or not isinstance(node.item, self.files.h5py.Dataset):
            return None
        if node.item.is_virtual:
            return VirtualArray(self, node, depth)
        return StoredArray(self.files, node)


class _Part(NamedTuple):
    file: str
    key: str
    source_space: Any
    target: Selection  # where its values go in the virtual array


class VirtualArray(Hdf5Array):
    def __init__(self, arrays: Hdf5Arrays, node: Node, depth: int) -> None:
        super().__init__(arrays.files, node)
        self._arrays, self._depth = arrays, depth
        mappings = node.item.virtual_sources()
        # To tell the shape of an array that grows with its parts, HDF5 would open them.
        shape = list(mappings[0].vspace.shape if mappings else node.item.shape or ())
        parts, growing_axes = [], set()
        for space, file, key, source_space in mappings:
            if "%" in file + key:
                raise UnknownFormatError(
                    f"{self._files.name}: a virtual array names its parts by pattern."
                )
            file = str(node.path) if file == "." else str(node.path.parent / file)
            part, taken = _Part(file, key, source_space, ()), None
            if (axis := unlimited_axis(space)) is not None:
                growing_axes.add(axis)
                taken = len(self._source(part)[1][unlimited_axis(source_space) or 0])
            parts.append(part._replace(target=self._selection(space, tuple(shape), taken)))
        self._parts = [part for part in parts if size_of(part.target)]
        for axis in growing_axes:
            shape[axis] = max((part.target[axis][-1] + 1 for part in self._parts), default=0)
        self.shape = tuple(shape)
        self._part_fill_values: set[Any] = set()

    def part_ends(self, min_rows: int) -> Iterator[tuple[range, Array]]:
        """Yields the rows of each part, and one line of its last image.

        Only a part with at least `min_rows` rows, all consecutive, is included.
        An image may lie in many compressed chunks, and one line of it lies in few.
        """
        for part in self._parts:
            rows, rest = part.target[0], part.target[1:]
            if len(rows) >= min_rows and is_contiguous(rows):
                width, row_size = len(rest[-1]), size_of(rest)
                start = (len(rows) - 1) * row_size + row_size // width // 2 * width
                line = _read_flat(*self._source(part), start, start + width, self.dtype)
                yield range(rows[0], rows[-1] + 1), line

    def part_ranges(self, axis: int) -> set[range]:
        """Returns the indices of each part that is consecutive along an axis."""
        taken = (part.target[axis] for part in self._parts)
        return {range(each[0], each[-1] + 1) for each in taken if is_contiguous(each)}

    def is_interleaved(self) -> bool:
        """Whether a few consecutive rows may come from more parts than are kept open."""
        rest = everything(self.shape[1:])
        return len(self._parts) > _ARRAYS_KEPT_OPEN and not all(
            is_contiguous(part.target[0]) and part.target[1:] == rest for part in self._parts
        )

    def fill_values(self) -> set[Any]:
        """Returns the fill values. They include the parts' own once `flaw` has been read."""
        return super().fill_values() | self._part_fill_values

    def is_written(self, selection: Selection) -> bool:
        return self.flaw is None

    def open_parts(self) -> None:
        """Opens each part in turn, nested ones too, so that their files count as touched."""
        for file, key in {part[:2]: None for part in self._parts}:
            if isinstance(array := self._array(file, key), VirtualArray):
                array.open_parts()

    @cached_property
    def flaw(self) -> str | None:
        """The reason why some values would be the fill value, or None if none would."""
        if not covers({part.target for part in self._parts}, self.shape):
            return "parts of a virtual array are mapped to no other array"
        for part in self._parts:
            array, selection = self._source(part)
            if not array.is_written(selection):
                where = printable(f"{part.key} in {part.file}")
                return f"a virtual array needs parts of {where} that have never been written"
            self._part_fill_values |= array.fill_values()
        return None

    def read(self, selection: Selection, dtype: np.dtype[Any]) -> Array:
        if not selection:
            raise UnknownFormatError(f"{self._files.name}: a virtual array is a scalar.")
        rows = selection[0]
        runs = [rows] if is_contiguous(rows) else [range(row, row + 1) for row in rows]
        blocks = [
            self._read_rows(run[0], run[-1] + 1, dtype)[index_of((range(len(run)), *selection[1:]))]
            for run in runs
        ]
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def _read_rows(self, start: int, stop: int, dtype: np.dtype[Any]) -> Array:
        shape, whole = (stop - start, *self.shape[1:]), None
        for target, values in self._part_values(start, stop, dtype):
            if values.shape == shape:
                whole = values  # most reads lie within one part, and need no copy
            else:
                whole = np.zeros(shape, dtype) if whole is None else whole
                whole[index_of(target)] = values
        return np.zeros(shape, dtype) if whole is None else whole

    def _part_values(
        self, start: int, stop: int, dtype: np.dtype[Any]
    ) -> Iterator[tuple[Selection, Array]]:
        """Yields each part's target and values within these rows, counting rows from `start`."""
        first_rows, last_rows = self._row_bounds
        for index in np.flatnonzero((first_rows < stop) & (last_rows >= start)):
            part = self._parts[index]
            rows, rest = part.target[0], part.target[1:]
            first, end = bisect_left(rows, start), bisect_left(rows, stop)
            if first == end:
                continue
            rows, row_size = rows[first:end], size_of(rest)
            values = _read_flat(*self._source(part), first * row_size, end * row_size, dtype)
            if isinstance(rows, range):
                rows = range(rows.start - start, rows.stop - start, rows.step)
            else:
                rows = tuple(row - start for row in rows)
            yield (rows, *rest), values.reshape(len(rows), *map(len, rest))

    @cached_property
    def _row_bounds(self) -> tuple[Array, Array]:
        rows = [part.target[0] for part in self._parts]
        return np.array([each[0] for each in rows]), np.array([each[-1] for each in rows])

    def _array(self, file: str, key: str) -> Hdf5Array:
        if (array := self._arrays.find(file, key, self._depth + 1)) is None:
            raise ValueError(printable(f"{file} lacks the array {key}"))
        return array

    def _source(self, part: _Part) -> tuple[Hdf5Array, Selection]:
        array = self._array(part.file, part.key)
        selection = self._selection(part.source_space, array.shape)
        is_inside = all(
            not axis or axis[-1] < size for axis, size in zip(selection, array.shape, strict=True)
        )
        if not is_inside or (part.target and size_of(selection) != size_of(part.target)):
            where = printable(f"{part.key} in {part.file}")
            raise ValueError(f"{where} is not of the size that a virtual array expects")
        return array, selection

    def _selection(self, space: Any, shape: tuple[int, ...], taken: int | None = None) -> Selection:
        if (selection := selection_of(space, shape, taken)) is None:
            raise UnknownFormatError(
                f"{self._files.name}: a virtual array maps a part that is not rectangular.\n"
                "Copy its images to a plain array."
            )
        return selection


def _read_flat(
    array: Hdf5Array, selection: Selection, start: int, stop: int, dtype: np.dtype[Any]
) -> Array:
    """Returns values `start` up to `stop` of a selection, flattened.

    HDF5 pairs values by order, not by shape.
    """
    narrowed = list(selection)
    for number, axis in enumerate(selection):
        each = size_of(selection[number + 1 :])
        first, end = start // each, -(-stop // each)
        narrowed[number] = axis[first:end]
        start, stop = start - first * each, stop - first * each
        if end - first > 1:
            break
    return array.read(tuple(narrowed), dtype).reshape(-1)[start:stop]
