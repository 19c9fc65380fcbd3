"""How many images have each label and each shape, and how many boxes have each label."""

from abc import abstractmethod
from collections import Counter
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

import numpy as np

from imgmean.core.batches import ImageBatch
from imgmean.core.images import Array, Label, shape_text
from imgmean.stats.base import Context, Statistic

MAX_COUNTED = 25_000
_SHAPES_REPORTED = 100
_BATCHES_COUNTED_TOGETHER = 256

Key = TypeVar("Key")


class _Counts(Statistic, Generic[Key]):
    """Counts that stay within a bounded size, however many different keys there are."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.counts: Counter[Key] = Counter()

    @abstractmethod
    def ranked(self) -> list[tuple[Key, int]]:
        """Returns the counts in the order of the report. Trimming drops the last ones first."""

    def merge(self, later: Self) -> None:
        self.counts.update(later.counts)
        self._trim(above=MAX_COUNTED)

    def dump(self) -> Any:
        return list(self.counts.items())

    def load(self, dumped: Any) -> None:
        self.counts.update(dict(dumped))

    def _count(self, key: Key, count: int) -> None:
        self.counts[key] += count
        self._trim(above=2 * MAX_COUNTED)  # the slack keeps sorting rare

    def _trim(self, above: int) -> None:
        if len(self.counts) > above:
            self.counts = Counter(dict(self.ranked()[:MAX_COUNTED]))


class _CountsByLabel(_Counts[Label]):
    def ranked(self) -> list[tuple[Label, int]]:
        """Sorts numbers first, then names. Keeping the lowest labels keeps their counts exact."""
        return sorted(self.counts.items(), key=lambda item: (isinstance(item[0], str), item[0]))

    def as_text(self) -> dict[str, int]:
        return {str(label): count for label, count in self.ranked()}


@dataclass(frozen=True, kw_only=True)
class LabelFields:
    labels: dict[str, int]


class LabelCounts(_CountsByLabel):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._uncounted: list[Array] = []

    def add(self, images: ImageBatch) -> None:
        if not isinstance(images.labels, np.ndarray):
            for label in images.labels:
                self._count(label, 1)
            return
        self._uncounted.append(images.labels)
        if len(self._uncounted) >= _BATCHES_COUNTED_TOGETHER:
            self.flush()

    def flush(self) -> None:
        if self._uncounted:
            labels, counts = np.unique(np.concatenate(self._uncounted), return_counts=True)
            self.counts.update(dict(zip(labels.tolist(), counts.tolist(), strict=True)))
            self._trim(above=2 * MAX_COUNTED)
            self._uncounted.clear()

    def report(self) -> LabelFields:
        return LabelFields(labels=self.as_text())


@dataclass(frozen=True, kw_only=True)
class BoxFields:
    boxes: dict[str, int]


class BoxCounts(_CountsByLabel):
    def add(self, images: ImageBatch) -> None:
        if images.boxes:
            for label, count in images.boxes.items():
                self._count(label, count)

    def report(self) -> BoxFields:
        return BoxFields(boxes=self.as_text())


@dataclass(frozen=True, kw_only=True)
class ShapeFields:
    shapes: dict[str, int]


class ShapeCounts(_Counts[tuple[int, ...]]):
    def add(self, images: ImageBatch) -> None:
        self._count(images.pixels[0].shape, len(images.pixels))

    def ranked(self) -> list[tuple[tuple[int, ...], int]]:
        return self.counts.most_common()

    def load(self, dumped: Any) -> None:
        super().load((tuple(shape), count) for shape, count in dumped)

    def report(self) -> ShapeFields:
        commonest = self.ranked()[:_SHAPES_REPORTED]
        return ShapeFields(shapes={shape_text(shape): count for shape, count in commonest})
