"""The options of a computation, defined once for Python, the command line and HTTP."""

import math
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin

from imgmean.core.errors import InvalidOptionError
from imgmean.core.frameworks import GEOMETRIES, Framework, Geometry

# The limit on one image's channels x height x width. Its sums take 2 GiB in every reader process.
MAX_IMAGE_VALUES = 2**28

Color = Literal["native", "color", "gray"]
Blank = Literal["keep", "skip"]
Size = tuple[int, int]  # height and width


def _option(default: object, description: str, metavar: str | None = None, **traits: bool) -> Any:
    """Declares an option. The commands, the API and the cache all derive their lists from these.

    Args:
        metavar: what stands for its value in a command's help. Choices need none.
        traits: `for_preview` if it says how a dataset is opened or shown. `in_cache_key=False` if
            it cannot change a cached shard's statistics.
    """
    metadata = {"description": description, "metavar": metavar}
    return field(
        default=default, metadata=metadata | {"for_preview": False, "in_cache_key": True} | traits
    )


@dataclass(frozen=True)
class Options:
    device: Literal["auto", "cpu", "cuda"] = _option(
        "auto", "where pixels are summed", in_cache_key=False
    )
    # The decoder's own name is in the cache's key instead.
    jpeg_decoder: Literal["cpu", "cuda"] = _option(
        "cpu",
        "where JPEGs are decoded; a GPU's pixels differ slightly from Caffe's",
        in_cache_key=False,
    )
    resize: Size | int | None = _option(
        None,
        "resize every image to this height and width, as convert_imageset or the framework does; "
        "one number is the shorter side, and keeps the proportions",
        "HxW",
    )
    crop: Size | None = _option(
        None,
        "keep this much of each image's centre, after any resize; one number is a square",
        "HxW",
    )
    framework: Framework | None = _option(
        None,
        "resize and crop exactly as this framework does, and show only its values "
        "(default: as Caffe does)",
        "NAME",
    )
    color: Color | None = _option(
        None,
        "how encoded images are decoded (default: native; lists and nets follow Caffe)",
        for_preview=True,
    )
    axes: str | None = _option(
        None,
        "the order of an array's axes: chw, hwc, or a letter for each axis, as in nhw or hwcn; "
        "n is images, c channels, h height, w width and d depth (default: what fits)",
        "LETTERS",
        for_preview=True,
    )
    pages: Literal["first", "images", "channels"] | None = _option(
        None,
        "how to read the pages of a TIFF that does not say what they are: only the first, each as "
        "an image, or each as a channel (default: ask)",
        for_preview=True,
    )
    nodata: float | Literal["nan", "none"] | None = _option(
        None,
        "leave out pixel values equal to this number, or nan; none keeps every value "
        "(default: what each file declares)",
        "VALUE",
        for_preview=True,
    )
    channel_order: Literal["rgb", "bgr"] | None = _option(
        None,
        "declare the channel order of raw colour records",
        for_preview=True,
        in_cache_key=False,
    )
    value_max: float | None = _option(
        None,
        "the value of white, for exports in 0-1; float pixels must declare it",
        "WHITE",
        for_preview=True,
    )
    # A shard with a skipped record is never cached.
    on_error: Literal["fail", "skip"] = _option(
        "fail", "what to do about a bad record", in_cache_key=False
    )
    include: tuple[str, ...] = _option(
        (),
        "read only the paths in a folder that match this .gitignore pattern",
        "PATTERN",
        for_preview=True,
        in_cache_key=False,
    )
    exclude: tuple[str, ...] = _option(
        (),
        "leave out the paths in a folder that match this .gitignore pattern",
        "PATTERN",
        for_preview=True,
        in_cache_key=False,
    )
    root_folder: str | None = _option(
        None, "what goes before the paths in a list", "DIR", for_preview=True
    )
    key: str | None = _option(
        None, "the array in an HDF5 or .npz file (default: data)", "NAME", for_preview=True
    )
    blank: Blank | None = _option(
        None,
        "what to do about an array file that ends in blank images (default: ask)",
        for_preview=True,
    )
    phase: Literal["train", "test"] = _option(
        "train", "which data layer of a net, by its phase", for_preview=True
    )
    layer: str | None = _option(
        None, "which data layer of a net, by its name", "NAME", for_preview=True
    )
    overwrite: bool = _option(
        False, "replace an output even if it is not a mean file or a report", in_cache_key=False
    )

    def __post_init__(self) -> None:
        for option, allowed in _CHOICES:
            value = getattr(self, option.name)
            if allowed and value not in (*allowed, option.default):
                raise InvalidOptionError(
                    f"`{option.name}` must be one of {', '.join(allowed)}, not {value!r}."
                )
        if isinstance(self.root_folder, os.PathLike):
            object.__setattr__(self, "root_folder", os.fspath(self.root_folder))
        for name in ("root_folder", "key", "layer"):
            if not isinstance(text := getattr(self, name), str | None) or "\0" in (text or ""):
                raise InvalidOptionError(f"`{name}` must be text, not {text!r}.")
        for name, parse in PARSERS.items():
            object.__setattr__(self, name, parse(getattr(self, name), name))
        if self.value_max is not None:
            if not (isinstance(self.value_max, Real) and 0 < self.value_max < math.inf):
                raise InvalidOptionError(f"`value_max` must be above 0, not {self.value_max!r}.")
            object.__setattr__(self, "value_max", float(self.value_max))
        if not isinstance(self.overwrite, bool):
            raise InvalidOptionError(f"`overwrite` must be true or false, not {self.overwrite!r}.")

    @property
    def needs_gpu(self) -> bool:
        return "cuda" in (self.device, self.jpeg_decoder)

    @property
    def geometry(self) -> Geometry:
        return GEOMETRIES[self.framework or "caffe"]

    @property
    def resizes_with_pillow(self) -> bool:
        """Whether the framework reads images with Pillow. The others use OpenCV, as Caffe does."""
        return self.geometry.uses_pillow

    def cache_key(self) -> list[tuple[str, object]]:
        """Returns the options that may change a shard's statistics.

        New options count by default.
        """
        wanted = (option.name for option in fields(Options) if option.metadata["in_cache_key"])
        return [(name, getattr(self, name)) for name in wanted]

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> "Options":
        known = [option.name for option in fields(cls)]
        if unknown := sorted(keywords.keys() - known):
            raise InvalidOptionError(
                f"There is no option {unknown[0]!r}. The options are {', '.join(known)}."
            )
        return cls(**keywords)


def choices(annotation: object) -> tuple[str, ...]:
    """Returns the words that an option of this type accepts, or () if it has no fixed choices."""
    for part in (annotation, *get_args(annotation)[:1]):
        if get_origin(part) is Literal:
            return get_args(part)
    return ()


# Every job checks its options several times, so the choices are looked up only once.
_CHOICES = [(option, choices(option.type)) for option in fields(Options)]


def _parse_nodata(value: object, name: str) -> float | str | None:
    """NaN becomes "nan", since JSON has no such number."""
    if value is None or value == "none":
        return value and "none"
    with suppress(TypeError, ValueError, OverflowError):
        if not (isinstance(value, bool) or math.isinf(number := float(value))):  # type: ignore[arg-type]
            return "nan" if math.isnan(number) else number
    raise InvalidOptionError(f"`{name}` must be a number, nan or none, not {value!r}.")


def _parse_axes(value: object, name: str) -> str | None:
    if value is None:
        return None
    letters = value.lower() if isinstance(value, str) else ""
    if not (set("hw") <= set(letters) <= set("ndchw") and len(set(letters)) == len(letters)):
        raise InvalidOptionError(
            f"`{name}` must have h and w, and may have n (images), d (depth) and c (channels), "
            f"each once. It is {value!r}."
        )
    return letters


def _parse_patterns(value: object, name: str) -> tuple[str, ...]:
    patterns: Any = [] if value is None else value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(each, str) and each.strip() and "\0" not in each for each in patterns):
        raise InvalidOptionError(
            f"`{name}` must be a pattern or a list of patterns, not {value!r}."
        )
    return tuple(patterns)


def _parse_resize(value: object, name: str) -> Size | int | None:
    """Takes "HxW", a pair, or one number, which may be text too."""
    if value is None:
        return None
    if isinstance(value, str):
        is_size = re.fullmatch(r"\d{1,9}([xX]\d{1,9})?", value)
        sides: list[Any] = list(map(int, value.lower().split("x"))) if is_size else []
    else:
        sides = [value]
        with suppress(TypeError):
            sides = [] if isinstance(value, bytes) else list(value)  # type: ignore[call-overload]
    are_whole = all(isinstance(side, Integral) and not isinstance(side, bool) for side in sides)
    if not (len(sides) in (1, 2) and are_whole and min(sides) > 0):
        raise InvalidOptionError(
            f"`{name}` must be a height and a width above 0, such as 256x256, or one number, "
            f"not {value!r}."
        )
    height, width = int(sides[0]), int(sides[-1])
    if height * width > MAX_IMAGE_VALUES:
        raise InvalidOptionError(
            f"`{name}` {height}x{width} is over the limit of {MAX_IMAGE_VALUES:,} values an image."
        )
    return (height, width) if len(sides) == 2 else height


def _parse_crop(value: object, name: str) -> Size | None:
    size = _parse_resize(value, name)
    return (size, size) if isinstance(size, int) else size


PARSERS = {
    "resize": _parse_resize,
    "crop": _parse_crop,
    "nodata": _parse_nodata,
    "axes": _parse_axes,
    "include": _parse_patterns,
    "exclude": _parse_patterns,
}
