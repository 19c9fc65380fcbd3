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
# Any shape may turn out to be among the commonest, so their counts are exact only until one is
# dropped. That takes more than twice this many different shapes.
_SHAPES_COUNTED = 500_000
_SHAPES_REPORTED = 100
_BATCHES_COUNTED_TOGETHER = 256

Key = TypeVar("Key")


class _Counts(Statistic, Generic[Key]):
    """Counts that stay within a bounded size, however many different keys there are."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.counts: Counter[Key] = Counter()
        self._dropped = 0  # This is the sum of the counts that trimming has removed.

    @abstractmethod
    def ranked(self) -> list[tuple[Key, int]]:
        """Returns the counts in the order of the report. Trimming drops the last ones first."""

    def merge(self, later: Self) -> None:
        self.counts.update(later.counts)
        self._dropped += later._dropped
        self._trim()

    def dump(self) -> Any:
        return list(self.counts), list(self.counts.values()), self._dropped

    def load(self, dumped: Any) -> None:
        keys, counts, self._dropped = dumped
        self.counts.update(dict(zip(keys, counts, strict=True)))

    def _keys_kept(self) -> int:
        return MAX_COUNTED

    def _count(self, key: Key, count: int) -> None:
        self.counts[key] += count
        self._trim()

    def _trim(self) -> None:
        if len(self.counts) > 2 * self._keys_kept():  # The slack keeps sorting rare.
            kept, self._dropped = self._first(self._keys_kept())
            self.counts = Counter(kept)

    def _first(self, keys: int) -> tuple[dict[Key, int], int]:
        """Returns the counts of the first keys, and the sum of all other counts."""
        first = dict(self.ranked()[:keys])
        return first, self._dropped + self.counts.total() - sum(first.values())


class _CountsByLabel(_Counts[Label]):
    def ranked(self) -> list[tuple[Label, int]]:
        """Sorts numbers first, then names. Keeping the lowest labels keeps their counts exact."""
        return sorted(self.counts.items(), key=lambda item: (isinstance(item[0], str), item[0]))

    def _listed(self) -> tuple[dict[str, int], int]:
        lowest, left_out = self._first(MAX_COUNTED)
        return {str(label): count for label, count in lowest.items()}, left_out


@dataclass(frozen=True, kw_only=True)
class LabelFields:
    labels: dict[str, int]
    labels_left_out: int = 0  # This many images have a label that is not listed.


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
            self._trim()
            self._uncounted.clear()

    def report(self) -> LabelFields:
        labels, left_out = self._listed()
        return LabelFields(labels=labels, labels_left_out=left_out)


@dataclass(frozen=True, kw_only=True)
class BoxFields:
    boxes: dict[str, int]
    boxes_left_out: int = 0  # This many boxes have a label that is not listed.


class BoxCounts(_CountsByLabel):
    def add(self, images: ImageBatch) -> None:
        if images.boxes:
            for label, count in images.boxes.items():
                self._count(label, count)

    def report(self) -> BoxFields:
        boxes, left_out = self._listed()
        return BoxFields(boxes=boxes, boxes_left_out=left_out)


@dataclass(frozen=True, kw_only=True)
class ShapeFields:
    shapes: dict[str, int]
    shapes_left_out: int = 0  # This many images have a shape that is not listed.


class ShapeCounts(_Counts[tuple[int, ...]]):
    def add(self, images: ImageBatch) -> None:
        self._count(images.pixels[0].shape, len(images.pixels))

    def ranked(self) -> list[tuple[tuple[int, ...], int]]:
        """Sorts the commonest first. A tie goes to the lower shape, whichever was read first."""
        return sorted(self.counts.items(), key=lambda item: (-item[1], item[0]))

    def load(self, dumped: Any) -> None:
        shapes, *others = dumped
        super().load((map(tuple, shapes), *others))

    def report(self) -> ShapeFields:
        commonest, left_out = self._first(_SHAPES_REPORTED)
        shapes = {shape_text(shape): count for shape, count in commonest.items()}
        return ShapeFields(shapes=shapes, shapes_left_out=left_out)

    def _keys_kept(self) -> int:
        return _SHAPES_COUNTED
