"""Checks whether a mean file is a dataset's mean and, if not, what explains the difference."""

from dataclasses import dataclass

import numpy as np

from imgmean.core.channels import red_and_blue_swapped
from imgmean.core.errors import MixedSizesError
from imgmean.core.images import shape_text
from imgmean.outputs.mean_files import Mean
from imgmean.outputs.result import Result

# The differences that float32 rounding and another decoder can cause, as fractions of the largest
# value.
_ROUNDING, _NEAR = 2e-6, 4e-3
_EXACT_IN_CAFFE = 65_793


@dataclass(frozen=True)
class Verdict:
    matches: bool
    largest_difference: float | None  # in any pixel; None where the shapes differ
    explanation: str | None
    message: str


def compare(given: Mean, result: Result) -> Verdict:
    is_per_channel = given.shape[1:] == (1, 1)
    true = (
        np.array(result.channel_mean, np.float32).reshape(-1, 1, 1)
        if is_per_channel
        else result.mean
    )
    if true is None:
        raise MixedSizesError(str(result.report.no_mean_image))
    scale = float(np.abs(true).max())

    def distance(mean: Mean) -> float:
        return (
            float(np.abs(mean - true.astype(float)).max()) if mean.shape == true.shape else np.inf
        )

    largest = distance(given)
    if largest <= _ROUNDING * scale:
        closeness = f"to within rounding ({largest:.2g})" if largest else "exactly"
        return Verdict(True, largest, None, f"It is this dataset's mean, {closeness}.")
    if given.shape == true.shape:
        average = np.abs(given - true).mean()
        message = f"pixels differ by up to {largest:.4g}, and by {average:.4g} on average"
    else:
        message = f"it is {shape_text(given.shape)}, and the dataset is {shape_text(true.shape)}"
    message = f"It is not this dataset's mean: {message}."

    suspects = _suspects(given, result.report.value_max)
    explanation = min(suspects, key=lambda name: distance(suspects[name]))
    if (left := distance(suspects[explanation])) <= _NEAR * scale and left < largest / 4:
        return Verdict(
            False, _finite(largest), explanation, f"{message}\nThat is explained: {explanation}."
        )
    message += "\nNeither swapped channels nor a 0-1 scale explains it."
    if largest <= _NEAR * scale:
        drift = ", Caffe's float32 sums" * (result.count > _EXACT_IN_CAFFE)
        message += f" So little may come from a few changed records{drift} or another decoder."
    return Verdict(False, _finite(largest), None, message)


def _suspects(given: Mean, value_max: float | None) -> dict[str, Mean]:
    """Returns the file's mean with each likely mistake undone."""
    white = np.float32(value_max if value_max and value_max > 1 else 255)
    scaled = {
        "it is on a 0-1 scale": given * white,
        f"it is on a 0-{white:g} scale, and the dataset on 0-1": given / white,
    }
    suspects = {**scaled, "its height and width are swapped": given.swapaxes(1, 2)}
    if len(given) in (3, 4):
        swap, order = "its channels are swapped (RGB for BGR)", red_and_blue_swapped(len(given))
        suspects[swap] = given[order]
        suspects |= {f"{swap}, and {name}": mean[order] for name, mean in scaled.items()}
    return suspects


def _finite(distance: float) -> float | None:
    return distance if np.isfinite(distance) else None
