"""Sums on a GPU beside the CPU's and beside what the bus can carry; then its JPEG decoder."""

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
from benchmarks import gpu_jpeg
from benchmarks.datasets import Dataset, floats
from benchmarks.gpu_caffe import caffes_algorithm
from benchmarks.timing import print_heading, print_row, race, timed
from imgmean.engine.pool import Pool

# Much of the time for its 4 GB is a run's fixed cost.
_RAW_SCALES = (1, 5)


def run(datasets: Sequence[Dataset], folder: Path, scale: float, rounds: int) -> None:
    gpu_name = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    starts = race({"sums": partial(_start, False), "decodes": partial(_start, True)}, 1)
    print(f"{gpu_name}, CuPy {cupy.__version__}")
    print("Starting it takes {sums:.2f} s, and {decodes:.2f} s with decoders".format(**starts))
    columns = ["cpu", "cuda", "cpu / cuda", "cuda GB/s", "bus GB/s", "of the bus", "Caffe / cuda"]
    print_heading(["dataset", *columns])
    for dataset in datasets:
        for times in _RAW_SCALES if dataset.name == "raw" else [1]:
            name = dataset.name if times == 1 else f"{dataset.name} x {times}"
            _time_sums(name, dataset, dataset.build(folder, scale * times), rounds)
    if any(dataset.name == "jpeg" for dataset in datasets):
        gpu_jpeg.run(folder, scale, rounds)


def _time_sums(name: str, dataset: Dataset, path: Path, rounds: int) -> None:
    runs = {device: partial(imgmean.compute, path, device=device) for device in ("cpu", "cuda")}
    on_cpu, on_cuda = (compute() for compute in runs.values())
    is_float = dataset.datum is floats
    np.testing.assert_allclose(on_cuda.mean, on_cpu.mean, rtol=1e-6 * is_float)
    np.testing.assert_allclose(on_cuda.channel_std, on_cpu.channel_std, rtol=1e-9 * is_float)
    cpu, cuda = race({device: timed(run) for device, run in runs.items()}, rounds).values()
    rate = on_cuda.count * math.prod(dataset.shape) * (4 if is_float else 1) / cuda
    bus = _pinned_bytes_a_second()
    caffe = caffes_algorithm(path, on_cpu.mean) if name == "raw" else None
    ratios = f"{cpu / cuda:.2f}", f"{rate / 1e9:.1f}", f"{bus / 1e9:.1f}", f"{rate / bus:.0%}"
    print_row([name, f"{cpu:.3f}", f"{cuda:.3f}", *ratios, f"{caffe / cuda:.1f}" if caffe else ""])


def _start(decodes: bool) -> float:
    with Pool() as pool:
        return timed(partial(pool.gpu.device, True, decodes))()


def _pinned_bytes_a_second() -> float:
    host = cupyx.empty_pinned(256 << 20, np.uint8)
    host[:] = np.random.default_rng(0).integers(256, size=host.size, dtype=np.uint8)
    device = cupy.empty_like(host)
    return host.nbytes / statistics.median(benchmark(device.set, (host,), n_repeat=20).gpu_times[0])
