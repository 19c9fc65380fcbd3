"""Each channel's mean and std, from float64 sums over chunks of an array."""

import json
import sys

import numpy as np


def statistics(array: np.ndarray) -> dict[str, list[float]]:
    sums = np.zeros((2, *array.shape[1:]))
    for start in range(0, len(array), 64):
        chunk = np.float64(array[start : start + 64])
        sums[0] += chunk.sum(axis=0)
        sums[1] += np.square(chunk).sum(axis=0)
    mean, square = sums.mean(axis=(2, 3) if array.shape[1] == 3 else (1, 2)) / len(array)
    return {"mean": mean.tolist(), "std": np.sqrt(square - mean**2).tolist()}


def load(path: str) -> np.ndarray:
    if path.endswith(".npy"):
        return np.load(path, mmap_mode="r")
    if path.endswith(".npz"):
        return np.load(path)["data"]
    import h5py

    return h5py.File(path)["data"]


if __name__ == "__main__":
    print(json.dumps(statistics(load(sys.argv[1]))))
