"""Records, written by hand from protobuf's wire format and Caffe's field numbers."""

import struct

import cv2
import numpy as np


def varint(value):
    value &= 2**64 - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def number(field, value):
    return varint(field << 3) + varint(value)


def blob(field, data):
    return varint(field << 3 | 2) + varint(len(data)) + data


def dimensions(shape):
    return [number(field, size) for field, size in enumerate(shape, 1)]


def pixel_field(image, packed=False):
    if image.dtype == np.uint8:
        return blob(4, image.tobytes())
    if packed:
        return blob(6, image.astype("<f4").tobytes())
    return b"".join(b"\x35" + struct.pack("<f", value) for value in image.ravel())


def raw(image, label=0):
    """The fields in the order in which Caffe writes them."""
    fields = [pixel_field(image), number(5, label)]
    return b"".join(dimensions(image.shape) + fields[:: 1 if image.dtype == np.uint8 else -1])


def encoded(file, label=0):
    return blob(4, file) + number(5, label) + number(7, 1)


def image_file(ending, image, *parameters):
    """From channels x height x width."""
    return cv2.imencode(ending, image.transpose(1, 2, 0), parameters)[1].tobytes()


def png(image, label=0):
    return encoded(image_file(".png", image), label)


def noise(*shape, dtype=np.uint8, seed=0):
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return random.normal(size=shape).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
