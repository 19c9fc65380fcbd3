"""Starts a pool's GPU server on demand, and divides the memory limit among its uses."""

import mmap

from imgmean.core.errors import DeviceError
from imgmean.gpu.budget import OVERHEAD_BYTES, MemoryBudget
from imgmean.gpu.decoding import GpuDecoder
from imgmean.gpu.device import GpuDevice
from imgmean.gpu.ring import Ring
from imgmean.gpu.server import GpuServer, open_cupy
from imgmean.gpu.session import OpenGpu

# With several decoders, the GPU has work while one of them prepares a batch.
MAX_DECODERS = 4
# With two decoders and the largest pictures, the GPU server took 1,250 MiB of an H200. The CUDA
# context was 528 MiB of that.
DECODER_BYTES = 360 << 20


class GpuManager:
    """Owns a pool's GPU server. `max_bytes` limits its GPU memory for all `readers` together."""

    def __init__(self, readers: int, max_bytes: int | None, open_gpu: OpenGpu | None) -> None:
        self._readers, self._max_bytes, self._open_gpu = readers, max_bytes, open_gpu or open_cupy
        self._server: GpuServer | None = None
        self._has_decoded: bool | None = None

    def start(self) -> str:
        """Returns the server's address. Raises DeviceError if there is no usable GPU."""
        if not (self._server and self._server.is_alive()):
            self.close()
            self._server = GpuServer(self._open_gpu)
        return self._server.address

    def device(self, sums: bool, decodes: bool) -> GpuDevice:
        """Returns the device for a computation that sums on the GPU, decodes on it, or both."""
        if self._max_bytes and self._has_decoded not in (None, decodes):
            self.close()  # the server keeps the memory that the other kind of work took
        address, limit, decoder = self.start(), self._max_bytes, None
        self._has_decoded = decodes
        if decodes:
            count = self._decoder_count()
            limit = limit and limit - count * DECODER_BYTES
            decoder = GpuDecoder(address, Ring(address, mmap.PAGESIZE).ask("start_decoders", count))
        return GpuDevice(MemoryBudget.of(address, limit, self._readers) if sums else None, decoder)

    def close(self) -> None:
        if self._server:
            self._server.close()
        self._server = self._has_decoded = None

    def _decoder_count(self) -> int:
        count = min(MAX_DECODERS, max(self._readers, 1))
        if self._max_bytes:
            count = min(count, (self._max_bytes - OVERHEAD_BYTES) // DECODER_BYTES)
        if count < 1:
            raise DeviceError(
                "The worker's GPU memory budget is too small to decode JPEGs in.\n"
                f"Start it with --gpu-memory {(OVERHEAD_BYTES + DECODER_BYTES) >> 20}MiB or more."
            )
        return count
