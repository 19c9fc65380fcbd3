"""An LMDB file's outline, from a few of its pages.

The lmdb package maps the file, so it crashes or reads zeros if the file is truncated. It also
cannot find the middle key without visiting every key before it. This module reads the top of the
tree with plain reads, which reveals truncation and gives keys to cut shards at. It can also list
the records of a file that the package cannot open.
Offsets are those of mdb.c on a 64-bit little-endian machine.
"""

import os
import struct
from collections.abc import Iterator
from typing import NamedTuple

_MAGIC = struct.pack("<I", 0xBEEFC0DE)
# The magic follows the page header, whose size tells the versions apart.
_HEADER_BYTES = {"0.9": 16, "1.0": 24}
_META = struct.Struct("<24x IHH24xQQ IHH24xQQ QQ")
_MAX_DEPTH = 32
_NODE = struct.Struct("<IHH")
_TREE = struct.Struct("<IHH24xQQ")
BRANCH, LEAF, OVERFLOW, _PACKED = 1, 2, 4, 0x20  # a page's flags
OVERFLOWS, _IS_TREE, _HAS_DUPLICATES = 1, 2, 4  # a node's flags
_REVERSE_KEYS, _DUPLICATE_KEYS, _INTEGER_KEYS = 2, 4, 8  # a tree's flags


class PageError(Exception):
    """The file contradicts itself."""


class _Tree(NamedTuple):
    pad: int  # holds the page size, in the free list's tree
    flags: int
    depth: int
    entries: int
    root: int


class _Node(NamedTuple):
    key: bytes
    size: int  # of the value; in a branch, the low bits of the child's page number
    flags: int  # in a branch, the high bits of the child's page number
    key_at: int  # offset in the file
    value_at: int

    @property
    def child(self) -> int:
        return self.size | self.flags << 32


class Place(NamedTuple):
    """Where a record's value lies in the file."""

    key: bytes
    offset: int
    size: int
    is_subdatabase: bool = False


def header_bytes(start_of_file: bytes) -> int | None:
    """Returns the size of a page header, or None if this is not an LMDB file."""
    sizes = _HEADER_BYTES.values()
    return next((size for size in sizes if start_of_file[size : size + 4] == _MAGIC), None)


class LmdbPages:
    """The newest commit in an open file."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.stat = os.fstat(descriptor)
        self.used_bytes = 0
        self.header = header_bytes(self._read(0, 32)) or 0
        self.is_version_1 = self.header == _HEADER_BYTES["1.0"]
        self.pointer_base = self.header * self.is_version_1  # where a page's pointers count from
        self.page_size = self._meta(0)[0]
        if not 256 <= self.page_size <= 65536:
            raise PageError(f"its page size is {self.page_size}")
        meta = max(self._meta(0), self._meta(self.page_size), key=lambda fields: fields[-1])
        self._free, self.main = _Tree(*meta[:5]), _Tree(*meta[5:10])
        self._last_page, self.transaction = meta[10:]
        self.records = self.main.entries
        self.has_duplicates = bool(self.main.flags & _DUPLICATE_KEYS)
        self.used_bytes = (self._last_page + 1) * self.page_size
        if max(self._free.depth, self.main.depth) > _MAX_DEPTH:
            raise PageError("its header is garbled")

    def check_whole(self) -> None:
        """Raises if the file is truncated.

        A short file is whole if it lacks only free pages, which are never written.
        """
        first_missing = self.stat.st_size // self.page_size
        if first_missing > self._last_page:
            return
        free = {page for page in self._free_pages() if page >= first_missing}
        if len(free) <= self._last_page - first_missing:
            raise self._truncated()

    def cut_keys(self, parts: int) -> list[bytes]:
        """Returns keys that cut the records into at most `parts` runs of about equal length."""
        keys: list[bytes] = []
        for level in self._levels(self.main):
            # The first node of a branch page has no key: its parent's, a level up, stands for it.
            keys = sorted({*keys, *(node.key for node in level)}, key=self.order)
            if len(keys) >= 4 * parts:
                break
        cuts = {keys[len(keys) * part // parts] for part in range(1, parts) if keys}
        return sorted(cuts - {b""}, key=self.order)

    def order(self, key: bytes) -> bytes:
        """Returns a key's sort key.

        Integer keys are little-endian and of one size, so they are reversed.
        """
        return key[::-1] if self.main.flags & (_REVERSE_KEYS | _INTEGER_KEYS) else key

    def places(self, start: bytes = b"", stop: bytes = b"") -> Iterator[Place]:
        """Yields the records from the key `start` up to `stop`. An empty key means no bound."""
        for node in self._leaves(self.main.root, self.main.depth, self.order(start)):
            if stop and self.order(node.key) >= self.order(stop):
                return
            if node.flags & _HAS_DUPLICATES:
                # A key's several values are stored as the keys of a page or a tree of their own.
                for each in self._duplicates(node):
                    yield Place(node.key, each.key_at, len(each.key))
            else:
                yield Place(node.key, self._value_at(node), node.size, bool(node.flags & _IS_TREE))

    def value(self, place: Place) -> bytes:
        return self._read(place.offset, place.size)

    def _duplicates(self, node: _Node) -> Iterator[_Node]:
        if not node.flags & _IS_TREE:
            return self._nodes_in(self._read(node.value_at, node.size), node.value_at)
        tree = _Tree(*_TREE.unpack(self._read(node.value_at, _TREE.size)))
        if tree.depth > _MAX_DEPTH:
            raise PageError(f"page {node.value_at // self.page_size} is garbled")
        return self._leaves(tree.root, tree.depth, b"")

    def _leaves(self, page: int, depth: int, low: bytes) -> Iterator[_Node]:
        """Yields the leaf nodes below a page, from the first whose sort key is at least `low`."""
        if depth == 1:
            yield from (node for node in self._nodes(page, LEAF) if self.order(node.key) >= low)
        elif depth:
            nodes = list(self._nodes(page, BRANCH))
            before = sum(self.order(node.key) <= low for node in nodes[1:]) if low else 0
            for node in nodes[before:]:
                yield from self._leaves(node.child, depth - 1, low)

    def _value_at(self, node: _Node) -> int:
        if not node.flags & OVERFLOWS:
            return node.value_at
        page = int.from_bytes(self._read(node.value_at, 8), "little")
        return page * self.page_size + self.header

    def _free_pages(self) -> Iterator[int]:
        for node in self._leaves(self._free.root, self._free.depth, b""):
            page_list = memoryview(self._read(self._value_at(node), node.size // 8 * 8)).cast("Q")
            yield from page_list[1 : 1 + sum(page_list[:1])]  # its first word is its length

    def _levels(self, tree: _Tree) -> Iterator[list[_Node]]:
        """Yields the nodes of each level, from the root down to the leaves."""
        pages = [tree.root]
        for levels_below in reversed(range(tree.depth)):
            kind = BRANCH if levels_below else LEAF
            level = [node for page in pages for node in self._nodes(page, kind)]
            yield level
            pages = [node.child for node in level]

    def _nodes(self, number: int, kind: int) -> Iterator[_Node]:
        if number > self._last_page:
            raise PageError(f"it refers to page {number}, past its last")
        page = self._read(number * self.page_size, self.page_size)
        if int.from_bytes(page[:8], "little") != number or not page[self.header - 6] & kind:
            raise PageError(f"page {number} is overwritten")
        return self._nodes_in(page, number * self.page_size)

    def _nodes_in(self, page: bytes, page_at: int) -> Iterator[_Node]:
        base = self.pointer_base
        try:
            width, page_flags, lower = struct.unpack_from("<HHH", page, self.header - 8)
            count = (base + lower - self.header) // 2
            if page_flags & _PACKED:  # keys of one width, side by side
                for key_at in (self.header + index * width for index in range(count)):
                    yield _Node(page[key_at : key_at + width], 0, 0, page_at + key_at, 0)
                return
            for offset in struct.unpack_from(f"<{count}H", page, self.header):
                size, flags, key_size = _NODE.unpack_from(page, base + offset)
                key_at = base + offset + _NODE.size
                # LMDB 1.0 aligns a value to two bytes.
                value_at = key_at + key_size + (key_size & 1 if base else 0)
                key = page[key_at : key_at + key_size]
                yield _Node(key, size, flags, page_at + key_at, page_at + value_at)
        except struct.error as error:
            raise PageError(f"page {page_at // self.page_size} is garbled") from error

    def _meta(self, offset: int) -> tuple[int, ...]:
        meta = self._read(offset + self.header, _META.size)
        if not meta.startswith(_MAGIC):
            raise PageError("its header is overwritten, or is not that of a 64-bit LMDB")
        return _META.unpack(meta)

    def _read(self, offset: int, size: int) -> bytes:
        if offset + size > self.stat.st_size:
            raise self._truncated()
        return os.pread(self.descriptor, size, offset).ljust(size, b"\0")

    def _truncated(self) -> PageError:
        expected = f" of {self.used_bytes:,}" if self.used_bytes else ""
        return PageError(f"the file is truncated, to {self.stat.st_size:,} bytes{expected}")
