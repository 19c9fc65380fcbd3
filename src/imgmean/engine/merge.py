"""The statistics of a dataset's shards, merged in order."""

from dataclasses import dataclass
from typing import Any

from imgmean.core.errors import (
    DamagedDatabaseError,
    EmptyDatasetError,
    UndeclaredError,
    UnknownFormatError,
)
from imgmean.engine.plan import Plan
from imgmean.sources.base import Source
from imgmean.stats.table import Statistics


@dataclass
class Merged:
    """The statistics of the shards that have been merged so far.

    The fixed order makes float sums repeatable, and makes an error name the first record that is
    wrong.
    """

    source: Source[Any]
    plan: Plan
    statistics: Statistics
    started_at: float  # when the computation began, by the wall clock
    shards: int = 0  # how many have been merged

    @property
    def is_complete(self) -> bool:
        return self.shards == len(self.plan.shards)

    @property
    def expected_records(self) -> int:
        """The dataset's own count, or else an estimate from the shards so far."""
        estimate = self.statistics.records * len(self.plan.shards) // max(self.shards, 1)
        return self.plan.records or estimate

    def add(self, shard: Statistics) -> None:
        self.statistics.merge(shard)
        self.shards += 1
        if self.plan.source_count > 1 and not self.statistics.context.options.channel_order:
            self._refuse_mixed_orders()

    def _refuse_mixed_orders(self) -> None:
        """Refuses decoded colours beside raw ones, whose red and blue may be the other way round.

        One database is exempt, since one program wrote all its records.
        """
        in_colour = (kind for kind in self.statistics.moments.sums if kind.channels in (3, 4))
        if len({kind.has_colors for kind in in_colour}) > 1:
            raise UndeclaredError(
                f"{self.source.name}: these sources mix encoded images, which are decoded as bgr, "
                "with raw records or arrays whose channels could be bgr or rgb.\n"
                'If those are bgr too, pass `channel_order="bgr"`. If they are rgb, compute '
                "their mean separately."
            )

    def check_records(self) -> None:
        """Raises unless the shards held all the dataset's records, and a usable one among them."""
        name, found, summary = self.source.name, self.statistics.records, self.statistics.summary
        if (expected := self.plan.records) not in (None, found):
            raise DamagedDatabaseError.of(name, f"{found:,} records were found of its {expected:,}")
        if not (self.statistics.moments.count or summary.skipped):
            raise EmptyDatasetError.of(name)
        if not self.statistics.moments.count:
            first = summary.first_skipped[0]
            raise UnknownFormatError(
                f"{name}: none of its {summary.skipped:,} records is usable. "
                f'The first, "{first.key}", {first.reason}.'
            )
