"""A reader's link to the GPU server: slots of shared memory, and a socket for requests."""

import mmap
import os
from multiprocessing.connection import Client
from multiprocessing.reduction import send_handle
from typing import Any

import numpy as np

from imgmean.core.errors import DeviceError

SLOTS = 2
ON_CPU = '`device="cpu"` and `jpeg_decoder="cpu"`'
TRY_AGAIN = f"Try again, or pass {ON_CPU}."


class Ring:
    def __init__(self, address: str, slot_bytes: int) -> None:
        self.address, self.slot_bytes = address, slot_bytes
        descriptor = os.memfd_create("imgmean-ring")
        try:
            os.ftruncate(descriptor, SLOTS * slot_bytes)
            memory = mmap.mmap(descriptor, 0, mmap.MAP_SHARED | mmap.MAP_POPULATE)
            self._line = Client(address, "AF_UNIX")
            send_handle(self._line, descriptor, 0)
        except OSError as error:
            raise _server_lost() from error
        finally:
            os.close(descriptor)
        self.slots = np.frombuffer(memory, np.uint8).reshape(SLOTS, slot_bytes)
        self._unanswered = 0

    def send(self, *request: object) -> None:
        try:
            self._line.send(request)
        except OSError:
            self.wait_until(0)  # the server may have sent an error before it disconnected
            raise _server_lost() from None
        self._unanswered += 1

    def wait_until(self, unanswered: int) -> Any:
        """Waits until at most `unanswered` requests lack an answer. Returns the last answer."""
        answer = None
        while self._unanswered > unanswered:
            try:
                answer = self._line.recv()
            except (EOFError, OSError) as error:
                raise _server_lost() from error
            if isinstance(answer, DeviceError):
                raise answer
            self._unanswered -= 1
        return answer

    def ask(self, *request: object) -> Any:
        self.send(*request)
        return self.wait_until(0)


def whole_pages(size: int) -> int:
    return -(-size // mmap.PAGESIZE) * mmap.PAGESIZE


def _server_lost() -> DeviceError:
    return DeviceError(f"The process that drives the GPU has died.\n{TRY_AGAIN}")
