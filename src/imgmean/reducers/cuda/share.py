"""How much of the card's memory each reader may take, so that training keeps the rest."""

import sys
from dataclasses import dataclass

from imgmean.reducers import Reducer
from imgmean.reducers.cpu import CpuReducer
from imgmean.reducers.cuda.reducer import SLOT_BYTES, CudaReducer, slot_bytes_for
from imgmean.reducers.cuda.ring import SLOTS
from imgmean.sums import Array

# The context, which took 551 MiB of an H100, and what the allocator rounds up.
OVERHEAD_BYTES = 640 << 20
_PAGE = 4096


@dataclass(frozen=True)
class GpuShare:
    """One reader's part of a card."""

    address: str
    slot_bytes: int = SLOT_BYTES
    room: int = sys.maxsize
    max_bytes: int | None = None  # of all the readers and the context

    @classmethod
    def of(cls, address: str, max_bytes: int | None, readers: int) -> "GpuShare":
        if max_bytes is None:
            return cls(address)
        room = max(max_bytes - OVERHEAD_BYTES, 0) // max(readers, 1)
        two_thirds = 2 * room // (3 * SLOTS * _PAGE) * _PAGE  # the rest is for sums
        return cls(address, min(SLOT_BYTES, two_thirds), room, max_bytes)

    def for_shard(self) -> "ShardReducers":
        return ShardReducers(self)


class ShardReducers:
    """Makes one shard's reducers: on the card while they fit in its share, else on the CPU."""

    def __init__(self, share: GpuShare) -> None:
        self._share, self._room = share, share.room
        self.is_used = False
        self.note: str | None = None

    def new(self, like: Array) -> Reducer:
        # Sums take 8 bytes a value, and their squares 8 bytes a warp.
        squares = 8 * len(like) * -(-like[0].size // 32)
        needed = SLOTS * slot_bytes_for(like, self._share.slot_bytes) + 8 * like.size + squares
        if needed > self._room:
            self.note = (
                "Images were summed on the CPU, since they did not fit in the worker's share of "
                "the GPU: give it more --gpu-memory or fewer --workers."
            )
            return CpuReducer(like)
        self._room, self.is_used = self._room - needed, True
        return CudaReducer(self._share.address, like, self._share.slot_bytes)
