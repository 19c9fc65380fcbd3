"""Turns a shard into a file of statistics, in a reader process."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from imgmean.core.batches import Batch
from imgmean.cpu.device import Device
from imgmean.engine.cache import Cache
from imgmean.records.layouts.table import Layout
from imgmean.sources.base import Source
from imgmean.stats.base import Context
from imgmean.stats.file import write_statistics
from imgmean.stats.table import Statistics
from imgmean.storage.scratch import writing_scratch


class Task(NamedTuple):
    number: int  # the shard's index in the plan
    shard: Any
    file: Path
    cache: Cache | None


class ScannedShard(NamedTuple):
    shard: int  # its index in the plan
    records: int


@dataclass(frozen=True)
class Scanner:
    source: Source[Any]
    layout: Layout | None
    context: Context
    device: Device

    def __call__(self, task: Task) -> ScannedShard:
        read = partial(self.source.read, task.shard)
        if task.cache:
            decoding = self.layout and self.layout.name, self.device.decoder_name
            statistics = task.cache.statistics(self.context, decoding, read, self._scan)
        else:
            with closing(read()) as batches:
                statistics = self._scan(batches)
        with writing_scratch(task.file.parent):
            write_statistics(statistics, task.file)
        return ScannedShard(task.number, statistics.records)

    def _scan(self, batches: Iterator[Batch]) -> Statistics:
        return self.device.scan(batches, self.layout, self.context)
