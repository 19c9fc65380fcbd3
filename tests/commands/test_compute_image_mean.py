import os
import re

import numpy as np
import pytest

from tests.support.programs import run
from tests.support.records import raw
from tests.support.reference import mean_file

GLOG_LINE = re.compile(r"I\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ \S+:\d+\] (.*)")


@pytest.mark.parametrize(
    "words",
    [
        "train mean",
        "-backend=lmdb train mean",
        "--backend leveldb train mean",
        "train -backend lmdb mean",
        "train mean --backend=lmdb",
        "train mean lmdb",
        "--logtostderr train mean -alsologtostderr=1 --log_dir=. -v 2 --nocolorlogtostderr",
    ],
)
def test_the_ways_in_which_scripts_call_it(words, dataset, images, tmp_path):
    assert run("compute_image_mean", *words.split(), cwd=tmp_path).returncode == 0
    assert (tmp_path / "mean").read_bytes() == mean_file(images)


def test_the_output_is_a_binaryproto_whatever_its_name(dataset, images, tmp_path):
    run("compute_image_mean", dataset, tmp_path / "mean.npy", check=True)
    assert (tmp_path / "mean.npy").read_bytes() == mean_file(images)


def test_its_log_lines(write, tmp_path):
    write([raw(np.uint8([[[1, 2, 2]], [[200, 200, 200]]]))] * 25_000)
    done = run("compute_image_mean", "train", "mean", cwd=tmp_path)
    assert done.stdout == ""
    assert [GLOG_LINE.fullmatch(line)[1] for line in done.stderr.splitlines()] == [
        "Starting iteration",
        "Processed 10000 files.",
        "Processed 20000 files.",
        "Processed 25000 files.",
        "Write to mean",
        "Number of channels: 2",
        "mean_value channel [0]: 1.66667",
        "mean_value channel [1]: 200",
    ]


@pytest.mark.parametrize("output", [[], [os.devnull]])
def test_without_an_output_it_only_logs(output, dataset, tmp_path):
    done = run("compute_image_mean", "train", *output, cwd=tmp_path)
    assert (done.returncode, os.listdir(tmp_path)) == (0, ["train"])
    assert "mean_value channel [2]: " in done.stderr


def test_glogs_variable_silences_it(dataset):
    done = run("compute_image_mean", dataset, env={**os.environ, "GLOG_minloglevel": "2"})
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("words", ["", "a b c", "a b lmdb d", "-backend=hdf5 a", "--fast a"])
def test_bad_usage_exits_with_1(words):
    done = run("compute_image_mean", *words.split())
    assert done.returncode == 1
    assert done.stderr.startswith("usage: compute_image_mean")
