"""Parses Caffe's Datum one record at a time. This plain path handles every unusual record."""

import math
from typing import TypeVar

import numpy as np
from google.protobuf.message import DecodeError, Message

from imgmean.core.batches import Value
from imgmean.core.errors import BadRecordError
from imgmean.core.images import Array, EncodedImage, Unpacked, check_size, shape_text
from imgmean.core.options import Options
from imgmean.records.geometry import from_planes
from imgmean.records.layouts.messages_pb2 import Datum

M = TypeVar("M", bound=Message)


def parse(message_type: type[M], value: Value) -> M | None:
    """Returns the parsed message, or None.

    Parsing alone proves little: an empty value parses as any message.
    """
    try:
        return message_type.FromString(value)  # type: ignore[arg-type]
    except DecodeError:
        return None


def start_of(value: Value) -> str:
    return f"it starts {value[:12].hex(' ')}" if value else "it is empty"


def is_datum(value: Value) -> bool:
    datum = parse(Datum, value)
    return bool(datum and (datum.data or datum.float_data) and (datum.encoded or datum.channels))


def unpack_datum(value: Value, options: Options) -> Unpacked:
    datum = parse(Datum, value)
    data = datum.data if datum else b""
    if datum is None or not (data or datum.float_data):
        raise BadRecordError(f"is not a Caffe Datum with pixels in it ({start_of(value)})")
    if datum.encoded and data:
        return EncodedImage(data, datum.label, is_for_caffe=True)
    values = np.frombuffer(data, np.uint8) if data else np.array(datum.float_data, np.float32)
    planes = shaped(values, (datum.channels, datum.height, datum.width))
    return from_planes(planes, datum.label, options)


def shaped(values: Array, shape: tuple[int, ...]) -> Array:
    """Returns a record's values in the shape that it declares."""
    if min(shape) < 1 or values.size != math.prod(shape):
        unit = "bytes" if values.dtype == np.uint8 else "numbers"
        raise BadRecordError(
            f"says that it is {shape_text(shape)}, but holds {values.size:,} {unit}"
        )
    check_size(*shape)
    return values.reshape(shape)
