"""What workers do: plan a dataset, and turn one shard into totals."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from imgmean.errors import BadRecordError
from imgmean.options import Options
from imgmean.records.datum import Value
from imgmean.records.image import Image
from imgmean.records.layouts import Layout, recognise
from imgmean.reducers import NewReducer
from imgmean.scratch import put_aside
from imgmean.sources.base import Chunk, Piece, Rows, Source, shard_count
from imgmean.tally import Tally, row_records
from imgmean.totals import Totals

# How many raw bytes are summed in the time that it takes to decode one.
DECODE_COST = 64
# Every shard sends back totals the size of a few images: give it far more than that to read.
_MIN_IMAGES_A_SHARD = 64


@dataclass(frozen=True)
class Plan:
    shards: list[Any]
    records: int | None
    passed_over: int
    base: Path | None
    layout: Layout | None  # of a database's records
    first_shape: tuple[int, ...] | None  # None if the first record is bad


def plan(source: Source[Any], options: Options, scratch: Path) -> Plan:
    snapshot = source.snapshot(scratch)
    layout, image = None, None
    for shard in snapshot.split(1) if source.can_reread else ():
        with closing(source.read(shard)) as pieces:
            layout, image = _look_at_first(source.name, pieces, options)
    work = snapshot.stored_bytes * (DECODE_COST if image and image.encoded else 1)
    most = work // (_MIN_IMAGES_A_SHARD * image.pixels.nbytes) if image else work
    shards = snapshot.split(max(1, min(shard_count(work), most)))
    shape = image.pixels.shape if image else None
    return Plan(shards, snapshot.records, snapshot.passed_over, snapshot.base, layout, shape)


def scan(
    source: Source[Any],
    options: Options,
    layout: Layout | None,
    new_reducer: NewReducer,
    one_size: bool,
    scratch: Path,
    shard: Any,
) -> Path:
    """The file with a shard's totals. With `one_size`, images of a second size are an error."""
    tally = Tally(Totals(source.name), options, layout, new_reducer, one_size)
    with closing(source.read(shard)) as pieces:
        for piece in pieces:
            tally.add(piece)
    return put_aside(tally.finish(), scratch)


def _look_at_first(
    name: str, pieces: Iterator[Piece], options: Options
) -> tuple[Layout | None, Image | None]:
    layout, image, first = None, None, next(pieces, None)
    with suppress(BadRecordError):  # the scan will meet it, and knows what to do
        if isinstance(first, Chunk):
            if found := recognise(name, _items(chain([first], pieces)), options):
                layout, value = found
                image = layout.decode(value, options)
        elif first:
            image = (next(row_records(first)) if isinstance(first, Rows) else first).decode(options)
    return layout, image


def _items(chunks: Iterable[Piece]) -> Iterator[tuple[bytes, Value]]:
    for chunk in chunks:
        assert isinstance(chunk, Chunk), "a source gives one kind of piece"
        yield from zip(chunk.keys(), chunk.values, strict=True)
