"""The process that owns the GPU. It serves each reader's ring from a thread."""

import mmap
import os
import signal
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import Connection, Listener
from multiprocessing.reduction import recv_handle

import numpy as np
from loky.backend import get_context

from imgmean.core.errors import DeviceError
from imgmean.core.images import Array
from imgmean.gpu.ring import SLOTS, TRY_AGAIN
from imgmean.gpu.session import OpenGpu, Session, no_gpu


def open_cupy() -> Callable[[Array], Session]:
    try:
        from imgmean.gpu.cupy_session import CupySession, start_gpu

        start_gpu()
    except ImportError as error:
        raise no_gpu("CuPy is not installed" if error.name == "cupy" else error) from error
    except Exception as error:  # CuPy's errors have no common base
        raise no_gpu(error) from error
    return CupySession


class GpuServer:
    """A running GPU server process. Readers reach it at `address`."""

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

    def is_alive(self) -> bool:
        return bool(self._process.is_alive())

    def close(self) -> None:
        self._lifeline.close()
        self._process.join(5)
        self._process.terminate()


def _serve(lifeline: Connection, open_gpu: OpenGpu) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    try:
        new_session = open_gpu()
    except DeviceError as error:
        lifeline.send(error)
        return
    with Listener(family="AF_UNIX", backlog=1024) as listener:  # in a folder private to this user

        def accept() -> None:
            with suppress(OSError):
                while True:
                    arguments = listener.accept(), new_session
                    threading.Thread(target=_serve_ring, args=arguments, daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        with suppress(EOFError, OSError):
            lifeline.send(listener.address)
            lifeline.recv()  # ends when the parent closes it, or dies


def _serve_ring(line: Connection, new_session: Callable[[Array], Session]) -> None:
    with line, suppress(EOFError, OSError):  # a reader may be killed at any moment
        descriptor = recv_handle(line)
        slots = np.frombuffer(mmap.mmap(descriptor, 0), np.uint8).reshape(SLOTS, -1)
        os.close(descriptor)
        try:
            with closing(new_session(slots)) as session:
                while True:
                    request, *arguments = line.recv()
                    line.send(getattr(session, request)(*arguments))
        except DeviceError as error:
            line.send(error)
        except (MemoryError, RuntimeError) as error:  # CuPy raises CUDA's errors as these two
            line.send(DeviceError(f"The GPU failed: {error}\n{TRY_AGAIN}"))
