"""Stand-ins for a GPU that decodes JPEGs. As on a real one, damage does not stop them."""

import time

import cv2
import numpy as np

from tests.support.gpus import NumpySession

REFUSED = b"\xff\xfe\x00\x09refused"  # a comment


def as_on_the_stand_in(pixels):
    """Its pixels differ slightly, so a test can tell who decoded what."""
    return pixels ^ 1


class OpenCvSession(NumpySession):
    def start_decoders(self, count):
        return type(self).__name__

    def decode(self, slot, files):
        time.sleep(0.001)  # so that reading a slot too soon shows in the sums
        return [self._decode(self.slots[slot][start:], *rest) for start, *rest in files]

    def _decode(self, place, length, shape):
        color = cv2.IMREAD_COLOR if shape[2] == 3 else cv2.IMREAD_GRAYSCALE
        if REFUSED in place[:length].tobytes():
            return False
        picture = cv2.imdecode(place[:length], color | cv2.IMREAD_IGNORE_ORIENTATION)
        place[: np.prod(shape)] = 0 if picture is None else as_on_the_stand_in(picture).ravel()
        return True


class OtherSession(OpenCvSession):
    pass


class FullSession(OpenCvSession):
    def decode(self, slot, files):
        raise MemoryError("out of memory")


def open_opencv():
    return OpenCvSession


def open_other():
    return OtherSession


def open_full():
    return FullSession
