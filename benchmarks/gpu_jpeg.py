"""jpeg_decoder=cuda beside all CPU cores and torchvision's GPU decoder, and how it differs."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import lmdb
import numpy as np

import imgmean
from benchmarks.datasets import Dataset, crop, encoded_as
from benchmarks.timing import Contender, print_heading, print_row, race, timed
from imgmean.records.layouts.messages_pb2 import Datum

_JPEG = encoded_as(".jpg")
_CASES = [
    (Dataset("jpeg", 20_000, (3, 256, 256), _JPEG), None),
    (Dataset("jpeg-375x500", 10_000, (3, 375, 500), _JPEG), (256, 256)),
    (Dataset("jpeg-32x32", 20_000, (3, 32, 32), _JPEG), None),
]
_TORCHVISION_BATCH, _TORCHVISION_FILES = 256, 4096
_SAMPLINGS = {"4:2:0": 0x221111, "4:4:4": 0x111111, "grey": 0x111111}
_CROPS, _CROPS_ALONE, _SIDE = 1000, 20, 256


def run(folder: Path, scale: float, rounds: int) -> None:
    print("\nImages a second")
    print_heading(["dataset", "resize", "CPU cores", "GPU", "torchvision", "GPU / the better"])
    for dataset, size in _CASES:
        path, count = dataset.build(folder, scale), round(dataset.records * scale)
        compute = partial(imgmean.compute, path, resize=size)
        assert compute(jpeg_decoder="cuda").report.gpu_decoded == count
        contenders = {each: timed(partial(compute, jpeg_decoder=each)) for each in ("cpu", "cuda")}
        if find_spec("torchvision"):
            contenders["torchvision"] = _torchvision(path, count)
        cpu, ours, *peer = (count / seconds for seconds in race(contenders, rounds).values())
        rates = f"{cpu:,.0f}", f"{ours:,.0f}", f"{peer[0]:,.0f}" if peer else ""
        resize = "x".join(map(str, size or ()))
        print_row([dataset.name, resize, *rates, f"{ours / max([cpu, *peer]):.2f}"])
    _print_differences()


def _torchvision(path: Path, count: int) -> Contender:
    """It only decodes the first files, from memory: it reads, resizes and sums nothing."""
    import torch
    from torchvision.io import decode_jpeg

    files = []
    with lmdb.open(str(path), readonly=True, lock=False) as database, database.begin() as records:
        for value in islice(records.cursor().iternext(keys=False), _TORCHVISION_FILES):
            data = bytearray(Datum.FromString(value).data)
            files.append(torch.frombuffer(data, dtype=torch.uint8))

    def decode() -> None:
        for start in range(0, len(files), _TORCHVISION_BATCH):
            decode_jpeg(files[start : start + _TORCHVISION_BATCH], device="cuda")
        torch.cuda.synchronize()

    return lambda: timed(decode)() * count / len(files)


def _print_differences() -> None:
    name, new_crop = _crops()
    print(f"\nGPU less libjpeg-turbo, of 255, on {_CROPS:,} {_SIDE}x{_SIDE} crops of {name}")
    columns = ["a pixel, at most", "a pixel, on average", "mean image", "channel mean", "std"]
    print_heading(["JPEG", *columns])
    for sampling, factors in _SAMPLINGS.items():
        with TemporaryDirectory() as folder:
            files = [f"{folder}/{index}.jpg" for index in range(_CROPS)]
            for file in files:
                picture = new_crop()[..., 1] if sampling == "grey" else new_crop()
                cv2.imwrite(file, picture, [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, factors])
            # The mean of one image is its pixels.
            pixels = np.array([_differences(file)[0] for file in files[:_CROPS_ALONE]])
            of_all = [f"{each.max():.3f}" for each in _differences(folder)]
        print_row([sampling, f"{pixels.max():.0f}", f"{pixels.mean():.3f}", *of_all])


def _differences(path: str) -> list[np.ndarray]:
    exact, ours = (imgmean.compute(path, color="native", jpeg_decoder=d) for d in ("cpu", "cuda"))
    assert ours.report.gpu_decoded == ours.count
    names = "mean", "channel_mean", "channel_std"
    return [np.abs(np.subtract(getattr(ours, name), getattr(exact, name))) for name in names]


def _crops() -> tuple[str, Callable[[], np.ndarray]]:
    random = np.random.default_rng(0)
    if not find_spec("skimage"):
        return "generated pictures", lambda: crop(random, (3, _SIDE, _SIDE)).transpose(1, 2, 0)
    from skimage import data

    photos = [data.astronaut(), data.chelsea(), data.coffee(), data.rocket()]

    def new_crop() -> np.ndarray:
        photo = photos[random.integers(len(photos))]
        top, left = random.integers(np.subtract(photo.shape[:2], _SIDE))
        return photo[top : top + _SIDE, left : left + _SIDE, ::-1]

    return "scikit-image's photographs", new_crop
