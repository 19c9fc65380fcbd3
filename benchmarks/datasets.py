"""The benchmark's datasets, generated from a seed."""

import hashlib
import os
import shutil
import struct
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import lmdb
import numpy as np

from imgmean.records.layouts.messages_pb2 import Datum
from imgmean.sources.leveldb.view import plyvel

_CANVAS = 2048
_DISTINCT_IMAGES = 2000


@dataclass(frozen=True)
class Dataset:
    name: str
    records: int
    shape: tuple[int, int, int]
    datum: Callable[[np.ndarray], Datum]
    labels: int = 1000
    backend: str = "lmdb"
    key: Callable[[int], bytes] = lambda index: b"%08d_image_%d.jpg" % (index, index)
    converter: Path | None = None  # Caffe's convert_mnist_data, if that is to write it

    def build(self, folder: Path, scale: float) -> Path:
        """Its path in `folder`. It is written on the first call, and cached on each."""
        count = round(self.records * scale)
        path = folder / f"{self.name}-{count}"
        if not path.exists():
            partial = path.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            if self.converter:
                self._convert(partial, count)
            else:
                write = _write_lmdb if self.backend == "lmdb" else _write_leveldb
                write(partial, self._items(count))
            partial.rename(path)
        read_afresh(path)
        return path

    def _items(self, count: int) -> Iterator[tuple[bytes, bytes]]:
        random = np.random.default_rng(0)
        images = [self.datum(crop(random, self.shape)) for _ in range(min(count, _DISTINCT_IMAGES))]
        for index, label in enumerate(random.integers(self.labels, size=count).tolist()):
            datum = images[index % len(images)]
            datum.label = label
            yield self.key(index), datum.SerializeToString()

    def _convert(self, path: Path, count: int) -> None:
        datums = [Datum.FromString(value) for _, value in self._items(count)]
        header = struct.pack(">4I", 2051, count, *self.shape[1:])
        with TemporaryDirectory() as name:
            images, labels = Path(name, "images"), Path(name, "labels")
            images.write_bytes(header + b"".join(datum.data for datum in datums))
            labels.write_bytes(struct.pack(">2I", 2049, count) + bytes(d.label for d in datums))
            path.rmdir()
            words = self.converter, f"--backend={self.backend}", images, labels, path
            subprocess.run(words, check=True, capture_output=True)


def raw(image: np.ndarray) -> Datum:
    channels, height, width = image.shape
    return Datum(channels=channels, height=height, width=width, data=image.tobytes())


def floats(image: np.ndarray) -> Datum:
    channels, height, width = image.shape
    values = (image / np.float32(255)).ravel().tolist()
    return Datum(channels=channels, height=height, width=width, float_data=values)


def encoded_as(ending: str) -> Callable[[np.ndarray], Datum]:
    """At OpenCV's default quality, as convert_imageset encodes."""
    return lambda image: Datum(
        data=cv2.imencode(ending, image.transpose(1, 2, 0))[1].tobytes(), encoded=True
    )


def of_any_quality(image: np.ndarray) -> Datum:
    """A JPEG of 2 to 90 kB."""
    quality = cv2.IMWRITE_JPEG_QUALITY, int(image.sum()) % 100 + 1
    data = cv2.imencode(".jpg", image.transpose(1, 2, 0), quality)[1]
    return Datum(data=data.tobytes(), encoded=True)


def _hashed(index: int) -> bytes:
    return hashlib.sha1(b"%d" % index).hexdigest().encode()


def _clustered(index: int) -> bytes:
    return b"data/train/images/%d" % index**2 if index % 10 else b"%x" % index


STANDARD = [
    Dataset("raw", 20_000, (3, 256, 256), raw),
    Dataset("small", 1_000_000, (3, 32, 32), raw, labels=10),
    Dataset("cifar", 50_000, (3, 32, 32), raw, labels=10),
    Dataset("jpeg", 20_000, (3, 256, 256), encoded_as(".jpg")),
    Dataset("float", 20_000, (3, 64, 64), floats),
    Dataset("leveldb", 10_000, (3, 256, 256), raw, backend="leveldb"),
]
OTHER = [
    Dataset("mnist", 1_000_000, (1, 28, 28), raw, labels=10),
    Dataset("1080p", 500, (3, 1080, 1920), raw),
    Dataset("spectral", 10_000, (200, 32, 32), raw),
    Dataset("png", 5_000, (3, 256, 256), encoded_as(".png")),
    Dataset("uneven", 5_000, (3, 256, 256), of_any_quality),
    Dataset("hashed", 100_000, (3, 64, 64), raw, key=_hashed),
    Dataset("clustered", 100_000, (3, 64, 64), raw, backend="leveldb", key=_clustered),
]


def written_by(caffe: Path) -> Dataset:
    key, converter = lambda index: b"%08d" % index, caffe / "convert_mnist_data"
    return Dataset("caffes", 60_000, (1, 28, 28), raw, 10, "leveldb", key, converter)


def evict(folder: Path) -> None:
    """From the page cache."""
    for path in folder.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def read_afresh(folder: Path) -> None:
    """Fills the page cache as a training run does. A writer leaves it in smaller batches."""
    evict(folder)
    for path in folder.iterdir():
        with path.open("rb", buffering=0) as file:
            while file.read(1 << 20):
                pass


@cache
def _canvas() -> np.ndarray:
    """Noise with a photograph's falling spectrum. A 256x256 crop is a 28 kB JPEG, as theirs are."""
    random = np.random.default_rng(0)
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(_CANVAS), np.fft.fftfreq(_CANVAS)))
    spectrum = np.fft.rfft2(random.normal(size=(4, _CANVAS, _CANVAS)))
    layers = np.fft.irfft2(spectrum / np.maximum(frequency, 1 / 256) ** 1.55)
    layers /= layers.std()
    return (118 + 50 * layers[0] + 15 * layers[1:]).clip(0, 255).astype(np.uint8)


def crop(random: np.random.Generator, shape: tuple[int, int, int]) -> np.ndarray:
    channels, height, width = shape
    top, left = random.integers(_CANVAS - height), random.integers(_CANVAS - width)
    return _canvas()[np.arange(channels) % 3, top : top + height, left : left + width]


def _write_lmdb(path: Path, items: Iterator[tuple[bytes, bytes]]) -> None:
    with lmdb.open(str(path), map_size=1 << 40, sync=False) as database:
        while batch := list(islice(items, 1000)):
            with database.begin(write=True) as transaction:
                transaction.cursor().putmulti(batch)


def _write_leveldb(path: Path, items: Iterator[tuple[bytes, bytes]]) -> None:
    # Caffe's settings. Its builds often lack snappy.
    settings = {"block_size": 65536, "write_buffer_size": 256 << 20, "compression": None}
    with closing(plyvel.DB(str(path), create_if_missing=True, **settings)) as database:
        for key, value in items:
            database.put(key, value)
        database.compact_range()  # or the first reader pays for replaying the log
