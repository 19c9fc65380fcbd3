"""Limits the GPU memory of each reader process, so that training keeps the rest."""

import sys
from dataclasses import dataclass
from typing import Self

from imgmean.core.images import Array
from imgmean.cpu.reducer import CpuReducer
from imgmean.gpu.reducer import SLOT_BYTES, GpuReducer, slot_bytes_for
from imgmean.gpu.ring import SLOTS
from imgmean.stats.base import Reducer
from imgmean.stats.scan_summary import ScanSummary

# This covers the CUDA context, which took 551 MiB of an H100, and what the allocator rounds up.
OVERHEAD_BYTES = 640 << 20
_PAGE = 4096


@dataclass(frozen=True)
class MemoryBudget:
    """One reader's memory budget on the GPU server that listens at `address`."""

    address: str
    slot_bytes: int = SLOT_BYTES
    total_bytes: int = sys.maxsize

    @classmethod
    def of(cls, address: str, max_bytes: int | None, readers: int) -> Self:
        """Divides among the readers what the CUDA context leaves of `max_bytes`."""
        if max_bytes is None:
            return cls(address)
        total = max(max_bytes - OVERHEAD_BYTES, 0) // max(readers, 1)
        two_thirds = 2 * total // (3 * SLOTS * _PAGE) * _PAGE  # the rest is for the sums
        return cls(address, min(SLOT_BYTES, two_thirds), total)


class ShardReducers:
    """Makes one shard's reducers: on the GPU while they fit in the budget, and else on the CPU."""

    def __init__(self, budget: MemoryBudget, summary: ScanSummary) -> None:
        self._budget, self._left, self._log = budget, budget.total_bytes, summary

    def new(self, like: Array) -> Reducer:
        # Sums take 8 bytes a value, and their squares 8 bytes a warp.
        squares = 8 * len(like) * -(-like[0].size // 32)
        needed = SLOTS * slot_bytes_for(like, self._budget.slot_bytes) + 8 * like.size + squares
        if needed > self._left:
            self._log.too_large_for_gpu = 1
            return CpuReducer(like)
        self._left, self._log.gpu_summed = self._left - needed, 1
        return GpuReducer(self._budget.address, like, self._budget.slot_bytes)
