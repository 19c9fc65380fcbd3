"""The readers' half of the CUDA reducer: it packs batches into slots and hands them to the card."""

import mmap
import os
from collections import deque
from multiprocessing.connection import Client
from multiprocessing.reduction import send_handle
from typing import Any

import loky
import numpy as np

from imgmean.errors import DeviceError
from imgmean.reducers import Batch
from imgmean.sums import Array, Sums, origin_of, wide_type

SLOTS = 2
# The card spends 0.1 ms on a slot, so large ones fill the bus. All rings stay near 512 MiB.
SLOT_BYTES = min(max(256 // loky.cpu_count(), 2), 16) << 20

# Pinning memory takes milliseconds, so a process keeps the ring that it used last.
_spare_ring: deque["_Ring"] = deque(maxlen=1)


class _Ring:
    """Slots of memory shared with the card's process, and the line on which it is told of them."""

    def __init__(self, address: str, slot_bytes: int) -> None:
        self.key = address, slot_bytes
        descriptor = os.memfd_create("imgmean-ring")
        try:
            os.ftruncate(descriptor, SLOTS * slot_bytes)
            memory = mmap.mmap(descriptor, 0, mmap.MAP_SHARED | mmap.MAP_POPULATE)
            self._line = Client(address, "AF_UNIX")
            send_handle(self._line, descriptor, 0)
        except OSError as error:
            raise _card_lost() from error
        finally:
            os.close(descriptor)
        self.slots = np.frombuffer(memory, np.uint8).reshape(SLOTS, slot_bytes)
        self._unanswered = 0

    def send(self, *request: object) -> None:
        try:
            self._line.send(request)
        except OSError:
            self.wait_until(0)  # it may have said why before it hung up
            raise _card_lost() from None
        self._unanswered += 1

    def wait_until(self, unanswered: int) -> Any:
        """Waits until no more than so many requests lack an answer. Returns the last answer."""
        answer = None
        while self._unanswered > unanswered:
            try:
                answer = self._line.recv()
            except (EOFError, OSError) as error:
                raise _card_lost() from error
            if isinstance(answer, DeviceError):
                raise answer
            self._unanswered -= 1
        return answer


class CudaReducer:
    def __init__(self, address: str, like: Array, slot_bytes: int = SLOT_BYTES) -> None:
        slot_bytes = slot_bytes_for(like, slot_bytes)
        spare = _spare_ring.pop() if _spare_ring else None
        is_fit = spare and spare.key == (address, slot_bytes)
        self._ring = spare if spare and is_fit else _Ring(address, slot_bytes)
        capacity = slot_bytes // like.nbytes
        self._slots = [
            slot[: capacity * like.nbytes].view(like.dtype).reshape(capacity, *like.shape)
            for slot in self._ring.slots
        ]
        self._slot = self._filled = self._images = 0
        self._origin = origin_of(like)
        self._ring.send("begin", like.shape, like.dtype, self._origin.astype(np.float64))

    def add(self, batch: Batch) -> None:
        while len(batch):
            room = self._slots[self._slot][self._filled :]
            part, batch = batch[: len(room)], batch[len(room) :]
            if isinstance(part, list):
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
        self._ring.send("squares")
        squares = self._ring.wait_until(0)
        # The sums come back through the ring, far quicker than they would on the line.
        window = self._ring.slots.ravel().view(wide_type(self._slots[0].dtype))
        sums = np.empty(self._slots[0][0].size, window.dtype)
        for start in range(0, sums.size, window.size):
            part = sums[start : start + window.size]
            self._ring.send("fetch_sums", start, part.size)
            self._ring.wait_until(0)
            part[:] = window[: part.size]
        self._ring.send("end")
        _spare_ring.append(self._ring)
        return Sums.of(self._images, sums.reshape(self._slots[0][0].shape), squares, self._origin)

    def _hand_over(self) -> None:
        self._ring.send("add", self._slot, self._filled)
        self._images += self._filled
        self._slot, self._filled = (self._slot + 1) % SLOTS, 0


def slot_bytes_for(like: Array, at_least: int) -> int:
    return max(at_least, -(-like.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE)


def _card_lost() -> DeviceError:
    return DeviceError(
        "The process that drives the GPU has died.\nTry again, or pass --device cpu."
    )
