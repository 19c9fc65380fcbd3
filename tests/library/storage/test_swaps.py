"""A folder or a file that is swapped for a link to the outside, at the worst moment."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import imgmean
from imgmean.core.options import Options
from imgmean.engine.computation import Computation
from imgmean.engine.pool import Pool
from imgmean.outputs.destination import Destination, save
from imgmean.outputs.result import Result
from imgmean.sources.table import open_source
from imgmean.storage.roots import Roots
from tests.support.databases import state_of
from tests.support.datasets import SOURCES
from tests.support.reference import mean_file

INSIDE, OUTSIDE = (np.full((3, 3, 6, 5), value, np.uint8) for value in (10, 200))


def with_a_swap_before_each_step(folder, outside, action):
    """Runs `action` again and again, each time swapping `folder` one system call later."""
    away = folder.with_name("away")
    for step in range(1000):
        calls = count()

        def hooked(function, calls=calls, step=step):
            def call(*arguments, **keywords):
                if next(calls) == step:
                    os.rename(folder, away), os.symlink(outside, folder)
                return function(*arguments, **keywords)

            return call

        hooks = {name: hooked(getattr(os, name)) for name in ("open", "readlink", "fstat", "fsync")}
        with mock.patch.multiple(os, **hooks), suppress(imgmean.ImgmeanError):
            action()
        if not away.exists():
            return step
        folder.unlink(), away.rename(folder)
    raise AssertionError("it never ends")


@pytest.mark.parametrize("kind", ["folder", "list", "windows"])
def test_no_pixel_from_outside_the_roots_is_read(kind, tmp_path):
    for folder in ("root/data", "outside"):
        (tmp_path / folder).mkdir(parents=True)
    path = SOURCES[kind](tmp_path / "root/data", INSIDE)
    SOURCES[kind](tmp_path / "outside", OUTSIDE)
    roots, means = Roots((tmp_path / "root",), base=tmp_path / "root"), set()

    def compute():
        source = open_source(path, roots)
        # A swap that is undone before the scan ends leaves the fingerprint as it was.
        with mock.patch.object(type(source), "fingerprint", return_value="still"):
            means.update(Result.of(Computation(source, Options(), Pool(0)).run()).channel_mean)

    assert with_a_swap_before_each_step(tmp_path / "root/data", tmp_path / "outside", compute) > 9
    assert means == {10}


def test_no_file_outside_the_roots_is_written(tmp_path):
    for folder in ("root/out", "outside"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "outside/mean").write_bytes(mean_file(OUTSIDE))
    result, before = imgmean.compute(INSIDE), state_of(tmp_path / "outside")
    output = Destination(tmp_path / "root/out/mean", roots=Roots((tmp_path / "root",)))
    steps = with_a_swap_before_each_step(
        tmp_path / "root/out",
        tmp_path / "outside",
        lambda: save([output], result.mean, result.report, None),
    )
    assert steps > 3
    assert state_of(tmp_path / "outside") == before
    assert Path(output.name).read_bytes() == mean_file(INSIDE)
