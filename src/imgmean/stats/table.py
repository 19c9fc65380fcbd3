"""The table of statistics, and all the statistics of some records as one value."""

from dataclasses import dataclass
from typing import Any, Self, TypeVar, cast

from imgmean.core.batches import ImageBatch
from imgmean.stats.base import Context, Statistic
from imgmean.stats.counts import (
    BoxCounts,
    BoxFields,
    LabelCounts,
    LabelFields,
    ShapeCounts,
    ShapeFields,
)
from imgmean.stats.moments import MomentFields, Moments
from imgmean.stats.scan_summary import ScanFields, ScanSummary

# A new statistic is added here, and its fields to the class below. Moments comes first, since it
# refuses images that cannot be summed with the others.
STATISTICS: list[type[Statistic]] = [Moments, LabelCounts, ShapeCounts, BoxCounts, ScanSummary]

S = TypeVar("S", bound=Statistic)


@dataclass(frozen=True, kw_only=True)
class StatisticFields(ScanFields, BoxFields, ShapeFields, LabelFields, MomentFields):
    """The statistics' part of the report, which lists the fields of the last base first."""


class Statistics:
    """One of each statistic that the options ask for. Each method forwards to all of them."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._all = {kind: kind(context) for kind in STATISTICS if kind.is_wanted(context.options)}
        self.moments, self.summary = self[Moments], self[ScanSummary]

    def __getitem__(self, kind: type[S]) -> S:
        return cast(S, self._all[kind])

    @property
    def records(self) -> int:
        """Returns how many records have been seen, whether or not they were summed."""
        summary = self.summary
        return self.moments.count - summary.further_pages + summary.skipped + summary.passed_over

    def add(self, images: ImageBatch) -> None:
        for statistic in self._all.values():
            statistic.add(images)

    def flush(self) -> None:
        for statistic in self._all.values():
            statistic.flush()

    def merge(self, later: Self) -> None:
        for kind, statistic in self._all.items():
            statistic.merge(later[kind])

    def dump(self) -> dict[str, Any]:
        return {kind.__name__: statistic.dump() for kind, statistic in self._all.items()}

    def load(self, dumped: dict[str, Any]) -> None:
        for kind, statistic in self._all.items():
            statistic.load(dumped[kind.__name__])

    def report(self) -> dict[str, Any]:
        """Returns the values of `StatisticFields`, by name."""
        parts = (vars(statistic.report()) for statistic in self._all.values())
        return {name: value for part in parts for name, value in part.items()}
