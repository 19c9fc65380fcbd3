"""The fast path for raw Datums: whole batches at once, with no parse of their pixels."""

import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from imgmean.core.batches import BATCH_BYTES, LEND_FROM_BYTES, Value
from imgmean.core.images import Array, Images, is_finite
from imgmean.core.slices import ScatteredImages, Slices, bytes_at
from imgmean.cpu import kernels
from imgmean.cpu.envelopes import BYTES_TAG, UNLIKE, Envelopes, envelopes_for
from imgmean.records.layouts.messages_pb2 import Datum

_UNPACKED_FLOAT_TAG, _PACKED_FLOATS_TAG = b"\x35", b"\x32"
_UNPACKED_FLOAT = np.dtype([("tag", "u1"), ("value", "<f4")])
_MAX_ENVELOPE_BYTES = 256
_USEFUL_RUN = 4  # records in shorter runs than this are quicker to parse one by one
_SOUGHT_VALUES = 512
_SEARCHED_BYTES = _MAX_ENVELOPE_BYTES + _UNPACKED_FLOAT.itemsize * _SOUGHT_VALUES
# Pixels that have to be copied are taken in runs of this size. Up to a limit, a run has at least
# the images that the compiled loop adds in one pass.
_COPIED_BYTES, _IMAGES_A_PASS, _MAX_COPIED_BYTES = 2 * BATCH_BYTES, 4, 16 * BATCH_BYTES


class Run(NamedTuple):
    """The records of a batch from `start` up to `stop`."""

    start: int
    stop: int
    pixels: Images | None  # None if these records must be parsed one by one
    labels: Array


class DatumTemplate:
    """The position of the pixels in one record, which holds for all records like it."""

    def __init__(self, like: Array, prefix: bytes, head: int, size: int, is_copied: bool) -> None:
        self._shape, self._is_float, self._values = like.shape, like.dtype != np.uint8, like.size
        self._prefix = prefix  # the pixel field's tag and length; unpacked floats each have a tag
        self._pixel_bytes = like.nbytes if prefix else 5 * like.size
        self._field_shape = (self._pixel_bytes,) if self._is_float else like.shape
        # These count the bytes before the pixels, with the prefix, and after them.
        self._head, self._tail = head, size - head - self._pixel_bytes
        self._by_length: dict[int, Envelopes] = {}
        fewest = min(_IMAGES_A_PASS, _MAX_COPIED_BYTES // like.nbytes)
        copied = max(_COPIED_BYTES // like.nbytes, fewest, 1)
        self._longest_run = copied if is_copied or self._is_float else sys.maxsize

    @classmethod
    def of(cls, value: Value, pixels: Array, is_copied: bool) -> "DatumTemplate | None":
        """Makes a template from a raw record and its pixels.

        Returns None if the pixels are not found in the record. `is_copied` says that the caller
        will copy the pixels of each run, which should then be short.
        """
        # This only finds where the pixels start. `split` verifies that in every record.
        first, start = pixels.ravel()[:_SOUGHT_VALUES], bytes(value[:_SEARCHED_BYTES])
        length = Datum(channels=pixels.nbytes).SerializeToString()[1:]  # as a varint
        if pixels.dtype == np.uint8:
            fields = {BYTES_TAG + length: first.tobytes()}
        else:
            tagged = Datum(float_data=first.tolist()).SerializeToString()
            fields = {b"": tagged, _PACKED_FLOATS_TAG + length: first.tobytes()}
        for prefix, content in fields.items():
            if (found := start.find(prefix + content)) >= 0:
                return cls(pixels, prefix, found + len(prefix), len(value), is_copied)
        return None

    def split(self, values: Sequence[Value]) -> Iterator[Run]:
        """Cuts a batch into runs of records that are like the template, and of those that are not.

        The pixels may borrow from the batch.
        """
        if not isinstance(values, Slices) and self._pixel_bytes < LEND_FROM_BYTES:
            values = Slices.joined(values)
        locate = self._locate_together if isinstance(values, Slices) else self._locate_each
        cuts, labels = locate(values)  # type: ignore[arg-type]
        is_unlike = labels == UNLIKE
        edges = (np.flatnonzero(is_unlike[1:] != is_unlike[:-1]) + 1).tolist()
        if len(edges) > max(len(values) // _USEFUL_RUN, 2):
            is_unlike[0], edges = True, []
        for first, end in pairwise([0, *edges, len(values)]):
            if is_unlike[first]:
                self._by_length.clear()  # from here on, the fields may be in another order
                yield Run(first, end, None, labels[first:end])
                continue
            for start in range(first, end, self._longest_run):
                stop = min(start + self._longest_run, end)
                fields = self._fields(values[start:stop], cuts[start:stop])
                pixels = self._floats(fields) if self._is_float else fields
                yield Run(start, stop, pixels, labels[start:stop])

    def _locate_together(self, values: Slices) -> tuple[Array, Array]:
        """Returns where the pixels start in each record, and its label or `UNLIKE`."""
        cuts, labels = np.zeros(len(values), np.int64), np.full(len(values), UNLIKE)
        sizes = (values.lengths - self._pixel_bytes).clip(0, _MAX_ENVELOPE_BYTES + 1)
        for size in np.flatnonzero(np.bincount(sizes)).tolist():
            rows = np.flatnonzero(sizes == size)
            if envelopes := self._envelopes(values[int(rows[0])]):
                cut, starts = envelopes.cut, values.offsets[rows]
                head = bytes_at(values.buffer, starts, cut)
                tail = bytes_at(values.buffer, starts + (cut + self._pixel_bytes), size - cut)
                cuts[rows], labels[rows] = cut, envelopes.labels(np.concatenate((head, tail), 1))
        return cuts, labels

    def _locate_each(self, values: Sequence[Value]) -> tuple[Array, Array]:
        """Does the same for large records that lie apart, which would be costly to join."""
        found = [
            (each.cut, each.label(self._envelope(value, each.cut))) if each else (0, UNLIKE)
            for value, each in zip(values, map(self._envelopes, values), strict=True)
        ]
        cuts, labels = np.array(found).T
        return cuts, labels

    def _envelopes(self, value: Value) -> Envelopes | None:
        """Returns the envelopes for records of this length, if this one is like the template.

        A longer label moves the pixels if it comes before them.
        """
        if known := self._by_length.get(len(value)):
            return known
        size = len(value) - self._pixel_bytes
        for cut in (self._head, size - self._tail):
            if 0 <= cut <= size and 0 < size <= _MAX_ENVELOPE_BYTES:
                envelopes = envelopes_for(self._shape, self._prefix, size, cut)
                # Only their tags show where unpacked floats start.
                if envelopes.label(self._envelope(value, cut)) != UNLIKE and (
                    self._prefix or self._floats(self._fields([value], [cut])) is not None
                ):
                    return self._by_length.setdefault(len(value), envelopes)
        return None

    def _envelope(self, value: Value, cut: int) -> bytes:
        return b"".join((value[:cut], value[cut + self._pixel_bytes :]))

    def _fields(self, values: Sequence[Value], cuts: Array | list[int]) -> Images:
        """Returns the bytes of each record's pixels, in place."""
        if isinstance(values, Slices):
            return ScatteredImages(values.buffer, values.offsets + cuts, self._field_shape)
        places = zip(values, cuts, strict=True)
        return [np.ndarray(self._field_shape, np.uint8, value, cut) for value, cut in places]

    def _floats(self, fields: Images) -> Array | None:
        """Returns the fields' floats, aligned and dense, or None if one is untagged or infinite."""
        if self._prefix:
            floats = np.asarray(fields).view(np.float32)
            is_good = is_finite(floats)
        elif kernels.are_ready(len(fields) * self._pixel_bytes):
            floats = np.empty((len(fields), self._values), np.float32)
            is_good = kernels.untag_floats(fields, floats)
        else:
            tagged = np.asarray(fields).view(_UNPACKED_FLOAT)
            floats = tagged["value"].copy()
            is_good = bool((tagged["tag"] == ord(_UNPACKED_FLOAT_TAG)).all()) and is_finite(floats)
        return floats.reshape(-1, *self._shape) if is_good else None
