"""The GPU as a `Device`: it sums pixels, decodes JPEGs, or both."""

from collections.abc import Iterable
from dataclasses import dataclass

from imgmean.core.batches import Batch
from imgmean.cpu.device import CpuDevice, add_batches
from imgmean.cpu.reducer import CpuReducer
from imgmean.gpu.budget import MemoryBudget, ShardReducers
from imgmean.gpu.decoding import GpuDecoder
from imgmean.records.layouts.table import Layout
from imgmean.stats.base import Context
from imgmean.stats.table import Statistics


@dataclass(frozen=True)
class GpuDevice:
    """Uses the CPU for summing if it has no `budget`, and for decoding if it has no `decoder`."""

    budget: MemoryBudget | None  # for summing
    decoder: GpuDecoder | None

    @property
    def decoder_name(self) -> str:
        return self.decoder.name if self.decoder else CpuDevice.decoder_name

    def scan(self, batches: Iterable[Batch], layout: Layout | None, context: Context) -> Statistics:
        statistics = Statistics(context)
        if self.decoder:
            batches = self.decoder.ahead_of(batches, layout, context.options, statistics.summary)
        reducer = ShardReducers(self.budget, statistics.summary).new if self.budget else CpuReducer
        add_batches(statistics, batches, layout, reducer)
        return statistics
