"""The meaning of an image's channels: their order, and the value of white."""

from imgmean.core.images import Kind
from imgmean.core.options import Options

_WHITE = {"uint8": 255.0, "uint16": 65535.0}


def order_name(channels: int, colors: str | None) -> str:
    """Names the order, such as "bgra". `colors` is "bgr" or "rgb", or None if it is not known."""
    if channels == 1:
        return "gray"
    return colors + "a" * (channels == 4) if colors and channels in (3, 4) else "unknown"


def red_and_blue_swapped(channels: int) -> list[int]:
    """Returns the indices that turn BGR into RGB, or back. Alpha stays last."""
    return [2, 1, 0, *range(3, channels)]


def white_of_type(pixel_type: str) -> float | None:
    return _WHITE.get(pixel_type)


def white_of(kind: Kind, options: Options) -> float | None:
    """Returns the value of white: the option's, else the file's, else that of the pixels' type."""
    return options.value_max or kind.white or white_of_type(kind.pixel_type)
