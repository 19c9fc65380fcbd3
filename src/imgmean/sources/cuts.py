"""The keys at which a database is cut into shards."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from xxhash import xxh3_64_intdigest

# Cutting at every key with a low hash would make shards of wildly different sizes. So such a key is
# a cut only if its hash is lower than those of this many such keys on either side.
_RIVALS = 2


def even_cuts(
    first: bytes, last: bytes, bytes_before: Callable[[bytes], int], shard_bytes: int, parts: int
) -> Iterator[bytes]:
    """Yields keys about `shard_bytes` of records apart, by bisecting the keys as numbers."""
    width = max(len(first), len(last), 64)  # the keys between may be longer
    for part in range(1, parts):
        low, high = (int.from_bytes(key.ljust(width, b"\0")) for key in (first, last))
        while low < high:
            middle = (low + high) // 2
            excess = bytes_before(middle.to_bytes(width)) - shard_bytes * part
            if abs(excess) <= shard_bytes // 64:
                low = high = middle
            elif excess < 0:
                low = middle + 1
            else:
                high = middle
        yield min(low.to_bytes(width), last)


def stable_cuts(keys: Iterable[bytes], parts: int) -> list[tuple[int, bytes]]:
    """Returns the index and key at which each of about `parts` shards starts, except the first.

    The cuts stay where they are when records elsewhere come and go. A shard holds about a power of
    two of records, so a dataset must grow a lot before that size changes.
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
