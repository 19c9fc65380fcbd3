"""What workers do: plan a dataset, and turn one shard into totals."""

from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgmean.errors import BadRecordError, DamagedDatabaseError, printable
from imgmean.options import Options
from imgmean.records.datum import decode_datum
from imgmean.records.datum_template import DatumTemplate
from imgmean.records.image import Image
from imgmean.reducers import NewReducer, Reducer
from imgmean.reducers.cpu import channel_sums
from imgmean.scratch import put_aside
from imgmean.sources.base import Chunk, Source, Value, shard_count
from imgmean.totals import Kind, SkippedRecord, Totals, Witness

# How many raw bytes are summed in the time that it takes to decode one.
DECODE_COST = 64
# Every shard sends back totals the size of a few images: give it far more than that to read.
_MIN_IMAGES_A_SHARD = 64
_BATCHES_A_COUNT = 256
# A lost disk sector, at either end of a bad record. LMDB has no checksum to tell of it.
_WIPED = bytes(512)


@dataclass(frozen=True)
class Plan:
    shards: list[Any]
    records: int | None
    first_shape: tuple[int, ...] | None  # None if the first record is bad


def plan(source: Source[Any], options: Options, scratch: Path) -> Plan:
    snapshot = source.snapshot(scratch)
    work, most, shape = source.stored_bytes(), None, None
    for shard in snapshot.split(1):
        with closing(source.read(shard)) as chunks, suppress(BadRecordError, StopIteration):
            image = decode_datum(next(chunks).values[0], options)
            work *= DECODE_COST if image.encoded else 1
            most = max(1, work // (_MIN_IMAGES_A_SHARD * image.pixels.nbytes))
            shape = image.pixels.shape
    parts = shard_count(work)
    return Plan(snapshot.split(min(parts, most or parts)), snapshot.records, shape)


def scan(
    source: Source[Any],
    options: Options,
    new_reducer: NewReducer,
    one_size: bool,
    scratch: Path,
    shard: Any,
) -> Path:
    """The file with a shard's totals. With `one_size`, images of a second size are an error."""
    tally = _Tally(Totals(source.name), options, new_reducer, one_size)
    with closing(source.read(shard)) as chunks:
        for chunk in chunks:
            tally.add(chunk)
    return put_aside(tally.finish(), scratch)


class _Tally:
    def __init__(
        self, totals: Totals, options: Options, new_reducer: NewReducer, one_size: bool
    ) -> None:
        self._totals, self._options = totals, options
        self._new_reducer, self._one_size = new_reducer, one_size
        self._reducers: dict[Kind, Reducer] = {}
        self._fast_path: tuple[DatumTemplate, Reducer] | None = None
        self._uncounted_labels: list[NDArray[np.int32]] = []

    def add(self, chunk: Chunk) -> None:
        if not self._add_all_at_once(chunk):
            for key, value in zip(chunk.keys(), chunk.values, strict=True):
                self._add_record(printable(key), value)
        self._totals.bound_labels(slack=2)

    def finish(self) -> Totals:
        self._count_labels()
        for kind, reducer in self._reducers.items():
            self._totals.add_sums(kind, reducer.finish())
        return self._totals

    def _add_all_at_once(self, chunk: Chunk) -> bool:
        if not self._fast_path:
            return False
        template, reducer = self._fast_path
        if not (decoded := template.decode(chunk)):
            return False
        for batch, labels in decoded:
            reducer.add(batch)
            self._uncounted_labels.append(labels)
        if len(self._uncounted_labels) >= _BATCHES_A_COUNT:
            self._count_labels()
        return True

    def _count_labels(self) -> None:
        if self._uncounted_labels:
            labels, counts = np.unique(np.concatenate(self._uncounted_labels), return_counts=True)
            self._totals.labels.update(dict(zip(labels.tolist(), counts.tolist(), strict=True)))
            self._uncounted_labels.clear()

    def _add_record(self, key: str, value: Value) -> None:
        try:
            image = decode_datum(value, self._options)
        except BadRecordError as error:
            if _WIPED in (value[: len(_WIPED)], value[-len(_WIPED) :]):
                cause = f'record "{key}" is overwritten with zeros'
                raise DamagedDatabaseError.of(self._totals.source, cause) from error
            if self._options.on_error == "fail":
                raise BadRecordError(
                    f'{self._totals.source}: record "{key}" {error}.\n'
                    "Rebuild the dataset without it, or pass --on-error skip to leave it out."
                ) from error
            self._totals.add_skipped(1, [SkippedRecord(key, str(error))])
            return
        pixels, totals = image.pixels, self._totals
        kind = Kind(image.encoded, len(pixels), pixels.dtype.type.__name__)
        totals.admit(Witness(key, pixels.shape, kind))
        totals.labels[image.label] += 1
        if pixels.shape[1:] == totals.first.shape[1:]:
            self._reducer(kind, value, image).add(pixels[np.newaxis])
        elif self._one_size:
            totals.require_one_size()
        else:
            totals.add_sums(kind, channel_sums(pixels))

    def _reducer(self, kind: Kind, value: Value, image: Image) -> Reducer:
        if kind not in self._reducers:
            reducer = self._reducers[kind] = self._new_reducer(image.pixels)
            if not image.encoded and (template := DatumTemplate.of(value, image.pixels)):
                self._fast_path = template, reducer
        return self._reducers[kind]
