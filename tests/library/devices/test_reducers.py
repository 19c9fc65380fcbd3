"""One conformance suite for every reducer."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imgmean.core.slices import ScatteredImages
from imgmean.cpu.reducer import CpuReducer
from imgmean.gpu.reducer import GpuReducer
from imgmean.gpu.server import GpuServer, open_cupy
from imgmean.stats.sums import channel_sums
from tests.support.gpus import open_numpy
from tests.support.loops import compiled_loops
from tests.support.records import noise
from tests.support.reference import assert_statistics

PIXEL_TYPES = [np.uint8, np.uint16, np.int16, np.float32, np.float64]
# One page holds few images, so small tests cross many slots.
TINY_SLOTS = {"slot_bytes": 4096}


class ChosenReducer:
    def __init__(self, is_compiled, like):
        self._is_compiled, self._reducer = is_compiled, CpuReducer(like)

    def add(self, images):
        with compiled_loops(self._is_compiled):
            self._reducer.add(images)

    def finish(self):
        with compiled_loops(self._is_compiled):
            return self._reducer.finish()


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(True, id="cpu-compiled"),
        pytest.param(False, id="cpu-numpy"),
        pytest.param((open_numpy, TINY_SLOTS), id="cuda-without-gpu"),
        pytest.param((open_cupy, TINY_SLOTS), id="cuda-tiny-slots", marks=pytest.mark.gpu),
        pytest.param((open_cupy, {}), id="cuda", marks=pytest.mark.gpu),
    ],
)
def new_reducer(request):
    if isinstance(request.param, bool):
        yield partial(ChosenReducer, request.param)
        return
    open_gpu, slots = request.param
    server = GpuServer(open_gpu)
    yield partial(GpuReducer, server.address, **slots)
    server.close()


def reduce(new_reducer, batches):
    reducer = new_reducer(batches[0][0])
    for batch in batches:
        reducer.add(batch)
    return reducer.finish()


def assert_sums(sums, images):
    assert sums.images == len(images)
    assert_statistics(images, sums.mean(), sums.channel_mean(), sums.channel_std())


@settings(max_examples=150)
@given(
    shape=st.tuples(st.integers(1, 5), st.integers(1, 70), st.integers(1, 70)),
    dtype=st.sampled_from([np.uint8] * 4 + PIXEL_TYPES),
    batches=st.lists(st.tuples(st.integers(1, 20), st.booleans()), min_size=1, max_size=4),
    offset=st.integers(0, 3),
)
def test_sums_equal_numpys_however_images_are_batched(new_reducer, shape, dtype, batches, offset):
    counts = [count for count, _ in batches]
    # As in a database: at any alignment, with other bytes between the images.
    rows = noise(sum(counts), offset + int(np.prod(shape)), dtype=dtype)
    images = rows[:, offset:].reshape(-1, *shape)
    before = images.copy()
    parts = np.split(images, np.cumsum(counts)[:-1])
    parts = [list(part) if apart else part for part, (_, apart) in zip(parts, batches, strict=True)]
    assert_sums(reduce(new_reducer, parts), before)
    np.testing.assert_array_equal(images, before)


@pytest.mark.parametrize("shape", [(1, 2, 2), (3, 9, 9), (3, 210, 211)])
def test_images_that_lie_scattered_in_a_buffer(new_reducer, shape):
    size = int(np.prod(shape))
    buffer = noise(5 * size)
    offsets = np.array([4 * size, 0, *noise(21, dtype=np.uint16).astype(np.int64) % (4 * size)])
    images = np.stack([buffer[at : at + size].reshape(shape) for at in offsets])
    assert_sums(reduce(new_reducer, [ScatteredImages(buffer, offsets, shape)]), images)


@settings(max_examples=60)
@given(
    shape=st.sampled_from([(1, 8, 8), (3, 9, 11), (2, 37, 41), (3, 64, 64), (2, 130, 131)]),
    offset=st.sampled_from([0, 1e9]),
    batches=st.lists(st.tuples(st.integers(1, 19), st.booleans()), min_size=1, max_size=5),
)
def test_float_sums_are_the_same_bytes_whenever_the_loops_arrive(shape, offset, batches):
    counts, random = [count for count, _ in batches], np.random.default_rng(0)
    # With magnitudes this far apart, any other order of additions rounds differently.
    size = sum(counts), *shape
    images = (offset + random.normal(size=size) * 10 ** random.uniform(-9, 6, size)).astype("f4")
    reducer = CpuReducer(images[0])
    for part, (_, is_compiled) in zip(np.split(images, np.cumsum(counts)), batches, strict=False):
        with compiled_loops(is_compiled):
            reducer.add(part)
    found, plain = reducer.finish(), reduce(partial(ChosenReducer, False), images[:, np.newaxis])
    in_order = np.cumsum(images, axis=0, dtype=np.float64)[-1]
    assert found.pixel_sums.tobytes() == plain.pixel_sums.tobytes() == in_order.tobytes()
    assert found.squares.tobytes() == plain.squares.tobytes()


@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (4096, 1, 1), (200, 3, 3), (201, 33, 31), (1, 1, 35001), (3, 1080, 1920)]
)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_extreme_shapes(new_reducer, shape, dtype):
    images = noise(2 if shape[1] > 1000 else 9, *shape, dtype=dtype)
    assert_sums(reduce(new_reducer, [images]), images)


@pytest.mark.parametrize("shape", [(1, 47, 47), (1, 183, 183), (35, 31, 31)])
@pytest.mark.parametrize("count", [257, 258, 599])
def test_white_images_do_not_overflow_narrow_counters(new_reducer, count, shape):
    white = np.full(shape, 255, np.uint8)
    sums = reduce(new_reducer, [[white] * count])
    assert (sums.pixel_sums == 255 * count).all()
    assert sums.channel_std() == [0] * shape[0]


@pytest.mark.parametrize("are_bytes", [False, True])
def test_the_narrow_sums_of_short_shards_are_widened_to_merge(are_bytes):
    one, other = (reduce(CpuReducer, [np.full((257, 1, 2, 2), 255, np.uint8)]) for _ in range(2))
    one.merge(other, are_bytes)
    assert (one.pixel_sums == 2 * 257 * 255).all()


@pytest.mark.parametrize("shape", [(1, 3, 3), (1, 100, 100)])
@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("is_compiled", [False, True])
def test_sums_are_carried_over_whole(is_compiled, apart, shape, monkeypatch):
    monkeypatch.setattr("imgmean.cpu.reducer._INT32_MAX", 10 * 255)
    images = noise(50, *shape)
    parts = np.split(images, [3, 10, 45])
    batches = list(map(list, parts)) if apart else parts
    assert_sums(reduce(partial(ChosenReducer, is_compiled), batches), images)


@pytest.mark.parametrize("batches", [1, 10])
def test_a_sum_that_passes_32_bits(new_reducer, batches):
    sums = reduce(new_reducer, np.split(np.full((8_500_000, 1, 1, 1), 255, np.uint8), batches))
    assert sums.pixel_sums.item() == 255 * 8_500_000


@pytest.mark.parametrize("extreme", [np.uint16(65535), np.int16(-32768)], ids=str)
@pytest.mark.parametrize("shape", [(70_000, 1, 1, 2), (3, 2, 512, 512), (3, 2, 513, 512)])
def test_16_bit_sums_and_squares_are_exact(extreme, shape):
    images = extreme ^ (noise(*shape) % 4).astype(extreme.dtype)
    sums, wide = reduce(CpuReducer, [images]), images.astype(np.int64)
    np.testing.assert_array_equal(sums.pixel_sums, wide.sum(axis=0))
    assert sums.squares.tolist() == np.square(wide).sum(axis=(0, 2, 3)).tolist()


def test_a_batch_is_only_borrowed(new_reducer):
    images, buffer = noise(300, 3, 10, 10), np.empty((10, 3, 10, 10), np.uint8)
    reducer = new_reducer(images[0])
    for batch in np.split(images, 30):
        buffer[:] = batch
        reducer.add(buffer)
        buffer[:] = 0
    assert_sums(reducer.finish(), images)


def test_reducers_in_use_together_keep_apart(new_reducer):
    datasets = noise(99, 1, 9, 9), noise(99, 3, 9, 9, seed=1)
    reducers = [new_reducer(images[0]) for images in datasets]
    for index in range(99):
        for reducer, images in zip(reducers, datasets, strict=True):
            reducer.add([images[index]])
    for reducer, images in zip(reducers, datasets, strict=True):
        assert_sums(reducer.finish(), images)


@pytest.mark.parametrize("shape", [(2, 8, 8), (2, 100, 100)])
@pytest.mark.parametrize("offset", [0, 10, 1e3, 4e6])
def test_std_of_floats_survives_a_large_offset_and_merging(new_reducer, offset, shape):
    images = noise(60, *shape, dtype=np.float32) + np.float32(offset)
    sums, *others = (reduce(new_reducer, [part]) for part in np.split(images, 3))
    for other in others:
        sums.merge(other)
    assert_sums(sums, images)


@pytest.mark.parametrize("dtype", PIXEL_TYPES)
def test_channel_sums_of_images_of_many_sizes(dtype):
    images = [noise(3, size, 60, dtype=dtype, seed=size) for size in (1, 7, 50)]
    sums, *others = map(channel_sums, images)
    for other in others:
        sums.merge(other)
    assert_sums(sums, images)
