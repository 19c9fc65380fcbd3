"""The fast path for raw Datums: whole chunks at once, with no parse of their pixels.

A protobuf is the merge of its fields, in any order. So where a record is a head, the pixel field
and a tail, and head and tail each parse alone, the two say all there is to say about it. The
records of a dataset share these envelopes but for the label, and protobuf judges each just once.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby
from typing import cast

import numpy as np

from imgmean.records.datum import parse_datum
from imgmean.records.image import Pixels
from imgmean.records.messages_pb2 import BlobProto, Datum
from imgmean.sources.base import Value

_BYTES_TAG, _UNPACKED_FLOAT_TAG, _PACKED_FLOATS_TAG = b"\x22", b"\x35", b"\x32"
# Smaller records are copied side by side, to be summed in one call. Larger ones are lent.
_LEND_FROM_BYTES = 32 * 1024
_MAX_ENVELOPE_BYTES = 1024
_MAX_ENVELOPES = 50_000


class DatumTemplate:
    """Where the pixels lie in one record, and so in all that are like it."""

    def __init__(self, like: Pixels, start: int, stop: int, prefix: bytes) -> None:
        self.shape, self.dtype, self.values = like.shape, like.dtype, like.size
        self.start, self.stop = start, stop  # of the pixel field
        self.prefix = prefix  # its tag and length; none for unpacked floats, which each have a tag
        self._label = lru_cache(_MAX_ENVELOPES)(partial(_judge_envelope, self.shape, prefix))

    @classmethod
    def of(cls, value: Value, pixels: Pixels) -> "DatumTemplate | None":
        """From a raw record and its pixels. None if they do not lie in one piece."""
        record, payload = bytes(value), pixels.tobytes()
        if pixels.dtype == np.uint8:
            fields = [Datum(data=payload).SerializeToString()]
        else:
            floats = pixels.ravel().tolist()
            packed = _PACKED_FLOATS_TAG + BlobProto(data=floats).SerializeToString()[1:]
            fields = [Datum(float_data=floats).SerializeToString(), packed]
        for pixel_field in fields:
            if (start := record.find(pixel_field)) >= 0:
                is_unpacked = pixel_field.startswith(_UNPACKED_FLOAT_TAG)
                prefix = b"" if is_unpacked else pixel_field[: -len(payload)]
                return cls(pixels, start, start + len(pixel_field), prefix)
        return None

    def decode(self, values: Sequence[Value]) -> tuple[list[Pixels], list[int]] | None:
        """Batches of pixels, which may borrow from `values`, and their labels, in any order.

        None if any record is unlike the template or bad; the plain path then takes them all.
        """
        batches: list[Pixels] = []
        labels: list[int | None] = []
        for rows, count in self._equal_rows(values):
            size = len(rows) // count
            if not 0 <= size - self.stop <= _MAX_ENVELOPE_BYTES - self.start:
                return None
            heads = _column(rows, count, 0, self.start + len(self.prefix))
            tails = _column(rows, count, self.stop, size)
            labels += map(self._label, heads, tails)
            if (pixels := self._pixels(rows, count)) is None:
                return None
            batches.append(pixels)
        return None if None in labels else (batches, cast(list[int], labels))

    def _equal_rows(self, values: Sequence[Value]) -> Iterator[tuple[Value, int]]:
        """Buffers that each hold some number of equally long records."""
        if self.stop >= _LEND_FROM_BYTES:
            for value in values:
                yield value, 1
        else:
            for _, group in groupby(sorted(values, key=len), len):
                records = list(group)
                yield b"".join(records), len(records)

    def _pixels(self, rows: Value, count: int) -> Pixels | None:
        size, values = len(rows) // count, self.values
        if self.prefix:
            first, step = self.start + len(self.prefix), self.dtype.itemsize
        else:
            first, step = self.start + 1, 5
            tags = np.ndarray((count, values), np.uint8, rows, self.start, (size, step))
            if tags.tobytes() != _UNPACKED_FLOAT_TAG * tags.size:
                return None
        pixels: Pixels = np.ndarray((count, values), self.dtype, rows, first, (size, step))
        if self.dtype.kind == "f":
            pixels = pixels.copy()  # aligned and dense, for NumPy's vector code
            if not np.isfinite(pixels).all():
                return None
        return pixels.reshape(count, *self.shape)


def _column(rows: Value, count: int, start: int, stop: int) -> list[bytes]:
    """The same slice of each of `count` equally long records."""
    if count == 1 or start == stop:
        return [bytes(rows[start:stop])] * count
    slices = np.ndarray(count, (np.void, stop - start), rows, start, len(rows) // count)
    return cast(list[bytes], slices.tolist())


def _judge_envelope(shape: tuple[int, ...], prefix: bytes, head: bytes, tail: bytes) -> int | None:
    """The label, if pixels of this shape between `head` and `tail` make a raw Datum."""
    if not head.endswith(prefix):
        return None
    head = head.removesuffix(prefix)
    datum = parse_datum(head + tail)
    if datum is None or parse_datum(head) is None or datum.HasField("data") or datum.encoded:
        return None
    # Floats beside bytes are labels, as PoseNet keeps them. Beside floats they are more pixels.
    if datum.float_data and not prefix.startswith(_BYTES_TAG):
        return None
    return datum.label if (datum.channels, datum.height, datum.width) == shape else None
