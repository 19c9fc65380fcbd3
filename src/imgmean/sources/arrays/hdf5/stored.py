"""An HDF5 array whose values lie in its own file."""

import math
import os
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np

from imgmean.core.errors import UnknownFormatError, printable
from imgmean.core.images import Array
from imgmean.sources.arrays.hdf5.files import Hdf5Files, Node
from imgmean.sources.arrays.hdf5.selections import Selection, everything, size_of, slice_of
from imgmean.sources.arrays.rows import Rows
from imgmean.sources.arrays.spans import declared_nodata


class Hdf5Array(ABC):
    shape: tuple[int, ...]
    chunks: tuple[int, ...] | None = None

    def __init__(self, files: Hdf5Files, node: Node) -> None:
        self._files, self._node = files, node
        self.dtype: np.dtype[Any] = node.item.dtype

    def rows(self, start: int, stop: int) -> Array:
        return self.read((range(start, stop), *everything(self.shape[1:])), self.dtype)

    def images(self, axes: str) -> Rows:
        return Rows(self.shape, axes, lambda box: self.read(box, self.dtype))

    @cached_property
    def nodata(self) -> float | None:
        return declared_nodata(self._node.item)

    def fill_values(self) -> set[Any]:
        """Returns the values that HDF5 gives for data that was never written."""
        return {self._node.item.fillvalue}

    @abstractmethod
    def read(self, selection: Selection, dtype: np.dtype[Any]) -> Array:
        """Returns the selected values. The selection must not be empty."""

    @abstractmethod
    def is_written(self, selection: Selection) -> bool:
        """Whether the file has storage for all the selected values."""


class StoredArray(Hdf5Array):
    def __init__(self, files: Hdf5Files, node: Node) -> None:
        super().__init__(files, node)
        for file, _, _ in node.item.external or ():
            files.roots.resolve(os.path.abspath(file))
            raise UnknownFormatError(f"{files.name}: an array is stored in the raw file {file}.")
        self.shape, self.chunks = node.item.shape or (), node.item.chunks

    def read(self, selection: Selection, dtype: np.dtype[Any]) -> Array:
        array = self._node.item if dtype == self.dtype else self._node.item.astype(dtype)
        box = tuple(map(slice_of, selection))
        try:
            values = np.asarray(array[box])
        except OSError:
            if not self._missing_filters():
                raise
            self._load_filters()
            values = np.asarray(array[box])
        for number, axis in enumerate(selection):
            if not isinstance(axis, range):
                values = values.take(np.subtract(axis, axis[0]), number)
        return values

    def is_written(self, selection: Selection) -> bool:
        if not size_of(selection):
            return True
        if not self.chunks:
            return bool(self._node.item.id.get_storage_size())
        if self._has_every_chunk:
            return True
        needed = (
            {index - index % chunk for index in axis}
            for axis, chunk in zip(selection, self.chunks, strict=True)
        )
        return self._chunk_corners.issuperset(product(*needed))

    def reached(self, axis: int) -> int:
        """Returns the length of an axis up to the end of the last chunk that was written."""
        if not self.chunks or self._has_every_chunk:
            return self.shape[axis]
        ends = (corner[axis] + self.chunks[axis] for corner in self._chunk_corners)
        return min(max(ends, default=0), self.shape[axis])

    @cached_property
    def _has_every_chunk(self) -> bool:
        sizes = zip(self.shape, self.chunks or (), strict=True)
        chunks = math.prod(-(-size // chunk) for size, chunk in sizes)
        return bool(self._node.item.id.get_num_chunks() >= chunks)

    @cached_property
    def _chunk_corners(self) -> set[tuple[int, ...]]:
        corners: set[tuple[int, ...]] = set()
        self._node.item.id.chunk_iter(lambda chunk: corners.add(chunk.chunk_offset))
        return corners

    def _missing_filters(self) -> list[str]:
        settings = self._node.item.id.get_create_plist()
        return [
            # A filter's name is often followed by the address of its documentation.
            f"{printable(name.partition(b';')[0])} (number {number})".lstrip()
            for number, _, _, name in map(settings.get_filter, range(settings.get_nfilters()))
            if not self._has_filter(number)
        ]

    def _has_filter(self, number: int) -> bool:
        with suppress(OSError, RuntimeError):  # HDF5 may fail to search its folder of plugins
            return bool(self._files.h5py.h5z.filter_avail(number))
        return False

    def _load_filters(self) -> None:
        try:
            import_module("hdf5plugin")  # importing it registers its filters with HDF5
            remedy = "hdf5plugin lacks it too: name its plugin's folder in HDF5_PLUGIN_PATH."
        except ImportError:
            remedy = "Run pip install '.[formats]' in imgmean's folder."
        if missing := self._missing_filters():
            raise UnknownFormatError(
                f"{self._files.name}: the array is compressed with the HDF5 filter {missing[0]}, "
                f"which is not installed.\n{remedy}"
            )
