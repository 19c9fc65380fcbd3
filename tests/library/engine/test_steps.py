"""The engine's three steps, taken one at a time as a job takes them."""

from unittest import mock

import pytest

from imgmean.core.options import Options
from imgmean.engine import plan as planning
from imgmean.engine.computation import Computation
from imgmean.engine.plan import Plan
from imgmean.engine.pool import Pool
from imgmean.engine.warm_pools import WarmPools
from imgmean.outputs.result import Result
from imgmean.sources.table import open_source
from tests.support.programs import eventually
from tests.support.records import raw
from tests.support.reference import assert_result


def computation(dataset):
    return Computation(open_source(dataset), Options(), Pool(0))


@pytest.fixture
def plan(dataset, tmp_path):
    with mock.patch.multiple(planning, shard_count=lambda _: 4, _MIN_IMAGES_A_SHARD=1):
        made = computation(dataset).plan("a fingerprint", tmp_path)
    assert len(made.shards) == 4
    return Plan.from_json(made.to_json())


def test_few_large_images_are_cut_into_a_power_of_two_of_shards(write, images, tmp_path):
    dataset = write([raw(images[0].repeat(20, axis=1).repeat(20, axis=2))] * 450)
    with mock.patch.object(planning, "shard_count", return_value=16):
        assert len(computation(dataset).plan("a fingerprint", tmp_path).shards) == 4


def test_shards_may_be_scanned_anywhere_and_in_any_order(plan, dataset, images, tmp_path):
    scanned = [
        each for part in ([3, 0], [2]) for each in computation(dataset).scan(plan, tmp_path, part)
    ]
    assert (scanned, plan.missing_from(tmp_path)) == ([(3, 5), (0, 5), (2, 5)], [1])
    last = computation(dataset)
    merged = last.merge(plan, tmp_path, last.scan(plan, tmp_path, [1]))
    assert merged.is_complete
    assert_result(Result.of(merged), images)


def test_a_merge_stops_at_the_first_missing_shard_and_may_keep_the_files(plan, dataset, tmp_path):
    steps = computation(dataset)
    merged = steps.merge(plan, tmp_path, steps.scan(plan, tmp_path, [0, 1, 3]), keep_files=True)
    assert (merged.is_complete, merged.shards, merged.statistics.records) == (False, 2, 10)
    assert plan.missing_from(tmp_path) == [2]


def test_a_shards_damaged_file_is_made_again(plan, dataset, images, tmp_path):
    steps = computation(dataset)
    list(steps.scan(plan, tmp_path, range(4)))
    (tmp_path / plan.file_name(2)).write_bytes(b"after a power cut")
    assert_result(Result.of(steps.merge(plan, tmp_path, steps.scan(plan, tmp_path, []))), images)


@pytest.mark.parametrize("keep_one", [False, True])
def test_warm_pools_are_lent_to_one_at_a_time_and_closed_when_idle(keep_one):
    pools = WarmPools(mock.Mock, seconds=0.01, keep_one=keep_one)
    with pools.lend() as first, pools.lend() as second:
        assert first is not second
    eventually(lambda: first.close.called and (keep_one or second.close.called))
    with pools.lend() as third:
        assert (third is second, third.close.called) == (keep_one, False)
    pools.close()
    assert third.close.called
