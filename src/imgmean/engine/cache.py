"""The shard cache, which stores a shard's statistics under a hash of all their inputs."""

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

from imgmean.core.batches import ArrayBatch, Batch, ValueBatch
from imgmean.core.errors import BadRecordError, OutputError
from imgmean.sources.base import Source
from imgmean.stats.base import Context
from imgmean.stats.file import read_statistics, write_statistics
from imgmean.stats.table import Statistics

DEFAULT_CACHE_BYTES = 4 << 30
_LATE_DECODERS = ("tifffile", "imagecodecs", "pillow")  # these are imported only when needed

# The folder may hold the user's own files, so only names of this form are ever removed. The suffix
# marks a temporary file, which a killed process may leave behind.
# The ending is the one that earlier releases used, so that their entries are trimmed too.
_ENTRY = re.compile(r"[0-9a-f]{32}\.totals(\.[0-9a-f]{8})?")


@dataclass(frozen=True)
class Cache:
    folder: Path
    max_bytes: int = DEFAULT_CACHE_BYTES
    is_private: bool = False  # the folder is in the service's state, so in no dataset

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

    def statistics(
        self,
        context: Context,
        decoding: object,
        read: Callable[[], Generator[Batch]],
        scan: Callable[[Iterator[Batch]], Statistics],
    ) -> Statistics:
        """Returns the statistics that `scan` makes of the batches from `read`, cached if possible.

        Only the options, `decoding` and the records themselves may affect those statistics.
        """
        settings = ascii((code_version(), context.options.cache_key(), decoding)).encode()
        before, scanned = xxhash.xxh3_128(settings), xxhash.xxh3_128(settings)
        with closing(read()) as batches:
            for batch in batches:
                _hash(batch, before)
        if statistics := read_statistics(context, self._entry(before)):
            with suppress(OSError):
                os.utime(self._entry(before))
            statistics.summary.mark_reused(statistics.moments.count)
            return statistics
        # The dataset may have changed since, so the entry is named for the bytes that were summed.
        with closing(read()) as batches:
            statistics = scan(_hash(_owned(batch), scanned) for batch in batches)
        # Float sums depend on where shards are cut, and a skipped record may be a transient
        # failure.
        is_float = any(sums.origin.dtype.kind == "f" for sums in statistics.moments.sums.values())
        if not (is_float or statistics.summary.skipped):
            with suppress(OSError):  # a full disk only slows down the next run
                write_statistics(statistics, self._entry(scanned))
        return statistics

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
    """Returns a hash of our code and the decoders' versions.

    A change to either may change a shard's statistics.
    """
    from importlib.metadata import version  # it is slow to import, and most runs have no cache

    decoders = [cv2.__version__, simplejpeg.__version__, *map(version, _LATE_DECODERS)]
    digest = xxhash.xxh3_64(ascii(decoders).encode())
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def _owned(batch: Batch) -> Batch:
    """Returns a copy of the batch, since a database's writer may overwrite lent values."""
    if isinstance(batch, ValueBatch):
        return replace(batch, values=list(map(bytes, batch.values)), keys=list(batch.keys()).copy)
    return replace(batch, pixels=batch.pixels.copy()) if isinstance(batch, ArrayBatch) else batch


def _hash(batch: Batch, digest: xxhash.xxh3_128) -> Batch:
    """Hashes the batch record by record, so that batch boundaries do not affect the hash."""
    if isinstance(batch, ValueBatch):
        parts = chain.from_iterable(zip(batch.keys(), batch.values, strict=True))
        digest.update(b"".join(map(xxhash.xxh3_128_digest, parts)))
        return batch
    if isinstance(batch, ArrayBatch):  # several sources may mix arrays and encoded images
        labels = None if batch.labels is None else batch.labels.tolist()
        digest.update(ascii((batch.start, batch.pixels.shape, batch.pixel_type, labels)).encode())
        digest.update(batch.pixels.data)
        digest.update(ascii((batch.nodata, batch.unmasked is None)).encode())
        if batch.unmasked is not None:
            digest.update(batch.unmasked.tobytes())
        return batch
    assert batch.content, "a source of encoded records says what they hold"
    try:
        content = batch.content()
    except BadRecordError:
        content = None
    digest.update(ascii((batch.key, content)).encode())
    return batch
