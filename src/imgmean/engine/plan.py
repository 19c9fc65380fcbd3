"""Cuts a dataset into shards. A reader process makes the plan, since that opens the dataset."""

import json
import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from imgmean.core.batches import Record
from imgmean.core.errors import AmbiguousRecordError, BadRecordError, printable
from imgmean.core.images import Image
from imgmean.core.options import Options
from imgmean.engine.memory.needs import FirstImage, MemoryNeeds, memory_needs
from imgmean.records.decoding import with_picture
from imgmean.records.formats.table import pictures_of
from imgmean.records.layouts.table import LAYOUTS, Layout
from imgmean.records.unbatching import first_records
from imgmean.sources.base import Source
from imgmean.storage.scratch import writing_scratch

# How many raw bytes are summed in the time that it takes to decode one, or to make one pixel.
_DECODE_COST, _PIXEL_COST = 64, 8
_BYTES_A_SECOND = 5e9
# Each shard's statistics are as large as a few images, so a shard must hold many more than that.
_MIN_IMAGES_A_SHARD = 64
# A job keeps the statistics files of all its shards until it ends.
_MAX_FILES_BYTES, _SHARDS_AT_ANY_SIZE = 8 << 30, 64
_FEW_SHARDS = 4
_RECORDS_TRIED = _SOURCES_LISTED = 100
_FRESH_FOR_LISTINGS = 3


@dataclass(frozen=True)
class Plan:
    fingerprint: str  # of the version of the dataset that was cut
    shards: list[Any]
    records: int | None
    passed_over: int
    base: Path | None
    layout: Layout | None  # of a database's records
    seconds: float  # a rough guess, for one core
    cached_shards: int  # how many shards, from the first, use the cache
    is_raw: bool = False  # as far as the first image tells
    is_encoded: bool = False  # likewise; both are false if there was no image to tell
    sources: list[str] = field(default_factory=list)  # the first paths, if there are several
    source_count: int = 1
    notes: list[str] = field(default_factory=list)  # for the report
    memory: MemoryNeeds = field(default_factory=MemoryNeeds)
    listed_at: float = 0  # when the listing of its files ended, by the wall clock
    listing_seconds: float = 0
    id: str = field(default_factory=lambda: os.urandom(4).hex())

    def file_name(self, index: int) -> str:
        """Returns the name of a shard's statistics file.

        It includes the plan's id, since two plans of one dataset may differ.
        """
        return f"{self.id}-{index}.stats"

    @property
    def work_bytes(self) -> int:
        """How many raw bytes could be summed in the time that the whole dataset takes."""
        return round(self.seconds * _BYTES_A_SECOND)

    @property
    def is_fresh(self) -> bool:
        """Whether the listing is so recent that a new one would be about as old when it ended."""
        return abs(time.time() - self.listed_at) < _FRESH_FOR_LISTINGS * self.listing_seconds

    def seconds_for(self, shards: int) -> float:
        return self.seconds * shards / max(len(self.shards), 1)

    def missing_from(self, folder: Path) -> list[int]:
        """Returns the shards that have no statistics file in the folder yet."""
        with writing_scratch(folder):
            names = set(os.listdir(folder))
        return [index for index in range(len(self.shards)) if self.file_name(index) not in names]

    def to_json(self) -> str:
        as_text = {"base": self.base and str(self.base), "layout": self.layout and self.layout.name}
        return json.dumps(vars(self) | as_text)

    @classmethod
    def from_json(cls, text: str) -> "Plan":
        fields = json.loads(text)
        fields["base"] = fields["base"] and Path(fields["base"])
        fields["layout"] = {layout.name: layout for layout in LAYOUTS}.get(fields["layout"])
        fields["memory"] = MemoryNeeds(*fields.get("memory", ()))
        return cls(**fields)


def make_plan(
    source: Source[Any], options: Options, fingerprint: str, scratch: Path, cache_bytes: int = 0
) -> Plan:
    snapshot = source.snapshot(scratch)
    layout, first = None, None
    for shard in snapshot.split(1)[:1] if source.can_reread else ():
        with closing(source.read(shard)) as batches:
            layout, records = first_records(source.name, batches, options)
            first = _first_image(records, options)
    image = first.image if first else None
    mean_record_bytes = snapshot.stored_bytes // snapshot.records if snapshot.records else 0
    work, most, file_bytes = snapshot.stored_bytes, snapshot.stored_bytes, 1
    is_exact = bool(image and image.pixels.dtype.kind != "f")
    if image:
        if image.encoded or options.resize or options.crop:
            pixels = (snapshot.records or 0) * image.pixels.nbytes
            work = max(work * (_DECODE_COST if image.encoded else 1), pixels * _PIXEL_COST)
        file_bytes = image.pixels.size * (4 if is_exact else 8) + 4096
        most = min(
            work // (_MIN_IMAGES_A_SHARD * image.pixels.nbytes),
            max(_MAX_FILES_BYTES // file_bytes, _SHARDS_AT_ANY_SIZE),
        )
    # Only encoded images are cached, since hashing a raw record costs as much as summing it.
    is_cached = bool(cache_bytes and is_exact and image and image.encoded)
    if is_cached:
        # Stable shards are uneven, and any change rescans a whole shard, so cut more of them.
        parts = max(round(2 * ideal_shard_count(work)), min(8, (snapshot.records or 0) // 32))
        shards = snapshot.split_stably(max(1, min(parts, most)))
    else:
        parts = shard_count(work)
        if work == snapshot.stored_bytes:  # memory's speed limits raw sums, more than the cores do
            parts = max(parts // 2, min(parts, _FEW_SHARDS))
        # The limit is rounded down to a power of two, for the reason that `shard_count` gives.
        shards = snapshot.split(min(parts, 1 << max(most.bit_length() - 1, 0)))
    return Plan(
        fingerprint,
        shards,
        snapshot.records,
        snapshot.passed_over,
        snapshot.base,
        layout,
        seconds=work / _BYTES_A_SECOND,
        cached_shards=cache_bytes // file_bytes if is_cached else 0,
        is_raw=bool(image and not image.encoded),
        is_encoded=bool(image and image.encoded),
        sources=[printable(os.fsencode(name)) for name in snapshot.sources[:_SOURCES_LISTED]],
        source_count=len(snapshot.sources) or 1,
        notes=list(snapshot.notes),
        memory=memory_needs(first, mean_record_bytes) if first else MemoryNeeds(),
    )


def useful_readers(source: Source[Any]) -> int:
    """Estimates, before planning, how many reader processes the dataset could keep busy."""
    size = source.size_hint()
    return sys.maxsize if size is None else shard_count(size * _DECODE_COST)


def ideal_shard_count(work_bytes: float) -> float:
    """Returns the best number of shards for work that equals summing `work_bytes` raw bytes.

    Each shard costs a little, and the last one leaves cores idle: a square root balances the two.
    """
    return math.sqrt(max(work_bytes / (8 << 20), 1))


def shard_count(work_bytes: float) -> int:
    """Rounds the ideal count to a power of two, which spreads evenly over usual core counts."""
    return 1 << round(math.log2(ideal_shard_count(work_bytes)))


def _first_image(records: Iterator[Record], options: Options) -> FirstImage | None:
    for record in islice(records, _RECORDS_TRIED if options.on_error == "skip" else 1):
        with suppress(
            BadRecordError, AmbiguousRecordError
        ):  # the scan will skip or report this record
            return _examined(record, options)
    return None


def _examined(record: Record, options: Options) -> FirstImage:
    """Decodes the record as the scan will, and notes its size before any resize."""
    unpacked, has_nodata = record.unpack(options), options.nodata not in (None, "none")
    if isinstance(unpacked, Image):
        full_bytes = unpacked.full_values * unpacked.pixels.itemsize
        return FirstImage(unpacked, full_bytes, 0, has_nodata or unpacked.valid is not None)
    pictures, _ = pictures_of(unpacked, options)
    image = with_picture(unpacked, pictures[0], options)
    values = sum(picture.pixels.size for picture in pictures)
    declares_nodata = options.nodata is None and pictures[0].nodata is not None
    may_have_gaps = has_nodata or declares_nodata or image.valid is not None
    return FirstImage(image, values * image.pixels.itemsize, len(unpacked.file), may_have_gaps)
