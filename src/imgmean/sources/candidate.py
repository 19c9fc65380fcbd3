"""A path that may be a dataset, with what the sources need to know to recognise it."""

import codecs
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from imgmean.core.options import Options
from imgmean.storage.roots import Roots

_SNIFFED_BYTES = 64 * 1024
_UTF16_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE


@dataclass(frozen=True)
class Candidate:
    name: str  # the path as the user wrote it
    path: Path  # the real path, which exists
    roots: Roots
    options: Options

    @cached_property
    def start(self) -> bytes:
        """The file's first bytes. They are empty for anything but a file."""
        if not self.path.is_file():
            return b""
        with self.roots.open(self.path) as file:
            return file.read(_SNIFFED_BYTES)

    @cached_property
    def text(self) -> str:
        """The start of a text file. It is empty for anything else."""
        is_text = b"\0" not in self.start and not self.is_utf16 and self.start.strip()
        return self.start.decode("utf-8-sig", "surrogateescape") if is_text else ""

    @property
    def is_utf16(self) -> bool:
        return self.start.startswith(_UTF16_MARKS)
