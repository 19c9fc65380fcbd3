"""What a worker does with a shard: it turns it into a file of totals."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from imgmean.cache import Cache
from imgmean.options import Options
from imgmean.records.layouts import Layout
from imgmean.reducers.cpu import CpuReducer
from imgmean.scratch import writing_scratch
from imgmean.sources.base import Piece, Source
from imgmean.tally import Tally
from imgmean.totals import Totals
from imgmean.totals_file import write_totals

if TYPE_CHECKING:
    from imgmean.reducers.cuda.decoding import GpuDecoder
    from imgmean.reducers.cuda.share import GpuShare


class Task(NamedTuple):
    shard: Any
    file: Path
    cache: Cache | None


@dataclass(frozen=True)
class Scanner:
    source: Source[Any]
    options: Options
    layout: Layout | None
    one_size: bool  # images of a second size are an error
    gpu: "GpuShare | None" = None  # for summing
    decoder: "GpuDecoder | None" = None

    def __call__(self, task: Task) -> int:
        """How many records the shard has."""
        read, options = partial(self.source.read, task.shard), self.options
        gpu = self.gpu.for_shard() if self.gpu else None

        def add_up(pieces: Iterator[Piece]) -> Totals:
            new_reducer = gpu.new if gpu else CpuReducer
            totals = Totals(self.source.name)
            tally = Tally(totals, options, self.layout, new_reducer, self.one_size)
            if self.decoder:
                pieces = self.decoder.ahead_of(pieces, self.layout, options, totals)
            for piece in pieces:
                tally.add(piece)
            return tally.finish()

        if task.cache:
            layout = self.layout and self.layout.name
            settings = layout, options.color, options.resize, self.decoder and self.decoder.name
            totals = task.cache.totals(self.source.name, settings, read, add_up)
        else:
            with closing(read()) as pieces:
                totals = add_up(pieces)
        totals.on_gpu = bool(gpu and gpu.is_used)
        if gpu and gpu.note:
            totals.notes.add(gpu.note)
        with writing_scratch(task.file.parent):
            write_totals(totals, task.file)
        return totals.records
