"""Channel means and stds in the order and range that each framework wants."""

from dataclasses import dataclass
from typing import NamedTuple

from imgmean.core.channels import red_and_blue_swapped
from imgmean.core.errors import InvalidOptionError, UndeclaredError


class _Convention(NamedTuple):
    order: str | None  # None: as stored
    white: int | None
    snippet: str


FRAMEWORKS = {
    "caffe": _Convention(None, None, "{mean_values}"),
    "torchvision": _Convention("rgb", 1, "Normalize(mean=[{mean}], std=[{std}])"),
    "timm": _Convention("rgb", 1, "mean=[{mean}], std=[{std}]"),
    "mmengine": _Convention("rgb", 255, "mean=[{mean}], std=[{std}]"),
    "opencv": _Convention(None, 255, "mean={mean_tuple}"),
}


@dataclass(frozen=True)
class Preset:
    mean: list[float]
    std: list[float]
    order: str
    range: str
    snippet: str  # ready to paste


def preset(
    framework: str, mean: list[float], std: list[float], order: str, value_max: float | None
) -> Preset:
    """Converts values from their stored order and units.

    Raises if it would have to guess either.
    """
    if framework not in FRAMEWORKS:
        raise InvalidOptionError(
            f"There is no preset for {framework!r}. There are {', '.join(FRAMEWORKS)}."
        )
    wanted = FRAMEWORKS[framework]
    if wanted.order and order == "unknown" and len(mean) in (3, 4):
        raise UndeclaredError(
            f"{framework} wants RGB, and raw records do not say what their order is.\n"
            'Pass `channel_order="bgr"` (as convert_imageset writes them) or `channel_order="rgb"`.'
        )
    if wanted.order and order.startswith("bgr"):
        mean, std = ([each[at] for at in red_and_blue_swapped(len(each))] for each in (mean, std))
        order = order.replace("bgr", "rgb")
    if wanted.white is None:
        return _preset(wanted, mean, std, order, f"0-{value_max:g}" if value_max else "as stored")
    if value_max is None:
        raise UndeclaredError(
            f"{framework} wants values in 0-{wanted.white}, and these pixels do not say what "
            "their range is.\nPass `value_max` with the value of white, such as 1 or 255."
        )
    per_unit = value_max / wanted.white
    mean, std = ([value / per_unit for value in values] for values in (mean, std))
    return _preset(wanted, mean, std, order, f"0-{wanted.white}")


def _preset(
    wanted: _Convention, mean: list[float], std: list[float], order: str, range: str
) -> Preset:
    means, stds = ([f"{value:.6g}" for value in values] for values in (mean, std))
    mean_values = " ".join(f"mean_value: {value}" for value in means)
    snippet = wanted.snippet.format(
        mean=", ".join(means),
        std=", ".join(stds),
        mean_values=mean_values,
        mean_tuple=f"({', '.join(means)}{',' * (len(means) == 1)})",
    )
    return Preset(mean, std, order, range, snippet)
