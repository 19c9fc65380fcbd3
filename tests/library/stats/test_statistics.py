"""One conformance suite for every statistic in the table."""

import json
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imgmean.core.batches import Record
from imgmean.core.errors import BadRecordError
from imgmean.core.images import Image
from imgmean.core.options import Options
from imgmean.cpu.device import CpuDevice
from imgmean.stats.base import Context
from imgmean.stats.file import read_statistics, write_statistics
from imgmean.stats.sums import Sums
from imgmean.stats.table import STATISTICS, StatisticFields
from tests.support.records import noise

CONTEXT = Context("train", Options(on_error="skip"))
IMAGES = noise(12, 3, 4, 5)


def record(index):
    def unpack(options):
        if index % 5 == 4:
            raise BadRecordError("is bad")
        pixels = IMAGES[index, : 1 if index == 7 else 3]
        return Image(
            pixels,
            "uint8",
            ["a", 1, None][index % 3],
            True,
            True,
            boxes={index % 2: 2},
            notes=("A note.",),
        )

    return Record(str(index), unpack)


def scanned(indices):
    return CpuDevice().scan(map(record, indices), None, CONTEXT)


@pytest.mark.parametrize("kind", [kind for kind in STATISTICS if kind.is_wanted(CONTEXT.options)])
@settings(max_examples=15)
@given(cuts=st.lists(st.integers(0, len(IMAGES)), max_size=4))
def test_it_reports_the_same_however_it_was_split_and_stored(kind, cuts, tmp_path):
    merged = scanned([])
    for part in np.split(np.arange(len(IMAGES)), sorted(cuts)):
        write_statistics(scanned(part.tolist()), tmp_path / "shard")
        merged.merge(read_statistics(CONTEXT, tmp_path / "shard"))
    assert merged[kind].report() == scanned(range(len(IMAGES)))[kind].report()


@pytest.mark.parametrize(("images", "dtype"), [(8_421_504, np.int32), (8_421_505, np.int64)])
def test_merged_sums_of_bytes_are_widened_just_before_they_would_overflow(images, dtype):
    def white(count):
        squares, origin = np.array([count * 255**2], object), np.zeros(1, object)
        return Sums.of(count, np.full((1, 1, 1), count * 255, np.int32), squares, origin)

    merged = white(images - 1)
    merged.merge(white(1), are_bytes=True)
    assert (merged.mean().item(), merged.pixel_sums.dtype) == (255, dtype)


def test_together_they_fill_the_reports_fields():
    report = scanned(range(len(IMAGES))).report()
    required = {each.name for each in fields(StatisticFields) if each.default is not None}
    assert report.keys() >= required
    assert (report["count"], report["skipped"], report["gray_as_color"]) == (10, 2, 1)
    assert json.dumps([report["labels"], report["boxes"], report["notes"]]) == json.dumps(
        [{"1": 3, "a": 3}, {"0": 10, "1": 10}, ["A note."]]
    )
