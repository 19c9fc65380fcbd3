"""The sources that Caffe's tool cannot read, small and large, beside a script of one's own."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import h5py
import lmdb
import loky
import numpy as np
import PIL.Image

import imgmean
from benchmarks.datasets import crop
from benchmarks.interfaces import OURS, ours, service
from benchmarks.timing import print_heading, print_row, race, timed
from imgmean.processes import WORKER_ENVIRONMENT
from imgmean.records.messages_pb2 import AnnotatedDatum, Datum, TensorProtos

_SIZES = {"small": 0.02, "large": 1}
_PICTURES, _PICTURE_SHAPE, _RESIZE = 2_000, (3, 375, 500), 224
_ROWS, _ROW_SHAPE = 40_000, (3, 64, 64)

_NET = """layer { type: "ImageData" top: "data" image_data_param { source: "list.txt" } }"""


def run(folder: Path, scale: float, rounds: int) -> None:
    print_heading(["source", "images", "script", *OURS, "script / Python"])
    with service(folder) as client:
        for share in _SIZES.values():
            with TemporaryDirectory(dir=folder) as name:
                here, rows = Path(name), _rows(math.ceil(_ROWS * share * scale))
                files = _write_pictures(here, math.ceil(_PICTURES * share * scale))
                cases = [
                    (
                        path,
                        len(files),
                        partial(_pillow_loop, files),
                        {"resize": f"{_RESIZE}x{_RESIZE}"},
                    )
                    for path in (*_write_lists(here, files), *_write_databases(here, files))
                ]
                cases += [
                    (path, len(rows), script, {}) for path, script in _write_arrays(here, rows)
                ]
                for path, count, script, options in cases:
                    contenders = ours(path, here / f"{path.name}-means", client, **options)
                    _report(path.name, count, race({"script": timed(script)} | contenders, rounds))
                    means = imgmean.compute(path, **options).channel_mean
                    np.testing.assert_allclose(sorted(means), sorted(script()[0]), rtol=1e-2)
                for kind, images in {"array": rows, "iterable": list(rows)}.items():
                    runs = {
                        "script": partial(_numpy_loop, rows),
                        "Python": partial(imgmean.compute, images),
                    }
                    _report(
                        kind,
                        len(rows),
                        race({name: timed(run) for name, run in runs.items()}, rounds),
                    )


def _report(source: str, count: int, seconds: dict[str, float]) -> None:
    times = [f"{seconds[name]:.3f}" if name in seconds else "-" for name in ("script", *OURS)]
    print_row([source, f"{count:,}", *times, f"{seconds['script'] / seconds['Python']:.1f}"])


def _rows(count: int) -> np.ndarray:
    random = np.random.default_rng(0)
    return np.stack([crop(random, _ROW_SHAPE) for _ in range(count)])


def _write_pictures(here: Path, count: int) -> list[Path]:
    random, files = np.random.default_rng(0), []
    for index in range(count):
        files.append(here / "folder" / str(index % 10) / f"{index}.jpg")
        files[-1].parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(files[-1]), crop(random, _PICTURE_SHAPE).transpose(1, 2, 0))
    return files


def _write_lists(here: Path, files: list[Path]) -> list[Path]:
    _, height, width = _PICTURE_SHAPE
    window = f"3 {height} {width} 1\n1 1 0 0 {width - 1} {height - 1}"
    texts = {
        "list.txt": "".join(f"{file} 0\n" for file in files),
        "windows.txt": "".join(f"# {n}\n{file}\n{window}\n" for n, file in enumerate(files)),
        "net.prototxt": _NET,
    }
    for name, text in texts.items():
        (here / name).write_text(text)
    return [here / name for name in ("folder", *texts)]


def _write_databases(here: Path, files: list[Path]) -> Iterator[Path]:
    layouts: dict[str, Callable[[bytes], bytes]] = {
        "ssd_lmdb": lambda data: AnnotatedDatum(
            datum=Datum(data=data, encoded=True).SerializeToString()
        ).SerializeToString(),
        "caffe2_lmdb": lambda data: TensorProtos(
            protos=[{"data_type": 4, "string_data": [data]}]
        ).SerializeToString(),
        "files_lmdb": bytes,
    }
    for name, record in layouts.items():
        with (
            lmdb.open(str(here / name), map_size=1 << 40) as database,
            database.begin(write=True) as writing,
        ):
            for index, file in enumerate(files):
                writing.put(b"%08d" % index, record(file.read_bytes()))
        yield here / name


def _write_arrays(here: Path, rows: np.ndarray) -> list[tuple[Path, Callable[[], np.ndarray]]]:
    def from_hdf5(path: Path) -> np.ndarray:
        with h5py.File(path) as file:
            return _numpy_loop(file["data"])

    npy, last, npz, hdf5 = (here / name for name in ("u8.npy", "hwc.npy", "u8.npz", "f32.h5"))
    np.save(npy, rows), np.savez(npz, data=rows)
    np.save(last, np.ascontiguousarray(rows.transpose(0, 2, 3, 1)))
    with h5py.File(hdf5, "w") as file:
        file["data"] = rows.astype(np.float32)
    return [
        (npy, lambda: _numpy_loop(np.load(npy, mmap_mode="r"))),
        (last, lambda: _numpy_loop(np.load(last, mmap_mode="r"), channels=-1)),
        (npz, lambda: _numpy_loop(np.load(npz)["data"])),
        (hdf5, partial(from_hdf5, hdf5)),
    ]


def _numpy_loop(array: np.ndarray, channels: int = 0) -> np.ndarray:
    """Each channel's mean and mean square, from float64 sums over chunks."""
    chunks = (np.float64(array[start : start + 64]) for start in range(0, len(array), 64))
    moments = sum(np.stack([chunk.sum(0), np.square(chunk).sum(0)]) for chunk in chunks) / len(
        array
    )
    return np.moveaxis(moments, channels + (channels >= 0), 1).mean(axis=(2, 3))


def _pillow_loop(files: list[Path]) -> np.ndarray:
    """The same, as a PyTorch loader would: Pillow and NumPy in a warm process for each core."""
    cores = loky.cpu_count()
    pool = loky.get_reusable_executor(cores, timeout=600, env=WORKER_ENVIRONMENT)
    shares = [list(islice(files, core, None, cores)) for core in range(cores)]
    return (sum(pool.map(_pillow_sums, shares)) / len(files)).mean(axis=(1, 2))


def _pillow_sums(files: Iterable[Path]) -> np.ndarray:
    sums = np.zeros((2, _RESIZE, _RESIZE, 3))
    for file in files:
        picture = PIL.Image.open(file).convert("RGB").resize((_RESIZE,) * 2, PIL.Image.BILINEAR)
        pixels = np.asarray(picture, np.float64)
        sums[0] += pixels
        sums[1] += np.square(pixels)
    return sums
