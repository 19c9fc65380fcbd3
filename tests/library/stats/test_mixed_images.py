import itertools
from unittest import mock

import numpy as np
import pytest

import imgmean
from imgmean.core import errors
from imgmean.engine import plan
from tests.support.records import noise, png, raw
from tests.support.reference import assert_result

GRAY, COLOR, ALPHA = (noise(channels, 4, 6, seed=channels) for channels in (1, 3, 4))
AS_COLOR = {1: GRAY.repeat(3, axis=0), 3: COLOR, 4: ALPHA[:3]}


@pytest.fixture(params=[1, 99], ids=["one shard", "a shard each"])
def compute(request):
    with mock.patch.multiple(plan, shard_count=lambda _: request.param, _MIN_IMAGES_A_SHARD=1):
        yield lambda path, **options: imgmean.compute(path, workers=0, **options)


@pytest.mark.parametrize(
    "images",
    [*itertools.permutations([GRAY, COLOR, ALPHA]), (GRAY, ALPHA), (ALPHA, COLOR), (GRAY, COLOR)],
    ids=lambda images: "-".join(str(len(image)) for image in images),
)
def test_grey_counts_as_colour_and_alpha_is_dropped_whatever_comes_first(images, write, compute):
    result = compute(write(map(png, images * 2)))
    assert_result(result, [AS_COLOR[len(image)] for image in images * 2])
    channels = [len(image) for image in images * 2]
    assert result.report.gray_as_color == channels.count(1)
    assert result.report.alpha_dropped == channels.count(4)
    assert result.report.channel_order == "bgr"


@pytest.mark.parametrize(("image", "order"), [(GRAY, "gray"), (COLOR, "bgr"), (ALPHA, "bgra")])
def test_images_of_one_layout_keep_it(image, order, write):
    result = imgmean.compute(write([png(image)] * 2))
    assert_result(result, [image] * 2)
    assert result.report.channel_order == order


@pytest.mark.parametrize("record", [raw, png])
@pytest.mark.parametrize("other", [(3, 6, 4), (3, 50, 60)], ids=["swapped", "larger"])
def test_differing_sizes_give_channel_values_but_no_image(record, other, write, compute, tmp_path):
    images = [COLOR, COLOR, noise(*other), COLOR, noise(*other, seed=1)]
    result = compute(write(map(record, images)))
    assert_result(result, images)
    assert result.report.shape is None
    assert result.report.shapes == {"3x4x6": 3, "x".join(map(str, other)): 2}
    message = rf'"00000002" is 3x{other[1]}x{other[2]}, but "00000000" is 3x4x6.\n.*`resize=.4x6'
    with pytest.raises(errors.MixedSizesError, match=message):
        result.save(tmp_path / "report.json", tmp_path / "mean.binaryproto")
    assert [path.name for path in tmp_path.iterdir()] == ["train"]


def test_differing_sizes_and_layouts_together(write, compute):
    images = [noise(1, 9, 9), COLOR, noise(4, 2, 2), GRAY]
    expected = [images[0].repeat(3, axis=0), COLOR, images[2][:3], AS_COLOR[1]]
    assert_result(compute(write(map(png, images))), expected)


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([png(COLOR), png(COLOR.astype(np.uint16))], '"00000001" has uint16 pixels, but .* uint8'),
        (
            [raw(COLOR.astype(np.float32)), raw(COLOR)],
            '"00000001" has uint8 pixels, but .* float32',
        ),
        ([raw(COLOR), raw(GRAY)], '"00000001" is 1x4x6, but "00000000" is 3x4x6'),
        ([png(COLOR), raw(GRAY)], '"00000001" is 1x4x6, but "00000000" is 3x4x6'),
    ],
)
def test_pixels_that_cannot_be_summed_together_are_never_skipped(records, message, write, compute):
    with pytest.raises(errors.MixedPixelsError, match=message):
        compute(write(records), on_error="skip")


def test_raw_records_beside_encoded_ones(write, compute):
    dataset = write([raw(COLOR), png(ALPHA[:3])])
    result = compute(dataset)
    assert_result(result, [COLOR, ALPHA[:3]])
    assert result.report.channel_order == "unknown"
    with pytest.raises(imgmean.ImgmeanError, match="declared as rgb"):
        compute(dataset, channel_order="rgb")


def test_of_too_many_labels_the_lowest_are_counted_exactly(write, compute, monkeypatch):
    monkeypatch.setattr("imgmean.stats.counts.MAX_COUNTED", 3)
    labels = [*range(40, 0, -1), 2, 2, 40, 3]
    report = compute(write(raw(GRAY, label) for label in labels)).report
    assert report.labels == {"1": 1, "2": 3, "3": 2}
