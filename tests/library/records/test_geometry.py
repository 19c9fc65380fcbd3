"""Resizing by the shorter side, and cropping, as each framework does.

The expected sizes and rows are those of torchvision 0.25, detectron2 0.6 and albumentations 1.3.
"""

import cv2
import numpy as np
import PIL.Image
import pytest

import imgmean
from imgmean.core import errors
from tests.support.datasets import SOURCES, write_pictures
from tests.support.records import noise, raw
from tests.support.reference import assert_result


@pytest.mark.parametrize(
    ("framework", "sizes"),
    [
        ("torchvision", [(6, 10), (6, 4), (6, 7)]),
        ("detectron2", [(6, 11), (7, 4), (6, 8)]),
        ("albumentations", [(6, 10), (7, 4), (6, 8)]),
    ],
)
def test_the_longer_side_is_rounded_as_the_framework_does(framework, sizes):
    for (size, shorter), expected in zip(
        [((4, 7), 6), ((10, 6), 4), ((4, 5), 6)], sizes, strict=True
    ):
        result = imgmean.compute([noise(*size)], resize=shorter, framework=framework)
        assert result.mean.shape[1:] == expected


@pytest.mark.parametrize(
    ("framework", "kept"),
    [
        ("torchvision", [1, 2, 3, 4, 5, 6]),
        ("torchvision", [3, 4, 5, 6]),
        ("torchvision", [1, 2, 3, 4, 5, 6, 7, 0]),
        ("torchvision", [0, 1, 2, 3, 4, 5, 6, 7, 0, 0]),
        ("albumentations", [2, 3, 4, 5]),
        (None, [2, 3, 4, 5]),
    ],
)
def test_the_crop_is_placed_as_the_framework_does(framework, kept):
    row = np.arange(1, 8, dtype=np.uint8)[np.newaxis]
    for image, crop in (row, (1, len(kept))), (row.T, (len(kept), 1)):
        assert (
            imgmean.compute([image], crop=crop, framework=framework).mean.ravel().tolist() == kept
        )


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_is_resized_and_then_cropped(kind, images, tmp_path):
    pictures = (PIL.Image.fromarray(image.transpose(1, 2, 0)) for image in images)
    resized = [
        np.asarray(each.resize((10, 12), PIL.Image.Resampling.BILINEAR)) for each in pictures
    ]
    path = SOURCES[kind](tmp_path, images)
    result = imgmean.compute(path, workers=0, resize=10, crop=5, framework="torchvision")
    assert_result(result, np.array(resized).transpose(0, 3, 1, 2)[..., 4:9, 2:7])


@pytest.mark.parametrize("as_array", [False, True])
def test_an_image_that_has_the_crops_size_is_still_resized(as_array, write):
    # Doubling the size of whole numbers rounds nothing.
    images = [np.zeros((1, 60, 60), np.float32), *noise(9, 1, 30, 30).astype(np.float32)]
    expected = [cv2.resize(image[0], (60, 60))[np.newaxis, 15:45, 15:45] for image in images]
    source = [image[0] for image in images] if as_array else write(map(raw, images))
    assert_result(imgmean.compute(source, workers=0, resize=60, crop=30), expected)


def test_nodata_is_cropped_with_its_pixels_and_padding_counts():
    image = np.array([[9, 9, 9], [5, 9, 7], [1, 1, 1]], np.uint8)
    result = imgmean.compute([image], nodata=9, crop=(1, 5), framework="torchvision")
    assert (result.channel_mean, result.report.nodata_values) == ([3], [1])


def test_errors_name_the_option_that_helps(tmp_path):
    write_pictures(tmp_path, [noise(3, 8, 8), noise(3, 8, 12), noise(3, 6, 8)])
    with pytest.raises(
        errors.BadRecordError, match=r'3x6x8, too small to crop to 7x7 \(`resize="7"'
    ):
        imgmean.compute(tmp_path, workers=0, crop=7)
    assert 'pass `crop="7"`' in imgmean.compute(tmp_path, workers=0, resize=7).report.no_mean_image
    assert imgmean.compute(tmp_path, workers=0, resize=7, crop=7).mean.shape == (3, 7, 7)


@pytest.mark.parametrize(
    ("options", "presets"),
    [
        ({"resize": 4}, ["caffe", "mmengine", "opencv"]),
        ({"crop": 4}, ["caffe", "opencv", "detectron2", "albumentations"]),
        ({"resize": 4, "crop": 3, "framework": "timm"}, ["torchvision", "timm"]),
        ({"resize": 4, "framework": "detectron2"}, ["detectron2"]),
    ],
)
def test_only_the_presets_that_round_alike_remain(options, presets, images, tmp_path):
    write_pictures(tmp_path, images)
    report = imgmean.compute(tmp_path, workers=0, **options).report
    assert list(report.presets) == presets
    assert all(f'framework="{name}"' in why for name, why in report.presets_left_out.items())
