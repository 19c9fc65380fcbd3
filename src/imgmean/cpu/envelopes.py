"""The envelope of a raw Datum: all its bytes but the pixels.

A protobuf is the merge of its fields, in any order. So if a record is a head, the pixel field and a
tail, and the head and the tail each parse alone, they describe the record completely. A dataset's
envelopes differ only in the label, so protobuf parses each distinct one just once.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from imgmean.records.layouts.datum import parse
from imgmean.records.layouts.messages_pb2 import Datum

BYTES_TAG = b"\x22"
_SLOTS, _USUAL_BYTES = 1 << 16, 32
# This stands for the label of a record that is bad, or unlike the others. Real labels have 32 bits.
UNLIKE = 1 << 32


class Envelopes:
    """The envelopes of `size` bytes that make a raw Datum of `shape`, with its pixels at `cut`.

    `prefix` is the pixel field's tag and length, which end the head.
    """

    def __init__(self, shape: tuple[int, ...], prefix: bytes, size: int, cut: int) -> None:
        self._shape, self._prefix, self.cut = shape, prefix, cut
        self.label = lru_cache(_SLOTS)(self._parse_label)
        # A hash table that NumPy can search. No two values of a two-byte label share a slot.
        self._weights = np.resize(np.array([1, 256], np.uint16), size)
        # Long envelopes hold more than a label and rarely repeat, so their table is small.
        slots = _SLOTS if size <= _USUAL_BYTES else _SLOTS >> 8
        self._known, self._labels = np.zeros((slots, size), np.uint8), np.zeros(slots, np.int64)
        self._labels[0] = UNLIKE  # an envelope of zeros matches this slot while it is empty

    def labels(self, envelopes: NDArray[np.uint8]) -> NDArray[np.int64]:
        """Returns the label of each row."""
        slots = (envelopes @ self._weights) & (len(self._labels) - 1)
        known, labels = self._known.take(slots, axis=0), self._labels.take(slots)
        if known.tobytes() != envelopes.tobytes():
            row = f"V{envelopes.shape[1]}"
            new = np.flatnonzero(known.view(row) != envelopes.view(row))
            labels[new] = list(map(self.label, envelopes[new].view(row).ravel().tolist()))
            kept = new[np.unique(slots[new], return_index=True)[1]]
            self._known[slots[kept]], self._labels[slots[kept]] = envelopes[kept], labels[kept]
        return labels

    def _parse_label(self, envelope: bytes) -> int:
        head, tail = envelope[: self.cut], envelope[self.cut :]
        if not head.endswith(self._prefix):
            return UNLIKE
        head = head.removesuffix(self._prefix)
        datum = parse(Datum, head + tail)
        if datum is None or parse(Datum, head) is None or datum.HasField("data") or datum.encoded:
            return UNLIKE
        if (datum.channels, datum.height, datum.width) != self._shape:
            return UNLIKE
        # Floats beside bytes are labels, as PoseNet keeps them. Beside floats they are pixels.
        if datum.float_data and not self._prefix.startswith(BYTES_TAG):
            return UNLIKE
        return datum.label


# A reader's next shard has the same envelopes, so they are cached.
envelopes_for = lru_cache(16)(Envelopes)
