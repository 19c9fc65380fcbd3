"""The channel means and stds that each framework would see, in its own order and range."""

from dataclasses import dataclass
from typing import NamedTuple

from imgmean.core.channels import red_and_blue_swapped
from imgmean.core.errors import UndeclaredError
from imgmean.core.frameworks import GEOMETRIES, Framework
from imgmean.core.options import Options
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
    "detectron2": _Convention(
        "bgr", 255, "cfg.MODEL.PIXEL_MEAN = [{mean}]; cfg.MODEL.PIXEL_STD = [{std}]"
    ),
    "albumentations": _Convention("rgb", 1, "A.Normalize(mean=[{mean}], std=[{std}]{max_value})"),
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
    is_caffes_only: bool  # whether some pixels are Caffe's, and not their file's own
    has_colors: bool  # whether the files said what their channels are
    is_raw: bool  # if neither, the files hold bands, which every loader gives in the files' order


def preset(framework: Framework, found: MomentFields, reading: Reading) -> Preset:
    """Returns the framework's values, or raises UndeclaredError if they would be wrong or a guess.

    The error names the option that gives the right values.
    """
    wanted, order = FRAMEWORKS[framework], found.channel_order
    channels = list(range(len(found.channel_mean)))
    _require_its_library(framework, reading)
    _require_its_rounding(framework, reading.options)
    if wanted.order and order == "unknown" and len(channels) in (3, 4) and reading.is_raw:
        raise UndeclaredError(
            f"{framework} wants {wanted.order.upper()}, and raw records do not say what their "
            "order is.\n"
            'Pass `channel_order="bgr"` (as convert_imageset writes them) or `channel_order="rgb"`.'
        )
    if wanted.white and not found.value_max:
        raise UndeclaredError(
            f"{framework} wants values in 0-{wanted.white}, and these pixels do not say what "
            "their range is.\nPass `value_max` with the value of white, such as 1 or 255."
        )
    if wanted.white and _has_alpha(found, reading):
        channels, order = channels[:3], order.replace("bgra", "bgr").replace("rgba", "rgb")
    if wanted.order and order.startswith(swapped := wanted.order[::-1]):
        channels, order = red_and_blue_swapped(len(channels)), order.replace(swapped, wanted.order)
    white = wanted.white or found.value_max
    per_unit = found.value_max / white if found.value_max and white else 1
    mean, std = (
        [values[channel] / per_unit for channel in channels]
        for values in (found.channel_mean, found.channel_std)
    )
    snippet = _snippet(wanted, mean, std, order, found.value_max)
    return Preset(mean, std, order, f"0-{white:g}" if white else "as stored", snippet)


def _has_alpha(found: MomentFields, reading: Reading) -> bool:
    """An undeclared fourth channel may be depth or infrared. A constant one is opaque alpha."""
    if found.channel_order in ("bgra", "rgba"):
        return reading.has_colors or not found.channel_std[3]
    return found.channel_mean[3:] == [found.value_max] and not found.channel_std[3]


def _require_its_library(framework: Framework, reading: Reading) -> None:
    uses_pillow = GEOMETRIES[framework].uses_pillow
    if uses_pillow == reading.options.resizes_with_pillow:
        return
    its, ours = ("Pillow", "OpenCV") if uses_pillow else ("OpenCV", "Pillow")
    remedy = f'Pass `framework="{framework}"`.'
    if reading.was_resized:
        raise UndeclaredError(
            f"{framework} resizes with {its} and these images were resized with {ours}, which "
            f"gives another std.\n{remedy}"
        )
    if reading.is_caffes_only if uses_pillow else reading.has_colors:
        raise UndeclaredError(
            f"{framework} decodes with {its} and these files were decoded as {ours} does, which "
            f"may give other pixels.\n{remedy}"
        )


def _require_its_rounding(framework: Framework, options: Options) -> None:
    its, ours = GEOMETRIES[framework], options.geometry
    if isinstance(options.resize, int) and its.longer_side != ours.longer_side:
        what = "rounds an image's longer side"
    elif options.crop and (its.margin, its.pads) != (ours.margin, ours.pads):
        what = "places a crop"
    else:
        return
    raise UndeclaredError(
        f"{framework} {what} in another way than {options.framework or 'Caffe'}, which may give "
        f'other pixels.\nPass `framework="{framework}"`.'
    )


def _snippet(
    wanted: _Convention, mean: list[float], std: list[float], order: str, white: float | None
) -> str:
    means, stds = ([f"{value:.6g}" for value in values] for values in (mean, std))
    return wanted.snippet.format(
        mean=", ".join(means),
        std=", ".join(stds),
        mean_values=" ".join(f"mean_value: {value}" for value in means),
        mean_tuple=f"({', '.join(means)}{',' * (len(means) == 1)})",
        bgr_to_rgb=", bgr_to_rgb=True" * (order == "rgb"),
        max_value="" if white in (None, 255) else f", max_pixel_value={white:g}",
    )
