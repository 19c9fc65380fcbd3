"""The fast path for raw Datums: whole chunks at once, with no parse of their pixels.

A protobuf is the merge of its fields, in any order. So where a record is a head, the pixel field
and a tail, and head and tail each parse alone, the two say all there is to say about it. The
records of a dataset share these envelopes but for the label, and protobuf judges each just once.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from imgmean.records.datum import parse_datum
from imgmean.records.image import Pixels
from imgmean.records.messages_pb2 import BlobProto, Datum
from imgmean.reducers import Batch
from imgmean.sources.base import LEND_FROM_BYTES, Chunk, Value

_BYTES_TAG, _UNPACKED_FLOAT_TAG, _PACKED_FLOATS_TAG = b"\x22", b"\x35", b"\x32"
_MAX_ENVELOPE_BYTES = 1024
_MAX_ENVELOPES = 50_000


class _UnlikeError(Exception):
    """A record is unlike the template, or bad."""


class _Labels(dict[bytes, int]):
    """The label for each envelope whose pixels, after `cut` bytes, make a raw Datum of `shape`."""

    def __init__(self, shape: tuple[int, ...], prefix: bytes, cut: int) -> None:
        self._shape, self._prefix, self.cut = shape, prefix, cut

    def __missing__(self, envelope: bytes) -> int:
        head, tail = envelope[: self.cut], envelope[self.cut :]
        if not head.endswith(self._prefix):
            raise _UnlikeError
        head = head.removesuffix(self._prefix)
        datum = parse_datum(head + tail)
        if datum is None or parse_datum(head) is None or datum.HasField("data") or datum.encoded:
            raise _UnlikeError
        if (datum.channels, datum.height, datum.width) != self._shape:
            raise _UnlikeError
        # Floats beside bytes are labels, as PoseNet keeps them. Beside floats they are pixels.
        if datum.float_data and not self._prefix.startswith(_BYTES_TAG):
            raise _UnlikeError
        if len(self) == _MAX_ENVELOPES:
            self.clear()
        return self.setdefault(envelope, datum.label)


_labels_for = lru_cache(8)(_Labels)  # a worker's next shard has the same envelopes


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

    def decode(self, chunk: Chunk) -> tuple[list[Batch], list[int]] | None:
        """Batches of pixels, which may borrow from the chunk, and their labels, in any order.

        None if any record is unlike the template or bad; the plain path then takes them all.
        """
        batches: list[Batch] = []
        labels: list[int] = []
        decode = self._lent if self._pixel_bytes >= LEND_FROM_BYTES else self._side_by_side
        try:
            for size in sorted(chunk.sizes):
                values = chunk.values
                if len(chunk.sizes) > 1:
                    values = [value for value in values if len(value) == size]
                batch, its_labels = decode(values, self._labels(values[0]))
                batches.append(batch)
                labels += its_labels
        except _UnlikeError:
            return None
        return batches, labels

    def _labels(self, value: Value) -> _Labels:
        """Those for records as long as this. A longer label moves the pixels, if it is first."""
        envelope_bytes = len(value) - self._pixel_bytes
        for cut in (self._head, envelope_bytes - self._tail):
            if 0 <= cut <= envelope_bytes <= _MAX_ENVELOPE_BYTES:
                labels = _labels_for(self._shape, self._prefix, cut)
                try:
                    labels[self._envelope(value, cut)]
                    self._check_tags(value, 1, cut, self._values - 1)
                except _UnlikeError:
                    continue
                return labels
        raise _UnlikeError

    def _lent(self, values: Sequence[Value], labels: _Labels) -> tuple[Batch, list[int]]:
        cut = labels.cut
        if self._dtype == np.uint8:
            images: list[Pixels] = [
                np.ndarray(self._shape, np.uint8, value, cut) for value in values
            ]
        else:
            images = [self._pixels(value, 1, cut)[0] for value in values]
        return images, [labels[self._envelope(value, cut)] for value in values]

    def _side_by_side(self, values: Sequence[Value], labels: _Labels) -> tuple[Batch, list[int]]:
        """Small records are copied into one buffer, to be summed in one call."""
        rows, cut = b"".join(values), labels.cut
        table = np.frombuffer(rows, np.uint8).reshape(len(values), -1)
        envelopes = np.concatenate((table[:, :cut], table[:, cut + self._pixel_bytes :]), axis=1)
        as_bytes = envelopes.view(f"V{envelopes.shape[1]}").ravel().tolist()
        return self._pixels(rows, len(values), cut), list(map(labels.__getitem__, as_bytes))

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
                raise _UnlikeError
        return pixels.reshape(count, *self._shape)

    def _check_tags(self, rows: Value, count: int, cut: int, first_value: int) -> None:
        if not self._prefix:
            shape, strides = (count, self._values - first_value), (len(rows) // count, 5)
            tags = np.ndarray(shape, np.uint8, rows, cut + 5 * first_value, strides)
            if tags.tobytes() != _UNPACKED_FLOAT_TAG * tags.size:
                raise _UnlikeError
