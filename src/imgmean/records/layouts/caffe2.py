"""Caffe2's TensorProtos: an image file or raw height x width x channels, then a label."""

import numpy as np

from imgmean.core.batches import Value
from imgmean.core.errors import BadRecordError
from imgmean.core.images import EncodedImage, Unpacked, channels_first
from imgmean.core.options import Options
from imgmean.records.axes import as_planes, axes_of_image
from imgmean.records.formats.table import is_image_file
from imgmean.records.geometry import from_planes
from imgmean.records.layouts.datum import parse, shaped, start_of
from imgmean.records.layouts.messages_pb2 import TensorProtos

_FLOAT, _BYTE, _STRING = 1, 3, 4


def is_tensor_protos(value: Value) -> bool:
    record = parse(TensorProtos, value)
    if not (record and record.protos):
        return False
    image = record.protos[0]
    if image.data_type == _STRING:
        return bool(image.string_data) and is_image_file(image.string_data[0])
    return image.data_type in (_FLOAT, _BYTE) and len(image.dims) in (2, 3)


def unpack_tensor_protos(value: Value, options: Options) -> Unpacked:
    record = parse(TensorProtos, value)
    image, *others = record.protos if record and record.protos else [TensorProtos.Tensor()]
    label = others[0].int32_data[0] if others and len(others[0].int32_data) == 1 else None
    if image.data_type == _STRING and image.string_data:
        return EncodedImage(image.string_data[0], label, is_for_caffe=True)
    if image.data_type not in (_FLOAT, _BYTE) or len(image.dims) not in (2, 3):
        raise BadRecordError(f"is not a Caffe2 image, as the others are ({start_of(value)})")
    if image.data_type == _BYTE:
        pixels = np.frombuffer(image.byte_data, np.uint8)
    else:
        pixels = np.array(image.float_data, np.float32)
    pixels = shaped(pixels, tuple(image.dims))
    if pixels.ndim == 2:
        pixels = pixels[np.newaxis]
    # Bytes are channels-last by Caffe2's rule. Its tutorials store floats channels-first.
    elif image.data_type == _BYTE:
        pixels = channels_first(pixels)
    else:
        pixels = as_planes(pixels, axes_of_image("its image", pixels.shape, options.axes))
    return from_planes(pixels, label, options)
