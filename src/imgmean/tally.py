"""Adds up a shard's records: many at once where they are alike, else one by one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from imgmean.errors import BadRecordError, DamagedDatabaseError, printable
from imgmean.options import Options
from imgmean.records.datum import Value
from imgmean.records.datum_template import DatumTemplate
from imgmean.records.image import Image, Pixels, from_planes, is_finite
from imgmean.records.layouts import DATUM, Layout
from imgmean.reducers import Batch, NewReducer, Reducer
from imgmean.reducers.cpu import channel_sums
from imgmean.sources.base import Chunk, Piece, Record, Rows
from imgmean.totals import Kind, SkippedRecord, Totals, Witness

_BATCHES_A_COUNT = 256
# A lost disk sector, at either end of a bad record. LMDB has no checksum to tell of it.
_WIPED = bytes(512)


def row_records(rows: Rows) -> Iterator[Record]:
    def decode(index: int, options: Options) -> Image:
        label = None if rows.labels is None else int(rows.labels[index])
        image = from_planes(rows.pixels[index], label, options.resize)
        return replace(image, pixel_type=rows.pixel_type)

    for index in range(len(rows.pixels)):
        yield Record(f"{rows.prefix}{rows.start + index}", partial(decode, index))


class _WithoutIpp:
    """Intel's routines in OpenCV are slower here, and round their own way.

    The setting is the thread's, which may be a user's, whose own code runs between pieces.
    """

    def __enter__(self) -> None:
        self._was_on = cv2.ipp.useIPP()
        cv2.ipp.setUseIPP(False)

    def __exit__(self, *exception: object) -> None:
        cv2.ipp.setUseIPP(self._was_on)


class Tally:
    def __init__(
        self,
        totals: Totals,
        options: Options,
        layout: Layout | None,
        new_reducer: NewReducer,
        one_size: bool,
    ) -> None:
        self._totals, self._options, self._layout = totals, options, layout or DATUM
        self._new_reducer, self._one_size = new_reducer, one_size
        self._reducers: dict[Kind, Reducer] = {}
        self._fast_path: tuple[DatumTemplate, Kind] | None = None
        self._uncounted_labels: list[Pixels] = []

    def add(self, piece: Piece) -> None:
        with _WithoutIpp():
            if isinstance(piece, Chunk):
                self._add_chunk(piece)
            elif isinstance(piece, Rows):
                self._add_rows(piece)
            else:
                self._add_record(piece)
        self._totals.bound_counts(slack=2)

    def finish(self) -> Totals:
        self._count_labels()
        with _WithoutIpp():
            for kind, reducer in self._reducers.items():
                self._totals.add_sums(kind, reducer.finish())
        return self._totals

    def _add_chunk(self, chunk: Chunk) -> None:
        if self._fast_path and (decoded := self._fast_path[0].decode(chunk)):
            for batch, labels in decoded:
                self._add_alike(self._fast_path[1], batch, labels)
            return
        for key, value in zip(chunk.keys(), chunk.values, strict=True):
            if not key.startswith(self._layout.image_keys):
                self._totals.passed_over += 1
                continue
            name, kinds = chunk.name_of(key), len(self._reducers)
            image = self._add_record(Record(name, partial(self._decode, name, value)))
            opens_kind = len(self._reducers) > kinds and self._layout.name == DATUM.name
            if image and opens_kind and not image.encoded:
                template = DatumTemplate.of(value, image.pixels)
                self._fast_path = (template, _kind(image)) if template else None

    def _decode(self, key: str, value: Value, options: Options) -> Image:
        try:
            return self._layout.decode(value, options)
        except BadRecordError as error:
            if _WIPED in (value[: len(_WIPED)], value[-len(_WIPED) :]):
                cause = f'record "{key}" is overwritten with zeros'
                raise DamagedDatabaseError.of(self._totals.source, cause) from error
            raise

    def _add_rows(self, rows: Rows) -> None:
        pixels, size = rows.pixels, rows.pixels.shape[2:]
        kind = Kind(False, pixels.shape[1], rows.pixel_type)
        is_alike = kind in self._reducers and size == self._totals.first.shape[1:]
        if is_alike and self._options.resize in (None, size) and is_finite(pixels):
            self._add_alike(kind, pixels, rows.labels)
        else:
            for record in row_records(rows):
                self._add_record(record)

    def _add_alike(self, kind: Kind, batch: Batch, labels: Pixels | None) -> None:
        """Good images, like one that has already been added."""
        self._reducers[kind].add(batch)
        self._totals.shapes[batch[0].shape] += len(batch)
        if labels is not None:
            self._uncounted_labels.append(labels)
        if len(self._uncounted_labels) >= _BATCHES_A_COUNT:
            self._count_labels()

    def _count_labels(self) -> None:
        if self._uncounted_labels:
            labels, counts = np.unique(np.concatenate(self._uncounted_labels), return_counts=True)
            self._totals.labels.update(dict(zip(labels.tolist(), counts.tolist(), strict=True)))
            self._uncounted_labels.clear()

    def _add_record(self, record: Record) -> Image | None:
        totals = self._totals
        try:
            image = record.decode(self._options)
        except BadRecordError as error:
            if self._options.on_error == "fail":
                raise BadRecordError(
                    f'{totals.source}: record "{record.key}" {error}.\n'
                    "Mend or remove it, or pass --on-error skip to leave it out."
                ) from error
            totals.add_skipped(1, [SkippedRecord(record.key, printable(str(error)))])
            return None
        pixels, kind = image.pixels, _kind(image)
        totals.admit(Witness(record.key, pixels.shape, kind))
        totals.count_in(image)
        if pixels.shape[1:] == totals.first.shape[1:]:
            if kind not in self._reducers:
                self._reducers[kind] = self._new_reducer(pixels)
            self._reducers[kind].add([pixels])
        elif self._one_size:
            totals.require_one_size()
        else:
            totals.add_sums(kind, channel_sums(pixels))
        return image


def _kind(image: Image) -> Kind:
    return Kind(image.encoded, len(image.pixels), image.pixel_type)
