"""The process that owns the GPU. It serves each reader's ring from a thread."""

import mmap
import os
import signal
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import Connection, Listener
from multiprocessing.reduction import recv_handle
from typing import Protocol

import numpy as np
from loky.backend import get_context

from imgmean.errors import DeviceError
from imgmean.reducers.cuda.ring import ON_CPU, SLOTS, TRY_AGAIN
from imgmean.sums import Array

# Where in a slot a JPEG file starts, its length, and its picture's height, width and channels.
Placed = tuple[int, int, tuple[int, int, int]]


class Lane(Protocol):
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
        """For all lanes to share. Returns a name that changes with whatever decides the pixels."""

    def decode(self, slot: int, files: list[Placed]) -> list[bool]:
        """Overwrites each file with its picture, in BGR. False for one that is refused."""

    def close(self) -> None: ...


# Starts the GPU, or raises DeviceError. Returns what makes a lane for a ring's slots.
OpenGpu = Callable[[], Callable[[Array], Lane]]


def open_cupy() -> Callable[[Array], Lane]:
    try:
        from imgmean.reducers.cuda.device import CupyLane, start_gpu

        start_gpu()
    except ImportError as error:
        raise no_gpu("CuPy is not installed" if error.name == "cupy" else error) from error
    except Exception as error:  # CuPy's errors have no common base
        raise no_gpu(error) from error
    return CupyLane


class Card:
    """A running card's process. Readers reach it at `address`."""

    def __init__(self, open_gpu: OpenGpu = open_cupy) -> None:
        context = get_context("loky")
        self._lifeline, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, open_gpu), daemon=True)
        self._process.start()
        far_end.close()
        try:
            answer = self._lifeline.recv()
        except EOFError:
            answer = no_gpu("CuPy crashed while it started")
        if isinstance(answer, DeviceError):
            self.close()
            raise answer
        self.address: str = answer

    def is_usable(self) -> bool:
        return bool(self._process.is_alive())

    def close(self) -> None:
        self._lifeline.close()
        self._process.join(5)
        self._process.terminate()


def _serve(lifeline: Connection, open_gpu: OpenGpu) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    try:
        new_lane = open_gpu()
    except DeviceError as error:
        lifeline.send(error)
        return
    with Listener(family="AF_UNIX", backlog=1024) as listener:  # in a folder private to this user

        def accept() -> None:
            with suppress(OSError):
                while True:
                    arguments = listener.accept(), new_lane
                    threading.Thread(target=_serve_ring, args=arguments, daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        with suppress(EOFError, OSError):
            lifeline.send(listener.address)
            lifeline.recv()  # ends when the parent closes it, or dies


def _serve_ring(line: Connection, new_lane: Callable[[Array], Lane]) -> None:
    with line, suppress(EOFError, OSError):  # a reader may be killed at any moment
        descriptor = recv_handle(line)
        slots = np.frombuffer(mmap.mmap(descriptor, 0), np.uint8).reshape(SLOTS, -1)
        os.close(descriptor)
        try:
            with closing(new_lane(slots)) as lane:
                while True:
                    request, *arguments = line.recv()
                    line.send(getattr(lane, request)(*arguments))
        except DeviceError as error:
            line.send(error)
        except (MemoryError, RuntimeError) as error:  # CUDA's errors are one or the other
            line.send(DeviceError(f"The GPU failed: {error}\n{TRY_AGAIN}"))


def no_gpu(cause: object) -> DeviceError:
    return DeviceError(
        f"No usable GPU: {cause}.\nIt takes an NVIDIA driver and our CUDA extra: in imgmean's "
        "folder, run pip install '.[cuda13]' (or '.[cuda12]' for drivers before 580). "
        f"Or pass {ON_CPU}."
    )
