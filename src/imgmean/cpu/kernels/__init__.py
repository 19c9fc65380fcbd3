"""Compiled loops over arrays. Small 8-bit images need none, and so do not wait for LLVM."""

from collections.abc import Sequence
from ctypes import CFUNCTYPE, c_bool, c_ssize_t, c_void_p
from functools import cache
from typing import Any

import numpy as np

from imgmean.core.images import Array

_BYTE, _INT32, _FLOAT32 = map(np.dtype, (np.uint8, np.int32, np.float32))
_SIGNATURES = {
    "add_bytes": CFUNCTYPE(None, c_void_p, c_ssize_t, c_ssize_t, c_ssize_t, c_void_p, c_void_p),
    "untag_floats": CFUNCTYPE(c_bool, c_void_p, c_void_p, c_ssize_t, c_ssize_t, c_void_p),
}


def add_bytes(images: Array | Sequence[Array], sums: Array, channels: int) -> Array:
    """Adds dense 8-bit images to their flat int32 `sums`. Returns each channel's sum of squares."""
    addresses, squares = _addresses(images, sums.size), np.zeros(channels, np.int64)
    sizes = len(images), channels, sums.size // channels
    into = _address(sums, _INT32, sums.size), squares.ctypes.data
    _loop("add_bytes")(addresses.ctypes.data, *sizes, *into)
    return squares


def untag_floats(fields: Array | Sequence[Array], floats: Array) -> bool:
    """Fills each row of `floats` from the bytes of an unpacked `float_data` field.

    Returns False if a field has a wrong tag.
    """
    count, values = len(fields), floats.shape[1]
    addresses, into = _addresses(fields, 5 * values), _address(floats, _FLOAT32, count * values)
    records = addresses.ctypes.data
    return bool(_loop("untag_floats")(records, records, count, values, into))


def _addresses(rows: Array | Sequence[Array], size: int) -> Array:
    if isinstance(rows, np.ndarray) and len(rows):
        first = _address(rows[0], _BYTE, size)
        return first + rows.strides[0] * np.arange(len(rows), dtype=np.intp)
    return np.array([_address(row, _BYTE, size) for row in rows], np.intp)


def _address(array: Array, dtype: np.dtype[Any], size: int) -> int:
    if array.dtype != dtype or array.size != size or not array.flags.c_contiguous:
        raise TypeError(f"a loop needs {size} dense values of {dtype}")
    return array.ctypes.data


@cache
def _loop(name: str) -> Any:
    from imgmean.cpu.kernels.machine_code import address_of

    return _SIGNATURES[name](address_of(name))
