"""One conformance suite for every kind of dataset, and the public samples."""

import json
import shutil
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import pytest

import imgmean
from imgmean.core import errors
from imgmean.engine import plan
from imgmean.sources.table import open_source
from tests.support.databases import state_of
from tests.support.datasets import SOURCES
from tests.support.records import noise
from tests.support.reference import assert_result

SAMPLES = Path(__file__).parents[4] / "shared" / "data"
needs_samples = pytest.mark.skipif(not SAMPLES.exists(), reason="the samples are not at hand")


@pytest.fixture(params=SOURCES)
def write_source(request, tmp_path):
    def write(images):
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        (tmp_path / "data").mkdir()
        return SOURCES[request.param](tmp_path / "data", images)

    return write


def test_it_gives_the_mean_and_is_left_as_it_was(write_source, images, tmp_path):
    path = write_source(images)
    before = state_of(tmp_path)
    result = imgmean.compute(path)
    assert_result(result, images)
    assert result.report.shapes == {"3x6x5": 20}
    assert state_of(tmp_path) == before


@pytest.mark.parametrize("parts", [3, 64])
def test_any_number_of_shards_gives_the_same(write_source, images, parts, tmp_path):
    path = write_source(images)
    with mock.patch.multiple(plan, shard_count=lambda _: parts, _MIN_IMAGES_A_SHARD=1):
        assert_result(imgmean.compute(path, workers=0), images)
    shards = open_source(path).snapshot(tmp_path).split(parts)
    assert len(json.loads(json.dumps(shards))) <= parts


def test_it_can_be_resized(write_source, images):
    expected = [cv2.resize(image.transpose(1, 2, 0), (9, 4)).transpose(2, 0, 1) for image in images]
    assert_result(imgmean.compute(write_source(images), resize=(4, 9)), expected)


def test_its_fingerprint_follows_its_contents(write_source, images):
    path = write_source(images)
    first = imgmean.compute(path).report.fingerprint
    assert open_source(path).fingerprint() == first
    assert open_source(write_source(noise(20, 3, 6, 5, seed=1))).fingerprint() != first


def test_none_of_its_files_is_ever_an_output(write_source, images, tmp_path):
    result = imgmean.compute(write_source(images))
    for file in filter(Path.is_file, list(tmp_path.rglob("*"))):
        with pytest.raises(errors.OutputError, match="part of the dataset"):
            result.save(file, overwrite=True)


@needs_samples
@pytest.mark.parametrize("name", ["mmagic/lq.lmdb", "mmagic/baboon_x4.png"])
def test_the_basicsr_sample(name):
    expected = [88.66873, 100.3844, 113.0472]
    assert imgmean.compute(SAMPLES / name).channel_mean == pytest.approx(expected, abs=1e-4)


@needs_samples
def test_the_scene_text_sample():
    report = imgmean.compute(SAMPLES / "mmocr/imgs.lmdb").report
    assert (report.count, report.shape, report.layout) == (10, None, "scene text")


@needs_samples
@pytest.mark.parametrize(
    ("name", "start"), [("sample_data.h5", 0), ("sample_data_2_gzip.h5", 2400)]
)
def test_caffes_hdf5_samples(name, start):
    counted = np.arange(start, start + 2400, dtype=np.float32).reshape(10, 8, 6, 5)
    assert_result(imgmean.compute(SAMPLES / "bvlc" / name), counted)


@needs_samples
@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("mmocr/label.lmdb", "holds only labels"),
        ("mmagic/lq.lmdb/meta_info.txt", "baboon.png.* cannot be read"),
        ("bvlc/sample_mean.binaryproto", "no dataset that we read"),
        ("bvlc/ilsvrc_2012_mean.binaryproto", "no dataset that we read"),
        ("SOURCES.md", "no dataset that we read"),
    ],
)
def test_the_samples_that_are_no_images(name, refusal):
    with pytest.raises(imgmean.ImgmeanError, match=refusal):
        imgmean.compute(SAMPLES / name)
