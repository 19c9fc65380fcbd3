"""The shard cache: totals, kept under a hash of all that went into them."""

import functools
import os
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import cv2
import simplejpeg
import xxhash

from imgmean.errors import BadRecordError, OutputError
from imgmean.sources.base import Chunk, Piece, Rows, Source
from imgmean.totals import Totals
from imgmean.totals_file import read_totals, write_totals

DEFAULT_CACHE_BYTES = 4 << 30

# The folder may be one of the user's, so no other name is ever removed. A writer that was killed
# leaves the longer form.
_ENTRY = re.compile(r"[0-9a-f]{32}\.totals(\.[0-9a-f]{8})?")


@dataclass(frozen=True)
class Cache:
    folder: Path
    max_bytes: int = DEFAULT_CACHE_BYTES
    is_private: bool = False  # in the service's state, which is part of no dataset

    def prepare(self, source: Source[Any]) -> None:
        real = Path(os.path.realpath(self.folder))
        if not self.is_private and (
            real.is_relative_to(source.path) or source.owns(real / "any.png")
        ):
            problem = f"it would be part of the dataset {source.name}"
        else:
            try:
                return real.mkdir(mode=0o700, parents=True, exist_ok=True)
            except OSError as error:
                problem = str(error.strerror)
        raise OutputError(f"{self.folder}: cannot keep a cache here: {problem}.\nName another.")

    def totals(
        self,
        source: str,
        settings: object,
        read: Callable[[], Generator[Piece]],
        add_up: Callable[[Iterator[Piece]], Totals],
    ) -> Totals:
        """What `add_up` makes of what `read` gives, which `settings` must fully decide."""
        before, summed = (xxhash.xxh3_128(ascii((code_version(), settings)).encode()) for _ in "12")
        with closing(read()) as pieces:
            for piece in pieces:
                _hash(piece, before)
        if totals := read_totals(source, self._entry(before)):
            with suppress(OSError):
                os.utime(self._entry(before))
            return replace(totals, reused=totals.count)
        # The dataset may have changed since: an entry is named for the very bytes that it sums.
        with closing(read()) as pieces:
            totals = add_up(_hash(_owned(piece), summed) for piece in pieces)
        # Float sums depend on where shards are cut, and a decoder may fail for a passing reason.
        is_float = any(sums.origin.dtype.kind == "f" for sums in totals.sums.values())
        if not (is_float or totals.skipped):
            with suppress(OSError):  # a full disk only costs the next run time
                write_totals(totals, self._entry(summed))
        return totals

    def trim(self) -> None:
        """Removes the entries that were used longest ago, down to the size cap."""
        entries = []
        with suppress(OSError), os.scandir(self.folder) as files:
            for file in files:
                with suppress(OSError):
                    if _ENTRY.fullmatch(file.name):
                        entries.append((file.stat().st_mtime, file.stat().st_size, file.path))
        room = self.max_bytes
        for _, size, path in sorted(entries, reverse=True):
            if (room := room - size) < 0:
                with suppress(OSError):
                    os.unlink(path)

    def _entry(self, digest: xxhash.xxh3_128) -> Path:
        return self.folder / f"{digest.hexdigest()}.totals"


@functools.cache
def code_version() -> str:
    """Changes with our code and with the decoders, either of which may change a shard's totals."""
    digest = xxhash.xxh3_64(ascii((cv2.__version__, simplejpeg.__version__)).encode())
    for file in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def _owned(piece: Piece) -> Piece:
    """A lent value may be overwritten by the database's writer at any moment."""
    if isinstance(piece, Chunk):
        return replace(piece, values=list(map(bytes, piece.values)), keys=list(piece.keys()).copy)
    return replace(piece, pixels=piece.pixels.copy()) if isinstance(piece, Rows) else piece


def _hash(piece: Piece, digest: xxhash.xxh3_128) -> Piece:
    """Record by record, so that the hash does not depend on where chunks end."""
    if isinstance(piece, Chunk):
        parts = chain.from_iterable(zip(piece.keys(), piece.values, strict=True))
        digest.update(b"".join(map(xxhash.xxh3_128_digest, parts)))
        return piece
    if isinstance(piece, Rows):  # an array among several sources, of which others are encoded
        labels = None if piece.labels is None else piece.labels.tolist()
        digest.update(ascii((piece.start, piece.pixels.shape, piece.pixel_type, labels)).encode())
        digest.update(piece.pixels.data)
        return piece
    assert piece.content, "a source of encoded records says what they hold"
    try:
        content = piece.content()
    except BadRecordError:
        content = None
    digest.update(ascii((piece.key, content)).encode())
    return piece
