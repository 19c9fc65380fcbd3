from unittest import mock

import numpy as np
import pytest
import tifffile

import imgmean
from imgmean.core import errors
from imgmean.engine import plan
from tests.support.datasets import SOURCES, write_pictures
from tests.support.records import noise, raw
from tests.support.reference import assert_masked_result, assert_result


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_leaves_out_the_value(kind, images, tmp_path):
    images[images < 70] = images[:, 1, 2, 3] = 7
    images[4] |= 128  # one has no gap
    images[4, 1, 2, 3] = 7
    path = SOURCES[kind](tmp_path, images)
    with mock.patch.multiple(plan, shard_count=lambda _: 3, _MIN_IMAGES_A_SHARD=1):
        result = imgmean.compute(path, workers=0, nodata=7)
    assert_masked_result(result, np.ma.masked_equal(images, 7))


@pytest.mark.parametrize("nodata", [np.nan, -9999.9])
@pytest.mark.parametrize("as_records", [False, True])
def test_many_floats_with_a_large_offset_and_an_empty_first_image(nodata, as_records, write):
    images = noise(3000, 2, 8, 8, dtype=np.float32) + np.float32(4e6)
    hidden = noise(*images.shape) < 9
    hidden[0], hidden[1:9] = True, False
    images[hidden] = nodata
    source = write(map(raw, images)) if as_records else images
    result = imgmean.compute(source, workers=0, nodata=nodata)
    assert_masked_result(result, np.ma.masked_array(images, hidden))


def test_the_option_overrides_the_file(tmp_path):
    pixels = np.int16([[-9999, 0, 10, 20]])
    tifffile.imwrite(tmp_path / "a.tif", pixels, extratags=[(42113, "s", 0, "-9999")])
    means = [imgmean.compute(tmp_path, nodata=each).channel_mean for each in (None, 0, "none", 0.5)]
    assert means == [[10], [-3323], [-2492.25], [-2492.25]]


def test_a_channel_without_any_data_is_an_error(images):
    images[:, 1] = 0
    with pytest.raises(errors.EmptyDatasetError, match="channel 1 has no data"):
        imgmean.compute(images, nodata=0)


def test_a_nan_that_is_not_declared_is_a_bad_record_with_a_hint():
    with pytest.raises(errors.BadRecordError, match='`nodata="nan"`'):
        imgmean.compute(np.full((5, 1, 6, 6), np.nan))


@pytest.mark.parametrize("framework", ["caffe", "torchvision"])
def test_a_resize_does_not_blend_nodata_into_its_neighbours(framework):
    images = np.full((3, 1, 40, 40), 500, np.int16)
    images[:, :, :20] = images[noise(*images.shape) < 9] = -9999
    result = imgmean.compute(images, nodata=-9999, resize=(10, 14), framework=framework)
    assert (result.channel_mean, result.channel_std) == ([500], [0])
    assert result.report.nodata_values[0] == pytest.approx(3 * 70, abs=5)


def test_grey_beside_colour_and_of_other_sizes(tmp_path):
    pictures = [np.uint8([[[0, 10]]]), np.uint8([[[0]], [[40]], [[70]]])]
    write_pictures(tmp_path, pictures)
    report = imgmean.compute(tmp_path, nodata=0).report
    assert (report.channel_mean, report.nodata_values) == ([10, 25, 40], [2, 1, 1])


def test_the_cache_keeps_each_values_statistics_apart(images, tmp_path):
    write_pictures(folder := tmp_path / "train", images // 64)
    for reused in (0, 20):
        masked, plain = (
            imgmean.compute(folder, cache=tmp_path / "cache", nodata=each) for each in (0, None)
        )
        assert (masked.report.reused, plain.report.reused) == (reused, reused)
        assert_masked_result(masked, np.ma.masked_equal(images // 64, 0))
        assert_result(plain, images // 64)
