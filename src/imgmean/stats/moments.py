"""The mean image, and the mean and std of each channel."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from imgmean.core.batches import ImageBatch
from imgmean.core.channels import order_name, red_and_blue_swapped, white_of
from imgmean.core.errors import EmptyDatasetError, InvalidOptionError
from imgmean.core.images import Kind
from imgmean.stats.base import Context, NewReducer, Reducer, Statistic
from imgmean.stats.mixing import Example, Examples
from imgmean.stats.sums import Sums, channel_sums, sums_with_gaps


@dataclass(frozen=True, kw_only=True)
class MomentFields:
    count: int
    shape: list[int] | None
    no_mean_image: str | None
    pixel_type: str
    value_max: float | None
    channel_order: str
    channel_mean: list[float]
    channel_std: list[float]
    gray_as_color: int
    alpha_dropped: int
    nodata_values: list[int] = field(default_factory=list)
    never_valid_pixels: int = 0


class Moments(Statistic):
    """Sums each kind of image on its own, and combines the kinds only for the result."""

    new_reducer: NewReducer  # the device sets this before it adds images

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.sums: dict[Kind, Sums] = {}
        self._examples = Examples(context.source, context.options.resize)
        self._reducers: dict[tuple[Kind, tuple[int, ...]], Reducer] = {}

    @property
    def count(self) -> int:
        return sum(sums.images for sums in self.sums.values())

    def add(self, images: ImageBatch) -> None:
        kind, shape = images.kind, images.pixels[0].shape
        if images.valid is None and (reducer := self._reducers.get((kind, shape))):
            reducer.add(images.pixels)
            return
        self._examples.admit(Example(images.key, shape, kind))
        self._require_one_size()
        # Once sizes differ there will be no mean image, so only the channels are summed.
        per_pixel = shape[1:] == self._examples.first.shape[1:]
        if images.valid is not None:
            self._add_sums(kind, sums_with_gaps(np.asarray(images.pixels), images.valid, per_pixel))
        elif per_pixel:
            reducer = self._reducers[kind, shape] = self.new_reducer(images.pixels[0])
            reducer.add(images.pixels)
        else:
            for image in images.pixels:
                self._add_sums(kind, channel_sums(image))

    def flush(self) -> None:
        for (kind, _), reducer in self._reducers.items():
            self._add_sums(kind, reducer.finish())
        self._reducers.clear()

    def merge(self, later: Self) -> None:
        self._examples.merge(later._examples)
        self._require_one_size()
        for kind, sums in later.sums.items():
            self._add_sums(kind, sums)

    def dump(self) -> Any:
        return self._examples.dump(), [(kind, sums.dump()) for kind, sums in self.sums.items()]

    def load(self, dumped: Any) -> None:
        examples, sums = dumped
        self._examples.load(examples)
        self.sums = {Kind(*kind): Sums.load(each) for kind, each in sums}

    def mean(self) -> NDArray[np.float32] | None:
        """Returns the mean image, or None where the images differ in size."""
        return self._combined.mean()

    def report(self) -> MomentFields:
        counts = [(kind.channels, sums.images) for kind, sums in self.sums.items()]
        combined, mixed_sizes = self._combined, self._examples.mixed_sizes()
        channels, kind = len(combined.origin), self._examples.first.kind
        gaps = [combined.pixels - int(count) for count in combined.values]
        pixel_gaps = combined.pixel_gaps
        return MomentFields(
            count=combined.images,
            shape=None if combined.pixel_sums is None else list(combined.pixel_sums.shape),
            no_mean_image=str(mixed_sizes) if mixed_sizes else None,
            pixel_type=kind.pixel_type,
            value_max=white_of(kind, self.context.options),
            channel_order=self._channel_order(channels),
            channel_mean=combined.channel_mean(),
            channel_std=combined.channel_std(),
            gray_as_color=sum(count for each, count in counts if each < channels),
            alpha_dropped=sum(count for each, count in counts if each > channels),
            nodata_values=gaps if any(gaps) else [],
            never_valid_pixels=0
            if pixel_gaps is None
            else int((pixel_gaps == combined.images).sum()),
        )

    @cached_property
    def _combined(self) -> Sums:
        """The sums of all kinds. Grey among colour becomes colour, and partial alpha is dropped.

        Alpha is partial if only some images have it. Combining uses up the per-pixel sums, so
        nothing may be merged afterwards.
        """
        channels = self._examples.common_channels()
        first, *others = (
            sums.with_channels(self._channels_of(kind, channels))
            for kind, sums in self.sums.items()
        )
        for other in others:
            first.merge(other)
        if not first.values.all():
            raise EmptyDatasetError(
                f"{self.context.source}: channel {np.argmin(first.values)} has no data in any "
                'image.\nIf its values do count, pass `nodata="none"`.'
            )
        return first

    @property
    def has_bands(self) -> bool:
        return any(kind.has_bands for kind in self.sums)

    def _channels_of(self, kind: Kind, channels: int) -> list[int]:
        """Returns which of a kind's channels go into each channel of the result."""
        if kind.channels < channels:
            return [0] * channels
        # Bands are in their file's order, so colours beside them go back to theirs, which is RGB.
        is_beside_bands = kind.has_colors and self.has_bands and channels >= 3
        if is_beside_bands and self.context.options.channel_order != "bgr":
            return red_and_blue_swapped(channels)
        return [*range(channels)]

    def _channel_order(self, channels: int) -> str:
        decoded, declared = self.context.decoded_order, self.context.options.channel_order
        if self.has_bands:
            return order_name(channels, declared)
        orders = {decoded if kind.has_colors else declared for kind in self.sums}
        if channels > 1 and orders == {"bgr", "rgb"}:
            raise InvalidOptionError(
                f"{self.context.source}: its raw records are declared as {declared}, but its "
                f"encoded ones are {decoded}, so the two cannot be summed.\n"
                "Rebuild it with one kind of record."
            )
        return order_name(channels, None if None in orders else orders.pop())

    def _add_sums(self, kind: Kind, sums: Sums) -> None:
        if kind in self.sums:
            self.sums[kind].merge(sums, are_bytes=kind.pixel_type == "uint8")
        else:
            self.sums[kind] = sums

    def _require_one_size(self) -> None:
        if self.context.needs_mean_image and (error := self._examples.mixed_sizes()):
            raise error
