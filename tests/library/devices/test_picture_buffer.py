"""Pictures that are buffered give the result of those that are added one by one."""

from collections import Counter
from unittest import mock

import cv2
import numpy as np
import pytest

import imgmean
from imgmean.cpu import picture_buffer
from imgmean.records import decoding
from tests.support.datasets import write_pictures, write_text
from tests.support.records import noise, png
from tests.support.reference import assert_result


@pytest.mark.parametrize("resize", [None, (4, 7)])
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("count", [5, 6, 23])
def test_like_pictures_skip_the_plain_path(write, count, channels, resize):
    images = noise(count, channels, 6, 5)
    path = write(png(image, index % 3) for index, image in enumerate(images))
    with (
        mock.patch.object(picture_buffer, "BATCH_RECORDS", 4),
        mock.patch.object(decoding, "from_picture", wraps=decoding.from_picture) as plain_path,
    ):
        result = imgmean.compute(path, workers=0, resize=resize)
    if resize:
        images = [np.stack([cv2.resize(plane, resize[::-1]) for plane in each]) for each in images]
    assert_result(result, images)
    assert result.report.labels == Counter(str(index % 3) for index in range(count))
    assert plain_path.call_count == 2  # once to plan, and once for the first of the shard


@pytest.mark.parametrize("resize", [None, (6, 5), (3, 3)])
@pytest.mark.parametrize("first", range(3))
def test_unlike_pictures_among_them(write, first, resize):
    shapes = [(3, 6, 5), (1, 6, 5), (3, 5, 6), (4, 6, 5), (3, 6, 5)] * 4
    path = write(png(noise(*shape, seed=n), n) for n, shape in enumerate(shapes[first:]))
    found = imgmean.compute(path, workers=0, resize=resize)
    with mock.patch.object(picture_buffer.PictureBuffer, "like", return_value=None):
        plain = imgmean.compute(path, workers=0, resize=resize)
    np.testing.assert_array_equal(found.mean, plain.mean)
    for name in ("count", "channel_mean", "channel_std", "labels", "shapes", "gray_as_color"):
        assert getattr(found.report, name) == getattr(plain.report, name)


def test_nodata_in_a_later_picture_is_left_out(tmp_path):
    write_pictures(tmp_path, np.array([[[[2, 4]]], [[[9, 6]]]], np.uint8))
    assert imgmean.compute(tmp_path, workers=0, nodata=9).channel_mean == [4]


def test_every_page_of_a_later_file_counts(tmp_path):
    write_pictures(tmp_path, (images := noise(3, 1, 6, 5))[:1])
    assert cv2.imwritemulti(str(tmp_path / "z.tif"), list(images[1:, 0]))
    assert_result(imgmean.compute(tmp_path, workers=0, pages="images"), images)


def test_the_note_on_a_later_file_is_kept(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), noise(6, 5, 3))
    cv2.imwrite(str(tmp_path / "b.png"), noise(6, 5, 3, dtype=np.uint16))
    path = write_text(tmp_path / "list", ["a.png 0", "b.png 0"])
    assert "cut to 8" in imgmean.compute(path, workers=0).report.notes[0]
