"""A folder's mean and std as a PyTorch loader would get them: Pillow and NumPy on each core."""

import json
import multiprocessing
import os
import sys
from pathlib import Path

import numpy as np
import PIL.Image


def sums_of(files: list[Path], size: int) -> np.ndarray:
    sums = np.zeros((2, size, size, 3))
    for file in files:
        picture = PIL.Image.open(file).convert("RGB").resize((size, size), PIL.Image.BILINEAR)
        pixels = np.asarray(picture, np.float64)
        sums[0] += pixels
        sums[1] += np.square(pixels)
    return sums


if __name__ == "__main__":
    files, size = sorted(Path(sys.argv[1]).rglob("*.jpg")), int(sys.argv[2])
    cores = len(os.sched_getaffinity(0))
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        sums = sum(pool.starmap(sums_of, [(files[core::cores], size) for core in range(cores)]))
    mean, square = sums.mean(axis=(1, 2))[:, ::-1] / len(files)
    print(json.dumps({"mean": mean.tolist(), "std": np.sqrt(square - mean**2).tolist()}))
