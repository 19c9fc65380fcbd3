"""The mean and std of a folder of multi-band TIFFs, with tifffile and NumPy on each core."""

import json
import multiprocessing
import os
import sys
from pathlib import Path

import numpy as np
import tifffile


def sums_of(files: list[Path], shape: tuple[int, ...]) -> np.ndarray:
    sums = np.zeros((2, *shape))
    for file in files:
        pixels = tifffile.imread(file).astype(np.float64)
        sums[0] += pixels
        sums[1] += np.square(pixels)
    return sums


if __name__ == "__main__":
    files = sorted(Path(sys.argv[1]).rglob("*.tif"))
    shape, cores = tifffile.imread(files[0]).shape, len(os.sched_getaffinity(0))
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        sums = sum(pool.starmap(sums_of, [(files[core::cores], shape) for core in range(cores)]))
    mean, square = sums.mean(axis=(1, 2)) / len(files)
    print(json.dumps({"mean": mean.tolist(), "std": np.sqrt(square - mean**2).tolist()}))
