"""A look at a few of a dataset's records, one by one."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from imgmean.errors import printable
from imgmean.options import Options
from imgmean.records.datum import Value
from imgmean.records.layouts import Layout, recognise
from imgmean.sources.base import Chunk, Piece, Record, Rows
from imgmean.tally import row_records


def first_records(
    name: str, pieces: Iterator[Piece], options: Options
) -> tuple[Layout | None, Iterator[Record]]:
    """A database's layout, and the records from the first that has it. Other sources have none."""
    first = next(pieces, None)
    pieces = chain([first] if first else [], pieces)
    if not isinstance(first, Chunk):
        return None, records_of(pieces, None)
    items = _items(pieces)
    if not (found := recognise(name, items, options)):
        return None, iter(())
    layout, item = found
    return layout, _stored_records(chain([item], items), layout)


def records_of(pieces: Iterable[Piece], layout: Layout | None) -> Iterator[Record]:
    for piece in pieces:
        if isinstance(piece, Record):
            yield piece
        elif isinstance(piece, Rows):
            yield from row_records(piece)
        elif layout:
            yield from _stored_records(_items([piece]), layout)


def _stored_records(items: Iterable[tuple[bytes, Value]], layout: Layout) -> Iterator[Record]:
    for key, value in items:
        if key.startswith(layout.image_keys):
            yield Record(printable(key), partial(layout.decode, value))


def _items(chunks: Iterable[Piece]) -> Iterator[tuple[bytes, Value]]:
    for chunk in chunks:
        if not isinstance(chunk, Chunk):  # another of several sources has begun
            return
        yield from zip(chunk.keys(), chunk.values, strict=True)
