"""Stand-ins for the GPU, so that the ring and the GPU's process run on any machine."""

import os
import subprocess
import sys
import time
from functools import cache

import numpy as np


@cache
def has_gpu():
    """Asked in another process, so that this one never starts CUDA."""
    probe = [sys.executable, "-c", "import cupy; cupy.zeros(1)"]
    return subprocess.run(probe, capture_output=True).returncode == 0


class NumpySession:
    def __init__(self, slots):
        self.slots = slots

    def begin(self, shape, dtype, origin):
        self.dtype, wide = dtype, np.float64 if dtype.kind == "f" else np.int64
        self.origin = origin.astype(wide).reshape(-1, 1, 1)
        self.sums, self.channel_squares = np.zeros(shape, wide), np.zeros(shape[0], wide)

    def add(self, slot, images):
        time.sleep(0.001)  # a slow copy, so that refilling a slot too soon shows in the sums
        batch = np.ndarray((images, *self.sums.shape), self.dtype, self.slots[slot])
        batch = batch.astype(self.sums.dtype)
        self.sums += batch.sum(axis=0)
        self.channel_squares += ((batch - self.origin) ** 2).sum(axis=(0, 2, 3))

    def squares(self):
        return self.channel_squares

    def fetch_sums(self, start, count):
        self.slots.ravel().view(self.sums.dtype)[:count] = self.sums.ravel()[start : start + count]

    def end(self):
        del self.sums

    def close(self):
        pass


class FullSession(NumpySession):
    def add(self, slot, images):
        raise MemoryError("out of memory allocating 1 byte")


class CrashingSession(NumpySession):
    def add(self, slot, images):
        os._exit(1)


def open_numpy():
    return NumpySession


def open_full():
    return FullSession


def open_crashing():
    return CrashingSession
