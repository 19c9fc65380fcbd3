"""The rules on which images may be summed together, and the errors that name two that may not."""

from typing import Any, NamedTuple, Self

from imgmean.core.errors import MixedPixelsError, MixedSizesError
from imgmean.core.images import Kind, shape_text
from imgmean.core.options import Size


class Example(NamedTuple):
    """A record that an error can name."""

    key: str
    shape: tuple[int, ...]
    kind: Kind


class Examples:
    """The first record of each kind, and the first record that differs in size from the first."""

    def __init__(self, source: str, resize: Size | int | None) -> None:
        self._source, self._resize = source, resize
        self.of_kind: dict[Kind, Example] = {}
        self.of_other_size: Example | None = None

    @property
    def first(self) -> Example:
        return next(iter(self.of_kind.values()))

    def admit(self, record: Example) -> None:
        """Notes a record's kind and size. Raises if it can never be summed with the others."""
        if record.kind not in self.of_kind:
            for other in self.of_kind.values():
                if _scale_of(other.kind) != _scale_of(record.kind):
                    raise self._mixed_types(record, other)
                have_colors = other.kind.has_colors or record.kind.has_colors
                if not have_colors and other.kind.channels != record.kind.channels:
                    raise self._mixed_channels(record, other)
            self.of_kind[record.kind] = record
        if not self.of_other_size and record.shape[1:] != self.first.shape[1:]:
            self.of_other_size = record

    def merge(self, later: Self) -> None:
        for record in filter(None, (*later.of_kind.values(), later.of_other_size)):
            self.admit(record)

    def dump(self) -> Any:
        return list(self.of_kind.values()), self.of_other_size

    def load(self, dumped: Any) -> None:
        def example(key: str, shape: list[int], kind: list[Any]) -> Example:
            return Example(key, tuple(shape), Kind(*kind))

        of_kind, of_other_size = dumped
        self.of_kind = {Kind(*each[2]): example(*each) for each in of_kind}
        self.of_other_size = of_other_size and example(*of_other_size)

    def common_channels(self) -> int:
        """Returns the result's channel count.

        Encoded images with differing counts become colour.
        """
        of_encoded = {kind.channels for kind in self.of_kind if kind.has_colors}
        channels = 3 if len(of_encoded) > 1 else min(of_encoded, default=self.first.kind.channels)
        for kind, record in self.of_kind.items():
            if not kind.has_colors and kind.channels != channels:
                encoded = (other for other in self.of_kind.values() if other.kind.has_colors)
                unlike = next(other for other in encoded if other.shape[0] != kind.channels)
                raise self._mixed_channels(record, unlike)
        return channels

    def mixed_sizes(self) -> MixedSizesError | None:
        """Returns the error that explains why there is no mean image, or None if there is one."""
        if not self.of_other_size:
            return None
        remedy = f'resize="{shape_text(self.first.shape[1:])}"'
        if isinstance(self._resize, int):
            remedy = f'crop="{self._resize}"'
        return MixedSizesError(
            f"{self._contrast(self.of_other_size, self.first)}\n"
            f"A mean image needs one size: pass `{remedy}`, "
            "or name no output to get the channel values."
        )

    def _contrast(self, one: Example, other: Example) -> str:
        return (
            f'{self._source}: record "{one.key}" is {shape_text(one.shape)}, '
            f'but "{other.key}" is {shape_text(other.shape)}.'
        )

    def _mixed_channels(self, one: Example, other: Example) -> MixedPixelsError:
        return MixedPixelsError(
            f"{self._contrast(one, other)}\nRaw channels and bands have no known meaning, "
            "so they cannot be matched up: give all the images one channel count."
        )

    def _mixed_types(self, one: Example, other: Example) -> MixedPixelsError:
        remedy = "rebuild the dataset with one pixel type"
        if one.kind.has_colors and other.kind.has_colors:
            remedy = 'pass `color="color"` or `color="gray"` to read all as 8-bit'
        if one.kind.pixel_type == other.kind.pixel_type:
            remedy += ", or `value_max` if they do have one white"
        return MixedPixelsError(
            f'{self._source}: record "{one.key}" has {_scale_of(one.kind)}, but '
            f'"{other.key}" has {_scale_of(other.kind)}.\nThey are on different scales: {remedy}.'
        )


def _scale_of(kind: Kind) -> str:
    return f"{kind.pixel_type} pixels" + (f" with white at {kind.white:g}" if kind.white else "")
