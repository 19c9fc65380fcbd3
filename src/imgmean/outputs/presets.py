"""The channel means and stds that each framework would see, in its own order and range."""

from dataclasses import dataclass
from typing import NamedTuple

from imgmean.core.channels import red_and_blue_swapped
from imgmean.core.errors import UndeclaredError
from imgmean.core.options import PILLOW_FRAMEWORKS, Framework, Options
from imgmean.stats.moments import MomentFields


class _Convention(NamedTuple):
    order: str | None  # None keeps the stored order.
    white: int | None  # None keeps the stored range, and any alpha channel.
    snippet: str


FRAMEWORKS: dict[Framework, _Convention] = {
    "caffe": _Convention(None, None, "{mean_values}"),
    "torchvision": _Convention("rgb", 1, "Normalize(mean=[{mean}], std=[{std}])"),
    "timm": _Convention("rgb", 1, "mean=[{mean}], std=[{std}]"),
    # mmengine loads pictures as BGR, and swaps them before it subtracts only if it is told to.
    "mmengine": _Convention("rgb", 255, "mean=[{mean}], std=[{std}]{bgr_to_rgb}"),
    "opencv": _Convention(None, 255, "mean={mean_tuple}"),
}


@dataclass(frozen=True)
class Preset:
    mean: list[float]
    std: list[float]
    order: str
    range: str
    snippet: str  # ready to paste


class Reading(NamedTuple):
    """How the images were read, as far as that decides what a framework would see."""

    options: Options
    was_resized: bool
    has_colors: bool  # whether the files said what their channels are
    is_raw: bool  # if neither, the files hold bands, which every loader gives in the files' order


def preset(framework: Framework, found: MomentFields, reading: Reading) -> Preset:
    """Returns the framework's values, or raises UndeclaredError if they would be wrong or a guess.

    The error names the option that gives the right values.
    """
    wanted, order = FRAMEWORKS[framework], found.channel_order
    channels = list(range(len(found.channel_mean)))
    _require_its_resize(framework, reading)
    if wanted.order and order == "unknown" and len(channels) in (3, 4) and reading.is_raw:
        raise UndeclaredError(
            f"{framework} wants RGB, and raw records do not say what their order is.\n"
            'Pass `channel_order="bgr"` (as convert_imageset writes them) or `channel_order="rgb"`.'
        )
    if wanted.white and not found.value_max:
        raise UndeclaredError(
            f"{framework} wants values in 0-{wanted.white}, and these pixels do not say what "
            "their range is.\nPass `value_max` with the value of white, such as 1 or 255."
        )
    # The fourth channel of raw records may be depth or infrared. A constant one is opaque alpha.
    if (
        wanted.white
        and order in ("bgra", "rgba")
        and (reading.has_colors or not found.channel_std[3])
    ):
        channels, order = channels[:3], order[:3]
    if wanted.order and order.startswith("bgr"):
        channels, order = red_and_blue_swapped(len(channels)), order.replace("bgr", "rgb")
    white = wanted.white or found.value_max
    per_unit = found.value_max / white if found.value_max and white else 1
    mean, std = (
        [values[channel] / per_unit for channel in channels]
        for values in (found.channel_mean, found.channel_std)
    )
    snippet = _snippet(wanted, mean, std, order)
    return Preset(mean, std, order, f"0-{white:g}" if white else "as stored", snippet)


def _require_its_resize(framework: Framework, reading: Reading) -> None:
    uses_pillow = framework in PILLOW_FRAMEWORKS
    if reading.was_resized and uses_pillow != reading.options.resizes_with_pillow:
        its, ours = ("Pillow", "OpenCV") if uses_pillow else ("OpenCV", "Pillow")
        raise UndeclaredError(
            f"{framework} resizes with {its} and these images were resized with {ours}, which "
            f'gives another std.\nPass `framework="{framework}"`.'
        )


def _snippet(wanted: _Convention, mean: list[float], std: list[float], order: str) -> str:
    means, stds = ([f"{value:.6g}" for value in values] for values in (mean, std))
    return wanted.snippet.format(
        mean=", ".join(means),
        std=", ".join(stds),
        mean_values=" ".join(f"mean_value: {value}" for value in means),
        mean_tuple=f"({', '.join(means)}{',' * (len(means) == 1)})",
        bgr_to_rgb=", bgr_to_rgb=True" * (order == "rgb"),
    )
