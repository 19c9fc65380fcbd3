"""A preset is what its framework would see, or it is left out."""

import cv2
import numpy as np
import PIL.Image
import pytest

import imgmean
from imgmean.core import errors
from tests.support.datasets import SOURCES, write_pictures
from tests.support.records import noise


def as_torchvision_loads(folder, mode, size):
    """ImageFolder's loader, then Resize on a PIL image, then ToTensor."""
    pictures = [PIL.Image.open(file).convert(mode) for file in sorted(folder.glob("*.png"))]
    resized = [each.resize(size[::-1], PIL.Image.Resampling.BILINEAR) for each in pictures]
    pixels = np.array([np.atleast_3d(each) for each in resized]) / 255
    return pytest.approx(pixels.mean(axis=(0, 1, 2))), pytest.approx(pixels.std(axis=(0, 1, 2)))


@pytest.mark.parametrize("framework", ["torchvision", "timm"])
@pytest.mark.parametrize(("channels", "mode"), [(1, "L"), (3, "RGB"), (4, "RGB")])
@pytest.mark.parametrize("size", [(8, 12), (70, 90)])
def test_pillows_frameworks_get_pillows_resize(framework, channels, mode, size, tmp_path):
    write_pictures(tmp_path, [noise(channels, 40 + index, 64, seed=index) for index in range(4)])
    result = imgmean.compute(tmp_path, workers=0, resize=size, framework=framework)
    assert result.normalization(framework) == as_torchvision_loads(tmp_path, mode, size)
    assert list(result.report.presets) == ["torchvision", "timm", "detectron2"]


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_can_be_resized_as_torchvision_does(kind, images, tmp_path):
    write_pictures(tmp_path / "oracle", images), (tmp_path / "data").mkdir()
    path = SOURCES[kind](tmp_path / "data", images)
    result = imgmean.compute(
        path, workers=0, resize=(3, 2), framework="torchvision", channel_order="bgr"
    )
    expected = as_torchvision_loads(tmp_path / "oracle", "RGB", (3, 2))
    assert result.normalization("torchvision") == expected


@pytest.mark.parametrize(("dtype", "mode"), [(np.uint16, "I;16"), (np.float32, "F")])
def test_depth_is_kept(dtype, mode):
    picture = PIL.Image.fromarray(pixels := noise(40, 50, dtype=dtype))
    expected = picture.resize((9, 7), PIL.Image.Resampling.BILINEAR)
    result = imgmean.compute([pixels], resize=(7, 9), framework="torchvision")
    assert picture.mode == mode
    np.testing.assert_array_equal(result.mean[0], expected)


def test_after_opencvs_resize_pillows_frameworks_are_left_out(images, tmp_path):
    write_pictures(tmp_path, images)
    result = imgmean.compute(tmp_path, resize=(3, 3))
    assert list(result.report.presets) == ["caffe", "mmengine", "opencv", "albumentations"]
    with pytest.raises(errors.UndeclaredError, match='Pass `framework="torchvision"`'):
        result.normalization("torchvision")
    resized = np.array([cv2.resize(image.transpose(1, 2, 0), (3, 3)) for image in images])
    assert result.normalization("mmengine")[1] == pytest.approx(resized.std(axis=(0, 1, 2))[::-1])


def test_a_resize_that_changes_no_image_leaves_out_nothing(images, tmp_path):
    write_pictures(tmp_path, images)
    assert not imgmean.compute(tmp_path, resize=(6, 5)).report.presets_left_out


def test_alpha_is_dropped_for_all_but_caffe(tmp_path):
    write_pictures(tmp_path, noise(3, 4, 6, 5))
    presets = imgmean.compute(tmp_path).report.presets
    assert {name: (len(each.mean), each.order) for name, each in presets.items()} == {
        "caffe": (4, "bgra"),
        "torchvision": (3, "rgb"),
        "timm": (3, "rgb"),
        "mmengine": (3, "rgb"),
        "opencv": (3, "bgr"),
        "detectron2": (3, "bgr"),
        "albumentations": (3, "rgb"),
    }


def test_a_raw_fourth_channel_is_kept_unless_it_is_constant():
    images = noise(5, 4, 6, 6)
    assert len(imgmean.compute(images, channel_order="rgb").normalization("timm")[1]) == 4
    images[:, 3] = 255
    assert len(imgmean.compute(images, channel_order="rgb").normalization("timm")[1]) == 3


@pytest.mark.parametrize("channels", [1, 3])
def test_mmengine_is_told_to_swap_colours(channels, tmp_path):
    write_pictures(tmp_path, noise(2, channels, 6, 5))
    snippet = imgmean.compute(tmp_path).report.presets["mmengine"].snippet
    assert snippet.endswith("], bgr_to_rgb=True" if channels == 3 else "]")


def test_detectron2_gets_bgr_and_albumentations_gets_white():
    images = np.array([[[[0, 65535]], [[65535, 65535]], [[0, 0]]]], np.uint16)
    presets = imgmean.compute(images, axes="nchw", channel_order="rgb").report.presets
    assert presets["detectron2"].snippet == (
        "cfg.MODEL.PIXEL_MEAN = [0, 255, 127.5]; cfg.MODEL.PIXEL_STD = [0, 0, 127.5]"
    )
    assert presets["albumentations"].snippet == (
        "A.Normalize(mean=[0.5, 1, 0], std=[0.5, 0, 0], max_pixel_value=65535)"
    )
