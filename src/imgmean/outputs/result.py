"""The outcome of a computation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgmean.core.errors import InvalidOptionError, UndeclaredError
from imgmean.engine.merge import Merged
from imgmean.outputs.destination import Destination, save
from imgmean.outputs.presets import FRAMEWORKS
from imgmean.outputs.report import Report, make_report
from imgmean.sources.base import Source
from imgmean.storage.roots import StrPath


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    mean: NDArray[np.float32] | None
    """The mean image, channels x height x width. None where the images differ in size."""
    report: Report
    source: Source[Any]

    @classmethod
    def of(cls, merged: Merged) -> "Result":
        return cls(merged.statistics.moments.mean(), make_report(merged), merged.source)

    @property
    def count(self) -> int:
        return self.report.count

    @property
    def channel_mean(self) -> list[float]:
        """The mean of each channel, in stored order and units."""
        return self.report.channel_mean

    @property
    def channel_std(self) -> list[float]:
        """The population std over all pixels of each channel, in stored order and units."""
        return self.report.channel_std

    def normalization(self, framework: str) -> tuple[list[float], list[float]]:
        """Returns the mean and std in the channel order and range that a framework expects.

        `framework` is caffe, torchvision, timm, mmengine, opencv, detectron2 or albumentations.
        """
        if framework not in FRAMEWORKS:
            raise InvalidOptionError(
                f"There is no preset for {framework!r}. There are {', '.join(FRAMEWORKS)}."
            )
        if not (values := self.report.presets.get(framework)):
            raise UndeclaredError(self.report.presets_left_out[framework])
        return list(values.mean), list(values.std)

    def save(self, *paths: StrPath, overwrite: bool = False) -> None:
        """Writes each file whole. Its ending picks the format: .npy, .png, .json or binaryproto."""
        overwrite = overwrite or self.report.options.overwrite
        outputs = [Destination(path, overwrite) for path in paths]
        save(outputs, self.mean, self.report, self.source)

    def __repr__(self) -> str:
        return (
            f"Result(count={self.count}, shape={self.report.shape}, "
            f"channel_order={self.report.channel_order!r}, "
            f"channel_mean={self.channel_mean}, channel_std={self.channel_std})"
        )
