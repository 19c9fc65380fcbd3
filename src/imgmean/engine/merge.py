"""The statistics of a dataset's shards, merged in order."""

from dataclasses import dataclass
from typing import Any

from imgmean.core.errors import DamagedDatabaseError, EmptyDatasetError, UnknownFormatError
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

    def check_records(self) -> None:
        """Raises unless the shards held all the dataset's records, and a usable one among them."""
        name, found, log = self.source.name, self.statistics.records, self.statistics.log
        if (expected := self.plan.records) not in (None, found):
            raise DamagedDatabaseError.of(name, f"{found:,} records were found of its {expected:,}")
        if not (self.statistics.moments.count or log.skipped):
            raise EmptyDatasetError.of(name)
        if not self.statistics.moments.count:
            first = log.first_skipped[0]
            raise UnknownFormatError(
                f"{name}: none of its {log.skipped:,} records is usable. "
                f'The first, "{first.key}", {first.reason}.'
            )
