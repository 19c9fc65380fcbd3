"""All that is known of some records. Totals merge, and hold the rules on mixed images."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from imgmean.errors import MixedPixelsError, MixedSizesError
from imgmean.records.image import Image, Label, shape_text
from imgmean.sums import Sums

MAX_LABELS = 25_000
MAX_SHAPES = 25_000
MAX_SKIPS_LISTED = 100


class Kind(NamedTuple):
    """Images of one kind are summed together."""

    encoded: bool
    channels: int
    pixel_type: str


class Witness(NamedTuple):
    """A record that an error can name."""

    key: str
    shape: tuple[int, ...]
    kind: Kind


@dataclass(frozen=True)
class SkippedRecord:
    key: str
    reason: str


class Combined(NamedTuple):
    sums: Sums
    gray_as_color: int
    alpha_dropped: int


@dataclass
class Totals:
    source: str  # its name, for errors
    sums: dict[Kind, Sums] = field(default_factory=dict)
    first_of_kind: dict[Kind, Witness] = field(default_factory=dict)
    first_of_other_size: Witness | None = None
    labels: Counter[Label] = field(default_factory=Counter)
    shapes: Counter[tuple[int, ...]] = field(default_factory=Counter)
    boxes: Counter[Label] = field(default_factory=Counter)
    notes: set[str] = field(default_factory=set)
    passed_over: int = 0
    skipped: int = 0
    first_skipped: list[SkippedRecord] = field(default_factory=list)
    reused: int = 0  # records whose totals came from the cache
    on_gpu: bool = False
    gpu_decoded: int = 0

    @property
    def count(self) -> int:
        return sum(sums.images for sums in self.sums.values())

    @property
    def records(self) -> int:
        return self.count + self.skipped + self.passed_over

    @property
    def first(self) -> Witness:
        return next(iter(self.first_of_kind.values()))

    def admit(self, record: Witness) -> None:
        """Notes a record's kind and size. Raises if it can never be summed with the others."""
        if record.kind not in self.first_of_kind:
            for other in self.first_of_kind.values():
                if other.kind.pixel_type != record.kind.pixel_type:
                    raise self._mixed_types(record, other)
                if not (other.kind.encoded or record.kind.encoded):
                    raise self._mixed_channels(record, other)
            self.first_of_kind[record.kind] = record
        if not self.first_of_other_size and record.shape[1:] != self.first.shape[1:]:
            self.first_of_other_size = record

    def count_in(self, image: Image) -> None:
        """Adds all but its pixels."""
        self.shapes[image.pixels.shape] += 1
        if image.label is not None:
            self.labels[image.label] += 1
        if image.boxes:
            self.boxes.update(image.boxes)
        if image.note:
            self.notes.add(image.note)

    def add_sums(self, kind: Kind, sums: Sums) -> None:
        if kind in self.sums:
            self.sums[kind].merge(sums)
        else:
            self.sums[kind] = sums

    def add_skipped(self, count: int, records: list[SkippedRecord]) -> None:
        self.skipped += count
        self.first_skipped += records[: MAX_SKIPS_LISTED - len(self.first_skipped)]

    def bound_counts(self, slack: int = 1) -> None:
        """Keeps the commonest shapes, and the lowest labels, whose counts thus stay exact."""
        if len(self.labels) > slack * MAX_LABELS:
            self.labels = Counter(dict(by_label(self.labels)[:MAX_LABELS]))
        if len(self.boxes) > slack * MAX_LABELS:
            self.boxes = Counter(dict(by_label(self.boxes)[:MAX_LABELS]))
        if len(self.shapes) > slack * MAX_SHAPES:
            self.shapes = Counter(dict(self.shapes.most_common(MAX_SHAPES)))

    def merge(self, later: "Totals") -> None:
        """Takes in, and uses up, the totals of the records that follow."""
        for record in (*later.first_of_kind.values(), later.first_of_other_size):
            if record:
                self.admit(record)
        for kind, sums in later.sums.items():
            self.add_sums(kind, sums)
        self.labels.update(later.labels)
        self.shapes.update(later.shapes)
        self.boxes.update(later.boxes)
        self.bound_counts()
        self.notes |= later.notes
        self.passed_over += later.passed_over
        self.reused += later.reused
        self.on_gpu |= later.on_gpu
        self.gpu_decoded += later.gpu_decoded
        self.add_skipped(later.skipped, later.first_skipped)

    def mixed_sizes(self) -> MixedSizesError | None:
        """Why there is no mean image, if there is none."""
        if not self.first_of_other_size:
            return None
        return MixedSizesError(
            f"{self._contrast(self.first_of_other_size, self.first)}\n"
            f"A mean image needs one size: pass --resize {shape_text(self.first.shape[1:])}, "
            "or name no output to get the channel values."
        )

    def require_one_size(self) -> None:
        if error := self.mixed_sizes():
            raise error

    def combine(self) -> Combined:
        """The last merge: grey beside colour counts as colour, and alpha beside none is dropped."""
        layouts = {kind.channels for kind in self.sums if kind.encoded}
        channels = 3 if len(layouts) > 1 else min(layouts, default=self.first.kind.channels)
        parts, gray_as_color, alpha_dropped = [], 0, 0
        for kind, sums in self.sums.items():
            picked = list(range(channels))
            if kind.channels != channels:
                if not kind.encoded:
                    others = (other for other in self.first_of_kind.values() if other.kind.encoded)
                    unlike = next(other for other in others if other.shape[0] != kind.channels)
                    raise self._mixed_channels(self.first_of_kind[kind], unlike)
                if kind.channels < channels:
                    picked, gray_as_color = [0] * channels, gray_as_color + sums.images
                else:
                    alpha_dropped += sums.images
            parts.append(sums.with_channels(picked))
        for part in parts[1:]:
            parts[0].merge(part)
        return Combined(parts[0], gray_as_color, alpha_dropped)

    def _contrast(self, one: Witness, other: Witness) -> str:
        return (
            f'{self.source}: record "{one.key}" is {shape_text(one.shape)}, '
            f'but "{other.key}" is {shape_text(other.shape)}.'
        )

    def _mixed_channels(self, one: Witness, other: Witness) -> MixedPixelsError:
        return MixedPixelsError(
            f"{self._contrast(one, other)}\nThe channels of raw records have no known meaning, "
            "so they cannot be matched up: rebuild the dataset with one channel count."
        )

    def _mixed_types(self, one: Witness, other: Witness) -> MixedPixelsError:
        both_encoded = one.kind.encoded and other.kind.encoded
        return MixedPixelsError(
            f'{self.source}: record "{one.key}" has {one.kind.pixel_type} pixels, '
            f'but "{other.key}" has {other.kind.pixel_type}.\nThey are on different scales: '
            + (
                "pass --color color or --color gray to read all as 8-bit."
                if both_encoded
                else "rebuild the dataset with one pixel type."
            )
        )


def by_label(counts: Counter[Label]) -> list[tuple[Label, int]]:
    """Numbers in order, then names."""
    return sorted(counts.items(), key=lambda item: (isinstance(item[0], str), item[0]))
