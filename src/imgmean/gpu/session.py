"""What a reader process may ask of the GPU server. The tests have stand-ins for it."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from imgmean.core.errors import DeviceError
from imgmean.core.images import Array
from imgmean.gpu.ring import ON_CPU

# Where in a slot a JPEG file starts, its length, and its picture's height, width and channels.
Placed = tuple[int, int, tuple[int, int, int]]


class Session(Protocol):
    """The GPU's work for one ring. Its methods are the requests that a reader sends."""

    def begin(self, shape: tuple[int, ...], dtype: np.dtype[np.generic], origin: Array) -> None: ...

    def add(self, slot: int, images: int) -> None:
        """Returns once the slot may be refilled; its images may not be summed yet."""

    def squares(self) -> Array:
        """Each channel's, since `begin`."""

    def fetch_sums(self, start: int, count: int) -> None:
        """Copies so many of the per-pixel sums to the start of the ring."""

    def end(self) -> None:
        """Frees what `begin` took."""

    def start_decoders(self, count: int) -> str:
        """All sessions use them. Returns a name that changes with whatever decides the pixels."""

    def decode(self, slot: int, files: list[Placed]) -> list[bool]:
        """Overwrites each file with its picture, in BGR. False for one that is refused."""

    def close(self) -> None: ...


# Starts the GPU, or raises DeviceError. Returns what makes a session for a ring's slots.
OpenGpu = Callable[[], Callable[[Array], Session]]


def no_gpu(cause: object) -> DeviceError:
    return DeviceError(
        f"No usable GPU: {cause}.\nIt takes an NVIDIA driver and our CUDA extra: in imgmean's "
        "folder, run pip install '.[cuda13]' (or '.[cuda12]' for drivers before 580). "
        f"Or pass {ON_CPU}."
    )
