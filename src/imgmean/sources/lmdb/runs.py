"""Finds runs of raw records in an LMDB's leaf pages, with NumPy, and lends them where they lie.

The lmdb package has no call that returns many records, and its cursor costs more than summing a
small image. This module only reads what is plainly sound. It leaves everything else to the package,
which alone decides what is damage.
"""

import resource
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from imgmean.core.batches import ValueBatch
from imgmean.core.images import Array
from imgmean.core.slices import Offsets, Slices, read_at
from imgmean.sources.lmdb.mapping import keep_briefly, mapped
from imgmean.sources.lmdb.pages import BRANCH, LEAF, OVERFLOW, OVERFLOWS, LmdbPages

# A batch spreads the cost of NumPy's calls, and the pages of its small records stay in the cache.
RUN_BYTES, RUN_RECORDS = 64 << 20, 4096
# The sums of a large image are read and written once for each batch.
_MIN_RECORDS = 32
_BRANCHES_AT_ONCE = 32
# We touch each record's first page long before the rest, which defeats Linux's read-ahead. So a
# file that has to come from the disk is left to the package, which reads it in order. A shard's
# first batches are short, to find that out early.
_GROWTH = 12
_NEIGHBOURS_BYTES = 64 << 10  # Linux maps this much of a file around a page that is touched
# Raw records of one shape differ in length only by their labels.
_LABEL_BYTES = 16

_NODE = np.dtype([("size", "<u4"), ("flags", "<u2"), ("key_size", "<u2")])
_NUMBER, _POINTER = np.dtype("<i8"), np.dtype("<u2")
# These fields end a page's header. An overflow page has its length in pages in the last two.
_HEADER_END = [("width", "<u2"), ("flags", "<u2"), ("lower", "<u2"), ("upper", "<u2")]
_PAGE_HEADERS = {
    16: np.dtype([("number", _NUMBER), *_HEADER_END]),
    24: np.dtype([("number", _NUMBER), ("transaction", "<u8"), *_HEADER_END]),
}


class IrregularError(Exception):
    """The next records differ in length, or their pages are unusual, damaged or not in memory."""


class _Nodes(NamedTuple):
    """The nodes of some pages, in order."""

    counts: Offsets  # of the nodes in each page
    keys: Slices
    sizes: Offsets  # of the values; in a branch, the low bits of the child's page number
    flags: Offsets  # in a branch, the high bits of the child's page number
    page_ends: Offsets


class RawRuns:
    def __init__(self, pages: LmdbPages) -> None:
        self._pages, self._page_size, self._header = pages, pages.page_size, pages.header
        self._page_count = min(pages.used_bytes, pages.stat.st_size) // pages.page_size
        try:
            self._file = mapped(pages.descriptor, pages.stat, self._page_count * self._page_size)
        except (OSError, ValueError) as error:  # the address space is full, or the file has shrunk
            raise IrregularError from error
        self._page_header = _PAGE_HEADERS[self._header]
        self._leaves_at_once = self._branches_at_once = 1

    def batches(self, start: bytes, stop: bytes) -> Iterator[ValueBatch]:
        """Yields the records from the key `start` up to `stop`. An empty key means no bound."""
        root, depth = self._pages.main.root, self._pages.main.depth
        _require(depth and root < self._page_count)
        done, count = 0, 1  # the first record is the others' template, and all that a plan reads
        is_scattered, faults = False, _disk_faults()
        for nodes, first, end in self._leaves(np.array([root]), depth, start, stop):
            usual = int(nodes.sizes[0])
            _require(look_raw(nodes.sizes))
            most = max(RUN_BYTES // (usual + 1), _MIN_RECORDS)
            while first < end:
                _require(_disk_faults() == faults)
                taken = slice(first, min(first + count, end))
                values = self._values(nodes, taken)
                is_scattered = is_scattered or _is_scattered(values.offsets, usual)
                yield ValueBatch(values, nodes.keys[taken].copies)
                first, done = taken.stop, done + len(values)
                count = min(_GROWTH * done, most)
            wanted = min(count, RUN_RECORDS)
            self._leaves_at_once = max(wanted * len(nodes.counts) // len(nodes.sizes), 1)
            self._branches_at_once = _BRANCHES_AT_ONCE if count == most else 1
        if is_scattered:
            keep_briefly(self._file, self._pages.stat)

    def _leaves(
        self, numbers: Offsets, depth: int, start: bytes, stop: bytes
    ) -> Iterator[tuple[_Nodes, int, int]]:
        """Yields the leaf nodes below these pages, with the range of them that is within bounds.

        Only the first page may have keys before `start`, and only the last may reach `stop`.
        """
        is_leaf = depth == 1
        while len(numbers):
            at_once = self._leaves_at_once if is_leaf else self._branches_at_once
            some, numbers = numbers[:at_once], numbers[at_once:]
            nodes = self._nodes(some, LEAF if is_leaf else BRANCH)
            its_stop = b"" if len(numbers) else stop
            first, end = self._between(nodes, is_leaf, start, its_stop)
            if is_leaf:
                yield nodes, first, end
            else:
                children = (nodes.sizes | nodes.flags << 32)[first:end]
                yield from self._leaves(children, depth - 1, start, its_stop)
            start = b""

    def _between(self, nodes: _Nodes, is_leaf: bool, start: bytes, stop: bytes) -> tuple[int, int]:
        def key_of(node: int) -> bytes:
            return order(bytes(nodes.keys[node]))

        order, every = self._pages.order, range(len(nodes.sizes))
        first, end = 0, len(every)
        # A branch node stands for the keys from its own on, and a page's first one has no key.
        if start and is_leaf:
            first = bisect_left(every, order(start), 0, nodes.counts[0], key=key_of)
        elif start:
            first = bisect_right(every, order(start), 1, nodes.counts[0], key=key_of) - 1
        if stop:
            end = bisect_left(
                every, order(stop), end - nodes.counts[-1] + (not is_leaf), key=key_of
            )
        return first, end

    def _nodes(self, numbers: Offsets, kind: int) -> _Nodes:
        starts, headers = self._headers(numbers, kind)
        base = self._pages.pointer_base
        lower, upper = (headers[name].astype(np.int64) + base for name in ("lower", "upper"))
        counts = (lower - self._header) >> 1
        is_sound = (lower & 1 == 0) & (lower <= upper) & (upper <= self._page_size)
        _require(is_sound.all() and counts.min() >= (1 if kind == LEAF else 2))
        firsts = counts.cumsum() - counts
        pointers_at = (starts + self._header - 2 * firsts).repeat(counts)
        pointers_at += np.arange(0, 2 * len(pointers_at), 2)
        pointers = read_at(self._file, pointers_at, _POINTER)
        _require(
            (np.minimum.reduceat(pointers, firsts) >= headers["upper"]).all()
            and pointers.max() <= self._page_size - base - _NODE.itemsize
            and not np.bitwise_or.reduce(pointers) & 1
        )
        starts = starts.repeat(counts)
        nodes_at = starts + pointers + base
        nodes = read_at(self._file, nodes_at, _NODE)
        sizes, flags, key_sizes = (nodes[name].astype(np.int64) for name in _NODE.names or ())
        keys, ends = (
            Slices(self._file, nodes_at + _NODE.itemsize, key_sizes),
            starts + self._page_size,
        )
        _require((keys.offsets + key_sizes <= ends).all())
        return _Nodes(counts, keys, sizes, flags, ends)

    def _values(self, nodes: _Nodes, taken: slice) -> Slices:
        keys, sizes, flags = nodes.keys[taken], nodes.sizes[taken], nodes.flags[taken]
        offsets = keys.offsets + keys.lengths
        if self._pages.is_version_1:  # LMDB 1.0 aligns a value to two bytes
            offsets += offsets & 1
        large = np.flatnonzero(flags)
        in_page = np.where(flags, _NUMBER.itemsize, sizes) if len(large) else sizes
        _require(flags.max() <= OVERFLOWS and (offsets + in_page <= nodes.page_ends[taken]).all())
        if len(large):
            numbers = read_at(self._file, offsets[large], _NUMBER)
            starts, headers = self._headers(numbers, OVERFLOW)
            lengths = headers["lower"] | headers["upper"].astype(np.int64) << 16
            fits = self._header + sizes[large] <= lengths * self._page_size
            _require((fits & (numbers + lengths <= self._page_count)).all())
            offsets[large] = starts + self._header
        return Slices(self._file, offsets, sizes)

    def _headers(self, numbers: Offsets, kind: int) -> tuple[Offsets, Array]:
        """Returns where these pages start, and their headers."""
        _require(numbers.min() >= 0 and numbers.max() < self._page_count)
        starts = numbers * self._page_size
        headers = read_at(self._file, starts, self._page_header)
        _require(((headers["number"] == numbers) & (headers["flags"] == kind)).all())
        if self._pages.is_version_1:
            _require(headers["transaction"].max() <= self._pages.transaction)
        return starts, headers


def look_raw(sizes: Offsets) -> bool:
    """Whether most of these records are about as long as the first."""
    return bool(2 * np.count_nonzero(abs(sizes - sizes[:1]) <= _LABEL_BYTES) > len(sizes))


def _disk_faults() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_majflt


def _is_scattered(offsets: Offsets, size: int) -> bool:
    """Whether most of the first few records are small, and far from the one before."""
    if size >= _NEIGHBOURS_BYTES:
        return False
    first = offsets[:_MIN_RECORDS].tolist()
    far = sum(abs(one - other) > 4 * _NEIGHBOURS_BYTES for one, other in pairwise(first))
    return far > _MIN_RECORDS // 2


def _require(condition: object) -> None:
    if not condition:
        raise IrregularError
