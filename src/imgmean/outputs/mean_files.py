"""The files that hold a mean image: Caffe's binaryproto, and NumPy's .npy."""

import io
import math
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from imgmean.errors import UnknownFormatError
from imgmean.records.messages_pb2 import BlobProto
from imgmean.roots import StrPath
from imgmean.sources.base import reading

Mean = NDArray[np.float32]

NPY_MAGIC = b"\x93NUMPY"


def binaryproto(mean: Mean) -> bytes:
    """Exactly what compute_image_mean writes: the legacy dimensions, and no `shape`."""
    channels, height, width = mean.shape
    blob = BlobProto(num=1, channels=channels, height=height, width=width)
    # A packed float field is its tag, its length and its bytes. Protobuf writes the length,
    # as a varint field of its own, and NumPy the bytes: far quicker than float by float.
    length = BlobProto(num=4 * mean.size).SerializeToString()[1:]
    return blob.SerializeToString() + b"\x2a" + length + mean.astype("<f4").tobytes()


def npy(mean: Mean) -> bytes:
    file = io.BytesIO()
    np.save(file, mean)
    return file.getvalue()


def parse_blob(data: bytes) -> Mean | None:
    """A BlobProto's values in its own shape, or None if this is not one."""
    try:
        blob = BlobProto.FromString(data)
    except DecodeError:
        return None
    # As in Caffe, the legacy dimensions win over `shape`, and doubles over floats.
    if all(map(blob.HasField, ("channels", "height", "width"))):
        shape = [blob.num if blob.HasField("num") else 1, blob.channels, blob.height, blob.width]
    else:
        shape = list(blob.shape.dim)
    values = blob.double_data or blob.data
    if not 0 < len(shape) <= 32 or min(shape) < 0 or math.prod(shape) != len(values):
        return None
    return np.array(values, np.float32).reshape(shape)


def read_mean(path: StrPath) -> Mean:
    """The mean image in a binaryproto or .npy file, as channels x height x width."""
    with reading(str(path)):
        data = Path(path).read_bytes()
    try:
        is_npy = data.startswith(NPY_MAGIC)
        mean = np.load(io.BytesIO(data)).astype(np.float32) if is_npy else parse_blob(data)
    except ValueError:
        mean = None
    if mean is None or not mean.size or mean.ndim < 2 or math.prod(mean.shape[:-3]) != 1:
        raise UnknownFormatError(
            f"{path}: this is not a mean image: neither a BlobProto nor a .npy of one image."
        )
    return mean.reshape(-1, *mean.shape[-2:])
