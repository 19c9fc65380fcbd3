"""Splits batches into single records, for whatever cannot be done to many at once."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from imgmean.core.batches import ArrayBatch, Batch, Record, Value, ValueBatch
from imgmean.core.images import Image
from imgmean.core.options import Options
from imgmean.records.geometry import from_planes
from imgmean.records.layouts.table import DATUM, Layout, recognise

# A lost disk sector reads as zeros, and LMDB has no checksum that would reveal it.
_ZEROED_SECTOR = bytes(512)


def records_of(batch: Batch, layout: Layout | None) -> list[Record]:
    """Returns the batch's image records, leaving out others, such as a database's labels."""
    if isinstance(batch, Record):
        return [batch]
    if isinstance(batch, ArrayBatch):
        return [
            Record(f"{batch.prefix}{batch.start + row}", partial(_row_image, batch, row))
            for row in range(len(batch.pixels))
        ]
    return [record for record, _ in stored_records(batch, layout)]


def stored_records(batch: ValueBatch, layout: Layout | None) -> list[tuple[Record, Value]]:
    """Returns the same records as `records_of`, each with the value that it is stored in."""
    layout = layout or DATUM
    unpack, name_of = layout.unpack, batch.name_of
    return [
        (Record(name_of(key), partial(unpack, value), None, partial(_is_zeroed, value)), value)
        for key, value in zip(batch.keys(), batch.values, strict=True)
        if key.startswith(layout.image_keys)
    ]


def first_records(
    name: str, batches: Iterator[Batch], options: Options
) -> tuple[Layout | None, Iterator[Record]]:
    """Returns a database's layout, and its records from the first that has that layout.

    Other sources have no layout.
    """
    first, layout = next(batches, None), None
    rest: Iterable[Batch] = chain([first] if first else [], batches)
    if isinstance(first, ValueBatch):
        items = _items(rest)
        if not (found := recognise(name, items, options)):
            return None, iter(())
        layout, item = found
        rest = (ValueBatch([value], [key].copy) for key, value in chain([item], items))
    return layout, (record for batch in rest for record in records_of(batch, layout))


def _items(batches: Iterable[Batch]) -> Iterator[tuple[bytes, Value]]:
    for batch in batches:
        if not isinstance(batch, ValueBatch):  # the next of several sources has begun
            return
        yield from zip(batch.keys(), batch.values, strict=True)


def _row_image(batch: ArrayBatch, row: int, options: Options) -> Image:
    label = None if batch.labels is None else int(batch.labels[row])
    unmasked = None if batch.unmasked is None else batch.unmasked[row]
    return from_planes(batch.pixels[row], label, options, batch.nodata, unmasked, batch.pixel_type)


def _is_zeroed(value: Value) -> bool:
    return _ZEROED_SECTOR in (value[: len(_ZEROED_SECTOR)], value[-len(_ZEROED_SECTOR) :])
