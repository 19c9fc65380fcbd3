"""Caffe's Datum, one record at a time: the plain path, which judges whatever is unusual."""

import numpy as np
from google.protobuf.message import DecodeError

from imgmean.errors import BadRecordError
from imgmean.options import Options
from imgmean.records.image import Image, Pixels, check_size, planar, resized, shape_text
from imgmean.records.image_files import decode_image_file
from imgmean.records.messages_pb2 import Datum
from imgmean.sources.base import Value


def parse_datum(value: Value) -> Datum | None:
    """None unless it parses. That alone proves little: an empty value parses too."""
    try:
        return Datum.FromString(value)  # type: ignore[arg-type]
    except DecodeError:
        return None


def decode_datum(value: Value, options: Options) -> Image:
    """The record's image. A BadRecordError's message completes the words "This record"."""
    datum = parse_datum(value)
    data = datum.data if datum else b""
    if datum is None or not (data or datum.float_data):
        start = f"it starts {value[:12].hex(' ')}" if value else "it is empty"
        raise BadRecordError(f"is not a Caffe Datum with pixels in it ({start})")
    if datum.encoded and data:
        pixels = planar(resized(decode_image_file(data, options.color), options.resize))
    else:
        pixels = _raw_pixels(datum, data)
        if options.resize:
            check_size(len(pixels), *options.resize)
            pixels = np.stack([resized(plane, options.resize) for plane in pixels])
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise BadRecordError("holds a NaN or an infinity")
    return Image(pixels, datum.label, encoded=datum.encoded and bool(data))


def _raw_pixels(datum: Datum, data: bytes) -> Pixels:
    shape = channels, height, width = datum.channels, datum.height, datum.width
    held = len(data) or len(datum.float_data)
    if min(shape) < 1 or held != channels * height * width:
        unit = "bytes" if data else "floats"
        raise BadRecordError(f"says that it is {shape_text(shape)}, but holds {held:,} {unit}")
    check_size(*shape)
    pixels = np.frombuffer(data, np.uint8) if data else np.array(datum.float_data, np.float32)
    return pixels.reshape(shape)
