"""Totals as a file: between processes, between machines, and in the cache.

It is a line of JSON, the per-pixel sums, and a checksum of both. Unlike a pickle, it cannot run
code, so it may lie in a folder that others can write to.
"""

import json
import math
import os
from collections import Counter
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from imgmean.sums import Array, Sums
from imgmean.totals import Kind, SkippedRecord, Totals, Witness

_ALIGNMENT = 64
_CHECKSUM_BYTES = 8
_NUMBERS = ("passed_over", "skipped", "reused", "on_gpu", "gpu_decoded")


def write_totals(totals: Totals, path: Path) -> None:
    """The file appears whole. It is not synced: after a power cut, its checksum fails."""
    arrays = [sums.pixel_sums for sums in totals.sums.values() if sums.pixel_sums is not None]
    line = json.dumps(_described(totals)).encode()
    parts = [line + b" " * (-(len(line) + 1) % _ALIGNMENT) + b"\n"]
    parts += [np.ascontiguousarray(array).data for array in arrays]  # type: ignore[misc]
    checksum, temporary = xxhash.xxh3_64(), path.with_name(f"{path.name}.{os.urandom(4).hex()}")
    try:
        with temporary.open("xb") as file:
            for part in parts:
                checksum.update(part)
                file.write(part)
            file.write(checksum.digest())
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def read_totals(source: str, path: Path) -> Totals | None:
    """None if the file is missing or damaged."""
    try:
        with path.open("rb") as file:
            line = file.readline()
            rest = np.empty(os.fstat(file.fileno()).st_size - len(line), np.uint8)
            file.readinto(rest.data)
        checksum = xxhash.xxh3_64(line)
        checksum.update(rest[:-_CHECKSUM_BYTES].data)
        if checksum.digest() == rest[-_CHECKSUM_BYTES:].tobytes():
            return _totals(source, json.loads(line), rest)
    except (OSError, ValueError):
        pass
    return None


def _described(totals: Totals) -> dict[str, Any]:
    def described(sums: Sums) -> list[Any]:
        channels = [each.tolist() for each in (sums.channel_sums, sums.squares, sums.origin)]
        pixels = sums.pixel_sums
        layout = None if pixels is None else (pixels.shape, pixels.dtype.str)
        return [sums.images, sums.values, channels, sums.origin.dtype.kind == "f", layout]

    return {name: getattr(totals, name) for name in _NUMBERS} | {
        "sums": [(kind, described(sums)) for kind, sums in totals.sums.items()],
        "first_of_kind": list(totals.first_of_kind.values()),
        "first_of_other_size": totals.first_of_other_size,
        "labels": list(totals.labels.items()),
        "shapes": list(totals.shapes.items()),
        "boxes": list(totals.boxes.items()),
        "notes": list(totals.notes),
        "first_skipped": list(map(astuple, totals.first_skipped)),
    }


def _totals(source: str, fields: dict[str, Any], data: Array) -> Totals:
    def witness(key: str, shape: list[int], kind: list[Any]) -> Witness:
        return Witness(key, tuple(shape), Kind(*kind))

    sums = {}
    for kind, (images, values, channels, is_float, layout) in fields["sums"]:
        pixels = None
        if layout:
            shape, dtype = layout
            size = math.prod(shape) * np.dtype(dtype).itemsize
            pixels, data = data[:size].view(dtype).reshape(shape), data[size:]
        totals, squares, origin = np.array(channels, np.float64 if is_float else object)
        sums[Kind(*kind)] = Sums(images, values, totals, squares, origin, pixels)
    firsts, other = (
        [witness(*each) for each in fields["first_of_kind"]],
        fields["first_of_other_size"],
    )
    return Totals(
        source,
        sums,
        first_of_kind={first.kind: first for first in firsts},
        first_of_other_size=witness(*other) if other else None,
        labels=Counter(dict(fields["labels"])),
        shapes=Counter({tuple(shape): count for shape, count in fields["shapes"]}),
        boxes=Counter(dict(fields["boxes"])),
        notes=set(fields["notes"]),
        first_skipped=[SkippedRecord(*each) for each in fields["first_skipped"]],
        # A job's files may be older than its worker.
        **{name: fields[name] for name in _NUMBERS if name in fields},
    )
