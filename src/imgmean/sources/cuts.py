"""Cuts that stay where they are when records elsewhere come and go."""

import heapq
import math
from collections.abc import Iterable
from itertools import count

from xxhash import xxh3_64_intdigest

# Cutting at every key with a low hash would make shards of wildly different sizes. So a cut is
# the lowest among such a key and this many of them on either side.
_RIVALS = 2


def stable_cuts(keys: Iterable[bytes], parts: int) -> list[tuple[int, bytes]]:
    """The index and key at which each of about `parts` shards starts, but for the first.

    Shards hold about a power of two of records, so a dataset must grow a lot before that changes.
    """
    if parts == 1:
        return []
    wanted, counter = parts * (2 * _RIVALS + 1), count()
    hashed = (
        (xxh3_64_intdigest(key), index, key) for key, index in zip(keys, counter, strict=False)
    )
    lowest = heapq.nsmallest(2 * wanted + 64, hashed)
    spacing = max(0, round(math.log2(max(next(counter), 1) / wanted)))
    low = sorted((each for each in lowest if each[0] < 2**64 >> spacing), key=lambda each: each[1])
    return [
        (index, key)
        for place, (digest, index, key) in enumerate(low)
        if index and (digest, index, key) == min(low[max(place - _RIVALS, 0) : place + _RIVALS + 1])
    ]
