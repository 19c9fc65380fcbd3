"""What the decoder of a format returns, and the refusals that all decoders word alike."""

from typing import NamedTuple

import numpy as np

from imgmean.core.errors import BadRecordError, UnsupportedFileError
from imgmean.core.images import Array


class Picture(NamedTuple):
    """A file's own pixels, with what the file says about them."""

    pixels: Array  # height x width, or height x width x channels
    has_colors: bool = True  # the channels are grey, BGR or BGRA; if not, bands in the file's order
    white: float | None = None  # given where it is not the greatest value of the pixels' type
    nodata: float | None = None  # the value that the file declares to mean "no data"
    valid: Array | None = None  # height x width, and false where a mask in the file hides a pixel
    is_converted: bool = False  # if so, `valid` already marks the nodata of the original values

    @property
    def is_plain(self) -> bool:
        """Whether it is grey or colours, and its file says nothing else about the pixels."""
        return self.has_colors and self.white is None and self.nodata is None and self.valid is None


def in_colors(samples: Array) -> Array:
    """Reorders grey and alpha, RGB or RGBA as OpenCV has them: BGRA, BGR or BGRA."""
    if samples.ndim == 2 or samples.shape[2] == 1:
        return samples.reshape(samples.shape[:2])
    order = [0, 0, 0, 1] if samples.shape[2] == 2 else [2, 1, 0, 3][: samples.shape[2]]
    return np.moveaxis(np.moveaxis(samples, 2, 0)[order], 0, 2)


def white_for(bits: int, pixels: Array) -> float | None:
    """The value of white, where unsigned pixels have fewer bits than their type."""
    is_narrow = pixels.dtype.kind == "u" and bits < 8 * pixels.itemsize
    return float(2**bits - 1) if is_narrow else None


def damaged(format: str, cause: object = None) -> BadRecordError:
    return BadRecordError(f"is a truncated or damaged {format}" + (f" ({cause})" if cause else ""))


def unsupported(what: str) -> UnsupportedFileError:
    """The error for a file that may well be sound. `what` is such as "a HEIC file"."""
    return UnsupportedFileError(f"is {what}, which imgmean does not read")
