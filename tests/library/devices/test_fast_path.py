"""Whatever a record looks like, the result is that of parsing each with protobuf."""

from collections import Counter
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import pytest
from google.protobuf.message import DecodeError
from hypothesis import given, settings
from hypothesis import strategies as st

import imgmean
from imgmean.cpu import datum_template
from imgmean.engine import plan as planning
from imgmean.records.layouts import datum
from imgmean.sources.leveldb import source as leveldb
from imgmean.sources.lmdb import runs
from imgmean.sources.lmdb import source as lmdb
from tests.support.databases import WRITERS
from tests.support.loops import compiled_loops
from tests.support.records import blob, dimensions, noise, number, pixel_field, raw
from tests.support.reference import assert_result, parse_raw

shapes = st.tuples(st.integers(1, 4), st.integers(1, 9), st.integers(1, 9))
labels = st.sampled_from([0, 1, 5, 34, 53, 127, 128, 999, 2**31 - 1, -1])
# Unknown fields of each wire type, some made to look like pixels; and fields that change nothing.
extras = st.sampled_from(
    [
        number(8, 300),
        blob(9, b"\x22\x01\x00"),
        b"\x5d5555",
        b"\x61" + b"5" * 8,
        number(7, 0),
        b"\x6b\x6c",
    ]
)


@st.composite
def datasets(draw):
    shape, is_float = draw(shapes), draw(st.booleans())
    images = noise(draw(st.integers(1, 60)), *shape, dtype=np.float32 if is_float else np.uint8)
    if not is_float and draw(st.booleans()):
        images[:] = draw(st.sampled_from([0x00, 0x08, 0x22, 0x28]))  # pixels that look like tags

    def draw_style():
        others = draw(st.lists(extras, max_size=2))
        if not is_float and draw(st.booleans()):
            others.append(b"\x35\0\0\x80\x3f")  # a PoseNet label
        return others, draw(st.permutations(range(5 + len(others)))), draw(st.booleans())

    usual, values = draw_style(), []
    for image in images:
        others, order, packed = draw_style() if draw(st.integers(0, 19)) == 7 else usual
        fields = [*dimensions(shape), pixel_field(image, packed), number(5, draw(labels)), *others]
        values.append(b"".join(fields[index] for index in order))
    return values


@st.composite
def plans(draw):
    """Small batches and shards, and either way of batching, on datasets of a few kilobytes."""
    return {
        "writer": draw(st.sampled_from(list(WRITERS))),
        "shards": draw(st.integers(1, 5)),
        "batch": draw(st.integers(1, 20)),
        "lend_from": draw(st.sampled_from([0, 10**6])),
        "is_compiled": draw(st.booleans()),
    }


def compute(values, plan, **options):
    with (
        TemporaryDirectory() as folder,
        mock.patch.multiple(planning, shard_count=lambda _: plan["shards"], _MIN_IMAGES_A_SHARD=1),
        mock.patch.multiple(lmdb, BATCH_RECORDS=plan["batch"], _MIN_BATCH_RECORDS=1),
        mock.patch.multiple(runs, RUN_BYTES=0, _MIN_RECORDS=plan["batch"]),
        mock.patch.multiple(leveldb, BATCH_RECORDS=plan["batch"]),
        mock.patch.multiple(datum_template, LEND_FROM_BYTES=plan["lend_from"]),
        compiled_loops(plan.get("is_compiled", True)),
    ):
        return imgmean.compute(
            WRITERS[plan["writer"]](f"{folder}/db", values), workers=0, **options
        )


def assert_as_parsed(result, values):
    images, its_labels = zip(*map(parse_raw, values), strict=True)
    assert_result(result, images)
    assert result.report.labels == Counter(map(str, its_labels))


@settings(max_examples=250)
@given(datasets(), plans())
def test_any_field_order_and_unknown_fields(values, plan):
    assert_as_parsed(compute(values, plan), values)


@settings(max_examples=400)
@given(st.sampled_from([np.uint8, np.float32]), st.integers(0, 10**6), st.data(), plans())
def test_a_record_with_a_changed_byte_is_read_as_protobuf_reads_it(dtype, seed, data, plan):
    values = [raw(image, 300) for image in noise(12, 1, 2, 3, dtype=dtype, seed=seed)]
    changed = bytearray(values[9])
    place = data.draw(st.integers(0, len(changed) - 1))
    changed[place] = data.draw(
        st.sampled_from([0, 1, 2, 3, 0x22, 0x28, 0x32, 0x35, 0x38, 0x7F, 0xFF])
    )
    values[9] = bytes(changed)
    try:
        is_good = np.isfinite(parse_raw(values[9])[0]).all()
    except (DecodeError, ValueError):
        is_good = False
    result = compute(values, plan, on_error="skip")
    assert_as_parsed(result, values if is_good else values[:9] + values[10:])
    assert [record.key for record in result.report.skipped_records] == ["00000009"] * (not is_good)


@pytest.mark.parametrize(
    "suffix", [blob(4, bytes(range(6))), number(2, 3) + number(3, 2), number(5, 9)], ids=repr
)
def test_a_field_given_again_wins(suffix):
    values = [raw(image) + number(8, 1) for image in noise(9, 1, 2, 3)]
    values[7] += suffix
    plan = {"writer": "lmdb", "shards": 1, "batch": 4, "lend_from": 0}
    assert_as_parsed(compute(values, plan), values)


def test_a_record_of_zeros_is_bad(write, images):
    values = list(map(raw, images))
    result = imgmean.compute(write([*values, bytes(len(values[0]))]), on_error="skip")
    assert_as_parsed(result, values)


def test_labels_that_share_a_slot_are_told_apart():
    labels = [1 << 21 | 5 << 14 | 1, 1 << 21 | 1 << 14 | 5] * 20
    values = [raw(image, label) for image, label in zip(noise(40, 1, 2, 2), labels, strict=True)]
    for batch in (1, 2, 3):
        plan = {"writer": "lmdb", "shards": 1, "batch": batch, "lend_from": 10**6}
        assert_as_parsed(compute(values, plan), values)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("shape", [(3, 8, 8), (3, 110, 101)])
def test_caffes_own_records_take_the_fast_path(dtype, shape, write):
    image = noise(*shape, dtype=dtype)
    values = [raw(image, label) for label in (0, 200, -1)] * 40
    with mock.patch.object(datum, "from_planes", wraps=datum.from_planes) as plain_path:
        assert_as_parsed(imgmean.compute(write(values), workers=0), values)
    assert plain_path.call_count <= 3  # once to plan, and for the template of a shard or two


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_an_odd_record_leaves_its_neighbours_on_the_fast_path(dtype, write_any):
    values = [raw(image) for image in noise(400, 3, 8, 8, dtype=dtype)]
    good, values[200] = values[:200] + values[201:], values[200][:-30]
    with mock.patch.object(datum, "from_planes", wraps=datum.from_planes) as plain_path:
        result = imgmean.compute(write_any(values), workers=0, on_error="skip")
    assert_as_parsed(result, good)
    assert [record.key for record in result.report.skipped_records] == ["00000200"]
    assert plain_path.call_count <= 3
