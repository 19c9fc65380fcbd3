"""Exactness at scale, and a dataset or a reader that does not hold still."""

import os
import shutil
import signal
import tempfile
from dataclasses import dataclass

import numpy as np
import psutil
import pytest

import imgmean
from imgmean.core import errors
from imgmean.core.options import Options
from imgmean.engine.computation import Computation
from imgmean.engine.pool import Pool
from imgmean.outputs.result import Result
from imgmean.sources.lmdb.source import LmdbSource
from imgmean.sources.table import open_source
from tests.support.databases import write_leveldb, write_lmdb
from tests.support.programs import all_gone, run
from tests.support.records import noise, raw
from tests.support.reference import assert_result


@dataclass(frozen=True)
class CrashingSource(LmdbSource):
    def read(self, shard):
        os.kill(os.getpid(), signal.SIGKILL)


def at_each_start(action):
    """A progress callback that acts once in each try, when the plan has been made."""
    return lambda done, total: action() if done == 0 and total is not None else None


def test_imagenets_count_of_a_constant_pixel_gives_that_pixel(write):
    result = imgmean.compute(write([raw(np.full((3, 2, 2), 201, np.uint8))] * 1_281_167))
    assert result.count == 1_281_167
    assert (result.mean == 201).all()
    assert (result.channel_mean, result.channel_std) == ([201] * 3, [0] * 3)


def test_floats_give_the_same_bits_on_any_number_of_readers(write):
    images = noise(50, 3, 32, 32, dtype=np.float32) * np.logspace(-6, 6, 50, dtype="f").reshape(
        -1, 1, 1, 1
    )
    dataset, shards = write([raw(image) for image in images] * 90), set()
    first, *others = (
        imgmean.compute(dataset, workers=count, progress=lambda done, _: shards.add(done))
        for count in (0, 1, 3)
    )
    assert len(shards) > 2
    for other in others:
        assert other.mean.tobytes() == first.mean.tobytes()
        assert (other.channel_mean, other.channel_std) == (first.channel_mean, first.channel_std)


def test_a_change_during_the_scan_starts_it_again(dataset, images):
    extra = [noise(3, 6, 5, seed=9)]
    changes = [lambda: write_lmdb(dataset, {b"extra": raw(extra[0])})]
    progress = at_each_start(lambda: changes and changes.pop()())
    assert_result(imgmean.compute(dataset, workers=0, progress=progress), [*images, *extra])


def test_a_rebuild_during_the_scan_gives_the_new_datasets_mean(write_any, images):
    path, rebuilt = write_any(map(raw, images)), []

    def rebuild(done, total):
        if done and not rebuilt:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
            rebuilt.append(write_any(map(raw, images // 2)))

    assert_result(imgmean.compute(path, progress=rebuild), images // 2)


def test_a_dataset_that_keeps_changing_fails_after_three_tries(dataset, images):
    writes = []
    progress = at_each_start(lambda: writes.append(write_lmdb(dataset, [raw(images[0])])))
    with pytest.raises(errors.DatasetChangingError, match="train: the dataset is being written"):
        imgmean.compute(dataset, workers=0, progress=progress)
    assert len(writes) == 3


def test_a_crashing_reader_is_a_clear_error_and_the_pool_works_on(dataset, images):
    source = open_source(dataset)
    with Pool(1) as pool:
        with pytest.raises(errors.ReaderCrashedError, match="train: a reader process died"):
            Result.of(
                Computation(
                    CrashingSource(source.name, source.path, source.data_file, source.roots),
                    Options(),
                    pool,
                ).run()
            )
        assert_result(Result.of(Computation(source, Options(), pool).run()), images)


def test_a_reader_killed_while_idle_harms_no_computation(dataset, images):
    with Pool(1) as pool:
        pool.start()
        [reader] = pool.map(lambda _: os.getpid(), [None], lambda: None)
        os.kill(reader, signal.SIGKILL)
        assert_result(Result.of(Computation(open_source(dataset), Options(), pool).run()), images)


def test_giving_up_ends_the_busy_readers(slow_dataset):
    def give_up(done, total):
        if done:
            raise KeyboardInterrupt

    with Pool(1) as pool:
        pool.start()
        [reader] = map(psutil.Process, pool.map(lambda _: os.getpid(), [None], lambda: None))
        with pytest.raises(KeyboardInterrupt):
            Result.of(
                Computation(open_source(slow_dataset), Options(), pool, on_progress=give_up).run()
            )
        assert all_gone([reader])


@pytest.mark.parametrize(("ending", "exit_code"), [("pass", 0), ("sys.exit()", -signal.SIGKILL)])
def test_forked_readers_leave_by_themselves_unless_the_work_was_given_up(ending, exit_code):
    script = f"""if True:
        import multiprocessing, sys
        from imgmean.engine.pool import Pool
        try:
            with Pool(2, may_fork=True) as pool:
                pool.preload("h5py")
                pool.start()
                readers = multiprocessing.active_children()
                print(pool.call(lambda: "h5py" in __import__("sys").modules))
                {ending}
        finally:
            print(*(reader.exitcode for reader in readers))"""
    assert run("python", "-c", script).stdout.split() == ["True", *[str(exit_code)] * 2]


def test_no_scratch_file_is_left(images, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    seen = []
    dataset = write_leveldb(tmp_path / "train", map(raw, images))
    imgmean.compute(dataset, progress=lambda *_: seen.extend(scratch.iterdir()))
    assert seen
    assert not list(scratch.iterdir())


def test_a_dataset_that_is_deleted_during_the_scan_is_being_written(dataset):
    with pytest.raises(errors.DatasetChangingError):
        imgmean.compute(dataset, progress=at_each_start(lambda: shutil.rmtree(dataset, True)))
