"""A reader's half of summing on the GPU: it packs batches into slots for the GPU server."""

from collections import deque

import loky
import numpy as np

from imgmean.core.batches import LEND_FROM_BYTES
from imgmean.core.images import Array, Images
from imgmean.gpu.ring import SLOTS, Ring, whole_pages
from imgmean.stats.sums import Sums, origin_of, wide_type

# The GPU server spends 0.1 ms on each slot, so only large slots fill the bus. All the rings
# together stay near 512 MiB.
SLOT_BYTES = min(max(256 // loky.cpu_count(), 2), 16) << 20

# Pinning memory takes milliseconds, so a process keeps the ring that it used last.
_spare_ring: deque[Ring] = deque(maxlen=1)


class GpuReducer:
    def __init__(self, address: str, like: Array, slot_bytes: int = SLOT_BYTES) -> None:
        slot_bytes = slot_bytes_for(like, slot_bytes)
        spare = _spare_ring.pop() if _spare_ring else None
        is_fit = spare and (spare.address, spare.slot_bytes) == (address, slot_bytes)
        self._ring = spare if spare and is_fit else Ring(address, slot_bytes)
        capacity = slot_bytes // like.nbytes
        self._slots = [
            slot[: capacity * like.nbytes].view(like.dtype).reshape(capacity, *like.shape)
            for slot in self._ring.slots
        ]
        self._slot = self._filled = self._images = 0
        self._origin = origin_of(like)
        self._ring.send("begin", like.shape, like.dtype, self._origin.astype(np.float64))

    def add(self, batch: Images) -> None:
        while len(batch):
            room = self._slots[self._slot][self._filled :]
            part, batch = batch[: len(room)], batch[len(room) :]
            if isinstance(part, list) or room[0].nbytes >= LEND_FROM_BYTES:
                for place, image in enumerate(part):
                    room[place] = image
            else:
                room[: len(part)] = part
            self._filled += len(part)
            if len(part) == len(room):
                self._hand_over()
                # An answer means that a slot has been copied out. Refilling it any sooner
                # would silently change the sums.
                self._ring.wait_until(SLOTS - 1)

    def finish(self) -> Sums:
        if self._filled:
            self._hand_over()
        squares = self._ring.ask("squares")
        # The sums come back through the ring's slots, which is far quicker than the socket.
        window = self._ring.slots.ravel().view(wide_type(self._slots[0].dtype))
        sums = np.empty(self._slots[0][0].size, window.dtype)
        for start in range(0, sums.size, window.size):
            part = sums[start : start + window.size]
            self._ring.ask("fetch_sums", start, part.size)
            part[:] = window[: part.size]
        self._ring.send("end")
        _spare_ring.append(self._ring)
        return Sums.of(self._images, sums.reshape(self._slots[0][0].shape), squares, self._origin)

    def _hand_over(self) -> None:
        self._ring.send("add", self._slot, self._filled)
        self._images += self._filled
        self._slot, self._filled = (self._slot + 1) % SLOTS, 0


def slot_bytes_for(like: Array, at_least: int) -> int:
    return max(at_least, whole_pages(like.nbytes))
