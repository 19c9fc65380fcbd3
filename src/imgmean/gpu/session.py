"""The requests that a reader process may send to the GPU server. The tests fake the server."""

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
        """Returns each channel's sum of squares since `begin`."""

    def fetch_sums(self, start: int, count: int) -> None:
        """Copies `count` per-pixel sums, from index `start`, to the beginning of the ring."""

    def end(self) -> None:
        """Frees what `begin` took."""

    def start_decoders(self, count: int) -> str:
        """Starts the decoders that all sessions use.

        Returns a name that changes whenever the decoded pixels may change.
        """

    def decode(self, slot: int, files: list[Placed]) -> list[bool]:
        """Overwrites each file with its BGR picture. Returns whether each file was decoded."""

    def close(self) -> None: ...


# This function starts the GPU, or raises DeviceError. It returns a factory that makes a session
# from a ring's slots.
OpenGpu = Callable[[], Callable[[Array], Session]]


def no_gpu(cause: object) -> DeviceError:
    return DeviceError(
        f"No usable GPU: {cause}.\nIt takes an NVIDIA driver and our CUDA extra: in imgmean's "
        "folder, run pip install '.[cuda13]' (or '.[cuda12]' for drivers before 580). "
        f"Or pass {ON_CPU}."
    )
