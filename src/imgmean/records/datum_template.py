"""The fast path for raw Datums: whole chunks at once, with no parse of their pixels."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from imgmean.records.datum import Value
from imgmean.records.envelopes import Envelopes, UnlikeError, envelopes_for
from imgmean.records.image import Pixels, is_finite
from imgmean.records.messages_pb2 import BlobProto, Datum
from imgmean.reducers import Batch
from imgmean.sources.base import LEND_FROM_BYTES, Chunk

_UNPACKED_FLOAT_TAG, _PACKED_FLOATS_TAG = b"\x35", b"\x32"
_MAX_ENVELOPE_BYTES = 256
_SOUGHT_BYTES = 4096  # a search first studies all that it seeks

Labelled = tuple[Batch, NDArray[np.int32]]


class DatumTemplate:
    """Where the pixels lie in one record, and so in all that are like it."""

    def __init__(self, like: Pixels, prefix: bytes, head: int, tail: int) -> None:
        self._shape, self._dtype, self._values = like.shape, like.dtype, like.size
        self._prefix = prefix  # the pixel field's tag and length; unpacked floats each have a tag
        self._pixel_bytes = like.nbytes if prefix else 5 * like.size
        self._head, self._tail = head, tail  # bytes before the pixels, with the prefix, and after
        self._by_length: dict[int, Envelopes] = {}

    @classmethod
    def of(cls, value: Value, pixels: Pixels) -> "DatumTemplate | None":
        """From a raw record and its pixels. None if they do not lie in one piece."""
        record = bytes(value)
        if pixels.dtype == np.uint8:
            fields = [Datum(data=pixels.tobytes()).SerializeToString()]
        else:
            floats = pixels.ravel().tolist()
            packed = _PACKED_FLOATS_TAG + BlobProto(data=floats).SerializeToString()[1:]
            fields = [Datum(float_data=floats).SerializeToString(), packed]
        for field in fields:
            start = record.find(field[:_SOUGHT_BYTES])
            if start >= 0 and record.startswith(field, start):
                prefix = b"" if field.startswith(_UNPACKED_FLOAT_TAG) else field[: -pixels.nbytes]
                return cls(pixels, prefix, start + len(prefix), len(record) - start - len(field))
        return None

    def decode(self, chunk: Chunk) -> list[Labelled] | None:
        """Batches of pixels, which may borrow from the chunk, with their labels, in any order.

        None if any record is unlike the template or bad; the plain path then takes them all.
        """
        try:
            if self._pixel_bytes >= LEND_FROM_BYTES:
                return [self._one_by_one(chunk.values)]
            if len(chunk.sizes) == 1:
                return [self._side_by_side(chunk.values)]
            return [
                self._side_by_side([value for value in chunk.values if len(value) == size])
                for size in sorted(chunk.sizes)
            ]
        except UnlikeError:
            self._by_length.clear()
            return None

    def _envelopes(self, value: Value) -> Envelopes:
        """Those of records as long as this. A longer label moves the pixels, if it is first."""
        if known := self._by_length.get(len(value)):
            return known
        size = len(value) - self._pixel_bytes
        for cut in (self._head, size - self._tail):
            if 0 <= cut <= size and 0 < size <= _MAX_ENVELOPE_BYTES:
                envelopes = envelopes_for(self._shape, self._prefix, size, cut)
                with suppress(UnlikeError):
                    envelopes.label(self._envelope(value, cut))
                    self._check_tags(value, 1, cut)
                    return self._by_length.setdefault(len(value), envelopes)
        raise UnlikeError

    def _one_by_one(self, values: Sequence[Value]) -> Labelled:
        """Large 8-bit records are summed where they lie."""
        records = [(value, self._envelopes(value)) for value in values]
        labels = [each.label(self._envelope(value, each.cut)) for value, each in records]
        batch: Batch
        if self._dtype == np.uint8:
            batch = [np.ndarray(self._shape, np.uint8, value, each.cut) for value, each in records]
        else:
            batch = np.empty((len(values), *self._shape), np.float32)
            for image, (value, each) in zip(batch, records, strict=True):
                self._gather(value, each.cut, image.reshape(1, -1))
        return batch, np.array(labels, np.int32)

    def _side_by_side(self, values: Sequence[Value]) -> Labelled:
        """Small records of one length are copied into one buffer, to be summed in one call."""
        envelopes, rows = self._envelopes(values[0]), b"".join(values)
        table = np.frombuffer(rows, np.uint8).reshape(len(values), -1)
        cut, end = envelopes.cut, envelopes.cut + self._pixel_bytes
        labels = envelopes.labels(table.take([*range(cut), *range(end, table.shape[1])], axis=1))
        pixels: Pixels = table[:, cut:end]
        if self._dtype.kind == "f":
            pixels = np.empty((len(values), self._values), np.float32)
            self._gather(rows, cut, pixels)
        return pixels.reshape(-1, *self._shape), labels

    def _envelope(self, value: Value, cut: int) -> bytes:
        return b"".join((value[:cut], value[cut + self._pixel_bytes :]))

    def _gather(self, rows: Value, cut: int, floats: Pixels) -> None:
        """Makes the floats of equally long records aligned and dense, for vector code."""
        self._check_tags(rows, len(floats), cut)
        first, step = (cut, 4) if self._prefix else (cut + 1, 5)
        floats[:] = np.ndarray(floats.shape, "<f4", rows, first, (len(rows) // len(floats), step))
        if not is_finite(floats):
            raise UnlikeError

    def _check_tags(self, rows: Value, count: int, cut: int) -> None:
        if not self._prefix:
            tags = np.ndarray((count, self._values), np.uint8, rows, cut, (len(rows) // count, 5))
            if tags.tobytes() != _UNPACKED_FLOAT_TAG * tags.size:
                raise UnlikeError
