"""The fast path for raw Datums: whole batches at once, with no parse of their pixels."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from imgmean.core.batches import LEND_FROM_BYTES, Value, ValueBatch
from imgmean.core.images import Array, Images, is_finite
from imgmean.cpu import kernels
from imgmean.cpu.envelopes import Envelopes, UnlikeError, envelopes_for
from imgmean.records.layouts.messages_pb2 import BlobProto, Datum

_UNPACKED_FLOAT_TAG, _PACKED_FLOATS_TAG = b"\x35", b"\x32"
_MAX_ENVELOPE_BYTES = 256
_SOUGHT_BYTES = 4096  # `find` first preprocesses its whole pattern, so the pattern is kept short

Labelled = tuple[Images, NDArray[np.int32]]


class DatumTemplate:
    """The position of the pixels in one record, which holds for all records like it."""

    def __init__(self, like: Array, prefix: bytes, head: int, tail: int) -> None:
        self._shape, self._dtype, self._values = like.shape, like.dtype, like.size
        self._prefix = prefix  # the pixel field's tag and length; unpacked floats each have a tag
        self._pixel_bytes = like.nbytes if prefix else 5 * like.size
        self._head, self._tail = head, tail  # bytes before the pixels, with the prefix, and after
        self._by_length: dict[int, Envelopes] = {}

    @classmethod
    def of(cls, value: Value, pixels: Array) -> "DatumTemplate | None":
        """Makes a template from a raw record and its pixels.

        Returns None if the pixels are not contiguous in the record.
        """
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

    def decode(self, batch: ValueBatch) -> list[Labelled] | None:
        """Returns arrays of pixels with their labels, in any order. They may borrow from the batch.

        Returns None if any record is bad or unlike the template. The plain path then decodes the
        whole batch.
        """
        try:
            if self._pixel_bytes >= LEND_FROM_BYTES:
                return [self._one_by_one(batch.values)]
            if len(batch.sizes) == 1:
                return [self._side_by_side(batch.values)]
            return [
                self._side_by_side([value for value in batch.values if len(value) == size])
                for size in sorted(batch.sizes)
            ]
        except UnlikeError:
            self._by_length.clear()
            return None

    def _envelopes(self, value: Value) -> Envelopes:
        """Returns the envelopes for records of this length.

        A longer label moves the pixels if it comes before them.
        """
        if known := self._by_length.get(len(value)):
            return known
        size = len(value) - self._pixel_bytes
        for cut in (self._head, size - self._tail):
            if 0 <= cut <= size and 0 < size <= _MAX_ENVELOPE_BYTES:
                envelopes = envelopes_for(self._shape, self._prefix, size, cut)
                with suppress(UnlikeError):
                    envelopes.label(self._envelope(value, cut))
                    if not self._prefix:  # only the tags show where unpacked floats start
                        self._floats([np.ndarray(self._pixel_bytes, np.uint8, value, cut)])
                    return self._by_length.setdefault(len(value), envelopes)
        raise UnlikeError

    def _one_by_one(self, values: Sequence[Value]) -> Labelled:
        """Decodes large records in place, without joining them."""
        records = [(value, self._envelopes(value)) for value in values]
        labels = [each.label(self._envelope(value, each.cut)) for value, each in records]
        shape = self._shape if self._dtype == np.uint8 else self._pixel_bytes
        fields = [np.ndarray(shape, np.uint8, value, each.cut) for value, each in records]
        images = fields if self._dtype == np.uint8 else self._floats(fields)
        return images, np.array(labels, np.int32)

    def _side_by_side(self, values: Sequence[Value]) -> Labelled:
        """Copies small records of one length into one buffer, to be summed in one call."""
        envelopes = self._envelopes(values[0])
        table = np.frombuffer(b"".join(values), np.uint8).reshape(len(values), -1)
        cut, end = envelopes.cut, envelopes.cut + self._pixel_bytes
        labels = envelopes.labels(table.take([*range(cut), *range(end, table.shape[1])], axis=1))
        if self._dtype == np.uint8:
            return table[:, cut:end].reshape(-1, *self._shape), labels
        return self._floats(table[:, cut:end]), labels

    def _envelope(self, value: Value, cut: int) -> bytes:
        return b"".join((value[:cut], value[cut + self._pixel_bytes :]))

    def _floats(self, fields: Images) -> Array:
        """Returns the floats in each record's pixel field, aligned and dense for vector code."""
        if self._prefix:
            floats = np.array(fields, order="C").view(np.float32)
        else:
            floats = np.empty((len(fields), self._values), np.float32)
            if not kernels.untag_floats(fields, floats):
                raise UnlikeError
        if not is_finite(floats):
            raise UnlikeError
        return floats.reshape(-1, *self._shape)
