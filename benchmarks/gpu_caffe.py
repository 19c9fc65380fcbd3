"""A stand-in for Caffe's compute_image_mean, since GPU machines seldom have Caffe.

As Caffe does on one core, it copies each value out of LMDB, parses it, and adds its pixels to
float32 sums in a plain C loop, compiled with Caffe's -O2.
"""

import ctypes
import shutil
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import lmdb
import numpy as np

from imgmean.records.layouts.messages_pb2 import Datum

_LOOP = b"""
void add(float* sums, const unsigned char* pixels, int count) {
    for (int i = 0; i < count; ++i) sums[i] += pixels[i];
}
"""


def caffes_algorithm(path: Path, mean: np.ndarray) -> float | None:
    """Its seconds on an LMDB of raw bytes, whose `mean` it must find. None without a compiler."""
    if not shutil.which("cc"):
        return None
    with TemporaryDirectory() as folder:
        command = ["cc", "-O2", "-shared", "-fPIC", "-x", "c", "-", "-o", f"{folder}/loop.so"]
        subprocess.run(command, input=_LOOP, check=True)
        add = ctypes.CDLL(f"{folder}/loop.so").add
    sums, count = np.zeros(mean.shape, np.float32), 0
    address = ctypes.c_void_p(sums.ctypes.data)
    started = time.perf_counter()
    with lmdb.open(str(path), readonly=True, lock=False) as database, database.begin() as records:
        for value in records.cursor().iternext(keys=False):
            add(address, Datum.FromString(value).data, sums.size)
            count += 1
    seconds = time.perf_counter() - started
    np.testing.assert_allclose(sums / count, mean, rtol=1e-2)
    return seconds
