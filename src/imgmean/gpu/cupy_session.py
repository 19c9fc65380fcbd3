"""Sums with CuPy. Only the GPU server imports this module."""

from functools import cache
from importlib.resources import files
from typing import Any

import cupy
import numpy as np

from imgmean.core.images import Array
from imgmean.gpu.nvjpeg import Decoders
from imgmean.gpu.session import Placed
from imgmean.stats.sums import wide_type

_WARP, _BLOCK = 32, 256
_C_TYPES = {
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "int16": "short",
    "int64": "long long",
    "float32": "float",
    "float64": "double",
}
_DECODERS = Decoders()


def start_gpu() -> None:
    """Raises unless there is a device for which the kernel compiles."""
    cupy.cuda.runtime.getDeviceCount()
    # Without a memory pool, freed memory goes back to the GPU's other users.
    cupy.cuda.set_allocator(cupy.cuda.malloc_async)
    _kernel(np.dtype(np.uint8))


@cache
def _kernel(dtype: np.dtype[Any]) -> Any:
    name = f"accumulate<{_C_TYPES[dtype.name]}, {_C_TYPES[wide_type(dtype).name]}>"
    code = files(__package__).joinpath("accumulate.cu").read_text()
    return cupy.RawModule(code=code, name_expressions=[name]).get_function(name)


class CupySession:
    """Copies slots on one stream while the kernel sums earlier ones on another."""

    def __init__(self, slots: Array) -> None:
        self._host = slots
        self._copying = cupy.cuda.Stream(non_blocking=True)
        self._summing = cupy.cuda.Stream(non_blocking=True)
        # A blocking event sleeps while it waits, which leaves the core to a reader.
        self._copied = cupy.cuda.Event(block=True, disable_timing=True)
        self._summed = [cupy.cuda.Event(disable_timing=True) for _ in slots]
        self._device: list[Any] = []  # stays empty in a session that only decodes
        cupy.cuda.runtime.hostRegister(slots.ctypes.data, slots.nbytes, 0)

    def begin(self, shape: tuple[int, ...], dtype: np.dtype[Any], origin: Array) -> None:
        channels, height, width = shape
        wide, warps_per_channel = wide_type(dtype), -(-height * width // _WARP)
        with self._summing:
            self._device = self._device or list(cupy.empty(self._host.shape, np.uint8))
            self._sums = cupy.zeros(shape, wide)
            self._squares = cupy.zeros((channels, warps_per_channel), wide)
            self._origin = cupy.asarray(origin.astype(wide))
        self._kernel = _kernel(dtype)
        self._grid = (-(-channels * warps_per_channel * _WARP // _BLOCK),)
        self._dimensions = np.int64(channels), np.int64(height * width)
        self._image_bytes = channels * height * width * dtype.itemsize

    def add(self, slot: int, images: int) -> None:
        batch = self._device[slot]
        self._copying.wait_event(self._summed[slot])
        batch.data.copy_from_host_async(
            self._host[slot].ctypes.data, images * self._image_bytes, self._copying
        )
        self._copied.record(self._copying)
        self._summing.wait_event(self._copied)
        accumulators = self._origin, self._sums, self._squares
        arguments = batch, np.int64(images), *self._dimensions, *accumulators
        self._kernel(self._grid, (_BLOCK,), arguments, stream=self._summing)
        self._summed[slot].record(self._summing)
        self._copied.synchronize()

    def squares(self) -> Array:
        by_warp: Array = self._squares.get(self._summing)
        if by_warp.dtype.kind == "f":
            return np.asarray(by_warp.sum(axis=1))
        # A channel's total may pass 64 bits, so its halves are summed apart.
        high, low = (half.sum(axis=1).astype(object) for half in np.divmod(by_warp, 1 << 32))
        return np.asarray((high << 32) + low)

    def fetch_sums(self, start: int, count: int) -> None:
        part = self._sums.ravel()[start : start + count]
        part.get(self._summing, out=self._host.ravel().view(part.dtype)[:count])

    def end(self) -> None:
        del self._sums, self._squares

    def start_decoders(self, count: int) -> str:
        return _DECODERS.start(count)

    def decode(self, slot: int, files: list[Placed]) -> list[bool]:
        return _DECODERS.decode(self._host[slot], files)

    def close(self) -> None:
        self._summing.synchronize()
        cupy.cuda.runtime.hostUnregister(self._host.ctypes.data)
