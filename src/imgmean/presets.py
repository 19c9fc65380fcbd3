"""Channel means and stds in the order and range that each framework wants."""

from dataclasses import dataclass
from typing import NamedTuple

from imgmean.errors import InvalidOptionError, UndeclaredError


class _Convention(NamedTuple):
    order: str | None  # None: as stored
    white: int | None


FRAMEWORKS = {
    "caffe": _Convention(None, None),
    "torchvision": _Convention("rgb", 1),
    "timm": _Convention("rgb", 1),
    "mmengine": _Convention("rgb", 255),
    "opencv": _Convention(None, 255),
}


@dataclass(frozen=True)
class Preset:
    mean: list[float]
    std: list[float]
    order: str
    range: str


def preset(
    framework: str, mean: list[float], std: list[float], order: str, value_max: float | None
) -> Preset:
    """Converts values in stored order and units. Raises rather than guess either."""
    if framework not in FRAMEWORKS:
        raise InvalidOptionError(
            f"There is no preset for {framework!r}. There are {', '.join(FRAMEWORKS)}."
        )
    wanted = FRAMEWORKS[framework]
    if wanted.order and order == "unknown" and len(mean) in (3, 4):
        raise UndeclaredError(
            f"{framework} wants RGB, and raw records do not say what their order is.\n"
            "Pass --channel-order bgr (as convert_imageset writes them) or --channel-order rgb."
        )
    if wanted.order and order.startswith("bgr"):
        mean, std = ([*values[2::-1], *values[3:]] for values in (mean, std))
        order = order.replace("bgr", "rgb")
    if wanted.white is None:
        return Preset(mean, std, order, f"0-{value_max:g}" if value_max else "as stored")
    if value_max is None:
        raise UndeclaredError(
            f"{framework} wants values in 0-{wanted.white}, and these pixels do not say what "
            "their range is.\nPass --value-max with the value of white, such as 1 or 255."
        )
    per_unit = value_max / wanted.white
    mean, std = ([value / per_unit for value in values] for values in (mean, std))
    return Preset(mean, std, order, f"0-{wanted.white}")
