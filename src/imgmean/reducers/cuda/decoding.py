"""The readers' half of JPEG decoding on the GPU: it has the card decode records ahead of the tally.

Records keep their order, and whatever the GPU does not take stays as it was, for the CPU to judge.
"""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from imgmean.errors import BadRecordError
from imgmean.options import Options
from imgmean.records.encoded import EncodedImage, Unpacked, decoded
from imgmean.records.image import Image, Pixels
from imgmean.records.jpeg import oriented
from imgmean.records.layouts import DATUM, Layout
from imgmean.reducers.cuda.card import Placed
from imgmean.reducers.cuda.plain_jpeg import MAX_IMAGE_BYTES, plain_shape
from imgmean.reducers.cuda.ring import SLOTS, Ring
from imgmean.sources.base import Chunk, Piece, Record
from imgmean.sources.image_list import FileRecord
from imgmean.totals import Totals

BATCH_BYTES, BATCH_RECORDS = 8 << 20, 128
_ALIGNMENT = 256

# Pinning memory takes milliseconds, so a process keeps the ring that it used last.
_spare_ring: deque[Ring] = deque(maxlen=1)


@dataclass(frozen=True)
class GpuDecoder:
    address: str
    name: str  # for the cache: it changes with whatever decides the pixels

    def ahead_of(
        self, pieces: Iterator[Piece], layout: Layout | None, options: Options, totals: Totals
    ) -> Iterator[Piece]:
        """The same records, with the JPEGs decoded and counted in `totals`. They are lent."""
        batches = _Batches(self.address, options, totals)
        for piece in pieces:
            if isinstance(piece, Chunk):
                for entry, size in _stored_entries(piece, layout or DATUM, options):
                    yield from batches.add(entry, size)
            elif isinstance(piece, FileRecord):
                yield from batches.add(*_file_entry(piece, options))
            else:  # it may be lent, and so cannot wait in a batch
                yield from batches.drain()
                yield piece
        yield from batches.drain()
        batches.close()


class _Jpeg(NamedTuple):
    key: str
    image: EncodedImage
    shape: tuple[int, int, int]


# A record that may wait, and how many bytes it takes meanwhile.
_Entry = tuple[_Jpeg | Piece, int]


def _stored_entries(chunk: Chunk, layout: Layout, options: Options) -> Iterator[_Entry]:
    for key, value in zip(chunk.keys(), chunk.values, strict=True):
        entry = None
        with suppress(BadRecordError):  # the tally will meet it, and knows what to do
            if key.startswith(layout.image_keys):
                entry = _jpeg_entry(chunk.name_of(key), layout.unpack(value, options), options)
        yield entry or (Chunk([bytes(value)], {len(value)}, [key].copy, chunk.prefix), len(value))


def _file_entry(record: FileRecord, options: Options) -> _Entry:
    try:
        image = record.unpack()
    except BadRecordError:
        return record, 0
    return _jpeg_entry(record.key, image, options) or (record, len(image.file))


def _jpeg_entry(key: str, image: Unpacked, options: Options) -> _Entry | None:
    color = options.color or "native"
    if isinstance(image, Image) or not (shape := plain_shape(image.file, color)):
        return None
    size = max(math.prod(shape), len(image.file))  # the picture will take the file's place
    return _Jpeg(key, image, shape), -(-size // _ALIGNMENT) * _ALIGNMENT


class _Batches:
    """The card decodes one batch while the tally adds up the one before it."""

    def __init__(self, address: str, options: Options, totals: Totals) -> None:
        self._address, self._options, self._totals = address, options, totals
        spare = _spare_ring.pop() if _spare_ring else None
        self._ring = spare if spare and spare.address == address else Ring(address, BATCH_BYTES)
        self._filling: list[tuple[_Jpeg | Piece, int]] = []  # each with where it starts
        self._filled = self._slot = 0
        self._sent: deque[tuple[int, list[tuple[_Jpeg | Piece, int]]]] = deque()

    def add(self, entry: _Jpeg | Piece, size: int) -> Iterator[Piece]:
        """Yields the records that have to make room."""
        if self._filled + size > BATCH_BYTES or len(self._filling) == BATCH_RECORDS:
            self._send()
            yield from self._receive(leave=SLOTS - 1)
        if isinstance(entry, _Jpeg) and size > self._ring.slot_bytes:
            yield from self.drain()
            self._ring = Ring(self._address, MAX_IMAGE_BYTES)
        self._filling.append((entry, self._filled))
        self._filled += size

    def drain(self) -> Iterator[Piece]:
        self._send()
        return self._receive(leave=0)

    def close(self) -> None:
        _spare_ring.append(self._ring)

    def _send(self) -> None:
        if not self._filling:
            return
        slot, files = self._ring.slots[self._slot].data, list[Placed]()
        for entry, start in self._filling:
            if isinstance(entry, _Jpeg):
                file = entry.image.file
                slot[start : start + len(file)] = file
                files.append((start, len(file), entry.shape))
        self._ring.send("decode", self._slot, files)
        self._sent.append((self._slot, self._filling))
        self._filling, self._filled, self._slot = [], 0, (self._slot + 1) % SLOTS

    def _receive(self, leave: int) -> Iterator[Piece]:
        while len(self._sent) > leave:
            slot, entries = self._sent.popleft()
            is_decoded = iter(self._ring.wait_until(len(self._sent)))
            for entry, start in entries:
                if not isinstance(entry, _Jpeg):
                    yield entry
                elif next(is_decoded):
                    pixels = self._ring.slots[slot, start : start + math.prod(entry.shape)]
                    yield Record(entry.key, partial(self._image, entry, pixels))
                else:
                    yield Record(entry.key, partial(decoded, entry.image))

    def _image(self, jpeg: _Jpeg, pixels: Pixels, options: Options) -> Image:
        picture = pixels.reshape(jpeg.shape if jpeg.shape[2] > 1 else jpeg.shape[:2])
        picture = oriented(picture, jpeg.image.file, options.color or "native")
        image = jpeg.image.with_picture(picture, options)
        self._totals.gpu_decoded += 1
        return image
