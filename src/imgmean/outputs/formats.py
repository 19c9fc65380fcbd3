"""A result as the bytes of a file, in the format that the file's ending picks."""

from pathlib import PurePath

import cv2
import numpy as np

from imgmean.errors import MixedSizesError
from imgmean.outputs.mean_files import Mean, binaryproto, npy
from imgmean.report import Report
from imgmean.roots import StrPath


def is_report(name: StrPath) -> bool:
    return _ending(name) == ".json"


def encode(name: StrPath, mean: Mean | None, report: Report) -> bytes:
    if is_report(name):
        return report.to_json().encode()
    if mean is None:
        raise MixedSizesError(str(report.no_mean_image))
    if _ending(name) == ".png":
        return _picture(mean, report)
    return npy(mean) if _ending(name) == ".npy" else binaryproto(mean)


def picture_channels(channels: int) -> int:
    """A mean that is neither grey nor colour is shown as the average of its channels."""
    return channels if channels in (3, 4) else 1


def _picture(mean: Mean, report: Report) -> bytes:
    """An 8-bit PNG to look at. An unknown order is shown as Caffe's, BGR."""
    planes = mean.astype(np.float64)
    if picture_channels(len(planes)) == 1:
        planes = planes.mean(axis=0, keepdims=True)
    elif report.channel_order.startswith("rgb"):
        planes[:3] = planes[2::-1]
    black, white = (0, report.value_max) if report.value_max else (planes.min(), planes.max())
    levels = np.rint((planes - black) * (255 / ((white - black) or 1))).clip(0, 255)
    return cv2.imencode(".png", levels.astype(np.uint8).transpose(1, 2, 0))[1].tobytes()


def _ending(name: StrPath) -> str:
    return PurePath(name).suffix.lower()
