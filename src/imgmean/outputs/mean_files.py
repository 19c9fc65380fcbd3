"""The files that hold a mean image: Caffe's binaryproto in all its variants, and NumPy's .npy."""

import io
import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.typing import NDArray

from imgmean.core.errors import UnknownFormatError, UnreadableSourceError
from imgmean.core.images import Array, is_finite, shape_text
from imgmean.core.options import MAX_IMAGE_VALUES
from imgmean.core.output_marks import NPY_MAGIC, marked_npy_header
from imgmean.records.axes import FEW_CHANNELS
from imgmean.records.layouts.datum import parse
from imgmean.records.layouts.messages_pb2 import BlobProto, BlobProtoVector, VideoBlobProto
from imgmean.storage.roots import StrPath

Mean = NDArray[np.float32]

MAX_MEAN_FILE_BYTES = 8 * MAX_IMAGE_VALUES
_NVCAFFE_TYPES = {0: "<f8", 1: "<f4", 2: "<f2"}
# These are the four legacy dimensions of one image, each a tag and a varint.
_DIMENSIONS = re.compile(rb"\x08\x01(?:[\x10\x18\x20][\x80-\xff]{0,3}[\x01-\x7f]){3}")


@dataclass(frozen=True)
class MeanFile:
    """A mean that was read from a file, which does not say its channel order or range."""

    mean: Mean
    stored_as: str
    stored_shape: tuple[int, ...]
    channel_order = "unknown"
    no_mean_image = None

    @property
    def channel_mean(self) -> list[float]:
        return list(map(float, self.mean.mean(axis=(1, 2), dtype=np.float64)))

    @property
    def value_max(self) -> float | None:
        """A guess at the value of white, used only to draw the mean as a picture."""
        return 255 if self.mean.min() >= 0 and 1 < self.mean.max() <= 255 else None

    def to_json(self) -> str:
        facts = {
            "shape": self.mean.shape,
            "stored_as": self.stored_as,
            "channel_mean": self.channel_mean,
            "min": float(self.mean.min()),
            "max": float(self.mean.max()),
        }
        return json.dumps(facts, indent=2) + "\n"


def binaryproto(mean: Mean) -> bytes:
    """Returns exactly what compute_image_mean writes: the legacy dimensions, and no `shape`."""
    return b"".join((_blob_header(*mean.shape), _bytes_of(mean)))


def is_caffes_mean(start: bytes, size: int) -> bool:
    """Whether a file is as `binaryproto` writes it. This needs no parsing of its values."""
    if not ((found := _DIMENSIONS.match(start)) and (blob := parse(BlobProto, found[0]))):
        return False
    shape = blob.channels, blob.height, blob.width
    if not 0 < math.prod(shape) <= MAX_IMAGE_VALUES:
        return False
    header = _blob_header(*shape)
    return start.startswith(header) and size == len(header) + 4 * math.prod(shape)


def _blob_header(channels: int, height: int, width: int) -> bytes:
    blob = BlobProto(num=1, channels=channels, height=height, width=width)
    # A packed float field is its tag, its length and its bytes. Protobuf writes the length,
    # as a varint field of its own, and NumPy the bytes: far quicker than float by float.
    length = BlobProto(num=4 * channels * height * width).SerializeToString()[1:]
    return blob.SerializeToString() + b"\x2a" + length


def npy(mean: Mean) -> bytes:
    return marked_npy_header(mean.shape) + _bytes_of(mean)


def _bytes_of(mean: Mean) -> memoryview:
    return np.ascontiguousarray(mean, "<f4").reshape(-1).view(np.uint8).data


def parse_blob(data: bytes) -> tuple[Array, str] | None:
    """Returns a BlobProto's values in its own shape and its variant, or None for other data."""
    if (blob := parse(BlobProto, data)) is None:
        return None
    # As in Caffe, the legacy dimensions win over `shape`, and doubles over floats.
    if all(map(blob.HasField, ("channels", "height", "width"))):
        shape = [blob.num if blob.HasField("num") else 1, blob.channels, blob.height, blob.width]
        variant = "BlobProto"
    else:
        shape, variant = list(blob.shape.dim), f"BlobProto with a {len(blob.shape.dim)}-D shape"
    if blob.raw_data and (raw_type := _NVCAFFE_TYPES.get(blob.raw_data_type)):
        count = len(blob.raw_data) // np.dtype(raw_type).itemsize
        values, variant = np.frombuffer(blob.raw_data, raw_type, count), f"NVCaffe's {variant}"
    elif blob.double_data:
        values, variant = np.array(blob.double_data, np.float64), f"{variant}, in doubles"
    else:
        values = np.array(blob.data, np.float32)
    if not 0 < len(shape) <= 32 or min(shape) < 0 or math.prod(shape) != values.size:
        return None
    return values.reshape(shape), variant


def read_mean(path: StrPath) -> Mean:
    """Returns the mean image in a binaryproto or .npy file, as channels x height x width."""
    return read_mean_file(path).mean


def read_mean_file(path: StrPath) -> MeanFile:
    try:
        is_too_large = Path(path).stat().st_size > MAX_MEAN_FILE_BYTES
        found = None if is_too_large else _parse(str(path), Path(path).read_bytes())
    except OSError as error:
        raise UnreadableSourceError(f"{path}: cannot read this: {error.strerror}.") from error
    if found is None:
        raise UnknownFormatError(f"{path}: this is not a mean image: it is no BlobProto or .npy.")
    values, stored_as = found
    shape = values.shape
    if not values.size or not shape or math.prod(shape[:-3]) != 1:
        raise UnknownFormatError(
            f"{path}: this is not a mean image, but {shape_text(shape) or 'a number'}."
        )
    if not is_finite(values):
        raise UnknownFormatError(f"{path}: this mean holds a NaN or an infinity.")
    mean = values.reshape(-1, *shape[-2:]) if len(shape) > 1 else values.reshape(-1, 1, 1)
    is_last = len(shape) > 2 and (shape[-1] <= FEW_CHANNELS < shape[-3] or shape[-3:] == (1, 1, 3))
    if stored_as == "npy" and is_last:
        mean, stored_as = mean.transpose(2, 0, 1), "npy with its channels last"
    return MeanFile(np.ascontiguousarray(mean, np.float32), stored_as, shape)


def _parse(name: str, data: bytes) -> tuple[Array, str] | None:
    if data.startswith(NPY_MAGIC):
        try:
            array = np.load(io.BytesIO(data))
        except (ValueError, EOFError, MemoryError, TokenError):
            return None
        return (array, "npy") if array.dtype.kind in "iuf" else None
    if found := parse_blob(data):
        return found
    vector = parse(BlobProtoVector, data)
    if vector and len(vector.blobs) == 1 and (found := parse_blob(vector.blobs[0])):
        return found[0], f"BlobProtoVector of one {found[1]}"
    if (video := parse(VideoBlobProto, data)) and video.length and video.height and video.width:
        raise UnknownFormatError(
            f"{name}: this is C3D's mean of a video, with {video.length} frames of "
            f"{video.height}x{video.width}. Only C3D uses these field numbers."
        )
    return None
