"""Decodes JPEGs with nvImageCodec. Only the GPU server imports this module."""

import math
import os
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import distributions
from queue import LifoQueue
from typing import Any

import cupy
import cv2
import numpy as np

from imgmean.core.images import Array
from imgmean.gpu.plain_jpeg import MAX_IMAGE_BYTES
from imgmean.gpu.session import Placed, no_gpu

_VIEWS_KEPT = 1024


class Decoders:
    """A few decoders that all sessions borrow, so that memory does not grow with the readers."""

    def __init__(self) -> None:
        self._idle: LifoQueue[_Decoder] = LifoQueue()
        self._name = ""

    def start(self, count: int) -> str:
        if not self._name:
            codec = _import_codec()
            backend = _best_backend(codec)
            for _ in range(count):
                self._idle.put(_Decoder(codec, backend))
            gpu = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
            self._name = ", ".join([gpu, backend.name, *_library_versions()])
        return self._name

    def decode(self, slot: Array, files: list[Placed]) -> list[bool]:
        if not files:
            return []
        decoder = self._idle.get()
        try:
            return decoder.decode(slot, files)
        finally:
            self._idle.put(decoder)


class _Decoder:
    def __init__(self, codec: Any, backend: Any) -> None:
        self._codec = codec
        # Use one back end only. Each gives different pixels, and with several the load would decide
        # which one decodes a file.
        self._decoder = codec.Decoder(
            max_num_cpu_threads=1, backends=[codec.Backend(backend)], options=":fancy_upsampling=1"
        )
        as_stored = {"apply_exif_orientation": False}
        self._params = {
            1: codec.DecodeParams(color_spec=codec.ColorSpec.GRAY, **as_stored),
            3: codec.DecodeParams(sample_format=codec.SampleFormat.I_BGR, **as_stored),
        }
        self._stream = cupy.cuda.Stream(non_blocking=True)
        self._done = cupy.cuda.Event(block=True, disable_timing=True)
        with self._stream:
            self._pictures = cupy.empty(MAX_IMAGE_BYTES, np.uint8)
        self._view = lru_cache(_VIEWS_KEPT)(self._new_view)

    def decode(self, slot: Array, files: list[Placed]) -> list[bool]:
        # A slot's other bytes are those of records that wait for the CPU, and are not used.
        size = max(start + math.prod(shape) for start, _, shape in files)
        memory, refused = self._pictures.data, set[Placed]()
        # Otherwise a damaged file would show an earlier picture.
        memory.memset_async(0, size, self._stream)
        for channels in self._params:
            alike = [file for file in files if file[2][2] == channels]
            # One bad file may fail its whole batch, so each gets a second try alone.
            for file in self._refused(slot, alike):
                refused.update(self._refused(slot, [file]))
        self._wait()  # decoding must end before the pictures overwrite the files
        memory.copy_to_host_async(slot.ctypes.data, size, self._stream)
        self._wait()
        if refused and cupy.cuda.runtime.memGetInfo()[0] < 4 * MAX_IMAGE_BYTES:
            raise MemoryError("out of memory")  # nvImageCodec reports this as a bad file
        return [file not in refused for file in files]

    def _refused(self, slot: Array, files: list[Placed]) -> list[Placed]:
        if not files:
            return []
        pictures = self._decoder.decode(
            [slot[start : start + length].tobytes() for start, length, _ in files],
            images=[self._view(start, shape) for start, _, shape in files],
            params=self._params[files[0][2][2]],
            cuda_stream=self._stream.ptr,
        )
        return [file for file, picture in zip(files, pictures, strict=True) if picture is None]

    def _new_view(self, start: int, shape: tuple[int, int, int]) -> Any:
        with self._stream:
            picture = cupy.ndarray(shape, np.uint8, self._pictures.data + start)
            return self._codec.as_image(picture, self._stream.ptr)

    def _wait(self) -> None:
        self._done.record(self._stream)
        self._done.synchronize()


def _import_codec() -> Any:
    # nvImageCodec warns of every format that it lacks and every file that it refuses, without
    # naming the record.
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        from nvidia import nvimgcodec
    except ImportError as error:
        is_missing = (error.name or "").startswith("nvidia")
        raise no_gpu("nvImageCodec is not installed" if is_missing else error) from error
    return nvimgcodec


def _best_backend(codec: Any) -> Any:
    """Returns the hardware JPEG back end if the GPU has one, and else the hybrid back end."""
    file = cv2.imencode(".jpg", np.zeros((64, 64, 3), np.uint8))[1].tobytes()
    for backend in (codec.BackendKind.HW_GPU_ONLY, codec.BackendKind.HYBRID_CPU_GPU):
        with suppress(RuntimeError):  # this back end is not available
            decoder = codec.Decoder(max_num_cpu_threads=1, backends=[codec.Backend(backend)])
            if decoder.decode(file) is not None:
                return backend
    raise no_gpu("nvImageCodec cannot decode JPEGs, as happens without nvJPEG")


def _library_versions() -> list[str]:
    names = ("nvidia-nvimgcodec", "nvidia-nvjpeg")
    ours = (each for each in distributions() if (each.name or "").startswith(names))
    return sorted(f"{each.name} {each.version}" for each in ours)
