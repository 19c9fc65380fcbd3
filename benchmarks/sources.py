"""The sources that Caffe's tool cannot read, small and large, beside a script of one's own."""

import math
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import h5py
import lmdb
import numpy as np
import tifffile

import imgmean
from benchmarks.datasets import crop, read_afresh
from benchmarks.interfaces import OURS, ours, peer, service
from benchmarks.peers import numpy_loop
from benchmarks.timing import print_heading, print_row, race, timed
from imgmean.records.layouts.messages_pb2 import AnnotatedDatum, Datum, TensorProtos

_SIZES = {"small": 0.01, "large": 1}
_PICTURES, _PICTURE_SHAPE, _RESIZE = 4_000, (3, 375, 500), 224
_TILES, _TILE_SHAPE = 27_000, (13, 64, 64)  # as in EuroSAT
_ROWS, _ROW_SHAPE = 100_000, (3, 64, 64)

_NET = """layer { type: "ImageData" top: "data" image_data_param { source: "list.txt" } }"""


def run(folder: Path, scale: float, rounds: int) -> None:
    print_heading(["source", "images", "script", *OURS, "script / command"])

    def time(path: Path, count: int, script: Callable[[], dict], **options: str) -> None:
        contenders = ours(path, path.with_name(f"{path.name}-means"), client, **options)
        seconds = race({"script": timed(script)} | contenders, rounds)
        _report(path.name, count, seconds)
        # Pillow smooths as it shrinks.
        found, expected = imgmean.compute(path, **options), script()
        np.testing.assert_allclose(found.channel_mean, expected["mean"], rtol=1e-2)
        np.testing.assert_allclose(found.channel_std, expected["std"], rtol=2e-2)

    with service(folder) as client:
        for fraction in _SIZES.values():
            with TemporaryDirectory(dir=folder) as name:
                here, rows = Path(name), _rows(math.ceil(_ROWS * fraction * scale))
                files = _write_pictures(here, math.ceil(_PICTURES * fraction * scale))
                pillow = partial(peer, sys.executable, "pillow_loop.py", here / "folder", _RESIZE)
                for path in (*_write_lists(here, files), *_write_databases(here, files)):
                    time(path, len(files), pillow, resize=f"{_RESIZE}x{_RESIZE}")
                count = math.ceil(_TILES * fraction * scale)
                for path in _write_tiles(here, count):
                    time(path, count, partial(peer, sys.executable, "tifffile_loop.py", path))
                for path in _write_arrays(here, rows):
                    time(path, len(rows), partial(peer, sys.executable, "numpy_loop.py", path))
                for kind, images in {"array": rows, "iterable": list(rows)}.items():
                    script = timed(partial(numpy_loop.statistics, rows))
                    runs = {"script": script, "Python": timed(partial(imgmean.compute, images))}
                    _report(kind, len(rows), race(runs, rounds))


def _report(source: str, count: int, seconds: dict[str, float]) -> None:
    times = [f"{seconds[name]:.3f}" if name in seconds else "-" for name in ("script", *OURS)]
    lead = seconds["script"] / seconds.get("command", seconds["Python"])
    print_row([source, f"{count:,}", *times, f"{lead:.1f}"])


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


def _write_tiles(here: Path, count: int) -> Iterator[Path]:
    """Yields folders of GeoTIFFs with 12 bits in each 16, and each with a place of its own."""
    for name, compression in {"tiles": None, "deflate_tiles": "zlib"}.items():
        random = np.random.default_rng(0)
        with TemporaryDirectory(dir=here) as folder:
            for index in range(count):
                path = Path(folder, name, str(index % 10), f"{index}.tif")
                path.parent.mkdir(parents=True, exist_ok=True)
                bands = crop(random, _TILE_SHAPE).transpose(1, 2, 0) * np.uint16(16)
                tifffile.imwrite(
                    path,
                    bands + random.integers(16, size=bands.shape, dtype=np.uint16),
                    photometric="minisblack",
                    planarconfig="contig",
                    compression=compression,
                    metadata=None,
                    extratags=[(33922, "d", 6, (0, 0, 0, 640 * index, 0, 0))],
                )
            yield Path(folder, name)


def _write_arrays(here: Path, rows: np.ndarray) -> Iterator[Path]:
    def write_hdf5(path: Path, pixels: np.ndarray) -> None:
        with h5py.File(path, "w") as file:
            file["data"] = pixels

    writers: dict[str, Callable[[Path], None]] = {
        "u8.npy": lambda path: np.save(path, rows),
        "hwc.npy": lambda path: np.save(path, np.ascontiguousarray(rows.transpose(0, 2, 3, 1))),
        "u8.npz": lambda path: np.savez(path, data=rows),
        "u8.h5": lambda path: write_hdf5(path, rows),
        "f32.h5": lambda path: write_hdf5(path, rows.astype(np.float32)),
    }
    for name, write in writers.items():
        with TemporaryDirectory(dir=here) as folder:
            write(Path(folder, name))
            read_afresh(Path(folder))
            yield Path(folder, name)
