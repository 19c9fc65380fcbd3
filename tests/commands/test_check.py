import json

import numpy as np
import pytest

from imgmean.caffe.net_check import check_net
from imgmean.engine.pool import Pool
from tests.support.datasets import layer, write_net
from tests.support.nets import BAD_NETS, GOOD_NETS, IMAGES, LMDB, write_project
from tests.support.programs import run
from tests.support.reference import mean_file

MEAN = IMAGES.mean(axis=0)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    write_project(tmp_path)
    monkeypatch.chdir(tmp_path)


def check(folder, *layers):
    return check_net(str(write_net(folder, *layers)), Pool(0))


@pytest.mark.parametrize("net", GOOD_NETS.values(), ids=GOOD_NETS)
def test_a_good_net_passes(net, tmp_path):
    outcome = check(tmp_path, net)
    assert (outcome.findings, outcome.notes) == ([], [])


@pytest.mark.parametrize(("problem", "net"), BAD_NETS.items(), ids=BAD_NETS)
def test_a_fault_is_found_with_its_layer_and_a_fix(problem, net, tmp_path):
    [finding] = check(tmp_path, net).findings
    assert problem in finding.problem
    assert finding.layer == 'layer "data"'
    assert finding.fix


def test_it_tells_where_caffe_must_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "pictures")
    assert check(tmp_path, GOOD_NETS["lmdb"]).notes[0].startswith(f"Run Caffe from {tmp_path}:")
    (tmp_path / "pictures" / "mean").write_bytes(mean_file(IMAGES))
    assert "different folders" in check(tmp_path, GOOD_NETS["lmdb"]).findings[0].problem


def test_the_fix_that_it_prints_makes_the_net_pass(tmp_path):
    write_net(tmp_path, layer("Data", LMDB, 'mean_file: "square"', "include { phase: TEST }"))
    done = run("imgmean", "check", "net.prototxt")
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.startswith('layer "data" (TEST): its mean is 3x6x6')
    run(*done.stdout.splitlines()[1].partition(": ")[2].split(), check=True)
    assert (
        json.loads(run("imgmean", "check", "net.prototxt", "--json", check=True).stdout)["findings"]
        == []
    )


@pytest.mark.parametrize(
    ("given", "status", "words"),
    [
        (MEAN, 0, "It is this dataset's mean, exactly"),
        (IMAGES.mean(axis=(0, 2, 3)), 0, "It is this dataset's mean"),
        (MEAN + 2, 1, "differ by up to 2, and by 2 on average.\nNeither"),
        (MEAN[::-1], 1, "explained: its channels are swapped (RGB for BGR)."),
        (MEAN / 255, 1, "explained: it is on a 0-1 scale"),
        (MEAN[::-1] / 255, 1, "swapped (RGB for BGR), and it is on a 0-1 scale"),
        (
            MEAN.swapaxes(1, 2),
            1,
            "3x10x8, and the dataset is 3x8x10.\nThat is explained: its height",
        ),
    ],
    ids=["same", "channels", "stale", "swapped", "scaled", "both", "turned"],
)
def test_a_mean_against_its_dataset(given, status, words, tmp_path):
    np.save(tmp_path / "given.npy", given)
    done = run("imgmean", "check", "given.npy", "--against", "lmdb")
    assert (done.returncode, done.stderr) == (status, "")
    assert words in done.stdout
