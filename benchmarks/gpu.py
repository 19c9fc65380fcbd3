"""The CUDA reducer beside the CPU's, and beside what the bus can carry."""

import math
import statistics
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cupy
import cupyx
import numpy as np
from cupyx.profiler import benchmark

import imgmean
from benchmarks.datasets import Dataset, floats
from benchmarks.timing import print_heading, print_row, race, timed


def run(datasets: Sequence[Dataset], folder: Path, scale: float, rounds: int) -> None:
    bus = _pinned_bytes_a_second()
    card = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    print(f"{card}, CuPy {cupy.__version__}, pinned host-to-device {bus / 1e9:.1f} GB/s")
    print_heading(["dataset", "cpu", "cuda", "cpu / cuda", "cuda GB/s", "of the bus"])
    for dataset in datasets:
        path = dataset.build(folder, scale)
        runs = {device: partial(imgmean.compute, path, device=device) for device in ("cpu", "cuda")}
        on_cpu, on_cuda = (compute() for compute in runs.values())
        is_float = dataset.datum is floats
        np.testing.assert_allclose(on_cuda.mean, on_cpu.mean, rtol=1e-6 * is_float)
        np.testing.assert_allclose(on_cuda.channel_std, on_cpu.channel_std, rtol=1e-9 * is_float)
        cpu, cuda = race({device: timed(run) for device, run in runs.items()}, rounds).values()
        rate = on_cuda.count * math.prod(dataset.shape) * (4 if is_float else 1) / cuda
        ratios = f"{cpu / cuda:.2f}", f"{rate / 1e9:.1f}", f"{rate / bus:.0%}"
        print_row([dataset.name, f"{cpu:.3f}", f"{cuda:.3f}", *ratios])


def _pinned_bytes_a_second() -> float:
    host = cupyx.empty_pinned(256 << 20, np.uint8)
    host[:] = np.random.default_rng(0).integers(256, size=host.size, dtype=np.uint8)
    device = cupy.empty_like(host)
    return host.nbytes / statistics.median(benchmark(device.set, (host,), n_repeat=20).gpu_times[0])
