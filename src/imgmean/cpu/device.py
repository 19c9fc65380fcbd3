"""The `Device` interface, the CPU's device, and the decoding loop that the GPU's also uses."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

import cv2
import numpy as np

from imgmean.core.batches import ArrayBatch, Batch, ImageBatch, Record, ValueBatch
from imgmean.core.errors import (
    AmbiguousRecordError,
    BadRecordError,
    DamagedDatabaseError,
    printable,
)
from imgmean.core.images import Array, EncodedImage, Image, Kind, is_finite
from imgmean.core.output_marks import is_marked_png
from imgmean.cpu import kernels
from imgmean.cpu.datum_template import DatumTemplate
from imgmean.cpu.picture_buffer import PictureBuffer
from imgmean.cpu.reducer import CpuReducer
from imgmean.records.decoding import decoded
from imgmean.records.geometry import keeps_size
from imgmean.records.layouts.table import DATUM, Layout
from imgmean.records.nodata import valid_values
from imgmean.records.unbatching import records_of, stored_records
from imgmean.stats.base import Context, NewReducer
from imgmean.stats.table import Statistics


class Device(Protocol):
    """Turns batches into statistics.

    A device is sent to the reader processes, so it must pickle.
    """

    @property
    def decoder_name(self) -> str:
        """The decoder's part of the cache key. It changes whenever decoded pixels may change."""

    def scan(self, batches: Iterable[Batch], layout: Layout | None, context: Context) -> Statistics:
        """Returns the statistics of the batches. `layout` is that of a database's records."""


@dataclass(frozen=True)
class CpuDevice:
    work_bytes: int = 0  # how much of the computation each reader can expect, as raw pixels
    decoder_name = "cpu"

    def scan(self, batches: Iterable[Batch], layout: Layout | None, context: Context) -> Statistics:
        if self.work_bytes >= kernels.WORTH_LOADING_BYTES:
            kernels.are_ready(self.work_bytes)
        statistics = Statistics(context)
        add_batches(statistics, batches, layout, CpuReducer)
        return statistics


def add_batches(
    statistics: Statistics, batches: Iterable[Batch], layout: Layout | None, reducer: NewReducer
) -> None:
    """Decodes a shard's batches on the CPU, and adds them to `statistics`."""
    statistics.moments.new_reducer = reducer
    decoder, without_ipp = _Decoder(statistics, layout or DATUM), _WithoutIpp()
    for batch in batches:
        with without_ipp:
            decoder.add(batch)
    with without_ipp:
        decoder.flush()
        statistics.flush()


class _WithoutIpp:
    """Turns off Intel's routines in OpenCV, which are slower here and round differently.

    The setting belongs to the thread. That may be a user's, whose own code runs between batches.
    """

    def __enter__(self) -> None:
        self._was_on = cv2.ipp.useIPP()
        cv2.ipp.setUseIPP(False)

    def __exit__(self, *exception: object) -> None:
        cv2.ipp.setUseIPP(self._was_on)


class _Decoder:
    """Adds many records at once where they are like an earlier one, and all others one by one."""

    def __init__(self, statistics: Statistics, layout: Layout) -> None:
        self._statistics, self._layout = statistics, layout
        self._source, self._options = statistics.context.source, statistics.context.options
        self._first_raw: tuple[Kind, tuple[int, ...]] | None = None
        self._wants_template = layout.name == DATUM.name
        self._template: tuple[DatumTemplate, Kind] | None = None
        self._pictures: PictureBuffer | None = None

    def add(self, batch: Batch) -> None:
        if isinstance(batch, ValueBatch):
            self._add_values(batch)
        elif isinstance(batch, ArrayBatch):
            self._add_array(batch)
        else:
            self._add_record(batch)

    def flush(self) -> None:
        for images in self._pictures.drain() if self._pictures else ():
            self._statistics.add(images)

    def _add_values(self, batch: ValueBatch) -> None:
        if not self._template:
            self._add_one_by_one(batch)
            return
        template, kind = self._template
        batch = replace(batch, keys=cache(batch.keys))
        for start, stop, pixels, labels in template.split(batch.values):
            if pixels is None:
                self._add_one_by_one(batch.part(start, stop))
            elif self._options.nodata is None:
                self._statistics.add(ImageBatch(pixels, kind, labels))
            else:
                pixels, valid = self._without_nodata(np.asarray(pixels), kind)
                self._statistics.add(ImageBatch(pixels, kind, labels, valid=valid))

    def _add_one_by_one(self, batch: ValueBatch) -> None:
        records = stored_records(batch, self._layout)
        self._statistics.summary.passed_over += len(batch.values) - len(records)
        for record, value in records:
            image = self._add_record(record)
            if not (self._wants_template and image) or image.encoded or image.valid is not None:
                continue
            self._wants_template = False
            if keeps_size(image.pixels.shape[1:], self._options):
                template = DatumTemplate.of(value, image.pixels, self._options.nodata is not None)
                self._template = (template, image.kind) if template else None

    def _add_array(self, batch: ArrayBatch) -> None:
        kind, size = Kind(False, batch.pixels.shape[1], batch.pixel_type), batch.pixels.shape[2:]
        if not self._first_raw and len(batch.pixels) > 1:
            # The first row goes alone, so that an error about its kind can name it.
            self._add_array(batch.rows(0, 1))
            batch = batch.rows(1, len(batch.pixels))
        if self._first_raw == (kind, size) and keeps_size(size, self._options):
            pixels, valid = self._without_nodata(batch.pixels, kind, batch.nodata, batch.unmasked)
            if is_finite(pixels):
                labels = () if batch.labels is None else batch.labels
                self._statistics.add(ImageBatch(pixels, kind, labels, valid=valid))
                return
        for record in records_of(batch, None):
            self._add_record(record)

    def _without_nodata(
        self,
        pixels: Array,
        kind: Kind,
        declared: float | None = None,
        unmasked: Array | None = None,
    ) -> tuple[Array, Array | None]:
        valid = valid_values(pixels, kind.pixel_type, self._options, declared, unmasked)
        return (pixels if valid is None else np.where(valid, pixels, 0)), valid

    def _add_record(self, record: Record) -> Image | None:
        """Returns the record's image, or its last one, or None if it was left out or buffered."""
        summary, pictures = self._statistics.summary, self._pictures
        try:
            unpacked = record.unpack(self._options)
            if isinstance(unpacked, EncodedImage) and is_marked_png(unpacked.file):
                summary.pass_over_a_mean()
                return None
            images = decoded(unpacked, self._options, pictures.takes if pictures else None)
        except AmbiguousRecordError as error:
            raise error.about(self._source, record.key) from error
        except BadRecordError as error:
            self._skip_or_fail(record, error)
            return None
        if not images:
            if pictures and pictures.is_full:
                self.flush()
            return None
        summary.further_pages += len(images) - 1
        for image in images:
            self._statistics.add(ImageBatch.of(image, record.key))
        if image.encoded:
            self._pictures = pictures or PictureBuffer.like(image, self._options)
        elif not self._first_raw:
            self._first_raw = image.kind, image.pixels.shape[1:]
        return image

    def _skip_or_fail(self, record: Record, error: BadRecordError) -> None:
        if record.has_zeroed_sector():
            cause = f'record "{record.key}" is overwritten with zeros'
            raise DamagedDatabaseError.of(self._source, cause) from error
        if self._options.on_error == "fail":
            raise BadRecordError(
                f'{self._source}: record "{record.key}" {error}.\n'
                'Mend or remove it, or pass `on_error="skip"` to leave it out.'
            ) from error
        self._statistics.summary.skip(record.key, printable(str(error)))
