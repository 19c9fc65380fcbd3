"""Compiled loops over arrays.

No result depends on them. Until `are_ready`, and wherever they cannot be compiled, their callers
get the same bytes from NumPy and OpenCV.
"""

import math
import threading
import time
from contextlib import suppress
from ctypes import CFUNCTYPE, c_bool, c_ssize_t, c_void_p
from typing import TYPE_CHECKING, Any

import numpy as np

from imgmean.core.images import Array, Images
from imgmean.core.slices import Offsets, ScatteredImages

if TYPE_CHECKING:
    from imgmean.cpu.kernels.machine_code import MachineCode

# Loading the loops takes about as long as they save on this many bytes of pixels.
WORTH_LOADING_BYTES = 128 << 20
_POLL_SECONDS = 0.1

_BYTE, _INT32, _FLOAT32, _FLOAT64 = map(np.dtype, (np.uint8, np.int32, np.float32, np.float64))
_IMAGES = c_void_p, c_ssize_t, c_ssize_t, c_ssize_t  # their addresses, count, channels and plane
_SIGNATURES = {
    "add_bytes": CFUNCTYPE(None, *_IMAGES, c_void_p, c_void_p),
    "add_floats": CFUNCTYPE(None, *_IMAGES, c_void_p, c_void_p, c_void_p),
    "untag_floats": CFUNCTYPE(c_bool, c_void_p, c_void_p, c_ssize_t, c_ssize_t, c_void_p),
}


class _Loader:
    """Loads the loops into this process once they are worth it, without waiting for a compiler."""

    def __init__(self) -> None:
        self.loops: dict[str, Any] = {}
        self._work_bytes, self._next_try = 0, 0.0
        self._code: MachineCode | None = None
        self._lock = threading.Lock()

    def poll(self, work_bytes: int) -> bool:
        self._work_bytes += work_bytes
        is_due = self._work_bytes >= WORTH_LOADING_BYTES and time.monotonic() >= self._next_try
        if is_due and self._lock.acquire(blocking=False):
            self._next_try = math.inf
            with suppress(Exception):  # llvmlite may be absent, or broken in any way
                self._load()
            self._lock.release()
        return bool(self.loops)

    def _load(self) -> None:
        from imgmean.cpu.kernels.machine_code import MachineCode

        code = self._code = self._code or MachineCode()
        if code.load():
            self.loops = {name: type_(code.address_of(name)) for name, type_ in _SIGNATURES.items()}
        else:
            self._next_try = time.monotonic() + _POLL_SECONDS


_loader = _Loader()


def are_ready(work_bytes: int) -> bool:
    """Whether the loops may be called.

    `work_bytes` is the size of the work that they would do. Once enough of that has added up, this
    call loads them, or starts the compiler.
    """
    return bool(_loader.loops) or _loader.poll(work_bytes)


def wait_until_ready(seconds: float = 60) -> bool:
    """Compiles the loops ahead of their first use. Returns whether that succeeded in time."""
    deadline = time.monotonic() + seconds
    while not (is_ready := are_ready(WORTH_LOADING_BYTES)) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return is_ready


def add_bytes(images: Images, sums: Array, channels: int) -> Array:
    """Adds 8-bit images to their flat int32 `sums`. Returns each channel's sum of squares."""
    addresses, squares = _addresses(images, _BYTE, sums.size), np.zeros(channels, np.int64)
    sizes = len(addresses), channels, sums.size // channels
    into = _address(sums, _INT32, sums.size), squares.ctypes.data
    _loader.loops["add_bytes"](addresses.ctypes.data, *sizes, *into)
    return squares


def add_floats(images: Images, origin: Array, sums: Array, squares: Array) -> None:
    """Adds float32 images to their flat float64 `sums`, one after the other.

    Each value's squared distance from its channel's `origin` is added to `squares` in that order.
    """
    addresses, channels = _addresses(images, _FLOAT32, sums.size), len(origin)
    sizes = len(addresses), channels, sums.size // channels
    into = _address(sums, _FLOAT64, sums.size), _address(squares, _FLOAT64, sums.size)
    origin_at = _address(origin, _FLOAT64, channels)
    _loader.loops["add_floats"](addresses.ctypes.data, *sizes, origin_at, *into)


def untag_floats(fields: Images, floats: Array) -> bool:
    """Fills each row of `floats` from the bytes of an unpacked `float_data` field.

    Returns False if a tag is wrong, or a value is not finite.
    """
    count, values = len(fields), floats.shape[1]
    addresses = _addresses(fields, _BYTE, 5 * values)
    records, into = addresses.ctypes.data, _address(floats, _FLOAT32, count * values)
    # The loop takes the same addresses twice: as those of words, and as those of bytes.
    return bool(_loader.loops["untag_floats"](records, records, count, values, into))


def _addresses(images: Images, dtype: np.dtype[Any], size: int) -> Offsets:
    """Returns where each image starts, after checking the bounds that the loops do not."""
    if isinstance(images, list) or not len(images):
        return np.array([_address(image, dtype, size) for image in images], np.int64)
    first = _address(images[0], dtype, size)
    if not isinstance(images, ScatteredImages):
        return first + images.strides[0] * np.arange(len(images), dtype=np.int64)
    offsets, buffer = images.offsets.astype(np.int64), images.buffer
    if offsets.min() < 0 or offsets.max() > buffer.size - size:
        raise IndexError("an image lies outside its buffer")
    return offsets + _address(buffer, _BYTE, buffer.size)


def _address(array: Array, dtype: np.dtype[Any], size: int) -> int:
    if array.dtype != dtype or array.size != size or not array.flags.c_contiguous:
        raise TypeError(f"a loop needs {size} dense values of {dtype}")
    return array.ctypes.data
