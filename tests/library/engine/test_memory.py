"""Without `workers`, no more readers scan at once than fit in memory."""

import json
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import cv2
import numpy as np
import pytest

import imgmean
from imgmean.core.options import Options
from imgmean.engine import pool as pools
from imgmean.engine.computation import Computation
from imgmean.engine.memory import available
from imgmean.engine.memory.available import MemoryBudget
from imgmean.engine.memory.needs import MemoryNeeds
from imgmean.engine.plan import Plan
from imgmean.engine.pool import Pool
from imgmean.sources.table import open_source
from tests.support.databases import write_lmdb
from tests.support.records import noise, raw
from tests.support.reference import assert_result

GIB = 1 << 30


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A machine of 64 GiB, of which 40 are available. The test may add cgroups."""
    found = SimpleNamespace(total=64 * GIB, available=40 * GIB)
    monkeypatch.setattr(available.psutil, "virtual_memory", lambda: found)
    monkeypatch.setattr(available, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(available, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(available, "_total_bytes", available._total_bytes.__wrapped__)
    return found


def v2(folder, limit, used=GIB, cached=0):
    stat = f"anon 1\nactive_file {cached // 2}\ninactive_file {cached // 2}"
    values = {"max": limit, "high": "max", "current": used, "stat": stat}
    return {f"{folder}/memory.{name}": value for name, value in values.items()}


def v1(folder, limit, used=GIB, cached=0):
    stat = f"active_file 0\ntotal_active_file {cached // 2}\ntotal_inactive_file {cached // 2}"
    values = {"limit_in_bytes": limit, "usage_in_bytes": used, "stat": stat}
    return {f"memory/{folder}/memory.{name}": value for name, value in values.items()}


def write_files(folder, files):
    for name, value in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{value}\n")


@pytest.mark.parametrize(
    ("files", "gibibytes"),
    [
        ({}, 40),
        ({"own": "0::/"} | v2(".", "max"), 40),
        ({"own": "0::/"} | v2(".", 50 * GIB), 40),
        ({"own": "0::/"} | v2(".", 4 * GIB, used=4 * GIB, cached=3 * GIB), 3),
        ({"own": "0::/"} | v2(".", 8 * GIB) | {"memory.high": 3 * GIB}, 2),
        ({"own": "0::/pod/box"} | v2("pod/box", 8 * GIB) | v2("pod", 9 * GIB, used=7 * GIB), 2),
        ({"own": "3:cpu:/a\n4:memory:/b\n0::/"} | v1("a", 2 * GIB) | v1("b", 6 * GIB), 5),
        ({"own": "4:memory:/docker/0f"} | v1(".", 4 * GIB, used=3 * GIB, cached=2 * GIB), 3),
        ({"own": "4:memory:/"} | v1(".", 2**63 - 4096), 40),
    ],
)
def test_available_memory_is_the_least_of_the_machines_and_its_cgroups(
    machine, tmp_path, files, gibibytes
):
    write_files(tmp_path, files)
    assert available.available_bytes() == gibibytes * GIB


def test_a_small_container_on_many_cores_starts_few_readers(machine, tmp_path):
    with mock.patch.object(pools.loky, "cpu_count", return_value=96):
        assert Pool().size == 96
        write_files(tmp_path, {"own": "0::/"} | v2(".", GIB))
        assert (Pool().size, Pool(20).size) == (8, 20)


def test_scans_in_one_process_divide_the_memory_and_follow_it(machine):
    budget, needs = MemoryBudget(), MemoryNeeds(reader=4 * GIB, merge=8 * GIB)
    with budget.share(needs, most=16) as first:
        assert first() == 8
        machine.available = 0  # the scan has taken what it was promised
        assert first() == 8
        with budget.share(needs, most=16) as second:
            assert (second(), first()) == (1, 5)
        machine.available = 12 * GIB  # the second scan has ended
        assert first() == 8
    machine.available = 16 * GIB
    with budget.share(needs, most=16) as later:
        assert later() == 2
        machine.available = 400 * GIB
        assert later() == 16


@pytest.mark.parametrize(
    ("workers", "gibibytes", "expected"), [(None, 0, 1), (None, 3, 2), (None, 40, 6), (3, 0, 6)]
)
def test_readers_get_only_as_many_shards_as_fit_unless_their_number_is_named(
    machine, dataset, images, workers, gibibytes, expected
):
    """Where every reader fits, each also gets a second shard to start on next."""
    machine.available, limits, real_map = gibibytes * GIB, [], Pool.map

    def plan_of_large_images(*arguments, real_plan=Computation.plan):
        return replace(real_plan(*arguments), memory=MemoryNeeds(GIB, GIB))

    def noting_map(pool, function, items, tick, at_once=None):
        if at_once:
            limits.append(min(at_once(), 2 * pool.size))
        return real_map(pool, function, items, tick, *filter(None, [at_once]))

    with (
        mock.patch.object(pools.loky, "cpu_count", return_value=3),
        mock.patch.object(Computation, "plan", plan_of_large_images),
        mock.patch.object(Pool, "map", noting_map),
    ):
        assert_result(imgmean.compute(dataset, workers=workers), images)
    assert limits == [expected]


def test_a_pool_takes_no_item_beyond_its_limit():
    taken = []
    items = (taken.append(item) or item for item in range(3))
    with Pool(2) as pool:
        results = pool.map(abs, items, lambda: None, lambda: 0 if taken else 1)
        for expected in range(3):
            assert (next(results), taken) == (expected, [expected])
            taken.clear()


def plan_of(path, folder, **options):
    return Computation(open_source(path), Options(**options), Pool(0)).plan("", folder)


def large_dataset(folder, kind):
    """Three images of 3x1000x1000."""
    image = noise(3, 50, 50).repeat(20, axis=1).repeat(20, axis=2)
    if kind == "lmdb":
        return write_lmdb(folder / "lmdb", [raw(image)] * 3)
    if kind == "floats":
        return write_lmdb(folder / "lmdb", [raw(image.astype(np.float32) + 1e4)] * 3)
    if kind == "npy":
        np.save(folder / "large.npy", np.array([image] * 3, np.float32) + 1e4)
        return folder / "large.npy"
    pixels = image.transpose(1, 2, 0).astype(np.uint16 if kind == "png" else np.uint8)
    for name in "abc":
        cv2.imwrite(str(folder / f"{name}.{kind}"), pixels)
    return folder


@pytest.mark.parametrize("nodata", [None, 7])
@pytest.mark.parametrize("resize", [None, (64, 64), (1200, 1200)])
@pytest.mark.parametrize("kind", ["jpg", "png", "lmdb", "floats", "npy"])
def test_the_estimate_covers_what_a_scan_allocates(tmp_path, kind, resize, nodata):
    options = Options(resize=resize, nodata=nodata)
    steps = Computation(open_source(large_dataset(tmp_path, kind)), options, Pool(0))
    plan = steps.plan("", tmp_path)
    list(steps.scan(plan, tmp_path, [0]))  # this imports what the scan needs
    tracemalloc.start()
    try:
        list(steps.scan(plan, tmp_path, [0]))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak <= plan.memory.reader


@pytest.mark.parametrize("kind", ["jpg", "lmdb"])
def test_a_resize_lowers_the_estimate_but_not_below_the_decoded_image(tmp_path, kind):
    path = large_dataset(tmp_path, kind)
    whole, resized = (plan_of(path, tmp_path, resize=size).memory for size in (None, (8, 8)))
    assert 3 * 1000 * 1000 < resized.reader < whole.reader < 30e6
    assert resized.merge < 10_000 < whole.merge


def test_a_thumbnail_that_comes_first_does_not_hide_large_images(tmp_path):
    cv2.imwrite(str(large_dataset(tmp_path, "jpg") / "0.jpg"), np.zeros((128, 128, 3), np.uint8))
    assert plan_of(tmp_path, tmp_path, resize=(8, 8)).memory.reader > 3 * 1000 * 1000


def test_a_plan_that_was_stored_without_an_estimate_loads(dataset, tmp_path):
    plan = plan_of(dataset, tmp_path)
    assert Plan.from_json(plan.to_json()).memory.reader == plan.memory.reader > 0
    earlier = {name: each for name, each in json.loads(plan.to_json()).items() if name != "memory"}
    assert Plan.from_json(json.dumps(earlier)).memory == (0, 0)
