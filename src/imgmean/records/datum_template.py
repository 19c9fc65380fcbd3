"""The fast path for raw Datums: whole chunks at once, with no parse of their pixels."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from imgmean.records.datum import Value
from imgmean.records.envelopes import Envelopes, UnlikeError, envelopes_for
from imgmean.records.image import Pixels
from imgmean.records.messages_pb2 import BlobProto, Datum
from imgmean.reducers import Batch
from imgmean.sources.base import LEND_FROM_BYTES, Chunk

_UNPACKED_FLOAT_TAG, _PACKED_FLOATS_TAG = b"\x35", b"\x32"
_MAX_ENVELOPE_BYTES = 256

Labelled = tuple[Batch, NDArray[np.int32]]


class DatumTemplate:
    """Where the pixels lie in one record, and so in all that are like it."""

    def __init__(self, like: Pixels, prefix: bytes, head: int, tail: int) -> None:
        self._shape, self._dtype, self._values = like.shape, like.dtype, like.size
        self._prefix = prefix  # the pixel field's tag and length; unpacked floats each have a tag
        self._pixel_bytes = like.nbytes if prefix else 5 * like.size
        self._head, self._tail = head, tail  # bytes before the pixels, with the prefix, and after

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
            if (start := record.find(field)) >= 0:
                prefix = b"" if field.startswith(_UNPACKED_FLOAT_TAG) else field[: -pixels.nbytes]
                return cls(pixels, prefix, start + len(prefix), len(record) - start - len(field))
        return None

    def decode(self, chunk: Chunk) -> list[Labelled] | None:
        """Batches of pixels, which may borrow from the chunk, with their labels, in any order.

        None if any record is unlike the template or bad; the plain path then takes them all.
        """
        decode = self._lent if self._pixel_bytes >= LEND_FROM_BYTES else self._side_by_side
        groups = [chunk.values]
        if len(chunk.sizes) > 1:
            sizes = sorted(chunk.sizes)
            groups = [[value for value in chunk.values if len(value) == size] for size in sizes]
        try:
            return [decode(values, self._envelopes(values[0])) for values in groups]
        except UnlikeError:
            return None

    def _envelopes(self, value: Value) -> Envelopes:
        """Those of records as long as this. A longer label moves the pixels, if it is first."""
        size = len(value) - self._pixel_bytes
        for cut in (self._head, size - self._tail):
            if 0 <= cut <= size and 0 < size <= _MAX_ENVELOPE_BYTES:
                envelopes = envelopes_for(self._shape, self._prefix, size, cut)
                with suppress(UnlikeError):
                    envelopes.label(self._envelope(value, cut))
                    self._check_tags(value, 1, cut, self._values - 1)
                    return envelopes
        raise UnlikeError

    def _lent(self, values: Sequence[Value], envelopes: Envelopes) -> Labelled:
        cut = envelopes.cut
        images: list[Pixels]
        if self._dtype == np.uint8:
            images = [np.ndarray(self._shape, np.uint8, value, cut) for value in values]
        else:
            images = [self._pixels(value, 1, cut)[0] for value in values]
        labels = [envelopes.label(self._envelope(value, cut)) for value in values]
        return images, np.array(labels, np.int32)

    def _side_by_side(self, values: Sequence[Value], envelopes: Envelopes) -> Labelled:
        """Small records are copied into one buffer, to be summed in one call."""
        rows, cut = b"".join(values), envelopes.cut
        table = np.frombuffer(rows, np.uint8).reshape(len(values), -1)
        around = [*range(cut), *range(cut + self._pixel_bytes, table.shape[1])]
        return self._pixels(rows, len(values), cut), envelopes.labels(table.take(around, axis=1))

    def _envelope(self, value: Value, cut: int) -> bytes:
        return b"".join((value[:cut], value[cut + self._pixel_bytes :]))

    def _pixels(self, rows: Value, count: int, cut: int) -> Pixels:
        """Of `count` equally long records."""
        self._check_tags(rows, count, cut, 0)
        first, step = (cut, self._dtype.itemsize) if self._prefix else (cut + 1, 5)
        strides = len(rows) // count, step
        pixels: Pixels = np.ndarray((count, self._values), self._dtype, rows, first, strides)
        if self._dtype.kind == "f":
            pixels = pixels.copy()  # aligned and dense, for NumPy's vector code
            if not np.isfinite(pixels).all():
                raise UnlikeError
        return pixels.reshape(count, *self._shape)

    def _check_tags(self, rows: Value, count: int, cut: int, first_value: int) -> None:
        if not self._prefix:
            shape, strides = (count, self._values - first_value), (len(rows) // count, 5)
            tags = np.ndarray(shape, np.uint8, rows, cut + 5 * first_value, strides)
            if tags.tobytes() != _UNPACKED_FLOAT_TAG * tags.size:
                raise UnlikeError
