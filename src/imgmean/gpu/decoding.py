"""A reader's half of JPEG decoding on the GPU: the server decodes records ahead of the sums.

Records keep their order. Whatever the GPU does not take is left for the CPU to decode or refuse.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from imgmean.core.batches import ArrayBatch, Batch, Record, ValueBatch
from imgmean.core.errors import BadRecordError
from imgmean.core.images import Array, EncodedImage, Image
from imgmean.core.options import Options
from imgmean.gpu.plain_jpeg import MAX_IMAGE_BYTES, plain_shape
from imgmean.gpu.ring import SLOTS, Ring
from imgmean.gpu.session import Placed
from imgmean.records.decoding import with_picture
from imgmean.records.formats.jpeg import oriented
from imgmean.records.layouts.table import Layout
from imgmean.records.picture import Picture
from imgmean.records.unbatching import records_of
from imgmean.stats.scan_summary import ScanSummary

_SLOT_BYTES, _SLOT_RECORDS = 8 << 20, 128
_ALIGNMENT = 256

# Pinning memory takes milliseconds, so a process keeps the ring that it used last.
_spare_ring: deque[Ring] = deque(maxlen=1)


@dataclass(frozen=True)
class GpuDecoder:
    address: str
    name: str  # changes whenever the decoded pixels may change

    def ahead_of(
        self,
        batches: Iterable[Batch],
        layout: Layout | None,
        options: Options,
        summary: ScanSummary,
    ) -> Iterator[Batch]:
        """Yields the same records, with their JPEGs decoded. They are lent, as the batches are."""
        pipeline = _Pipeline(self.address, summary)
        for batch in batches:
            if isinstance(batch, ArrayBatch):
                yield from pipeline.drain()
                yield batch
                continue
            records = records_of(batch, layout)
            if isinstance(batch, ValueBatch):
                summary.passed_over += len(batch.values) - len(records)
            for record in records:
                yield from _pass_through(pipeline, record, options)
        yield from pipeline.drain()
        pipeline.close()


class _Waiting(NamedTuple):
    """An image file in the pipeline."""

    record: Record
    image: EncodedImage
    shape: tuple[int, int, int] | None  # of its picture, or None if it is left to the CPU


def _pass_through(pipeline: "_Pipeline", record: Record, options: Options) -> Iterator[Record]:
    """Yields the records that are ready once this one has been taken in."""
    try:
        image = record.unpack(options)
    except BadRecordError:  # the CPU gets the same error, and then skips the record or fails
        yield from pipeline.drain()
        yield record
        return
    is_zeroed = record.has_zeroed_sector()  # the record may wait for longer than its value is lent
    record = record._replace(unpack=lambda _: image, has_zeroed_sector=lambda: is_zeroed)
    if isinstance(image, Image):  # its pixels may be lent, so it cannot wait
        yield from pipeline.drain()
        yield record
    else:
        shape = plain_shape(image.file, options.color or "native")
        yield from pipeline.add(_Waiting(record, image, shape))


class _Pipeline:
    """The GPU decodes the files in one slot while the reader sums those of the slot before."""

    def __init__(self, address: str, summary: ScanSummary) -> None:
        self._address, self._log = address, summary
        spare = _spare_ring.pop() if _spare_ring else None
        self._ring = spare if spare and spare.address == address else Ring(address, _SLOT_BYTES)
        self._filling: list[tuple[_Waiting, int]] = []  # each with its start in the slot
        self._filled = self._slot = 0
        self._sent: deque[tuple[int, list[tuple[_Waiting, int]]]] = deque()

    def add(self, entry: _Waiting) -> Iterator[Record]:
        """Yields the records that have to make room for this one."""
        size = max(math.prod(entry.shape or ()), len(entry.image.file))
        size = -(-size // _ALIGNMENT) * _ALIGNMENT  # the picture will take the file's place
        if self._filled + size > _SLOT_BYTES or len(self._filling) == _SLOT_RECORDS:
            self._send()
            yield from self._receive(leave=SLOTS - 1)
        if entry.shape and size > self._ring.slot_bytes:
            yield from self.drain()
            self._ring = Ring(self._address, MAX_IMAGE_BYTES)
        self._filling.append((entry, self._filled))
        self._filled += size

    def drain(self) -> Iterator[Record]:
        self._send()
        return self._receive(leave=0)

    def close(self) -> None:
        _spare_ring.append(self._ring)

    def _send(self) -> None:
        if not self._filling:
            return
        slot, files = self._ring.slots[self._slot].data, list[Placed]()
        for (_, image, shape), start in self._filling:
            if shape:
                slot[start : start + len(image.file)] = image.file
                files.append((start, len(image.file), shape))
        self._ring.send("decode", self._slot, files)
        self._sent.append((self._slot, self._filling))
        self._filling, self._filled, self._slot = [], 0, (self._slot + 1) % SLOTS

    def _receive(self, leave: int) -> Iterator[Record]:
        while len(self._sent) > leave:
            slot, entries = self._sent.popleft()
            is_decoded = iter(self._ring.wait_until(len(self._sent)))
            for (record, image, shape), start in entries:
                if shape and next(is_decoded):
                    pixels = self._ring.slots[slot, start : start + math.prod(shape)]
                    picture = pixels.reshape(shape if shape[2] > 1 else shape[:2])
                    yield record._replace(unpack=partial(self._image, image, picture))
                else:
                    yield record

    def _image(self, encoded: EncodedImage, picture: Array, options: Options) -> Image:
        picture = oriented(picture, encoded.file, options.color or "native")
        image = with_picture(encoded, Picture(picture), options)
        self._log.gpu_decoded += 1
        return image
