"""An LMDB file's outline, from a few of its pages.

The lmdb package maps the file, so it crashes or reads zeros where one is cut short, and it can
find the middle key only by walking there. Plain reads of the tree's top answer both at once.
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
_NODE = struct.Struct("<IHH")
_BRANCH, _LEAF = 1, 2
_OVERFLOWS = 1


class PageError(Exception):
    """The file contradicts itself."""


class _Tree(NamedTuple):
    pad: int  # the page size, in the free list's tree
    flags: int
    depth: int
    entries: int
    root: int


class _Node(NamedTuple):
    key: bytes
    size: int  # of the value; in a branch, the low bits of the child's page number
    flags: int  # in a branch, its high bits
    value_at: int  # in the file

    @property
    def child(self) -> int:
        return self.size | self.flags << 32


def header_bytes(start_of_file: bytes) -> int | None:
    """The size of a page header, or None if this is not an LMDB file."""
    sizes = _HEADER_BYTES.values()
    return next((size for size in sizes if start_of_file[size : size + 4] == _MAGIC), None)


class LmdbPages:
    """The newest commit in an open file."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.stat = os.fstat(descriptor)
        self.used_bytes = 0
        self._header = header_bytes(self._read(0, 32)) or 0
        self._page_size = self._meta(0)[0]
        if not 256 <= self._page_size <= 65536:
            raise PageError(f"its page size is {self._page_size}")
        meta = max(self._meta(0), self._meta(self._page_size), key=lambda fields: fields[-1])
        self._free, self._main = _Tree(*meta[:5]), _Tree(*meta[5:10])
        self._last_page, self.transaction = meta[10:]
        self.records = self._main.entries
        self.used_bytes = (self._last_page + 1) * self._page_size
        if max(self._free.depth, self._main.depth) > 32:
            raise PageError("its header is garbled")

    def check_whole(self) -> None:
        """A short file is whole if it lacks only free pages, which are never written."""
        first_missing = self.stat.st_size // self._page_size
        if first_missing > self._last_page:
            return
        free = {page for page in self._free_pages() if page >= first_missing}
        if len(free) <= self._last_page - first_missing:
            raise self._truncated()

    def cut_keys(self, parts: int) -> list[bytes]:
        """Keys that cut the records into at most `parts` runs of about equal length."""
        if self._main.flags:  # its keys may not sort as bytes do
            return []
        keys: list[bytes] = []
        for level in self._levels(self._main):
            # The first node of a branch page has no key: its parent's, a level up, stands for it.
            keys = sorted({*keys, *(node.key for node in level)})
            if len(keys) >= 4 * parts:
                break
        return sorted({keys[len(keys) * part // parts] for part in range(1, parts) if keys} - {b""})

    def _free_pages(self) -> Iterator[int]:
        *_, leaves = [], *self._levels(self._free)
        for node in leaves:
            start = node.value_at
            if node.flags & _OVERFLOWS:
                start = int.from_bytes(self._read(start, 8), "little") * self._page_size
                start += self._header
            page_list = memoryview(self._read(start, node.size // 8 * 8)).cast("Q")
            yield from page_list[1 : 1 + sum(page_list[:1])]  # its first word is its length

    def _levels(self, tree: _Tree) -> Iterator[list[_Node]]:
        """The nodes of each level, from the root down to the leaves."""
        pages = [tree.root]
        for levels_below in reversed(range(tree.depth)):
            kind = _BRANCH if levels_below else _LEAF
            level = [node for page in pages for node in self._nodes(page, kind)]
            yield level
            pages = [node.child for node in level]

    def _nodes(self, number: int, kind: int) -> Iterator[_Node]:
        if number > self._last_page:
            raise PageError(f"it refers to page {number}, past its last")
        page = self._read(number * self._page_size, self._page_size)
        flags, lower = struct.unpack_from("<HH", page, self._header - 6)
        if int.from_bytes(page[:8], "little") != number or not flags & kind:
            raise PageError(f"page {number} is overwritten")
        base = self._header if self._header == _HEADER_BYTES["1.0"] else 0
        try:
            count = (base + lower - self._header) // 2
            for offset in struct.unpack_from(f"<{count}H", page, self._header):
                size, flags, key_size = _NODE.unpack_from(page, base + offset)
                key_at = base + offset + _NODE.size
                # LMDB 1.0 aligns a value to two bytes.
                value_at = key_at + key_size + (key_size & 1 if base else 0)
                key = page[key_at : key_at + key_size]
                yield _Node(key, size, flags, number * self._page_size + value_at)
        except struct.error as error:
            raise PageError(f"page {number} is garbled") from error

    def _meta(self, offset: int) -> tuple[int, ...]:
        meta = self._read(offset + self._header, _META.size)
        if not meta.startswith(_MAGIC):
            raise PageError("its header is overwritten, or is not that of a 64-bit LMDB")
        return _META.unpack(meta)

    def _read(self, offset: int, size: int) -> bytes:
        if offset + size > self.stat.st_size:
            raise self._truncated()
        return os.pread(self._descriptor, size, offset).ljust(size, b"\0")

    def _truncated(self) -> PageError:
        expected = f" of {self.used_bytes:,}" if self.used_bytes else ""
        return PageError(f"the file is truncated, to {self.stat.st_size:,} bytes{expected}")
